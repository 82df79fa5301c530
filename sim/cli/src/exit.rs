//! Exit statuses, and the messages that go with them.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Context;
use swarmsim_machine::Ending;

use crate::summary::without_controls;

const USAGE_ERROR: u8 = 2;
pub const SIMULATOR_FAILURE: u8 = 125;
const SIGNAL_BASE: u8 = 128;

/// A mistake in the command line or the config. Any other error is a failure of the simulator.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct UsageError(pub String);

impl UsageError {
    pub fn from_cause(cause: anyhow::Error) -> Self {
        Self(format!("{cause:#}"))
    }
}

/// Writes a line to standard error. If that is closed, there is no one left to tell.
pub fn tell(message: impl Display) {
    let _ = writeln!(io::stderr(), "{message}");
}

/// Writes to standard output, whose reader may have stopped early, as `head` does.
pub fn print(text: impl Display) -> anyhow::Result<()> {
    match write!(io::stdout(), "{text}") {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to standard output"),
    }
}

pub fn code(result: anyhow::Result<u8>) -> ExitCode {
    ExitCode::from(result.unwrap_or_else(|error| {
        tell(format_args!("swarmsim: error: {error:#}"));
        if error.is::<UsageError>() { USAGE_ERROR } else { SIMULATOR_FAILURE }
    }))
}

/// Describes a fault, if there was one, and returns the status that a shell would give.
pub fn report_ending(ending: &Ending) -> u8 {
    match ending {
        Ending::Exited(status) => *status,
        Ending::Truncated => 0,
        Ending::Faulted { fault, place } => {
            tell(format_args!(
                "swarmsim: the program died of signal {}: {}",
                fault.signal,
                without_controls(&fault.cause)
            ));
            if !place.is_empty() {
                tell(format_args!("  {}", without_controls(place)));
            }
            SIGNAL_BASE.saturating_add(fault.signal)
        }
    }
}
