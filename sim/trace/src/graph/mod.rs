//! JSON task graphs. `parse` streams one into a compact `draft`, and `link` checks the task tree and
//! writes it as a binary trace, so that there is only one kind of replay.

mod draft;
mod link;
mod op;
mod parse;
mod save;
mod values;

use std::io::Read;

pub use save::save;

use crate::error::TraceError;

pub fn to_binary(json: impl Read) -> Result<Vec<u8>, TraceError> {
    link::link(parse::parse(json)?)
}
