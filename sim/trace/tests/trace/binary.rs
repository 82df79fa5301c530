use std::io;

use swarmsim_machine::config::CoreModel;
use swarmsim_machine::{Config, Ending};
use swarmsim_trace::{Format, Replay, Trace, TraceError, record};

use crate::framing::file;
use crate::graph::EXAMPLE;
use crate::random_graph::random_graph;
use crate::{graph, machine, replay, replay_with, saved};

/// Four cores, timed tasks, one task, no allocations, the function `f`, no blocks.
const TABLES: &[u8] = &[4, 1, 1, 0, 1, 1, b'f', 0];
/// Spawns task 0 at timestamp 5, and runs it.
const MAIN: &[u8] = &[0, 17, 1, 0, 1, 0, 0, 0, 10, 27, 1];
/// Loads 8 bytes from 32 as its tenth instruction, and finishes after two more.
const TASK: &[u8] = &[2, 7, 10, 0, 64, 18, 2];
/// Exits with status 3.
const EXIT: &[u8] = &[1, 28, 1, 0, 0, 5, 3];

fn refusal(bytes: Vec<u8>) -> String {
    Trace::from_binary(bytes).unwrap_err().to_string()
}

#[test]
fn a_file_built_from_the_manual_replays() {
    let outcome =
        replay(&Trace::from_binary(file(&[MAIN, TASK, EXIT].concat(), TABLES)).unwrap(), 4);
    assert_eq!((outcome.ending, outcome.stats.instructions.committed), (Ending::Exited(3), 12));
    assert_eq!(outcome.stats.functions[0].name, "f");
}

#[test]
fn every_truncation_and_every_changed_bit_is_refused() {
    let bytes = saved(&graph(EXAMPLE), Format::Binary);
    for index in 0..bytes.len() {
        assert!(refusal(bytes[..index].to_vec()).contains("truncated"), "{index}");
        for bit in 0..8 {
            let mut changed = bytes.clone();
            changed[index] ^= 1 << bit;
            let message = refusal(changed);
            assert!(!(8..12).contains(&index) || message.contains("format version"), "{message}");
        }
    }
}

#[test]
fn lies_with_true_checksums_are_refused() {
    let whole = [MAIN, TASK, EXIT].concat();
    let cases: [(&[u8], &[u8], &str); 6] = [
        (&whole, &[4, 1, 0xff, 0xff, 0xff, 0xff, 0x7f, 0, 0, 0], "at most 268435456 tasks"),
        (&whole, &[4, 1, 0xff, 0xff, 0xff, 0x7f, 0, 1, 1, b'f', 0], "less than it declares"),
        (&whole, &[4, 1, 1, 0, 0, 0], "a function is missing"),
        (&[MAIN, TASK, &[0, 18, 0], EXIT].concat(), TABLES, "runs twice"),
        (&[MAIN, TASK].concat(), TABLES, "never ends"),
        (&[MAIN, &TASK[..5]].concat(), TABLES, "has no end"),
    ];
    for (records, tables, expected) in cases {
        let message = refusal(file(records, tables));
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_branch_inside_a_block_is_timed_alike_however_far_the_core_runs_ahead() {
    // One block, of a branch and a load; the task runs through it twice.
    let tables = [&TABLES[..7], &[1, 0, 2, 4, 10, 0, 0, 0, 0, 4, 7, 0, 0, 0, 0]].concat();
    let task: &[u8] = &[2, 135, 2, 1, 0, 0, 64, 135, 2, 1, 0, 0, 0, 18, 0];
    let trace = Trace::from_binary(file(&[MAIN, task, EXIT].concat(), &tables)).unwrap();
    for model in [CoreModel::Scoreboard, CoreModel::OutOfOrder] {
        let mut config = machine(4);
        config.core.model = model;
        assert_eq!(replay_with(&trace, &config, 1), replay_with(&trace, &config, 100));
    }
}

#[test]
fn a_full_disk_stops_recording() {
    let (trace, mut disk) = (graph(&random_graph(0, 5000)), [0; 100]);
    let result =
        record(&Config::default(), &mut Replay::new(&trace, false), &mut disk[..], &|_| {});
    assert!(
        matches!(result, Err(TraceError::Io(error)) if error.kind() == io::ErrorKind::WriteZero)
    );
}
