use serde_json::{Value, json};
use swarmsim_machine::stats::AbortCause;
use swarmsim_machine::workload::{BlockId, InstructionClass, Op, ThreadId, Tracer, Workload};
use swarmsim_machine::{Config, Ending, RunOptions, Stats, simulate};
use swarmsim_trace::{Format, Replay, Trace};

use crate::random_graph::random_graph;
use crate::{graph, machine, recorded, replay, replay_with, saved};

/// Runs 200 tasks, of which the later ones are quicker, so that any shared line aborts some.
fn racing(cores: usize, ops: impl Fn(u64) -> Vec<Value>) -> Stats {
    let task = |id: u64| {
        let wait = json!({"compute": 2000 - 10 * id});
        json!({"id": id, "ts": id, "ops": ([vec![wait], ops(id)].concat())})
    };
    let json = json!({"cores": 4, "tasks": (0..200).map(task).collect::<Vec<_>>()});
    replay(&graph(&json.to_string()), cores).stats
}

fn conflicts(stats: &Stats) -> u64 {
    [AbortCause::ReadAfterWrite, AbortCause::WriteAfterRead, AbortCause::WriteAfterWrite]
        .map(|cause| stats.aborts[cause])
        .iter()
        .sum()
}

#[test]
fn tasks_conflict_on_any_shared_address() {
    for address in [0, 63, 24 << 30, 60 << 30, 1 << 42, u64::MAX] {
        assert!(conflicts(&racing(16, |_| vec![json!({"store": address})])) > 0, "{address:#x}");
    }
}

#[test]
fn private_blocks_do_not_conflict() {
    let ops = |id| {
        vec![
            json!({"allocate": id, "bytes": 8}),
            json!({"store": {"block": id}}),
            json!({"free": id}),
        ]
    };
    assert_eq!(conflicts(&racing(16, ops)), 0);
}

#[test]
fn stacks_and_the_heap_keep_clear_of_the_graph_s_addresses() {
    let ops = |id: u64| {
        let top_of_a_gigabyte = ((id % 64 + 1) << 30) - 8;
        let loads = [top_of_a_gigabyte, (id % 64) << 30, (id % 3) << 42]
            .map(|address| json!({"load": address}));
        let private = [
            json!({"allocate": id, "bytes": 8}),
            json!({"store": {"block": id}}),
            json!({"store": {"stack": 8}}),
        ];
        [loads, private].concat()
    };
    assert_eq!(conflicts(&racing(16, ops)), 0);
}

#[test]
fn random_graphs_verify_and_run_ahead_changes_nothing() {
    for seed in 0..20 {
        let (trace, cores) = (graph(&random_graph(seed, 200)), [1, 3, 16, 64][seed as usize % 4]);
        let outcome = replay(&trace, cores);
        assert_eq!((&outcome.ending, outcome.stats.tasks.committed), (&Ending::Exited(0), 200));
        assert_eq!(replay_with(&trace, &machine(cores), 1), outcome, "seed {seed}");
    }
}

#[test]
fn keeping_values_changes_no_statistic() {
    let trace = graph(&random_graph(1, 500));
    let plain =
        simulate(&Config::default(), &RunOptions::default(), &mut Replay::new(&trace, false));
    let mut plain = plain.unwrap();
    plain.stats.host.seconds = 0.0;
    assert_eq!(plain, replay(&trace, 64));
}

#[test]
fn the_strides_of_hints_survive_recording() {
    let per_tile = json!({"address": 0, "per_thread": 1, "cores_per_slot": 4});
    for hint in [per_tile, json!({"line_of": {"block": "p", "per_thread": 128}})] {
        let ops = json!([{"allocate": "p", "bytes": 64}, {"spawn": 1}]);
        let tasks = json!([{"id": 0, "ts": 0, "ops": ops}, {"id": 1, "ts": 1, "hint": hint}]);
        let trace = recorded(&graph(&json!({"tasks": tasks}).to_string()));
        let again: Value = serde_json::from_slice(&saved(&trace, Format::Json)).unwrap();
        assert_eq!(again["tasks"][1]["hint"].to_string().replace("b0", "p"), hint.to_string());
    }
}

#[derive(Default)]
struct Blocks(Vec<BlockId>);

impl Tracer for Blocks {
    fn enter_block(&mut self, block: BlockId) {
        self.0.push(block);
    }

    fn per_thread_access(&mut self, _stride: i64) {}
}

/// The class of each instruction that the main thread announces before it exits.
fn announced(trace: &Trace, limit: u32) -> Vec<InstructionClass> {
    let (mut replay, mut blocks, mut instructions) =
        (Replay::new(trace, false), Blocks::default(), 0);
    replay.prepare(1);
    loop {
        let step = replay.advance(ThreadId::MAIN, 0, limit, &mut blocks);
        instructions += step.instructions as usize;
        let code = blocks.0.iter().flat_map(|&id| &replay.block(id).instructions);
        assert!(step.instructions <= limit && code.clone().count() >= instructions);
        if matches!(step.op, Op::Effect(_)) {
            return code.map(|instruction| instruction.class).collect();
        }
    }
}

#[test]
fn blocks_are_announced_and_survive_recording() {
    use InstructionClass::{Alu, Load, Store};
    let main = json!([{"compute": 40}, {"load": 0}, {"store": 0}, {"compute": 2}]);
    let trace = graph(&json!({"timed": "whole", "main": main, "tasks": []}).to_string());
    let expected = [vec![Alu; 40], vec![Load, Store, Alu, Alu]].concat();
    for trace in [recorded(&trace), trace] {
        for limit in [1, 7, 1000] {
            assert_eq!(announced(&trace, limit), expected);
        }
    }
}
