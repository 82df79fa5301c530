//! What is timed, and how tasks pass between the timed machine and untimed execution.

use super::script::{Script, at};
use super::{machine, run, run_checked};
use crate::workload::{EffectOutcome, Op, TimedRegion};
use crate::{RunOptions, Sample};

const A: u64 = 0x10000;

#[test]
fn regions_add_up_and_each_starts_cold() {
    let config = machine(4, &[]);
    let stats = run(
        &config,
        &mut Script::new(TimedRegion::Marked, async |main| {
            for _ in 0..2 {
                main.compute(5000);
                main.effect(EffectOutcome::BeginRegion).await;
                main.load(A).await;
                main.effect(EffectOutcome::EndRegion).await;
            }
        }),
    );
    assert_eq!(
        (stats.regions, stats.instructions.committed, stats.instructions.untimed),
        (2, 4, 2 * 5001)
    );
    assert_eq!((stats.cycles, stats.caches.l3.misses), (2 * (2 + 2 + 9 + 12 + 120), 2));
}

#[test]
fn markers_inside_nested_tasks_time_just_the_tasks_between_them() {
    let mut script = Script::new(TimedRegion::Marked, async |main| {
        main.spawn(at(0), async |outer| {
            outer.deepen().await;
            for timestamp in 0..1000 {
                outer
                    .spawn(at(timestamp), async |task| {
                        match task.timestamp {
                            100 => task.effect(EffectOutcome::BeginRegion).await,
                            700 => task.effect(EffectOutcome::EndRegion).await,
                            _ => {}
                        }
                        task.add(A + 64 * task.timestamp, 1).await;
                    })
                    .await;
            }
        })
        .await;
        main.run_tasks().await;
    });
    assert_eq!(run(&machine(16, &[]), &mut script).tasks.committed, 601);
    assert!((0..1000).all(|task| script.word(A + 64 * task) == 1));
}

#[test]
fn an_irrevocable_task_can_discard_every_later_one_and_tasks_can_run_again() {
    let mut script = Script::new(TimedRegion::Whole, async |main| {
        for _ in 0..3 {
            for timestamp in 0..500 {
                main.spawn(at(timestamp), async |task| {
                    task.add(A + 64 * task.timestamp, 1).await;
                    if task.timestamp == 40 {
                        task.effect(EffectOutcome::DiscardLaterTasks).await;
                    }
                })
                .await;
            }
            main.run_tasks().await;
        }
    });
    assert_eq!(run(&machine(16, &[]), &mut script).tasks.committed, 3 * 41);
    assert!((0..500).all(|task| script.word(A + 64 * task) == if task <= 40 { 3 } else { 0 }));
}

#[test]
fn a_sample_times_exactly_the_heartbeats_in_its_window() {
    // Short tasks finish speculatively; long ones are promoted after their heartbeat.
    for (cores, length) in [(1, 10), (64, 10), (16, 5000)] {
        let mut script = Script::tasks(async move |main| {
            for timestamp in 0..1000 {
                main.spawn(at(timestamp), async move |task| {
                    task.ask(Op::Heartbeat).await;
                    task.compute(length);
                    task.add(A + 64 * task.timestamp, 1).await;
                })
                .await;
            }
        });
        let sample = Some(Sample { skip: 100, measure: 300.try_into().ok() });
        let (_, stats) = run_checked(
            &machine(cores, &[]),
            RunOptions { sample, ..RunOptions::default() },
            &mut script,
        );
        assert_eq!((stats.regions, stats.heartbeats, stats.tasks.committed), (1, 300, 301));
        assert!((0..1000).all(|task| script.word(A + 64 * task) == 1));
    }
}

#[test]
fn a_task_that_the_cycle_limit_cuts_short_has_not_committed() {
    let mut script =
        Script::tasks(async |main| main.spawn(at(0), async |task| task.spin().await).await);
    let (_, stats) = run_checked(
        &machine(4, &[]),
        RunOptions { max_cycles: Some(1000), ..RunOptions::default() },
        &mut script,
    );
    assert_eq!((stats.truncated, stats.cycles, stats.tasks.committed), (true, 1000, 0));
}
