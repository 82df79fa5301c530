//! Starting a run, and how it can end.

use std::fmt;
use std::num::NonZeroU64;

use crate::config::{Config, ConfigError};
use crate::ids::Cycle;
use crate::machine::Machine;
use crate::observer::Observer;
use crate::stats::Stats;
use crate::verify::Verifier;
use crate::workload::{Fault, Workload};

/// Everything about a run but the machine and the workload.
#[derive(Clone, Copy)]
pub struct RunOptions<'a> {
    /// Seeds every random choice and hash function of the machine.
    pub seed: u64,
    /// Check the run against a serial machine.
    pub verify: bool,
    /// Stop after this many timed cycles.
    pub max_cycles: Option<Cycle>,
    /// Time this window, in place of the region that the workload names.
    pub sample: Option<Sample>,
    /// How many instructions a core may run ahead of global time. It changes no statistic.
    pub run_ahead: u32,
    /// Called every so often, typically many times a second.
    pub on_progress: Option<&'a dyn Fn(Progress)>,
}

impl Default for RunOptions<'_> {
    fn default() -> Self {
        Self {
            seed: 0,
            verify: false,
            max_cycles: None,
            sample: None,
            run_ahead: 256,
            on_progress: None,
        }
    }
}

impl fmt::Debug for RunOptions<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = out.debug_struct("RunOptions");
        fields
            .field("seed", &self.seed)
            .field("verify", &self.verify)
            .field("max_cycles", &self.max_cycles);
        fields
            .field("sample", &self.sample)
            .field("run_ahead", &self.run_ahead)
            .finish_non_exhaustive()
    }
}

/// A window of a run, in committed heartbeats from its start. The rest runs untimed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Sample {
    pub skip: u64,
    /// To the end, if `None`. A task that finishes speculatively is measured whole.
    pub measure: Option<NonZeroU64>,
}

/// How far a run has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    /// Whether the clock is running.
    pub timed: bool,
    pub cycles: Cycle,
    pub tasks_committed: u64,
    /// Committed, aborted and untimed.
    pub instructions: u64,
}

/// How the program ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    Exited(u8),
    /// `place` says, as far as is known, in which task and where in it.
    Faulted {
        fault: Fault,
        place: String,
    },
    /// It reached [`RunOptions::max_cycles`].
    Truncated,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    pub ending: Ending,
    pub stats: Stats,
}

/// A failure of the simulator, not of the program.
#[derive(Debug, thiserror::Error)]
pub enum RunError {
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error("the host has no memory for this machine's tables; use fewer cores or smaller caches")]
    HostMemory(#[from] std::io::Error),
    #[error("{0}")]
    Workload(String),
    #[error("verification failed: {0}")]
    Verification(String),
    #[error("the machine is stuck, which is a fault in the simulator\n{0}")]
    Stuck(String),
}

/// Runs `workload` to its end, timing the region that it names.
pub fn simulate<W: Workload>(
    config: &Config,
    options: &RunOptions<'_>,
    workload: &mut W,
) -> Result<Outcome, RunError> {
    if options.verify {
        simulate_observed(config, options, workload, &mut ())
    } else {
        prepare(config, options, workload, ())?.run(workload)
    }
}

/// As [`simulate`], and tells `observer` what happens in the timed region.
pub fn simulate_observed<W: Workload, O: Observer>(
    config: &Config,
    options: &RunOptions<'_>,
    workload: &mut W,
    observer: &mut O,
) -> Result<Outcome, RunError> {
    config.validate()?;
    let verifier = options.verify.then(|| Verifier::new(workload.layout(), config.cores));
    prepare(config, options, workload, (verifier, observer))?.run(workload)
}

/// Runs all of `workload` untimed: tasks run one at a time on core 0, in virtual-time order.
pub fn run_untimed<W: Workload>(config: &Config, workload: &mut W) -> Result<Outcome, RunError> {
    config.validate()?;
    workload.prepare(config.cores);
    Machine::new(config, &RunOptions::default(), workload.layout(), None, ())?
        .run_without_clock(workload)
}

fn prepare<'a, W: Workload, O: Observer>(
    config: &Config,
    options: &RunOptions<'a>,
    workload: &mut W,
    observer: O,
) -> Result<Machine<'a, W, O>, RunError> {
    config.validate()?;
    workload.prepare(config.cores);
    let region = options.sample.is_none().then(|| workload.timed_region());
    Machine::new(config, options, workload.layout(), region, observer)
}
