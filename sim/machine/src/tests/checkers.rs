//! The verifier and the watchdog notice the faults that they exist to notice.

use super::script::{Script, Thread, at};
use super::{Sabotage, machine};
use crate::machine::Machine;
use crate::verify::Verifier;
use crate::workload::Workload;
use crate::{Config, Outcome, RunError, RunOptions};

const COUNTER: u64 = 0x1000;

fn run_sabotaged(
    config: &Config,
    sabotage: Sabotage,
    mut script: Script,
) -> Result<Outcome, RunError> {
    script.prepare(config.cores);
    let verifier = Verifier::new(script.layout(), config.cores);
    let mut machine = Machine::new(
        config,
        &RunOptions::default(),
        script.layout(),
        Some(script.timed_region()),
        verifier,
    )?;
    machine.sabotage = sabotage;
    machine.run(&mut script)
}

/// A slow early task sets a flag. A later one that ran too soon has counted, and never would again.
fn race() -> Script {
    Script::tasks(async |main: Thread| {
        main.spawn(at(0).on_tile(0), async |early| {
            early.compute(2000);
            early.store(0x2000, 1).await;
        })
        .await;
        main.spawn(at(1).on_tile(1), async |late| {
            if late.load(0x2000).await == 0 {
                late.add(COUNTER, 1).await;
            }
        })
        .await;
    })
}

fn failure(sabotage: Sabotage, script: Script) -> String {
    run_sabotaged(&machine(8, &[]), sabotage, script).unwrap_err().to_string()
}

#[test]
fn a_sound_machine_passes() {
    assert_eq!(
        run_sabotaged(&machine(8, &[]), Sabotage::default(), race()).unwrap().stats.tasks.aborted,
        1
    );
}

#[test]
fn a_dropped_conflict_check_is_caught() {
    let message = failure(Sabotage { dropped_check: 1, ..Sabotage::default() }, race());
    assert!(
        message.contains("timestamp 1")
            && message.contains("read 0x0 from 0x2000, where a serial machine would have read 0x1"),
        "{message}"
    );
}

#[test]
fn a_skipped_rollback_is_caught() {
    let message = failure(Sabotage { skipped_rollback: 1, ..Sabotage::default() }, race());
    assert!(
        message.contains("memory holds 0x1 at 0x1000, where a serial machine would hold 0x0"),
        "{message}"
    );
}

#[test]
fn a_stuck_machine_says_who_waits_for_what() {
    let message = failure(Sabotage { lost_acknowledgement: 1, ..Sabotage::default() }, race());
    assert!(
        message.contains("stuck")
            && message.contains("a new task at timestamp 0 waits for an answer from tile 0"),
        "{message}"
    );
    assert!(
        message.contains("at timestamp 1") && message.contains("waits for GVT to commit"),
        "{message}"
    );
}

#[test]
fn a_pointer_to_a_finished_parents_local_is_caught_even_on_the_same_core() {
    let script = Script::tasks(async |main: Thread| {
        main.spawn(at(0), async |parent| {
            parent.store(parent.stack_top - 8, 7).await;
            parent
                .spawn(at(1).passing(parent.stack_top - 8), async |child| {
                    child.add(child.argument, 1).await
                })
                .await;
        })
        .await;
    });
    let message =
        run_sabotaged(&machine(1, &[]), Sabotage::default(), script).unwrap_err().to_string();
    assert!(message.contains("a pointer into the stack of a task that had ended"), "{message}");
}

#[test]
fn a_stale_pointer_that_is_never_followed_is_no_fault() {
    let script = Script::tasks(async |main: Thread| {
        main.spawn(at(0).passing(main.stack_top - 16), async |task| {
            task.read_ones(task.argument..task.stack_top).await;
            task.load(task.stack_top - 8).await;
        })
        .await;
    });
    assert_eq!(
        run_sabotaged(&machine(1, &[]), Sabotage::default(), script).unwrap().stats.tasks.committed,
        1
    );
}
