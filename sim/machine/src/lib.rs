//! A cycle-level model of a Swarm-style speculative multicore.
//!
//! Implement [`workload::Workload`], pick a [`Config`], and call [`simulate`]. `docs/machine.md`
//! states the model's rules, and `docs/architecture.md` says which file holds which.

mod backlog;
mod caches;
pub mod config;
mod geometry;
mod h3;
mod heap;
mod ids;
mod ledger;
mod machine;
mod mesh;
pub mod observer;
mod pipeline;
mod placement;
mod prefetch;
mod run;
mod signatures;
pub mod stats;
mod tag_row;
mod task;
#[cfg(test)]
mod tests;
mod tile;
mod verify;
mod virtual_time;
mod wheel;
pub mod workload;
mod zeroed;

pub use config::{Config, ConfigError};
pub use ids::Cycle;
pub use prefetch::{prefetch, prefetch_lines};
pub use run::{
    Ending, Outcome, Progress, RunError, RunOptions, Sample, run_untimed, simulate,
    simulate_observed,
};
pub use stats::Stats;
pub use virtual_time::VirtualTime;
