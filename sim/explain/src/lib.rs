//! Explains one run of any workload.
//!
//! [`explain`] simulates with one observer, which follows each execution of a task to its fate. It
//! feeds `blame`, `hot_spots`, `families` and `activity`, which make a [`Profile`], and a
//! [`Timeline`].

mod activity;
mod blame;
mod execution;
mod explainer;
mod families;
mod hot_spots;
mod names;
mod pictures;
pub mod profile;
mod timeline;

pub use explainer::{Explanation, Wanted, explain};
pub use names::label;
pub use profile::Profile;
pub use timeline::{Timeline, Window};
