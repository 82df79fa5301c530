//! Misspeculation, and programs at the extremes, through the whole stack.

use std::sync::LazyLock;

use swarmsim_machine::Ending;
use swarmsim_machine::stats::Exception;
use swarmsim_machine::workload::Fault;

use crate::harness::Guest;

static SPECULATION: LazyLock<Guest> = LazyLock::new(|| {
    Guest::test_program("speculation.c", &["-O1", "-fno-builtin", "-frounding-math", "-lm"])
});
static EXTREMES: LazyLock<Guest> = LazyLock::new(|| Guest::test_program("extremes.c", &["-O2"]));

#[test]
fn what_a_misspeculated_task_does_has_no_effect() {
    for scenario in [
        "null_call",
        "wild_store",
        "system_call",
        "endless_loop",
        "exit_from_task",
        "double_free",
        "aborted_free",
        "rerun",
        "float_flags",
    ] {
        let run = SPECULATION.passes(64, &[scenario]);
        assert!(run.stats.tasks.aborted > 0, "{scenario} did not misspeculate");
        assert_eq!(run.output, "");
    }
}

#[test]
fn what_a_real_task_does_happens_once() {
    let ending = |scenario| SPECULATION.run(64, &[scenario, "real"], "").ending;
    let signal = |scenario| match ending(scenario) {
        Ending::Faulted { fault, .. } => fault.signal,
        other => panic!("{scenario}: {other:?}"),
    };
    assert_eq!(signal("null_call"), Fault::SEGMENTATION);
    assert_eq!(signal("wild_store"), Fault::SEGMENTATION);
    assert_eq!(signal("double_free"), Fault::ABORT);
    assert_eq!(ending("exit_from_task"), Ending::Exited(42));
    assert_eq!(SPECULATION.passes(64, &["system_call", "real"]).output, "real");
}

#[test]
fn an_abort_takes_back_an_allocation() {
    let size_afterwards = |arguments| {
        let address = SPECULATION.passes(64, arguments).output;
        let output = SPECULATION.run(64, arguments, &address).output;
        output.strip_prefix(&address).unwrap().trim().parse::<u64>().unwrap()
    };
    assert_eq!(size_afterwards(&["aborted_allocation"]), 0);
    assert!(size_afterwards(&["aborted_allocation", "real"]) >= 100);
}

#[test]
fn allocation_causes_no_aborts() {
    let tasks = SPECULATION.passes(64, &["private_allocations"]).stats.tasks;
    assert_eq!((tasks.committed, tasks.aborted), (3000, 0));
}

#[test]
fn a_new_rounding_mode_reaches_later_tasks() {
    SPECULATION.passes(64, &["rounding_mode"]);
}

#[test]
fn maths_functions_do_not_serialise() {
    let waits = SPECULATION.passes(64, &["maths"]).stats.irrevocability_waits;
    assert_eq!(waits[Exception::FloatEnvironment], 0);
}

#[test]
fn a_task_can_recurse_deeply() {
    EXTREMES.passes(64, &["deep_recursion"]);
}

#[test]
fn domains_nest_a_hundred_thousand_deep() {
    EXTREMES.passes(64, &["nested_domains"]);
}

#[test]
fn one_core_takes_a_million_children() {
    assert_eq!(EXTREMES.passes(1, &["million_children"]).stats.tasks.committed, 1_000_001);
}
