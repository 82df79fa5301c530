//! What every input that is accepted must do on a machine.

use std::sync::LazyLock;

use swarmsim_machine::config::CoreModel;
use swarmsim_machine::workload::Workload;
use swarmsim_machine::{Config, Outcome, RunError, RunOptions, Sample, Stats, simulate_observed};

const MOST_CYCLES: u64 = 20_000;

/// Two tiles, with caches that are quick to set up and to fill.
static SMALL: LazyLock<Config> = LazyLock::new(|| {
    let text = "cores = 4\ncores_per_tile = 2\n\
                l1.size_per_core = 1024\nl2.size_per_core = 2048\nl3.size_per_core = 4096";
    Config::from_toml(text).expect("it is valid")
});

/// The input's length chooses the core, which leaves all its bytes to the reader.
pub fn machine_for(input: &[u8]) -> Config {
    use CoreModel::*;
    let mut config = SMALL.clone();
    config.core.model = [Simple, Scoreboard, Simple, OutOfOrder][input.len() % 4];
    config
}

/// A program may never end, and only the clock can stop it, so all of it is timed.
pub const ALL_TIMED: Option<Sample> = Some(Sample { skip: 0, measure: None });

/// Runs `workload` under the verifier. It may fail by its own fault, and that gives `None`.
pub fn run(
    config: &Config,
    options: RunOptions<'_>,
    workload: &mut impl Workload,
) -> Option<Outcome> {
    let options = RunOptions { verify: true, max_cycles: Some(MOST_CYCLES), ..options };
    match simulate_observed(config, &options, workload, &mut ()) {
        Ok(Outcome { ending, stats }) => {
            Some(Outcome { ending, stats: Stats { host: Default::default(), ..stats } })
        }
        Err(RunError::Workload(_)) => None,
        // Tasks must keep off each other's stacks, and random ones do not.
        Err(RunError::Verification(problem)) if problem.contains("stack") => None,
        Err(error) => panic!("{error}"),
    }
}

/// Also checks that running ahead changes nothing.
pub fn run_twice<W: Workload>(
    config: &Config,
    sample: Option<Sample>,
    make: impl Fn() -> Option<W>,
) -> Option<Outcome> {
    let options = RunOptions { sample, ..RunOptions::default() };
    let ahead = run(config, options, &mut make()?)?;
    assert_eq!(run(config, RunOptions { run_ahead: 1, ..options }, &mut make()?)?, ahead);
    Some(ahead)
}
