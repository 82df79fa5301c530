//! The headers and the runtime.

use std::sync::LazyLock;

use swarmsim_machine::stats::Exception;

use crate::harness::Guest;

/// Unoptimised code takes its flags from a register, so each program is built both ways.
static C: LazyLock<[Guest; 2]> = LazyLock::new(|| {
    ["-O0", "-O2"].map(|level| Guest::test_program("c_api.c", &["-std=c99", "-pedantic", level]))
});
static CXX: LazyLock<[Guest; 2]> = LazyLock::new(|| {
    [["-std=c++20", "-O0"], ["-std=c++14", "-O2"]]
        .map(|flags| Guest::test_program("cxx_api.cpp", &flags))
});

fn all_pass(builds: &[Guest], scenarios: &[&str]) {
    for guest in builds {
        for scenario in scenarios {
            for cores in [1, 64] {
                let waits = guest.passes(cores, &[scenario]).stats.irrevocability_waits;
                assert_eq!(waits[Exception::TooManyChildren], 0, "{scenario}");
            }
        }
    }
}

#[test]
fn c_tasks_get_their_arguments_and_order() {
    all_pass(&*C, &["arguments", "domains", "leave_early"]);
}

#[test]
fn run_can_be_called_again_and_again() {
    let stats = C[1].passes(64, &["run_repeatedly"]).stats;
    assert_eq!((stats.tasks.committed, stats.heartbeats), (1000, 1000));
}

#[test]
fn tasks_know_where_and_when_they_are() {
    assert_eq!(C[1].passes(64, &["placement"]).output, "64 cores, 16 tiles\n");
    let run = CXX[1].passes(64, &["queries"]);
    assert_eq!((run.output.as_str(), run.stats.heartbeats), ("9 0 9\n", 1));
}

#[test]
fn cxx_tasks_take_any_arguments() {
    all_pass(&*CXX, &["arguments", "lambdas"]);
}

#[test]
fn algorithms_cover_their_ranges_within_the_child_limit() {
    all_pass(&CXX[1..], &["ranges", "algorithms", "per_thread"]);
}

#[test]
fn aligned_values_act_like_plain_ones() {
    all_pass(&*CXX, &["aligned_arithmetic"]);
}

#[test]
fn the_end_handler_runs_last() {
    assert_eq!(CXX[1].passes(64, &["end_handler"]).output, "3 calls\n");
}

#[test]
fn markers_in_tasks_survive_link_time_optimisation() {
    let flags = ["-O2", "-flto", "-ffunction-sections", "-Wl,--gc-sections"];
    let guest = Guest::test_program("markers.c", &flags);
    for cores in [1, 64] {
        let stats = guest.passes(cores, &[]).stats;
        assert_eq!((stats.regions, stats.heartbeats), (2, 200));
    }
}

#[test]
fn the_malloc_family_uses_the_machine() {
    // `allocator.c` includes <swarm.h> but uses no markers, so all of it is timed.
    let stats = Guest::test_program("allocator.c", &["-fno-builtin", "-lc"]).passes(1, &[]).stats;
    assert_eq!(stats.instructions.untimed, 0);
    CXX[0].passes(1, &["operator_new"]);
}

#[test]
fn a_program_may_define_malloc() {
    Guest::test_program("own_allocator.c", &["-fno-builtin"]).passes(1, &[]);
}
