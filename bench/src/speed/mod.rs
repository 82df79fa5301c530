//! How fast the simulator is, on the host. These run one at a time, and want an idle host.

mod cachegrind;
pub mod footprint;
pub mod modes;
pub mod rate;
pub mod sweep;
mod workload;

pub use workload::Options;
