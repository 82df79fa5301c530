//! A change that only makes the simulator faster must leave these figures as they are. One that changes
//! the model updates them, and says so in the changelog. `scripts/test` runs them in a release build
//! too, since an optimiser can be wrong.

use super::random_machine::random_machine;
use super::random_program::random_program;
use super::run_observed;
use crate::{Config, RunOptions};

/// Summed over some programs: cycles, aborted tasks, aborted instructions, stalled cycles, L1 hits, L2
/// misses and flit-hops.
fn figures(programs: u64, machine: impl Fn(u64) -> Config) -> [u64; 7] {
    (0..programs).fold([0; 7], |totals, seed| {
        let (_, stats) =
            run_observed(&machine(seed), RunOptions::default(), &mut random_program(seed), &mut ());
        let figures = [
            stats.cycles,
            stats.tasks.aborted,
            stats.instructions.aborted,
            stats.core_cycles.stall,
            stats.caches.l1.hits,
            stats.caches.l2.misses,
            stats.traffic.values().map(|traffic| traffic.flit_hops).sum(),
        ];
        std::array::from_fn(|index| totals[index] + figures[index])
    })
}

#[test]
fn every_presets_statistics_are_unchanged() {
    let of = |name| figures(12, |_| Config { cores: 16, ..Config::preset(name).unwrap() });
    let measured: Vec<_> = Config::preset_names().map(|name| (name, of(name))).collect();
    assert_eq!(
        measured,
        [
            ("t4-inorder", [1170722, 110514, 5493849, 1499314, 129258, 143379, 1231288]),
            ("t4", [402875, 64134, 6404214, 651647, 154648, 114956, 958420]),
            ("swarm", [1074347, 106708, 5227797, 526882, 107471, 144783, 1074276]),
            ("hints", [806305, 68670, 4840220, 1024418, 133272, 113414, 1435422]),
            ("tls", [976600, 254041, 5803314, 1202740, 180276, 107898, 1021151])
        ]
    );
}

#[test]
fn the_statistics_of_random_machines_are_unchanged() {
    assert_eq!(
        figures(60, random_machine),
        [14600161, 454838, 20533765, 13848633, 441580, 506747, 29637359]
    );
}
