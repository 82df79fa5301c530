//! Exact cycle counts, held to formulas of the config.

use super::script::{Script, Thread, at};
use super::{machine, run};
use crate::Config;
use crate::config::CoreModel;
use crate::stats::{AbortCause, Message};
use crate::workload::TimedRegion;

const A: u64 = 0x10000;

fn presets(cores: usize) -> impl Iterator<Item = Config> {
    Config::preset_names()
        .map(move |name| Config { cores, ..Config::preset(name).unwrap() })
        .filter(|config| config.core.model == CoreModel::Simple)
}

/// On one tile, where the network is free.
fn memory_miss(config: &Config) -> u64 {
    config.l1.latency + config.l2.latency + config.l3.latency + config.memory.latency
}

fn serial_cycles(config: &Config, main: impl AsyncFn(Thread) + Copy + 'static) -> u64 {
    run(config, &mut Script::new(TimedRegion::Whole, main)).cycles
}

#[test]
fn serial_code_pays_a_cycle_an_instruction_and_its_misses() {
    for config in presets(4) {
        assert_eq!(serial_cycles(&config, async |main| main.compute(100)), 100);
        let cycles = serial_cycles(&config, async |main| {
            main.load(A).await;
            main.load(A + 8).await;
            // The line came Exclusive, so the store needs no upgrade.
            main.store(A, 1).await;
        });
        assert_eq!(cycles, 3 + memory_miss(&config));
        assert_eq!(
            serial_cycles(&config, async |main| main.store(A + 60, 1).await),
            1 + 2 * memory_miss(&config)
        );
        assert_eq!(
            serial_cycles(&config, async |main| main.free(main.allocate(8).await).await),
            2 * 30
        );
    }
}

#[test]
fn each_level_of_cache_adds_its_latency() {
    for config in presets(1) {
        let beyond_l1 = config.l1.latency + config.l2.latency;
        for (cache, hit) in [(&config.l1, beyond_l1), (&config.l2, beyond_l1 + config.l3.latency)] {
            // One line more than a set holds, and then the first again.
            let (ways, stride) = (cache.ways as u64, cache.size_per_core.0 / cache.ways as u64);
            let cycles = serial_cycles(&config, async move |main| {
                for way in (0..=ways).chain([0]) {
                    main.load(A + way * stride).await;
                }
            });
            assert_eq!(cycles, (ways + 1) * (1 + memory_miss(&config)) + 1 + hit);
        }
    }
}

#[test]
fn a_miss_across_the_mesh_adds_the_trips_to_the_bank_and_the_controller() {
    // Two tiles, with the controller on the far one: whichever is the bank, one round trip is remote.
    let config = machine(8, &[]);
    let (request, data) = (1 + 2, 1 + 2 + (64u64.div_ceil(24) - 1));
    assert_eq!(
        serial_cycles(&config, async |main| main.store(A, 1).await),
        1 + memory_miss(&config) + request + data
    );
}

#[test]
fn a_task_pays_for_its_dequeue_enqueue_and_finish() {
    for config in presets(4) {
        let stats = run(
            &config,
            &mut Script::tasks(async |main| {
                main.spawn(at(0), async |parent| {
                    parent.compute(10);
                    parent.spawn(at(1), async |child| child.compute(20)).await;
                })
                .await;
            }),
        );
        let core = &config.core;
        assert_eq!(
            stats.core_cycles.committed,
            30 + core.enqueue_cycles + 2 * (core.dequeue_cycles + core.finish_cycles)
        );
        assert_eq!(stats.instructions.committed, 31);
        // The first sample of GVT finds nothing unfinished, and the one arbiter takes a cycle.
        assert_eq!(stats.cycles, config.speculation.gvt_period + 1);
    }
}

#[test]
fn a_tasks_load_comes_shared_so_its_store_is_checked_in_the_tile() {
    let config = machine(4, &[]);
    let stats = run(
        &config,
        &mut Script::tasks(async |main| {
            main.spawn(at(0), async |task| {
                task.add(A, 1).await;
                task.add(A, 1).await;
            })
            .await;
        }),
    );
    assert_eq!((stats.checks.global, stats.checks.tile, stats.checks.filtered), (1, 1, 2));
    assert_eq!(
        stats.core_cycles.committed,
        1 + 4 + memory_miss(&config) + config.l1.latency + config.l2.latency
    );
}

#[test]
fn an_access_waits_for_its_victims_rollback() {
    let config = machine(4, &[]);
    let stats = run(
        &config,
        &mut Script::tasks(async |main| {
            main.spawn(at(0), async |early| {
                early.compute(1000);
                early.load(A).await;
            })
            .await;
            main.spawn(at(1), async |late| {
                for word in 0..3 {
                    late.store(A + 8 * word, 1).await;
                }
            })
            .await;
        }),
    );
    assert_eq!((stats.tasks.aborted, stats.aborts[AbortCause::WriteAfterRead]), (1, 1));
    let (filter, distance, l1, l2) =
        (config.speculation.check_cycles, 2, config.l1.latency, config.l2.latency);
    // One line is taken from the victim's L1, and three log entries are restored.
    let rollback = l2 + l1 + 3;
    let early = stats.functions.iter().find(|function| function.name == "f1").unwrap();
    assert_eq!(
        early.committed.cycles,
        1 + 1001 + (filter + distance) + rollback + (distance + 1) + filter
    );
}

#[test]
fn an_abort_counts_only_the_instructions_before_it_and_then_a_flush() {
    let config = machine(4, &[]);
    let stats = run(
        &config,
        &mut Script::tasks(async |main| {
            main.spawn(at(0), async |early| {
                early.compute(500);
                early.store(A, 1).await;
            })
            .await;
            main.spawn(at(1), async |late| {
                late.load(A).await;
                late.compute(100_000);
            })
            .await;
        }),
    );
    // The later task starts a cycle after the earlier, whose store is its 502nd cycle.
    assert_eq!(stats.instructions.aborted, 501 - 1 - memory_miss(&config));
    assert_eq!(
        stats.core_cycles.aborted,
        501 + config.speculation.check_cycles + 2 + config.core.flush_cycles
    );
}

#[test]
fn task_messages_have_their_sizes() {
    let stats = run(
        &machine(8, &["mesh.flit_bytes=2"]),
        &mut Script::tasks(async |main| {
            main.spawn(at(0).on_tile(0), async |parent| {
                parent.spawn(at(1).on_tile(1), async |child| child.compute(1)).await
            })
            .await;
        }),
    );
    let flits = [Message::Enqueue, Message::EnqueueReply, Message::Untie]
        .map(|message| stats.traffic[message].flits);
    assert_eq!(flits, [(12 + 8) / 2, 4 / 2, 2 / 2]);
}

#[test]
fn spilling_and_refilling_cost_their_instructions() {
    let stats = run(
        &machine(1, &[]),
        &mut Script::tasks(async |main| {
            for timestamp in 0..200 {
                main.spawn(at(timestamp), async |task| task.compute(100)).await;
            }
        }),
    );
    assert!(stats.queues.spilled >= 200 - 64);
    assert_eq!(stats.queues.refilled, stats.queues.spilled);
    assert_eq!(stats.instructions.spill, 2 * 15 * stats.queues.spilled);
    assert!(stats.core_cycles.spill > stats.instructions.spill);
}
