//! Input past a limit is refused within 1 GB, and running out of memory is a message.

use std::fs::File;
use std::process::Command;

use crate::Folder;

#[track_caller]
fn expect_within_1_gb(folder: &Folder, arguments: &str, status: i32, message: &str) {
    let mut command = Command::new("prlimit");
    command.args(["--as=1073741824", env!("CARGO_BIN_EXE_swarmsim")]).args(arguments.split(' '));
    let run = command.current_dir(&folder.0).output().unwrap();
    let error = String::from_utf8_lossy(&run.stderr);
    assert!(run.status.code() == Some(status) && error.contains(message), "{arguments}: {run:?}");
}

#[test]
fn what_is_or_claims_to_be_huge_is_refused() {
    let folder = Folder::new();
    folder.write("sparse", b"\x7fELF");
    File::options().write(true).open(folder.path("sparse")).unwrap().set_len(3 << 30).unwrap();
    let nested = r#"{"line_of": "#.repeat(100_000);
    folder.write("deep.json", format!(r#"{{"tasks": [{{"hint": {nested}"#));
    folder.write("deep.toml", format!("cores = {}", "[".repeat(100_000)));
    folder.write("long.json", r#"{"main": [{"compute": 1e15}], "tasks": []}"#);
    for (arguments, status, message) in [
        ("sparse", 125, "at most 2 GB"),
        ("/dev/zero", 125, "not a RISC-V program"),
        ("deep.json", 125, "recursion limit"),
        ("long.json", 125, "at most 1099511627776"),
        ("config deep.toml", 2, "line 1"),
        ("config /dev/zero", 2, "over 1 MB"),
        ("sweep /dev/zero --dry-run", 2, "MB long"),
        ("plot /dev/zero", 2, "MB long"),
        ("--cores 1000000 graph.json", 2, "from 1 to 1024"),
        ("--set l3.size_per_core=1000GB graph.json", 2, "the limit is"),
    ] {
        expect_within_1_gb(&folder, arguments, status, message);
    }
}

#[test]
fn running_out_of_memory_is_a_failure_of_the_simulator() {
    let folder = Folder::new();
    let stores: Vec<_> =
        (0..1_200_000u64).map(|it| format!(r#"{{"store": {}}}"#, it << 12)).collect();
    let task = format!(r#"{{"id": 0, "ts": 0, "ops": [{}]}}"#, stores.join(","));
    folder.write("sparse.json", format!(r#"{{"tasks": [{task}]}}"#));
    expect_within_1_gb(&folder, "--cores 1 sparse.json", 125, "out of memory");
}
