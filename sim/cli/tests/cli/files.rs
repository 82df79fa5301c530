use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::{Folder, GRAPH};

#[test]
fn an_unwritable_output_is_reported_before_the_program_runs() {
    let folder = Folder::with_program("serial");
    for command in ["--stats nowhere/out", "record -o nowhere/out", "--stats .", "--stats nowhere/"]
    {
        assert_eq!(folder.expect(&format!("{command} serial"), 125, "cannot write").output, "");
    }
}

#[test]
fn an_input_is_never_replaced() {
    let folder = Folder::new();
    symlink("graph.json", folder.path("link")).unwrap();
    for command in ["--stats graph.json", "record -o ./graph.json", "record -o link"] {
        folder.expect(&format!("{command} graph.json"), 2, "is also an input");
    }
    assert_eq!(folder.read("graph.json"), GRAPH.as_bytes());
}

#[test]
fn a_failure_keeps_the_old_output_and_leaves_nothing_new() {
    let folder = Folder::new();
    folder.write("old.bin", "old");
    folder.expect("record -o old.bin missing", 125, "missing");
    folder.expect("--stats new.json missing", 125, "missing");
    assert_eq!(folder.read("old.bin"), b"old");
    assert_eq!(fs::read_dir(&folder.0).unwrap().count(), 2);
}

#[test]
fn outputs_get_normal_permissions_and_follow_links() {
    let folder = Folder::new();
    let mode = |name| fs::metadata(folder.path(name)).unwrap().permissions().mode();
    folder.expect("record -o new.bin graph.json", 0, "wrote new.bin");
    assert_eq!(mode("new.bin"), mode("graph.json"));

    folder.write("old.bin", "old");
    symlink("old.bin", folder.path("link")).unwrap();
    folder.expect("record -o link graph.json", 0, "");
    assert_eq!(folder.read("old.bin"), folder.read("new.bin"));
}

#[test]
fn pipes_serve_as_inputs_and_outputs() {
    let folder = Folder::new();
    folder.expect("record -o trace.bin graph.json", 0, "");
    for input in ["graph.json", "trace.bin"] {
        let run = folder.run_with_input("--stats /dev/stdout /dev/stdin", &folder.read(input));
        let stats: serde_json::Value = serde_json::from_str(&run.output).unwrap();
        assert_eq!(stats["instructions"]["committed"], 5000);
    }
}

#[test]
fn paths_may_have_spaces_and_accents() {
    let folder = Folder::new();
    fs::create_dir(folder.path("mes études")).unwrap();
    folder.write("mes études/à b.c", "int main(void) { return 0; }");
    folder.write("mes études/ç d.toml", "cores = 2");
    let sweep =
        "config = 'ç d.toml'\n[[workload]]\nname = 'é'\nsource = 'à b.c'\n[axes]\ncores = [1]";
    folder.write("mes études/è f.toml", sweep);
    for arguments in [
        &["--config", "mes études/ç d.toml", "--stats", "mes études/ü.json", "mes études/à b.c"][..],
        &["sweep", "mes études/è f.toml", "-o", "mes études/où ça"],
    ] {
        let run = folder.command("").args(arguments).output().unwrap();
        assert!(run.status.success(), "{run:?}");
    }
    assert_eq!(folder.json("mes études/ü.json")["cores"], 2);
    assert!(folder.path("mes études/où ça/report.html").exists());
}
