//! Who is aborted, who is spared, and what a speculative task cannot do.

use super::script::{Script, Thread, at};
use super::{machine, run, run_checked};
use crate::stats::{AbortCause, Exception, Stall};
use crate::workload::{EffectOutcome, EnqueueFlags, Op, Query};
use crate::{Ending, RunOptions};

const A: u64 = 0x10000;
const B: u64 = 0x20000;
const C: u64 = 0x30000;

/// The earliest task: it stores 1 to `A`, long after every other task has run.
async fn slow_writer(main: &Thread) {
    main.spawn(at(0), async |task| {
        task.compute(20_000);
        task.store(A, 1).await;
    })
    .await;
}

#[test]
fn an_abort_takes_children_and_data_dependants_only() {
    let mut script = Script::tasks(async |main| {
        slow_writer(&main).await;
        main.spawn(at(1), async |victim| {
            victim.store(B, victim.load(A).await + 10).await;
            victim.spawn(at(5), async |child| child.compute(1)).await;
        })
        .await;
        main.spawn(at(2), async |dependant| {
            dependant.compute(1000);
            dependant.store(C, dependant.load(B).await).await;
            dependant.compute(1);
        })
        .await;
        main.spawn(at(3), async |bystander| bystander.add(0x40000, 1).await).await;
    });
    let stats = run(&machine(64, &[]), &mut script);
    assert_eq!(
        [AbortCause::ReadAfterWrite, AbortCause::Cascade, AbortCause::Parent]
            .map(|cause| stats.aborts[cause]),
        [1, 1, 1]
    );
    assert_eq!((stats.tasks.aborted, stats.tasks.committed, script.word(C)), (3, 5, 11));
}

#[test]
fn bloom_filters_abort_on_false_positives_and_exact_sets_do_not() {
    let false_aborts = |signatures| {
        let mut script = Script::tasks(async |main| {
            main.spawn(at(0), async |early| {
                early.compute(500_000);
                for line in 0..100 {
                    early.store(A + 64 * line, 1).await;
                }
            })
            .await;
            main.spawn(at(1), async |late| {
                for line in 0..2000 {
                    late.load(0x100_0000 + 64 * line * line).await;
                }
            })
            .await;
        });
        let stats = run(&machine(4, &[signatures]), &mut script);
        assert_eq!(stats.tasks.aborted, stats.aborts[AbortCause::FalsePositive]);
        stats.tasks.aborted
    };
    assert!(false_aborts("speculation.signatures=bloom") > 0);
    assert_eq!(false_aborts("speculation.signatures=exact"), 0);
}

#[test]
fn serialising_same_hint_tasks_replaces_aborts_with_stalls() {
    let run_with = |setting| {
        run(
            &machine(16, &[setting]),
            &mut Script::tasks(async |main| {
                for timestamp in 0..50 {
                    main.spawn(at(timestamp).hinted(7), async |task| task.add(A, 1).await).await;
                }
            }),
        )
    };
    let serialised = run_with("dispatch.serialize_hints=true");
    assert!(serialised.tasks.aborted == 0 && serialised.stall_cycles[Stall::SameHint] > 0);
    assert!(run_with("dispatch.serialize_hints=false").tasks.aborted > 10);
}

#[test]
fn a_hint_picks_one_tile_and_random_placement_does_not() {
    let tiles_used = |placement| {
        let mut script = Script::tasks(async |main| {
            for timestamp in 0..200 {
                main.spawn(at(timestamp).hinted(7), async |task| {
                    task.store(A + 64 * task.ask(Op::Query(Query::TileId)).await, 1).await
                })
                .await;
            }
        });
        run(&machine(64, &[placement]), &mut script);
        (0..16).map(|tile| script.word(A + 64 * tile)).sum::<u64>()
    };
    assert_eq!(
        (tiles_used("dispatch.placement=hint"), tiles_used("dispatch.placement=random")),
        (1, 16)
    );
}

#[test]
fn stale_data_causes_no_fault_call_or_endless_loop() {
    let mut script = Script::tasks(async |main| {
        slow_writer(&main).await;
        for kind in 0..7 {
            main.spawn(at(1).passing(kind), async |task| {
                match (task.load(A).await, task.argument) {
                    (1, _) => task.add(B, 1).await,
                    (_, 0) => task.store(0, 1).await,
                    (_, 1) => task.store(u64::MAX - 2, 1).await,
                    (_, 2) => task.respawn(at(0)).await,
                    (_, 3) => task.effect(EffectOutcome::Exit(9)).await,
                    (_, 4) => task.free(0xbad0).await,
                    (_, 5) => {
                        task.store(crate::workload::Layout::default().stack(900).start, 1).await
                    }
                    _ => task.spin().await,
                }
            })
            .await;
        }
    });
    let stats = run(&machine(64, &[]), &mut script);
    assert_eq!(
        (script.word(B), script.effects),
        (7, 1),
        "the one effect is the main thread's exit"
    );
    assert_eq!(
        (
            stats.irrevocability_waits[Exception::Fault],
            stats.irrevocability_waits[Exception::SystemCall]
        ),
        (4, 1)
    );
}

#[test]
fn a_real_fault_ends_the_program_and_undoes_later_tasks() {
    for (kind, signal, cause) in [
        (0, 11, "store to address 0x0"),
        (1, 4, "earlier than its parent"),
        (2, 6, "double or invalid free"),
        (3, 4, "PARENTDOMAIN"),
    ] {
        let mut script = Script::tasks(async move |main| {
            main.spawn(at(5), async move |task| {
                task.compute(3000);
                match kind {
                    0 => task.store(0, 1).await,
                    1 => task.respawn(at(4)).await,
                    2 => task.free(0xbad0).await,
                    _ => task.respawn(at(9).with(EnqueueFlags::PARENTDOMAIN)).await,
                }
            })
            .await;
            main.spawn(at(6), async |later| later.store(A, 1).await).await;
        });
        let (Ending::Faulted { fault, place }, _) =
            run_checked(&machine(16, &[]), RunOptions::default(), &mut script)
        else {
            panic!("no fault")
        };
        assert!(
            fault.signal == signal && fault.cause.contains(cause) && place.contains("f1"),
            "{fault:?} {place}"
        );
        assert_eq!(script.word(A), 0);
    }
}

#[test]
fn allocating_and_freeing_cause_no_conflicts() {
    let stats = run(
        &machine(64, &["queues.spill_threshold_per_core=60"]),
        &mut Script::tasks(async |main| {
            for timestamp in 0..700 {
                let packed = main.allocate(16).await;
                main.spawn(at(timestamp).passing(packed), async |task| {
                    let block = task.allocate(8).await;
                    task.store(block, task.load(block).await + task.load(task.argument).await + 1)
                        .await;
                    task.free(block).await;
                    task.free(task.argument).await;
                })
                .await;
            }
        }),
    );
    assert_eq!(
        stats.tasks.aborted,
        stats.aborts[AbortCause::CoresFull] + stats.aborts[AbortCause::CommitQueueFull]
    );
}

#[test]
fn an_aborted_allocation_is_reused_and_an_aborted_free_never_happens() {
    let mut script = Script::tasks(async |main| {
        main.store(C, main.allocate(64).await).await;
        slow_writer(&main).await;
        main.spawn(at(1), async |task| {
            let block = task.allocate(5000).await;
            task.store(block, 5).await;
            task.store(B, block).await;
            if task.load(A).await == 0 {
                task.free(task.load(C).await).await;
            }
        })
        .await;
        main.run_tasks().await;
        main.store(A, main.ask(Op::BlockSize { address: main.load(C).await }).await).await;
    });
    assert_eq!(run(&machine(4, &[]), &mut script).tasks.aborted, 1);
    assert_eq!(script.word(B), script.word(C) + 4096, "the first run of pages, again");
    assert_eq!(script.word(A), 64);
}

#[test]
fn one_child_too_many_makes_a_task_wait_until_it_is_irrevocable() {
    for (children, waits) in [(8, 0), (9, 1)] {
        let stats = run(
            &machine(16, &["speculation.max_children=8"]),
            &mut Script::tasks(async move |main| {
                slow_writer(&main).await;
                main.spawn(at(1), async move |parent| {
                    for _ in 0..children {
                        parent.spawn(at(2), async |child| child.compute(1)).await;
                    }
                })
                .await;
            }),
        );
        assert_eq!(
            (stats.irrevocability_waits[Exception::TooManyChildren], stats.tasks.committed),
            (waits, 2 + children)
        );
    }
}

/// Appends a digit to the number at `A`, which thus records the order of tasks.
async fn append(task: Thread) {
    task.store(A, task.load(A).await * 10 + task.argument).await;
}

#[test]
fn a_subdomain_follows_its_creator_atomically() {
    for cores in [1, 64] {
        let mut script = Script::tasks(async |main| {
            main.spawn(at(8).passing(6), append).await;
            main.spawn(at(7), async |creator| {
                creator.ask(Op::Deepen { max_timestamp: 100 }).await;
                creator.spawn(at(101).passing(7), append).await;
                creator.spawn(at(100).passing(4), append).await;
                creator
                    .spawn(at(0), async |inner| {
                        inner
                            .spawn(at(7).with(EnqueueFlags::PARENTDOMAIN).passing(5), append)
                            .await;
                        inner.spawn(at(0).passing(3), append).await;
                        inner.deepen().await;
                        inner.spawn(at(500).passing(2), append).await;
                    })
                    .await;
                creator.store(A, 1).await;
            })
            .await;
        });
        run(&machine(cores, &[]), &mut script);
        assert_eq!(script.word(A), 1_234_567);
    }
}

#[test]
fn domains_nest_a_hundred_thousand_deep() {
    let stats = run(
        &machine(16, &[]),
        &mut Script::tasks(async |main| {
            main.spawn(at(0).passing(100_000), async |task| {
                if task.argument > 0 {
                    task.deepen().await;
                    task.respawn(at(0).passing(task.argument - 1)).await;
                    task.respawn(at(1)).await;
                }
            })
            .await;
        }),
    );
    assert_eq!(stats.tasks.committed, 200_001);
}

#[test]
fn speculative_tasks_leave_the_heap_to_the_earliest() {
    let mut script = Script::tasks(async |main| {
        for timestamp in 0..600 {
            main.spawn(at(timestamp), async |task| {
                task.compute(if task.timestamp == 0 { 50_000 } else { 0 });
                let block = task.allocate(100 << 20).await;
                task.store(block, 1).await;
                task.free(block).await;
            })
            .await;
        }
    });
    assert!(
        run(&machine(64, &[]), &mut script).irrevocability_waits[Exception::LargeAllocation] > 0
    );
}

#[test]
fn the_chips_logs_together_are_bounded() {
    let mut script = Script::tasks(async |main| {
        slow_writer(&main).await;
        for timestamp in 1..40 {
            main.spawn(at(timestamp), async |task| {
                for _ in 0..4500 {
                    task.store(B + 64 * task.timestamp, 1).await;
                }
            })
            .await;
        }
    });
    let stats = run(&machine(64, &["speculation.max_log_entries=5000"]), &mut script);
    assert!(stats.irrevocability_waits[Exception::LogFull] > 0);
}
