//! A change that only makes the simulator faster must leave these figures as they are. One that changes
//! the model updates them, and says so in the changelog.

use super::random_program::random_program;
use super::run_observed;
use crate::{Config, RunOptions};

/// Summed over some programs: cycles, aborted tasks, aborted instructions, stalled cycles, L1 hits, L2
/// misses and flit-hops.
fn figures(preset: &str) -> [u64; 7] {
    let config = Config { cores: 16, ..Config::preset(preset).unwrap() };
    (0..12).fold([0; 7], |totals, seed| {
        let (_, stats) =
            run_observed(&config, RunOptions::default(), &mut random_program(seed), &mut ());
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
    let measured: Vec<_> = Config::preset_names().map(|name| (name, figures(name))).collect();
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
