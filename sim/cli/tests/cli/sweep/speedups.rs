//! What a speedup is over, and when there is none.

use super::{GRAPH_WORKLOAD, SWEEP};
use crate::Folder;

#[test]
fn a_sweep_gives_the_cycles_of_single_runs_for_every_kind_of_axis() {
    let folder = Folder::with_sweep(&format!(
        "\u{feff}[set]\r\ncore.dequeue_cycles = 50\r\n{GRAPH_WORKLOAD}[axes]\r\n\
         speculation.gvt_period = [400]\r\nconfig = ['swarm', 'mine.toml']\r\nseed = [0, 7]\r\ncores = [1, 8]"
    ));
    folder.write("mine.toml", "cores_per_tile = 2");
    let listing = folder.expect("sweep sweep.toml --dry-run", 0, "Runs: 8").output;
    assert!(listing.ends_with(
        "to run  graph, speculation.gvt_period=400, config=mine.toml, seed=7, cores=8\n"
    ));
    assert!(!folder.path("out").exists() && !folder.path("store").exists());

    folder.expect(SWEEP, 0, "Simulations: 8 to do");
    let table = folder.table("out");
    assert_eq!(table.rows().count(), 8);
    for row in table.rows() {
        let cycles = |cores: &str| {
            let options = format!(
                "--config {} --seed {} --cores {cores}",
                row.text("config"),
                row.text("seed")
            );
            let settings = "--set core.dequeue_cycles=50 --set speculation.gvt_period=400";
            folder.stats(&format!("{options} {settings} wide.json"))["cycles"].as_f64().unwrap()
        };
        let (own, one_core) = (cycles(row.text("cores")), cycles("1"));
        assert_eq!((row.number("cycles"), row.text("baseline")), (Some(own), "one core"));
        assert!((row.number("speedup").unwrap() - one_core / own).abs() < 1e-6);
    }
    assert!(folder.text("out/speedup.svg").contains("Speedup over one core"));
}

#[test]
fn speedup_is_over_serial_code_unless_the_source_has_tasks_and_names_none() {
    let folder = Folder::with_program("answer").and_sweep(
        "[[workload]]\nname = 'compiled'\nsource = 'answer.c'\ncflags = ['-O2']\n\
         [[workload]]\nname = 'tasks'\nsource = 'shapes.c'\ncflags = ['-O2']\nargs = ['plain', 200]\n\
         [[workload]]\nname = 'named'\nsource = 'shapes.c'\ncflags = ['-O2']\nargs = ['plain', 200]\n\
         baseline = 'answer'\ncheck_output = false\n[axes]\ncores = [4]",
    );
    folder.expect(SWEEP, 0, "Builds: 4 to do");
    assert_eq!(folder.column("baseline"), ["serial", "one core", "serial"]);
    let [speedup, over_serial, over_one_core] =
        ["speedup", "speedup_over_serial", "speedup_over_one_core"].map(|name| folder.column(name));
    assert_eq!(over_serial, [&speedup[0], "", &speedup[2]]);
    assert_eq!(over_one_core[1..], [&*speedup[1], &*speedup[1]]);
    let serial = folder.stats("--cores 4 answer -- plain 200")["cycles"].to_string();
    assert_eq!(folder.column("serial_cycles")[2], serial);
    let plot = folder.text("out/speedup.svg");
    assert!(
        plot.contains("Speedup over serial code")
            && plot.contains("tasks†")
            && !plot.contains("named†")
    );
}

#[test]
fn bad_runs_are_flagged_and_stop_no_other() {
    let workload = |name: &str, rest: &str| format!("[[workload]]\nname = '{name}'\n{rest}\n");
    let workloads = [
        workload("faults", "input = 'answer'\nargs = ['fault']"),
        workload("endless", "input = 'answer'\nargs = ['spin']"),
        workload("wrong", "source = 'answer.c'\ncflags = ['-DWRONG']\nbaseline = 'answer'"),
        workload("broken", "source = 'broken.c'"),
        workload("orphan", "input = 'wide.json'\nargs = ['fault']\nbaseline = 'answer'"),
        workload("good", "input = 'answer'"),
    ];
    let text = format!("max_cycles = 500000\n{}[axes]\ncores = [1, 2]", workloads.concat());
    let folder = Folder::with_program("answer").and_sweep(&text);
    folder.write("broken.c", "int main() { return nonsense; }");
    let run = folder.expect(SWEEP, 1, "10 of 12 runs");
    assert!(run.error.contains("died of signal 11") && run.error.contains("identifier 'nonsense'"));

    let statuses = ["failed", "truncated", "output differs", "build failed", "no baseline", "ok"];
    assert_eq!(folder.column("status"), statuses.map(|status| [status; 2]).concat());
    for name in ["speedup", "speedup_over_serial", "speedup_over_one_core"] {
        assert!(folder.column(name)[..10].iter().all(String::is_empty));
    }
    let plot = folder.text("out/speedup.svg");
    assert!(
        plot.contains("\ngood\n")
            && !plot.contains("\nwrong\n")
            && plot.contains("Left out as flagged: 10")
    );
    assert!(folder.text("out/report.html").contains("output differs"));
    // Failures are tried again: two faults, and the orphan's baselines are the same runs.
    let again = folder.expect(SWEEP, 1, "Builds: 2 to do, 1 stored");
    assert!(again.error.contains("Simulations: 2 to do"), "{again:#?}");
}

#[test]
fn a_timeout_is_reported_and_never_stored() {
    let folder = Folder::with_program("answer").and_sweep(
        "[[workload]]\nname = 'endless'\ninput = 'answer'\nargs = ['spin']\n[axes]\ncores = [1]",
    );
    for _ in 0..2 {
        let run =
            folder.expect(&format!("{SWEEP} --timeout 0.2"), 1, "timed out: stopped after 200ms");
        assert!(run.error.contains("1 to do, 0 stored"));
    }
    assert!(folder.text("out/speedup.svg").contains("No run can be plotted"));
}
