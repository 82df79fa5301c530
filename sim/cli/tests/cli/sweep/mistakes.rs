//! A mistake in a sweep file is named before anything runs.

use std::path::Path;

use super::{GRAPH_WORKLOAD, SWEEP};
use crate::Folder;

#[test]
fn mistakes_are_named() {
    let many: Vec<_> = (1..=400).collect();
    let too_many = format!("[axes]\ncores = {many:?}\nseed = {many:?}");
    let folder = Folder::with_sweep("");
    folder.expect(SWEEP, 2, "no [[workload]]");
    for (addition, message) in [
        ("arg = ['x']", "unknown field `arg`"),
        ("args = [1.5]", "text in quotes"),
        ("args = ['x']", "a trace takes no `args`"),
        ("source = 'answer.c'", "either `source`"),
        ("baseline = 'serial.c'", "there is no file"),
        ("stdin = '${typo}'", "no variable `typo`"),
        (GRAPH_WORKLOAD, "two workloads are called `graph`"),
        ("[axes]\ncore = [1]", "did you mean `cores`"),
        ("[axes]\nl2.latancy = [1]", "did you mean `l2.latency`"),
        ("[axes]\ncores = [4, 2000]", "cores=2000"),
        ("[axes]\ncores = [4, 4]", "lists `4` twice"),
        ("[axes]\ncflags = ['-O1', '-O2']", "cannot change graph"),
        ("[axes]\ncores = []", "has no values"),
        ("[axes]\nseed = [-1]", "a seed is a whole number"),
        ("[axes]\nconfig = ['t5']", "no preset `t5`"),
        ("[set]\nl1.ways = 'many'", "in [set]"),
        (&too_many, "160000 runs"),
    ] {
        folder.write("sweep.toml", format!("{GRAPH_WORKLOAD}{addition}"));
        folder.expect(SWEEP, 2, message);
    }
    folder.write("sweep.toml", GRAPH_WORKLOAD);
    folder.expect(&format!("{SWEEP} --workload grahp"), 2, "the workloads are graph");
    folder.expect(&format!("{SWEEP} --var size=1"), 2, "no variable `size`");
    folder.expect(&format!("{SWEEP} --partition short"), 2, "--slurm");
    folder.write(
        "sweep.toml",
        format!("{GRAPH_WORKLOAD}[[workload]]\nname = 'a'\nsource = 'answer.c'"),
    );
    folder.expect(&format!("{SWEEP} --dry-run --axis cflags=-O1"), 0, "cannot change graph:");
    assert!(!folder.path("out").exists());
}

#[test]
fn the_bundled_sweep_files_are_sound() {
    let (folder, configs) =
        (Folder::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("../../configs"));
    for (name, options) in [
        ("graphs", ""),
        ("sequential", ""),
        ("traces", ""),
        ("tuning", ""),
        ("roads", "--var data=."),
    ] {
        let mut command = folder.command(&format!("sweep --dry-run {options}"));
        let run = command.arg(configs.join(name).with_extension("toml")).output().unwrap();
        assert!(run.status.success() && run.stdout.starts_with(b"to run"), "{run:?}");
    }
}
