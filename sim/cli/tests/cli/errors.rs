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
        ("config typo.toml", "typo.toml"),
        ("--config swram graph.json", "the presets are t4-inorder"),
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
