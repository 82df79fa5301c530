//! The mechanisms that the default machine leaves off, each against that machine.

use super::script::{Script, Thread, at};
use super::{machine, run};
use crate::stats::{AbortCause, Exception, Stall};
use crate::workload::{EnqueueFlags, TimedRegion};

const A: u64 = 0x10000;

/// The second task reads too early what the first writes. Six more have nothing to do with either.
fn one_conflict() -> Script {
    Script::tasks(async |main| {
        main.spawn(at(0).on_tile(0), async |writer| {
            writer.compute(2000);
            writer.store(A, 1).await;
        })
        .await;
        main.spawn(at(1).on_tile(1), async |reader| {
            for _ in 0..50 {
                reader.add(A, 1).await;
            }
        })
        .await;
        for timestamp in 2..8 {
            main.spawn(at(timestamp).on_tile(timestamp), async |other| other.compute(10)).await;
        }
    })
}

#[test]
fn a_non_selective_abort_takes_every_later_task() {
    let aborts = |changes| run(&machine(16, changes), &mut one_conflict()).aborts;
    assert_eq!(aborts(&[]).values().sum::<u64>(), 1);
    assert_eq!(aborts(&["speculation.aborts=all-later"])[AbortCause::Cascade], 6);
}

#[test]
fn an_ideal_abort_takes_one_cycle() {
    let writer = |changes| {
        let stats = run(&machine(16, changes), &mut one_conflict());
        stats.functions.iter().find(|function| function.name == "f1").unwrap().committed.cycles
    };
    assert_eq!(writer(&["ideal.aborts=true", "ideal.memory=true", "ideal.network=true"]), 2003);
    assert_eq!(writer(&["ideal.memory=true", "ideal.network=true"]), 2002 + 50);
}

#[test]
fn ideal_memory_and_network_leave_only_the_instructions() {
    let cycles = |changes| {
        let main = async |main: Thread| {
            for line in 0..100 {
                main.add(A + 64 * line, 1).await;
            }
        };
        let stats = run(&machine(64, changes), &mut Script::new(TimedRegion::Whole, main));
        assert!(stats.traffic.values().any(|traffic| traffic.flits > 0));
        stats.cycles
    };
    assert_eq!(cycles(&["ideal.memory=true", "ideal.network=true"]), 200);
    assert_eq!(cycles(&["ideal.network=true"]), 200 + 100 * (2 + 9 + 12 + 120));
    assert!(cycles(&["ideal.memory=true"]) > 200);
}

#[test]
fn unbounded_queues_neither_spill_nor_stall() {
    let stats = run(
        &machine(4, &["ideal.queues=true"]),
        &mut Script::tasks(async |main| {
            main.spawn(at(0), async |slow| slow.compute(100_000)).await;
            for index in 0..3000 {
                let task = async |task: Thread| task.add(A + 64 * task.timestamp, 1).await;
                main.spawn(at(1 + index * 7919 % 3000), task).await;
            }
        }),
    );
    assert_eq!((stats.core_cycles.spill, stats.core_cycles.stall, stats.queues.nacks), (0, 0, 0));
    assert!(stats.queues.commit_queue.max > 1000 && stats.queues.task_queue.max >= 3000);
}

#[test]
fn limited_bandwidth_bounds_a_stream_of_misses() {
    let cycles = |lines: u64| {
        let main = async move |main: Thread| {
            for line in 0..lines {
                main.load(A + 64 * line).await;
            }
        };
        let config = machine(1, &["core.model=out-of-order", "memory.cycles_per_line=20"]);
        run(&config, &mut Script::new(TimedRegion::Whole, main)).cycles
    };
    assert_eq!(cycles(1100) - cycles(100), 1000 * 20);
}

#[test]
fn a_long_queue_at_the_memory_controller_is_not_taken_for_a_deadlock() {
    let changes =
        ["core.model=out-of-order", "memory.cycles_per_line=30000", "speculation.gvt_period=5000"];
    let stats = run(
        &machine(16, &changes),
        &mut Script::tasks(async |main| {
            for timestamp in 0..1100 {
                main.spawn(at(timestamp), async |task| {
                    for line in 0..if task.timestamp < 16 { 32 } else { 0 } {
                        task.load(A + 64 * (32 * task.timestamp + line)).await;
                    }
                })
                .await;
            }
        }),
    );
    assert!(stats.queues.spillers > 0 && stats.cycles > 16 * 32 * 30_000);
}

#[test]
fn a_task_that_cannot_speculate_waits_and_never_aborts() {
    let mut script = Script::tasks(async |main| {
        main.spawn(at(0), async |writer| {
            writer.compute(5000);
            writer.store(A, 7).await;
        })
        .await;
        for _ in 0..5 {
            let cautious = at(1).with(EnqueueFlags::CANTSPEC);
            main.spawn(cautious, async |task| task.add(A, 1).await).await;
        }
        main.spawn(at(2), async |later| later.compute(3000)).await;
    });
    let stats = run(&machine(4, &[]), &mut script);
    assert_eq!((script.word(A), stats.tasks.aborted), (12, 0));
    assert_eq!(stats.irrevocability_waits[Exception::CannotSpeculate], 5);
    assert!(stats.stall_cycles[Stall::CannotSpeculate] > 5000);
    assert!(stats.cycles < 5000 + 3000, "the later task did not wait");
}

#[test]
fn the_balancer_evens_out_a_skewed_load() {
    // Each of 96 hints has a chain of tasks, and a third of the hints have long ones.
    let run_with = |placement| {
        let chains = async |main: Thread| {
            for hint in 0..96 {
                main.spawn(at(0).hinted(hint * hint * 977).passing(hint), async |link| {
                    link.compute(if link.argument % 3 == 0 { 900 } else { 100 });
                    if link.timestamp < 100 {
                        let next = at(link.timestamp + 1).passing(link.argument);
                        link.respawn(next.hinted(0).with(EnqueueFlags::SAMEHINT)).await;
                    }
                })
                .await;
            }
        };
        let config = machine(8, &["cores_per_tile=1", placement, "balancer.period=20000"]);
        run(&config, &mut Script::tasks(chains))
    };
    let [fixed, balanced] =
        ["dispatch.placement=hint", "dispatch.placement=balanced"].map(run_with);
    assert!(fixed.buckets_moved == 0 && balanced.buckets_moved > 0);
    assert!(balanced.cycles * 6 < fixed.cycles * 5, "{} and {}", balanced.cycles, fixed.cycles);
}
