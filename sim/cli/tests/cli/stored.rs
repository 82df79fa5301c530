//! Files that an earlier version wrote must keep opening. Never remake those in `stored/`: when a
//! format changes, add a file beside them.

use std::path::{Path, PathBuf};

use swarmsim_explain::Profile;
use swarmsim_machine::Stats;
use swarmsim_study::tune::predict::Model;

use crate::Folder;

fn stored(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/stored").join(name)
}

fn folder_with(names: &[&str]) -> Folder {
    let folder = Folder::new();
    names.iter().for_each(|name| folder.write(name, std::fs::read(stored(name)).unwrap()));
    folder
}

fn parse<T: serde::de::DeserializeOwned>(name: &str) -> T {
    serde_json::from_slice(&std::fs::read(stored(name)).unwrap()).unwrap()
}

#[test]
fn a_trace_and_its_task_graph_replay_on_a_saved_machine() {
    let folder = folder_with(&["trace.bin", "graph.json", "machine.toml"]);
    for input in ["trace.bin", "graph.json", "--set core.model=out-of-order trace.bin"] {
        let stats = folder.stats(&format!("--verify --config machine.toml {input}"));
        let counts = [&stats["tasks"]["committed"], &stats["instructions"]["committed"]];
        assert!(stats["cores"] == 4 && counts == [13, 380], "{input}: {counts:?}");
    }
}

#[test]
fn a_trace_of_version_2_and_its_task_graph_keep_their_guards() {
    let folder = folder_with(&["trace-2.bin", "graph-2.json"]);
    for input in ["trace-2.bin", "graph-2.json"] {
        let counts = &folder.stats(&format!("--verify --cores 4 {input}"))["instructions"];
        assert!(counts["committed"] == 7002 && counts["aborted"] == 1, "{input}: {counts}");
    }
}

#[test]
fn a_sweep_runs_and_its_table_plots() {
    let folder = folder_with(&["trace.bin", "sweep.toml", "results.csv"]);
    folder.expect("sweep sweep.toml -o out", 0, "2 to do");
    for kind in ["speedup", "cycles", "traffic"] {
        folder.expect(&format!("plot results.csv --kind {kind} -o plot.svg"), 0, "Wrote");
        assert!(String::from_utf8(folder.read("plot.svg")).unwrap().contains("shapes"));
    }
}

/// `--stats` writes it, and it is a run's record in a sweep's store.
#[test]
fn statistics_open() {
    assert_eq!(parse::<Stats>("stats.json").cycles, 1753);
}

#[test]
fn a_profile_opens_in_the_simulator_and_the_compiler() {
    let profile: Profile = parse("profile.json");
    assert_eq!((profile.cycles, profile.blame.len()), (463_361, 2));
    assert!(t4cc::accepts_profile(&stored("profile.json"), &profile.source.unwrap()));
}

#[test]
fn a_tuning_model_opens() {
    assert_eq!(Model::read(&stored("model.json")).unwrap().programs.len(), 2);
}
