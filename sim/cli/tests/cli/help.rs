//! What a newcomer sees first.

use std::process::Command;

use crate::Folder;

#[test]
fn every_help_has_examples() {
    let folder = Folder::new();
    let help = folder.expect("--help", 0, "").output;
    let list = help.split_once("Commands:\n").unwrap().1.split_once("\n\n").unwrap().0;
    let commands = list.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let commands: Vec<_> = commands.filter(|name| !["", "help"].contains(name)).collect();
    assert!(help.contains("Examples:") && commands.contains(&"sweep"));
    for command in commands {
        let help = folder.expect(&format!("{command} --help"), 0, "").output;
        let examples = help.split_once("Examples:").expect(command).1;
        assert!(examples.contains(&format!("swarmsim {command}")), "{command}");
    }
}

#[test]
fn bash_completes_commands_and_options() {
    let script = Folder::new().expect("completions bash", 0, "").output;
    for (words, expected) in [
        ("swarmsim swe", "sweep"),
        ("swarmsim --pr", "--profile"),
        ("swarmsim sweep --dry", "--dry-run"),
    ] {
        let ask = format!(
            "COMP_WORDS=({words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
             _swarmsim swarmsim \"${{COMP_WORDS[-1]}}\" \"${{COMP_WORDS[-2]}}\"; echo ${{COMPREPLY[*]}}"
        );
        let answer = Command::new("bash").args(["-c", &(script.clone() + &ask)]).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&answer.stdout).trim(), expected, "{answer:?}");
    }
}

#[test]
fn a_missing_tool_is_named_with_its_package() {
    let folder = Folder::new();
    folder.write("main.c", "int main(void) { return 0; }");
    folder.write("sweep.toml", "[[workload]]\nname = 'a'\ninput = 'graph.json'");
    let complaint = |mut command: Command| {
        String::from_utf8(command.env("PATH", "").output().unwrap().stderr).unwrap()
    };
    assert!(complaint(folder.command("main.c")).contains("apt-get install clang-19"));
    assert!(complaint(folder.command("sweep sweep.toml -o out --slurm")).contains("slurm-client"));
}
