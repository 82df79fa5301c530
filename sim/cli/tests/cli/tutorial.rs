//! Runs the worked example of `docs/getting-started.md`, and holds its text against what is printed.

use std::path::Path;
use std::process::Command;

use crate::Folder;

/// Returns what the command printed.
fn run(folder: &Folder, command: &str) -> String {
    match command.split_once(' ').unwrap() {
        ("t4cc", arguments) => {
            folder.compile(t4cc::Language::C, arguments);
            String::new()
        }
        ("swarmsim", arguments) => {
            let run = folder.expect(arguments, 0, "");
            run.output + &run.error
        }
        _ => {
            let mut shell = Command::new("sh");
            assert!(shell.args(["-c", command]).current_dir(&folder.0).status().unwrap().success());
            String::new()
        }
    }
}

/// Figures vary with the compiler and the timing model. Line numbers stay, as part of a word.
fn without_figures(line: &str) -> String {
    let is_figure = |word: &&str| word.starts_with(|first: char| first.is_ascii_digit());
    let words = line.split([' ', '+']).filter(|word| !word.is_empty() && !is_figure(word));
    words.collect::<Vec<_>>().join(" ")
}

#[test]
fn the_tutorial_takes_a_poor_speedup_to_a_good_one() {
    let (folder, root) = (Folder::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."));
    std::os::unix::fs::symlink(root.join("workloads"), folder.path("workloads")).unwrap();
    let tutorial = std::fs::read_to_string(root.join("docs/getting-started.md")).unwrap();
    let (mut printed, mut cycles) = (String::new(), Vec::new());
    for block in tutorial.split("```console\n").skip(1) {
        for line in block.lines().take_while(|line| *line != "```") {
            if let Some(command) = line.strip_prefix("$ ") {
                printed = run(&folder, command);
                let headline = printed.lines().find_map(|line| line.split_once(" cycles on "));
                let digits =
                    |(start, _): (&str, _)| start.replace(|c: char| !c.is_ascii_digit(), "");
                cycles.extend(headline.map(|headline| digits(headline).parse::<u64>().unwrap()));
            } else if line != "..." {
                let is_printed = |other| without_figures(other) == without_figures(line);
                assert!(printed.lines().any(is_printed), "{line}\nis not in\n{printed}");
            }
        }
    }
    let [serial, poor, .., good] = cycles[..] else { panic!("too few runs: {cycles:?}") };
    assert!(serial / poor < 15 && serial / good >= 45, "{cycles:?}");
}
