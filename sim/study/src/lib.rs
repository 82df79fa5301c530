//! Sweeps, the result store, plots, reports and tuning. `docs/sweeps.md` is the user's view.
//!
//! A [`sweep::Sweep`] turns a file into [`engine::Job`]s. The [`engine::Engine`] builds and
//! simulates those that its store lacks, and knows nothing of sweeps, so [`tune`] drives it
//! too. The outcomes become a [`table::Table`], which is all that [`plot`] and [`report`] see.

pub mod engine;
mod files;
mod mean;
pub mod plot;
pub mod report;
pub mod sweep;
pub mod table;
pub mod tune;

pub use files::{read_config, replace_file};
pub use mean::geometric_mean;
