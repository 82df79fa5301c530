//! Traces and task graphs: the record of a program's tasks, which replays without the program.
//!
//! [`record`] runs any workload and writes a binary trace. [`Trace`] opens one, or a JSON task graph,
//! and [`Replay`] makes it a workload again. Both formats (`binary`, `graph`) hold the same `event`s;
//! `docs/formats.md` specifies them. [`inspect`] measures the parallelism in those events.

mod binary;
mod cursor;
mod error;
mod event;
mod footprint;
mod graph;
mod index;
pub mod inspect;
mod record;
mod replay;
mod trace;

pub use error::TraceError;
pub use record::record;
pub use replay::Replay;
pub use trace::{Format, Trace};
