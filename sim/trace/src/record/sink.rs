//! Where recorded events go.

use std::io::Write;

use crate::binary::Writer;
use crate::error::TraceError;
use crate::event::{Counts, Event, Owner};

#[derive(Clone, Copy, Debug)]
pub struct Origin<'a> {
    pub owner: Owner,
    /// If not, the event is only part of the skeleton.
    pub is_timed: bool,
    /// The address of the action's instruction.
    pub instruction: Option<u64>,
    /// The encoded numbers of the blocks entered since the last event.
    pub path: &'a [u8],
}

pub trait Sink {
    /// Finding them takes time and memory.
    fn keeps_guards(&self) -> bool;

    /// Of the events so far.
    fn counts(&self) -> Counts;

    fn write(&mut self, event: &Event, origin: Origin<'_>) -> Result<(), TraceError>;
}

impl<Out: Write> Sink for Writer<Out> {
    fn keeps_guards(&self) -> bool {
        true
    }

    fn counts(&self) -> Counts {
        self.counts()
    }

    fn write(&mut self, event: &Event, origin: Origin<'_>) -> Result<(), TraceError> {
        self.write(origin.owner, event, origin.path)
    }
}
