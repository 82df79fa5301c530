//! Signs of life from long commands, on standard error.

mod run;
mod sweep;
mod tune;

use std::time::Duration;

pub use run::ProgressLine;
pub use sweep::SweepProgress;
pub use tune::TuneProgress;

/// Between lines, where standard error is not a terminal.
const LOG_PERIOD: Duration = Duration::from_secs(10);
