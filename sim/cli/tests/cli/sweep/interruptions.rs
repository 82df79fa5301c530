//! Kills, full disks, damage and company.

use std::fs;
use std::path::Path;
use std::process::Command;

use super::{GRAPH_WORKLOAD, SWEEP, entries, wait_until};
use crate::Folder;

/// How many processes name `folder` in their command lines.
fn processes_in(folder: &Path) -> usize {
    let processes = fs::read_dir("/proc").unwrap().flatten();
    let commands = processes.filter_map(|it| fs::read_to_string(it.path().join("cmdline")).ok());
    commands.filter(|command| command.contains(folder.to_str().unwrap())).count()
}

#[test]
fn a_killed_sweep_takes_its_runs_with_it_and_loses_nothing() {
    let folder = Folder::with_program("answer").and_sweep(&format!(
        "{GRAPH_WORKLOAD}[[workload]]\nname = 'endless'\ninput = 'answer'\nargs = ['spin']\n[axes]\ncores = [1, 2]"
    ));
    let scratch = folder.0.path().canonicalize().unwrap().join("out/store/scratch");
    let mut sweep = folder.command(&format!("{SWEEP} -j 1")).spawn().unwrap();
    wait_until(|| entries(&folder.path("out/store/runs")) == 2 && processes_in(&scratch) == 1);
    sweep.kill().unwrap();
    sweep.wait().unwrap();
    wait_until(|| processes_in(&scratch) == 0);

    assert_eq!(entries(&scratch), 1);
    folder.expect(&format!("{SWEEP} --workload graph"), 0, "0 to do, 2 stored");
    assert_eq!(entries(&scratch), 0);
}

#[test]
fn a_failed_write_stores_nothing_and_keeps_the_old_results() {
    let folder = Folder::with_sweep(&format!("{GRAPH_WORKLOAD}[axes]\ncores = [1]"));
    folder.expect(SWEEP, 0, "1 to do");
    let before = folder.read("out/results.csv");

    // As on a full disk, writes fail: here, past a file's first 512 bytes.
    let script = format!("trap '' XFSZ; ulimit -f 1; exec \"$0\" {SWEEP} --axis cores=1,2,3");
    let mut limited = Command::new("sh");
    let run = limited
        .args(["-c", &script, env!("CARGO_BIN_EXE_swarmsim")])
        .current_dir(&folder.0)
        .output()
        .unwrap();
    assert!(String::from_utf8(run.stderr).unwrap().contains("cannot write out/results.csv"));
    assert_eq!((run.status.code(), folder.read("out/results.csv")), (Some(125), before));

    folder.expect(&format!("{SWEEP} --axis cores=1,2,3"), 0, "2 to do, 1 stored");
}

#[test]
fn a_damaged_record_is_made_again() {
    let folder = Folder::with_sweep(&format!("{GRAPH_WORKLOAD}[axes]\ncores = [1, 2]"));
    folder.expect(SWEEP, 0, "2 to do");
    let before = folder.read("out/results.csv");
    folder.write(&format!("out/store/{}/stats.json", folder.column("record")[1]), "{\"cyc");
    folder.expect(SWEEP, 0, "1 to do, 1 stored");
    folder.expect(SWEEP, 0, "0 to do, 2 stored");
    assert_eq!(folder.read("out/results.csv"), before);
}

#[test]
fn sweeps_can_share_a_folder() {
    let folder = Folder::with_sweep(&format!(
        "{GRAPH_WORKLOAD}[axes]\ncores = [1, 2, 3, 4]\nseed = [1, 2, 3]"
    ));
    let sweeps = [SWEEP; 2].map(|sweep| folder.command(sweep).spawn().unwrap());
    for sweep in sweeps {
        let run = sweep.wait_with_output().unwrap();
        assert!(run.status.success(), "{run:?}");
    }
    folder.expect("sweep sweep.toml -o shared --store out/store", 0, "0 to do, 12 stored");
    folder.expect("sweep sweep.toml -o alone -j 1", 0, "12 to do");
    assert_eq!(folder.table("out"), folder.table("alone"));
}
