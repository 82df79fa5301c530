use crate::Folder;

#[test]
fn usage_errors_exit_2() {
    let folder = Folder::new();
    folder.write("typo.toml", "[l2]\nwasy = 4\n");
    for (arguments, message) in [
        ("", "Examples:"),
        ("--cores 4", "<INPUT>"),
        ("--cores 0 graph.json", "1024"),
        ("--cores 1025 graph.json", "1024"),
        ("record --cores 0 -o out.bin graph.json", "1024"),
        ("--set l2.ways graph.json", "KEY=VALUE"),
        ("--set l2.ways=many graph.json", "bad value for `l2.ways`"),
        ("--config typo.toml graph.json", "did you mean `l2.ways`"),
        ("config typo.toml", "typo.toml: line 2: unknown key"),
        ("--config swram graph.json", "the presets are t4-inorder"),
        ("program argument", "arguments follow '--'"),
        ("graph.json -- argument", "takes no arguments"),
    ] {
        folder.expect(arguments, 2, message);
    }
}

#[test]
fn bad_inputs_exit_125_with_the_cause_and_the_remedy() {
    let folder = Folder::with_program("serial");
    folder.expect("record -o whole.bin graph.json", 0, "");
    folder.write("cut.bin", &folder.read("whole.bin")[..40]);
    folder.write("cut.json", &crate::GRAPH[..30]);
    folder.write("empty", "");
    folder.write("roads.gr", "p sp 1 0\n");

    let mut x86 = folder.read("serial");
    x86[18] = 62;
    folder.write("x86", x86);

    folder.write("main.c", "int main(void) { return 0; }");
    let mut clang = std::process::Command::new("clang-19");
    clang.args(["--target=riscv64-linux-gnu", "-fuse-ld=lld", "main.c", "-o", "dynamic"]);
    assert!(clang.current_dir(&folder.0).status().unwrap().success());

    for (input, message) in [
        ("missing", "missing: No such file"),
        (".", "Is a directory"),
        ("empty", "the file is empty"),
        ("roads.gr", "not a RISC-V program, a trace or a JSON task graph"),
        ("cut.bin", "truncated (its end marker is missing); copy or record it again"),
        ("cut.json", "cut short"),
        ("x86", "not RISC-V; rebuild it with t4cc"),
        ("dynamic", "dynamically linked; link it with `-static`"),
    ] {
        folder.expect(input, 125, message);
    }
}

#[test]
fn a_fault_or_a_refusal_in_a_task_is_explained() {
    let (folder, source) = (Folder::new(), include_str!("programs/faults.c"));
    folder.write("faults.c", source);
    folder.compile(t4cc::Language::C, "-O2 -g faults.c -o faults");
    let place = |text| {
        let line = 1 + source.lines().position(|line| line.contains(text)).unwrap();
        format!("faults.c:{line}), in task step at timestamp 5")
    };
    assert!(folder.expect("faults -- store", 139, &place("*nowhere")).error.contains("scribble+"));
    folder.expect("faults -- abort", 134, &place("abort()"));
    for how in ["--cores 1 faults -- overflow", "faults -- overflow", "faults -- overflow-main"] {
        folder.expect(how, 139, "which has overflowed its stack");
    }
    folder.expect("faults -- fork", 125, "tried to start a process");
    folder.expect("faults -- socket", 125, "tried to open a socket");
}

#[test]
fn a_traces_fault_cannot_steer_the_terminal() {
    let folder = Folder::new();
    let op = r#"{"serialize": true, "then": {"fault": {"signal": 6, "cause": "\u001b[2J"}}}"#;
    folder.write("fault.json", format!(r#"{{"main": [{op}], "tasks": []}}"#));
    folder.expect("fault.json", 134, "signal 6: ?[2J");
}
