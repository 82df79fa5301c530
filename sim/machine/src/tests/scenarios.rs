//! Programs built to deadlock or livelock a Swarm-like machine, each on several shapes of chip.

use super::script::{Script, Thread, at};
use super::{machine, run, smallest_machine};
use crate::stats::{AbortCause, Stall};
use crate::workload::{EffectOutcome, EnqueueFlags};
use crate::{Config, Stats};

const A: u64 = 0x10000;
const B: u64 = 0x20000;

/// Runs the program on each chip, and checks how many tasks commit and the word at `A`.
fn survives(tasks: u64, word: u64, main: impl AsyncFn(Thread) + Copy + 'static) -> Vec<Stats> {
    let swarm = |cores| Config { cores, ..Config::preset("swarm").unwrap() };
    let hasty_gvt = machine(16, &["speculation.gvt_period=4", "mesh.hop_cycles=9"]);
    let chips = [
        smallest_machine(1),
        smallest_machine(2),
        smallest_machine(9),
        machine(1, &[]),
        machine(16, &[]),
        swarm(1),
        swarm(16),
        hasty_gvt,
    ];
    let run_on = |config: &Config| {
        let mut script = Script::tasks(main);
        let stats = run(config, &mut script);
        assert_eq!((stats.tasks.committed, script.word(A)), (tasks, word), "{config:?}");
        stats
    };
    chips.iter().map(run_on).collect()
}

fn somewhere(runs: &[Stats], count: impl Fn(&Stats) -> u64) -> bool {
    runs.iter().any(|stats| count(stats) > 0)
}

async fn count(task: Thread) {
    task.add(A, 1).await;
}

async fn dawdle(task: Thread) {
    task.compute(30_000);
    task.store(B, 1).await;
}

#[test]
fn an_early_task_gets_a_core_while_every_core_is_stalled_enqueuing() {
    let runs = survives(2 + 40 * 9, 40 * 8, async |main| {
        main.spawn(at(0).on_tile(0), dawdle).await;
        main.spawn(at(1).on_tile(1), async |early| early.add(B, 1).await).await;
        for _ in 0..40 {
            main.spawn(at(2).on_tile(1), async |parent| {
                for _ in 0..8 {
                    parent.spawn(at(3).on_tile(0), count).await;
                }
            })
            .await;
        }
    });
    assert!(somewhere(&runs, |stats| stats.stall_cycles[Stall::SendBufferFull]
        .min(stats.aborts[AbortCause::CoresFull])));
}

#[test]
fn a_late_arrival_evicts_a_link_of_a_cross_tile_chain() {
    let runs = survives(2 + 301, 1, async |main| {
        main.spawn(at(0).on_tile(2), async |slow| {
            slow.compute(20_000);
            slow.spawn(at(1).on_tile(0), count).await;
            slow.compute(500);
        })
        .await;
        main.spawn(at(10).on_tile(0).passing(300), async |link| {
            if link.argument > 0 {
                link.respawn(
                    at(link.timestamp + 1).on_tile(link.argument % 2).passing(link.argument - 1),
                )
                .await;
            }
        })
        .await;
    });
    assert!(somewhere(&runs, |stats| stats.aborts[AbortCause::CommitQueueFull]
        .min(stats.aborts[AbortCause::Parent])));
}

/// A binary tree of the depth in the argument, all of one hint.
async fn same_hint_tree(task: Thread) {
    for _ in 0..if task.argument > 0 { 2 } else { 0 } {
        task.respawn(at(task.timestamp + 1).hinted(3).passing(task.argument - 1)).await;
    }
}

#[test]
fn untied_work_enters_a_tile_crowded_with_tied_tasks() {
    let runs = survives(1 + 4095 + 20, 20, async |main| {
        main.spawn(at(0), async |ancestor| {
            ancestor.compute(30_000);
            for _ in 0..20 {
                ancestor.spawn(at(1).hinted(3), count).await;
            }
        })
        .await;
        main.spawn(at(2).hinted(3).passing(11), same_hint_tree).await;
    });
    assert!(somewhere(&runs, |stats| stats.queues.nacks));
}

#[test]
fn binary_fan_out_floods_every_queue_flat_or_nested() {
    for nested in [false, true] {
        let runs = survives(8191, 0, async move |main| {
            main.spawn(at(0).passing(12), async move |task| {
                if nested {
                    task.deepen().await;
                }
                for _ in 0..if task.argument > 0 { 2 } else { 0 } {
                    task.respawn(at(task.timestamp).passing(task.argument - 1)).await;
                }
            })
            .await;
        });
        assert!(somewhere(&runs, |stats| stats.queues.spilled));
    }
}

#[test]
fn a_queue_with_one_task_in_each_domain_can_still_spill() {
    let runs = survives(2 * 400 + 1, 400, async |main| {
        main.spawn(at(0).on_tile(0).passing(400), async |task| {
            if task.argument > 0 {
                task.deepen().await;
                task.spawn(at(1).on_tile(0), count).await;
                task.respawn(at(0).on_tile(0).passing(task.argument - 1)).await;
            }
        })
        .await;
    });
    assert!(runs.iter().all(|stats| stats.queues.spilled > 0 && stats.queues.spilled < 400 * 20));
}

#[test]
fn equal_timestamps_do_not_abort_each_other_for_ever() {
    survives(300, 300, async |main| {
        for _ in 0..300 {
            main.spawn(at(5), async |task| {
                let old = task.load(A).await;
                task.compute(150);
                task.store(A, old + 1).await;
            })
            .await;
        }
    });
}

#[test]
fn a_child_enqueued_last_runs_before_a_later_queued_task() {
    survives(3, 12, async |main| {
        main.spawn(at(9), async |later| later.store(A, later.load(A).await * 10 + 2).await).await;
        main.spawn(at(0), async |parent| {
            parent.compute(50);
            parent.spawn(at(1), async |child| child.store(A, 1).await).await;
        })
        .await;
    });
}

#[test]
fn children_are_aborted_whether_buffered_in_flight_or_refused() {
    survives(1 + 12 * 9, 12 * 8, async |main| {
        main.spawn(at(0).on_tile(2), async |nuisance| {
            for round in 0..300 {
                nuisance.compute(round % 47);
                nuisance.store(B, round.into()).await;
            }
        })
        .await;
        for _ in 0..12 {
            main.spawn(at(1), async |parent| {
                parent.load(B).await;
                for _ in 0..8 {
                    parent.spawn(at(2).on_tile(1), count).await;
                }
            })
            .await;
        }
    });
}

#[test]
fn a_task_that_writes_spawns_and_then_serialises_does_each_once() {
    // The delays move the system call across the moment at which GVT reaches the task.
    survives(2 * 150, 150 * 101, async |main| {
        for delay in 0..150 {
            main.spawn(at(delay).passing(delay), async |task| {
                task.add(A, 100).await;
                task.spawn(at(task.timestamp), count).await;
                task.compute(task.argument as u32);
                task.effect(EffectOutcome::Continue).await;
            })
            .await;
        }
    });
}

#[test]
fn untying_wakes_a_sleeping_core_to_spill() {
    let runs = survives(2 + 8 * 9 + 200, 64 + 200, async |main| {
        main.spawn(at(0).on_tile(1), dawdle).await;
        for _ in 0..8 {
            main.spawn(at(1).on_tile(2), async |parent| {
                for _ in 0..8 {
                    parent.spawn(at(9).on_tile(0).with(EnqueueFlags::CANTSPEC), count).await;
                }
            })
            .await;
        }
        main.spawn(at(2).on_tile(1), async |flood| {
            for _ in 0..200 {
                flood.spawn(at(3).on_tile(0), count).await;
            }
        })
        .await;
    });
    assert!(somewhere(&runs, |stats| stats.queues.spillers));
}

#[test]
fn on_one_core_a_task_enqueues_a_million_children() {
    let mut script = Script::tasks(async |main| {
        main.spawn(at(0).passing(1), async |task| {
            for child in 0..task.argument * 1_000_000 {
                task.respawn(at(1 + child % 1000)).await;
            }
        })
        .await;
    });
    let stats = run(&machine(1, &[]), &mut script);
    assert!(stats.tasks.committed == 1_000_001 && stats.queues.overflowed > 999_000);
    assert!(stats.core_cycles.committed < 2_100_000, "overflowing counts as spilling");
}
