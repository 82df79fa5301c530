//! Random programs on random machines. `PROPTEST_CASES` asks for more of them.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::random_machine::random_machine;
use super::random_program::random_program;
use super::{run_checked, run_observed};
use crate::{Ending, RunOptions, Sample, Stats};

fn run_pair(machine: u64, program: u64, options: RunOptions<'_>) -> (Ending, Stats) {
    run_checked(
        &random_machine(machine),
        RunOptions { seed: machine ^ program, ..options },
        &mut random_program(program),
    )
}

fn seeded() -> ProptestConfig {
    let config = ProptestConfig::default();
    let rng_seed =
        if config.rng_seed == RngSeed::Random { RngSeed::Fixed(1) } else { config.rng_seed };
    ProptestConfig { rng_seed, failure_persistence: None, max_shrink_iters: 0, ..config }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn every_run_ends_and_is_serialisable(machine: u64, program: u64) {
        let options = RunOptions { max_cycles: Some(20_000_000), ..RunOptions::default() };
        prop_assert_eq!(run_pair(machine, program, options).0, Ending::Exited(0));
    }

    #[test]
    fn a_sample_hands_tasks_over_intact(machine: u64, program: u64, skip in 0..40u64, measure in 0..60u64) {
        let sample = Some(Sample { skip, measure: measure.try_into().ok() });
        prop_assert_eq!(run_pair(machine, program, RunOptions { sample, ..RunOptions::default() }).0, Ending::Exited(0));
    }

    #[test]
    fn run_ahead_changes_no_statistic_even_in_a_truncated_run(machine: u64, program: u64, max_cycles in 0..40_000u64) {
        let options = RunOptions { max_cycles: Some(max_cycles), ..RunOptions::default() };
        let (ending, stats) = run_pair(machine, program, RunOptions { run_ahead: 1, ..options });
        prop_assert_eq!(stats.truncated, ending == Ending::Truncated);
        prop_assert!(stats.cycles <= max_cycles && (!stats.truncated || stats.cycles == max_cycles));
        let options = RunOptions { seed: machine ^ program, run_ahead: 1000, ..options };
        let ahead = run_observed(&random_machine(machine), options, &mut random_program(program), &mut ());
        prop_assert_eq!(ahead, (ending, stats));
    }
}

#[test]
fn pairs_that_once_failed() {
    // The earliest task was a requeuer in a full queue, whose only core was stalled enqueuing.
    assert_eq!(
        run_pair(4887284466685955383, 16635790577440306699, RunOptions::default()).0,
        Ending::Exited(0)
    );
}
