//! Tests of the whole machine.

mod audit;
mod checkers;
mod latencies;
mod pinned;
mod pipelines;
mod properties;
mod random_machine;
mod random_program;
mod regions;
mod sabotage;
mod scenarios;
mod script;
mod script_code;
mod soak;
mod speculation;
mod variants;

pub use sabotage::Sabotage;

use self::audit::ConflictAudit;
use self::script::Script;
use crate::observer::Observer;
use crate::{Config, Ending, RunOptions, Stats, simulate_observed};

/// The default machine with `cores` cores and some `key=value` changes.
fn machine(cores: usize, changes: &[&str]) -> Config {
    let mut config = Config { cores, ..Config::default() };
    for (key, value) in changes.iter().map(|change| change.split_once('=').unwrap()) {
        config.set(key, value).unwrap();
    }
    config
}

/// The machine with the smallest valid queues, one core to a tile.
fn smallest_machine(cores: usize) -> Config {
    let mut config = machine(cores, &["cores_per_tile=1", "queues.send_buffer=3"]);
    let queues = &mut config.queues;
    (
        queues.commit_queue_per_core,
        queues.tied_limit_per_core,
        queues.spill_threshold_per_core,
        queues.task_queue_per_core,
    ) = (2, 3, 4, 6);
    config
}

/// Runs a script under every check there is.
fn run_checked(config: &Config, options: RunOptions<'_>, script: &mut Script) -> (Ending, Stats) {
    run_observed(config, options, script, &mut ConflictAudit::default())
}

/// The audit must see every access in its own cycle, so only a run without it performs repeats.
fn run_observed(
    config: &Config,
    options: RunOptions<'_>,
    script: &mut Script,
    observer: &mut impl Observer,
) -> (Ending, Stats) {
    let options = RunOptions { verify: true, ..options };
    let outcome = simulate_observed(config, &options, script, observer)
        .unwrap_or_else(|error| panic!("{error}"));
    let (stats, cycles) = (&outcome.stats, &outcome.stats.core_cycles);
    assert_eq!(
        cycles.committed + cycles.aborted + cycles.spill + cycles.stall + cycles.idle,
        stats.cycles * config.cores as u64
    );
    assert_eq!(stats.stall_cycles.values().sum::<u64>(), cycles.stall);
    assert_eq!(stats.aborts.values().sum::<u64>(), stats.tasks.aborted);
    assert_eq!(
        stats.irrevocability_waits.values().sum::<u64>()
            - stats.irrevocability_waits[crate::stats::Exception::CannotSpeculate],
        stats.aborts[crate::stats::AbortCause::Exception]
    );
    for queue in [&stats.queues.task_queue, &stats.queues.commit_queue, &stats.queues.send_buffer] {
        assert!(queue.max <= queue.capacity, "{queue:?}");
    }
    (outcome.ending, Stats { host: Default::default(), ..outcome.stats })
}

/// Runs a script that should exit cleanly.
fn run(config: &Config, script: &mut Script) -> Stats {
    let (ending, stats) = run_checked(config, RunOptions::default(), script);
    assert_eq!(ending, Ending::Exited(0));
    stats
}
