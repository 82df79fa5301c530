//! Against the one-node cluster that `.ci/run` starts, whose arrays hold three jobs.

use std::process::Command;

use super::{GRAPH_WORKLOAD, SWEEP, entries, wait_until};
use crate::Folder;

fn slurm(program: &str, arguments: &[&str]) -> String {
    let run = Command::new(program).args(arguments).output().unwrap();
    assert!(run.status.success(), "{run:?}");
    String::from_utf8(run.stdout).unwrap()
}

/// The ids of the jobs in `state` that were submitted with this comment.
fn jobs(comment: &str, state: &str) -> Vec<String> {
    let listing = slurm("squeue", &["--noheader", "--array", "--format=%k %i", "--states", state]);
    listing.lines().filter_map(|line| Some(line.strip_prefix(comment)?.trim().to_owned())).collect()
}

/// No test may reach a cluster of the user's.
fn in_test_cluster(folder: Folder) -> Folder {
    assert!(std::env::var_os("SWARMSIM_TEST_CLUSTER").is_some(), "run this with `.ci/run slurm`");
    folder
}

#[test]
#[ignore = "needs Slurm: .ci/run slurm"]
fn a_cluster_gathers_the_same_results() {
    let folder = in_test_cluster(Folder::with_program("answer")).and_sweep(&format!(
        "{GRAPH_WORKLOAD}[[workload]]\nname = '$(touch x)'\ninput = 'answer'\nargs = ['`touch x`', 'show=wide.json']\n\
         [[workload]]\nname = 'faults'\ninput = 'answer'\nargs = ['fault']\n[axes]\ncores = [1, 4]"
    ));
    let output = "a b %j $(touch x)'";
    let mut sweep =
        folder.command("sweep sweep.toml --slurm --partition short --time 5 --memory 500M -o");
    let run = sweep.arg(output).output().unwrap();
    let messages = String::from_utf8(run.stderr).unwrap();
    assert_eq!(messages.matches("an array of 3").count(), 2, "{messages}");

    folder.expect(SWEEP, 1, "2 of 6 runs");
    assert_eq!(folder.table(output), folder.table("out"));
    let printed = folder.text(&format!("{output}/store/{}/stdout", folder.column("record")[2]));
    assert!(printed.starts_with("`touch x`\n{\"tasks\""));
    assert_eq!(entries(&folder.path(output).join("store/slurm")), 0);
    folder.expect(
        "sweep sweep.toml -o refused --slurm --partition absent",
        125,
        "nvalid partition",
    );
}

#[test]
#[ignore = "needs Slurm: .ci/run slurm"]
fn jobs_that_the_scheduler_kills_are_noticed() {
    let folder = in_test_cluster(Folder::with_program("answer")).and_sweep(
        "[[workload]]\nname = 'endless'\ninput = 'answer'\nargs = ['spin']\n[axes]\ncores = [1]",
    );
    let options = "--slurm --time 7 --memory 300M --sbatch=--comment=doomed";
    let sweep = folder.command(&format!("{SWEEP} {options}")).spawn().unwrap();
    wait_until(|| jobs("doomed", "RUNNING").len() == 1);
    let job = &jobs("doomed", "RUNNING")[0];
    assert_eq!(
        slurm("squeue", &["--noheader", "--format=%P %l %m", "--job", job]),
        "short 7:00 300M\n"
    );
    slurm("scancel", &[job]);
    assert_eq!(sweep.wait_with_output().unwrap().status.code(), Some(1));
    assert_eq!(folder.column("status"), ["killed"]);
    assert!(folder.column("problem")[0].starts_with("Slurm ended the job as CANCELLED"));
    assert_eq!(entries(&folder.path("out/store/runs")), 0);
}

#[test]
#[ignore = "needs Slurm: .ci/run slurm"]
fn a_resumed_sweep_waits_for_its_queued_jobs() {
    let folder =
        in_test_cluster(Folder::with_sweep(&format!("{GRAPH_WORKLOAD}[axes]\ncores = [1, 2, 4]")));
    let arguments = format!("{SWEEP} --slurm --partition closed --sbatch=--comment=patient");
    let mut first = folder.command(&arguments).spawn().unwrap();
    wait_until(|| jobs("patient", "PENDING").len() == 3);
    first.kill().unwrap();
    first.wait().unwrap();

    let log = std::fs::File::create(folder.path("log")).unwrap();
    let mut second = folder.command(&arguments).stderr(log).spawn().unwrap();
    wait_until(|| folder.text("log").contains("3 runs are in the queue already"));
    let queued = jobs("patient", "PENDING");
    assert_eq!(queued.len(), 3);
    slurm("scancel", &[&queued[2]]);
    slurm("scontrol", &["update", "PartitionName=closed", "State=UP"]);
    assert_eq!(second.wait().unwrap().code(), Some(1));
    assert_eq!(folder.column("status"), ["ok", "ok", "killed"]);
}

#[test]
#[ignore = "needs Slurm: .ci/run slurm"]
fn a_cluster_tunes_as_one_host_does() {
    let folder = in_test_cluster(Folder::with_sweep(GRAPH_WORKLOAD));
    folder.write("space.toml", "[[option]]\nkey = 'speculation.gvt_period'\nvalues = [20, 900]");
    let tune = "tune sweep.toml --cores 4 --space space.toml -o";
    folder.expect(&format!("{tune} far --slurm"), 0, "an array of 2");
    folder.expect(&format!("{tune} near"), 0, "Wrote");
    assert_eq!(folder.text("far/best.json"), folder.text("near/best.json"));
}
