//! A rerun does what changed and no more, and runs keep to their own files.

use std::fs;

use super::{GRAPH_WORKLOAD, SWEEP};
use crate::Folder;

#[test]
fn builds_follow_the_contents_of_sources_headers_and_flags() {
    let folder = Folder::with_sweep(
        "[[workload]]\nname = 'a'\nsource = 'answer.c'\ncflags = ['-DHEADER']\n[axes]\ncores = [1]\ncflags = ['-O1']",
    );
    folder.write("steps.h", "#define STEPS 100\n");
    folder.expect(SWEEP, 0, "Builds: 2 to do");
    let first = folder.read("out/results.csv");

    folder.write("steps.h", "#define STEPS 900\n");
    folder.expect(SWEEP, 0, "Builds: 2 to do");
    assert_ne!(folder.read("out/results.csv"), first);

    folder.write("steps.h", "#define STEPS 100\n");
    let run = folder.expect(SWEEP, 0, "Builds: 0 to do, 2 stored");
    assert!(run.error.contains("Simulations: 0 to do"));
    assert_eq!(folder.read("out/results.csv"), first);

    // A new build that comes out the same needs no new run.
    let run = folder.expect(&format!("{SWEEP} --axis cflags=-O1,-DUNUSED --dry-run"), 0, "Runs: 2");
    assert_eq!(run.output, "stored  a, cores=1, cflags=-O1\nto run  a, cores=1, cflags=-DUNUSED\n");
    folder.write("steps.h", folder.text("steps.h") + "/* A comment. */\n");
    assert!(folder.expect(SWEEP, 0, "Builds: 2 to do").error.contains("Simulations: 0 to do"));
}

#[test]
fn runs_follow_every_file_that_they_read() {
    let folder = Folder::with_program("answer").and_sweep(
        "[[workload]]\nname = 'unnamed'\ninput = 'answer'\nargs = ['unnamed']\n\
         [[workload]]\nname = 'named'\ninput = 'answer'\nargs = ['show=named.txt']\n\
         [[workload]]\nname = 'piped'\ninput = 'answer'\nargs = ['stdin']\nstdin = 'piped.txt'\n[axes]\ncores = [1]",
    );
    fs::create_dir(folder.path("inputs")).unwrap();
    let files = ["inputs/unnamed.txt", "named.txt", "piped.txt"];
    files.iter().for_each(|name| folder.write(name, "old"));
    folder.expect(SWEEP, 0, "3 to do, 0 stored");
    for (index, name) in files.iter().enumerate() {
        assert_eq!(folder.kept("stdout")[index], "old");
        folder.write(name, "new");
        folder.expect(SWEEP, 0, "1 to do, 2 stored");
        assert_eq!(folder.kept("stdout")[index], "new");
    }
    folder.expect(&format!("{SWEEP} --axis cores=1,2"), 0, "3 to do, 3 stored");
}

#[test]
fn runs_write_only_their_own_copies() {
    let folder = Folder::with_program("answer").and_sweep(
        "[[workload]]\nname = 'a'\ninput = 'answer'\nargs = ['log']\n[axes]\ncores = [1, 2, 3]",
    );
    fs::create_dir(folder.path("inputs")).unwrap();
    folder.write("inputs/log.txt", "mine");
    folder.expect(SWEEP, 0, "3 to do");
    assert_eq!(folder.text("inputs/log.txt"), "mine");
    assert_eq!(folder.kept("stdout"), ["mine+"; 3]);
    assert_eq!(folder.kept("files/inputs/log.txt"), ["mine+"; 3]);
}

#[test]
fn a_program_sees_the_same_arguments_wherever_its_data_is() {
    let folder = Folder::with_program("answer").and_sweep(
        "[folders]\ndata = ''\n[variables]\nfile = 'none'\nsize = 1\n[[workload]]\nname = 'a'\ninput = 'answer'\n\
         args = ['${data}', 'show=${data}/${file}', '$${${size}}']\n[axes]\ncores = [1]\nsize = [5, 6]",
    );
    folder.expect(SWEEP, 2, "--var data=FOLDER");
    for (place, contents, work) in
        [("here", "A", "2 to do"), ("elsewhere", "A", "0 to do"), ("other", "B", "2 to do")]
    {
        fs::create_dir(folder.path(place)).unwrap();
        folder.write(&format!("{place}/graph"), contents);
        folder.expect(&format!("{SWEEP} --var data={place} --var file=graph"), 0, work);
        assert_eq!(
            folder.kept("stdout"),
            [5, 6].map(|size| format!("data\n{contents}${{{size}}}\n"))
        );
    }
}

#[test]
fn another_build_of_the_simulator_starts_afresh() {
    let folder = Folder::with_sweep(&format!("{GRAPH_WORKLOAD}[axes]\ncores = [1]"));
    folder.expect(SWEEP, 0, "1 to do");
    let script =
        format!("cp '{}' other && echo >>other && ./other {SWEEP}", env!("CARGO_BIN_EXE_swarmsim"));
    let run = std::process::Command::new("sh")
        .args(["-c", &script])
        .current_dir(&folder.0)
        .output()
        .unwrap();
    assert!(
        run.status.success()
            && String::from_utf8(run.stderr).unwrap().contains("1 to do, 0 stored")
    );
}

#[test]
fn plots_of_an_earlier_sweep_do_not_linger() {
    let folder = Folder::with_sweep(
        "[[workload]]\nname = 'a'\ninput = 'graph.json'\n[axes]\ncores = [1, 2]",
    );
    folder.expect(&format!("{SWEEP} --axis l2.latency=5,9"), 0, "to do");
    assert!(folder.path("out/heatmap.svg").exists());
    folder.expect(SWEEP, 0, "to do");
    assert!(!folder.path("out/heatmap.svg").exists() && folder.path("out/speedup.svg").exists());
}

#[test]
fn a_file_that_a_run_did_not_find_brings_a_rerun_when_it_appears() {
    let folder =
        Folder::with_sweep("[[workload]]\nname = 'a'\ninput = 'probe'\n[axes]\ncores = [1]");
    folder.write(
        "probe.c",
        "#include <stdio.h>\nint main(void) { puts(fopen(\"extra\", \"r\") ? \"yes\" : \"no\"); }",
    );
    folder.compile(t4cc::Language::C, "-O1 -fno-t4 -o probe probe.c");
    folder.expect(SWEEP, 0, "1 to do");
    folder.expect(SWEEP, 0, "0 to do");
    folder.write("extra", "");
    folder.expect(SWEEP, 0, "1 to do");
    assert_eq!(folder.kept("stdout"), ["yes\n"]);
}
