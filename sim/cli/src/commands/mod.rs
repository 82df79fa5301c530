//! Each command has its `Options`, and a `run` that returns the exit status.

pub mod completions;
pub mod config;
pub mod inspect;
pub mod plot;
pub mod record;
pub mod run;
pub mod sweep;
pub mod tune;
