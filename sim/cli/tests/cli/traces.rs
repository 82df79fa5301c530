use serde_json::Value;
use swarmsim_machine::config::CoreModel;
use swarmsim_machine::{Config, RunOptions, Stats, simulate};
use swarmsim_trace::{Replay, Trace};

use crate::Folder;

fn number(stats: &Value, pointer: &str) -> f64 {
    stats.pointer(pointer).unwrap().as_f64().unwrap()
}

#[test]
fn replay_is_within_a_tenth_of_execution() {
    let folder = Folder::with_program("shapes");
    let shapes = [
        "plain", "stack", "slot", "allocate", "leak", "nest", "distant", "markers", "roots",
        "rounds", "tile",
    ];
    for shape in shapes {
        let program = format!("shapes -- {shape} 4000");
        folder.expect(&format!("record -o trace.bin {program}"), 0, "");
        folder.expect("record -o trace.json trace.bin", 0, "");
        for machine in ["1", "10", "16", "64", "16 --config t4", "16 --config hints"] {
            let [executed, replayed] = [&program, "--verify trace.bin"]
                .map(|input| folder.stats(&format!("--cores {machine} {input}")));
            for count in ["/tasks/committed", "/instructions/committed", "/regions"] {
                assert_eq!(number(&replayed, count), number(&executed, count), "{shape} {count}");
            }
            let ratio = number(&replayed, "/cycles") / number(&executed, "/cycles");
            assert!((0.9..1.1).contains(&ratio), "{shape} with --cores {machine}: {ratio}");
            if machine == "16" {
                assert_eq!(
                    folder.stats("--cores 16 trace.json")["cycles"],
                    replayed["cycles"],
                    "{shape}"
                );
            }
        }
    }
}

const MERGESORT: &str = "mergesort -- 2000 2";

/// Its tasks wait for the calls before them. `trace.bin` is its record.
fn folder_with_mergesort() -> Folder {
    let folder = Folder::new();
    let workloads = concat!(env!("CARGO_MANIFEST_DIR"), "/../../workloads");
    std::os::unix::fs::symlink(workloads, folder.path("workloads")).unwrap();
    let arguments = "-O3 -o mergesort workloads/sequential/mergesort/mergesort.c";
    folder.compile(t4cc::Language::C, arguments);
    folder.expect(&format!("record -o trace.bin {MERGESORT}"), 0, "");
    folder
}

#[test]
fn tasks_that_wait_for_earlier_ones_wait_in_replay_too() {
    let folder = folder_with_mergesort();
    folder.expect("record -o trace.json trace.bin", 0, "");
    // Where its few long tasks land moves any one run by a fifth.
    let [executed, replayed] = [MERGESORT, "trace.bin"].map(|input| {
        Vec::from_iter((0..16).map(|seed| folder.stats(&format!("--seed {seed} {input}"))))
    });
    let total = |runs: &[Value], of| runs.iter().map(|stats| number(stats, of)).sum::<f64>();
    let ratio = |of| total(&replayed, of) / total(&executed, of);
    assert_eq!(ratio("/instructions/committed"), 1.0);
    for of in ["/cycles", "/tasks/aborted"] {
        assert!((0.9..1.1).contains(&ratio(of)), "{of}: {}", ratio(of));
    }
    assert_eq!(folder.stats("--verify trace.json")["cycles"], replayed[0]["cycles"]);
}

#[test]
fn running_ahead_changes_nothing_in_a_recorded_trace_on_any_core() {
    let mergesort = folder_with_mergesort().read("trace.bin");
    for bytes in [mergesort, include_bytes!("../../../../workloads/traces/sssp.bin").to_vec()] {
        let trace = Trace::from_binary(bytes).unwrap();
        for model in [CoreModel::Simple, CoreModel::Scoreboard, CoreModel::OutOfOrder] {
            let mut config = Config { cores: 16, ..Config::default() };
            config.core.model = model;
            let [stepwise, ahead] = [1, RunOptions::default().run_ahead].map(|run_ahead| {
                let options =
                    RunOptions { run_ahead, max_cycles: Some(100_000), ..Default::default() };
                let stats =
                    simulate(&config, &options, &mut Replay::new(&trace, false)).unwrap().stats;
                Stats { host: Default::default(), ..stats }
            });
            assert!(ahead.tasks.aborted > 0 && stepwise == ahead, "{model:?}");
        }
    }
}

#[test]
fn per_thread_slots_stay_private_on_more_cores_than_were_recorded() {
    let folder = Folder::with_program("shapes");
    folder.expect("record --cores 2 -o trace.bin shapes -- slot 4000", 0, "");
    let cycles = |input| number(&folder.stats(input), "/cycles");
    assert!(cycles("--verify trace.bin") < 1.1 * cycles("shapes -- slot 4000"));
}

#[test]
fn replay_ends_as_the_program_did() {
    let folder = Folder::with_program("serial");
    for trace in ["trace.bin", "trace.json"] {
        let recording = folder.expect(&format!("record -o {trace} serial -- 7"), 7, "wrote");
        assert_eq!(recording.output, "unset 7 ");
        assert_eq!(folder.expect(trace, 7, "cycles on").output, "");
        folder.expect(&format!("record -o {trace} serial -- fault"), 139, "wrote");
        folder.expect(trace, 139, "invalid load from address 0x8");
    }
}

#[test]
fn the_shipped_traces_verify_and_scale() {
    let folder = Folder::new();
    let traces: [&[u8]; 2] = [
        include_bytes!("../../../../workloads/traces/sssp.bin"),
        include_bytes!("../../../../workloads/traces/mis.bin"),
    ];
    for trace in traces {
        assert!(trace.len() < 1_000_000);
        folder.write("trace.bin", trace);
        let cycles = |cores| {
            number(&folder.stats(&format!("--verify --cores {cores} trace.bin")), "/cycles")
        };
        assert!(cycles(1) > 20.0 * cycles(64));
    }
}
