//! The task versions agree with the serial ones, and with answers worked out by hand.

use std::process::Command;

use swarmsim_machine::stats::Exception;

use crate::harness::{Guest, build_native, project_file, succeeds};
use crate::reader::NATIVE_SSSP;

const GRAPH: &str = "# undirected\n1 2 7\n1 3 2\n3 2 1\n2 4 0\n4 4 5\n8 9 1\n";

fn check(name: &str, mut native: impl FnMut() -> Command, answer_on_graph: &str) {
    let tasks = Guest::build(&project_file(&format!("workloads/{name}/tasks.cpp")), &["-O1"]);
    assert_eq!(tasks.run(64, &["-", "--in-order"], GRAPH).output, answer_on_graph);
    for graph in ["grid:1", "grid:40", "uniform:1000:3", "kronecker:9"] {
        let arguments = [graph, "--seed", "5", "--repeat", "2"];
        let serial_answer = succeeds(native().args(arguments));
        for cores in [1, 64] {
            let run = tasks.passes(cores, &arguments);
            assert_eq!(run.output, serial_answer, "{graph} on {cores} cores");
            assert_eq!(run.stats.regions, 2);
            assert_eq!(run.stats.irrevocability_waits[Exception::TooManyChildren], 0);
        }
    }
}

#[test]
fn bfs() {
    let native = build_native("workloads/bfs/serial.cpp");
    let answer = "nodes reached: 4\nlargest distance: 2\nsum of distances: 4\n";
    check("bfs", || Command::new(&native), answer);
}

#[test]
fn sssp() {
    let answer = "nodes reached: 4\nlargest distance: 3\nsum of distances: 8\n";
    check("sssp", || Command::new(&*NATIVE_SSSP), answer);
}

#[test]
fn mis() {
    let native = build_native("workloads/mis/serial.cpp");
    check("mis", || Command::new(&native), "nodes in the set: 3\nsum of their ids: 13\n");
}

#[test]
fn serial_code_is_timed_without_tasks() {
    let serial = Guest::build(&project_file("workloads/sssp/serial.cpp"), &["-fno-t4"]);
    let run = serial.passes(64, &["grid:20"]);
    assert_eq!(run.output, succeeds(Command::new(&*NATIVE_SSSP).arg("grid:20")));
    assert_eq!((run.stats.regions, run.stats.tasks.committed), (1, 0));
}

#[test]
fn the_checks_catch_wrong_answers() {
    let guest = Guest::test_program("wrong_answers.cpp", &[]);
    let verdict = |problem: &str, answer: &str| {
        let run = guest.run(1, &["-", "--in-order", problem, answer], GRAPH);
        run.errors.trim().trim_start_matches("error: ").to_owned()
    };
    assert_eq!(verdict("paths", "0323--"), "");
    assert_eq!(verdict("paths", "0727--"), "wrong distance to node 2");
    // Nodes 2 and 4 vouch for each other, across an edge of weight 0.
    assert_eq!(verdict("paths", "0222--"), "wrong distance to node 2");
    assert_eq!(verdict("paths", "032312"), "wrong distance to node 8");
    assert_eq!(verdict("set", "122112"), "");
    // Maximal and independent, but not the greedy set.
    assert_eq!(verdict("set", "122121"), "wrong choice for node 8");
    assert_eq!(verdict("set", "122212"), "wrong choice for node 4");
}
