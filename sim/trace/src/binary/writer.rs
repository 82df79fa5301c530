//! Writes records as they come, keeping only one chunk in memory.

use std::io::Write;

use super::bytes::Put;
use super::encode::Encoder;
use super::frames::FrameWriter;
use super::tables;
use crate::error::{Limit, TraceError};
use crate::event::{Counts, Event, Owner, Tables};

/// Larger chunks compress better, but replay decompresses a whole one to reach a single task.
const CHUNK_TARGET_BYTES: usize = 64 << 10;

pub struct Writer<Out> {
    frames: FrameWriter<Out>,
    chunk: Vec<u8>,
    encoder: Encoder,
    last_owner: u64,
    in_record: bool,
}

impl<Out: Write> Writer<Out> {
    pub fn new(out: Out) -> Result<Self, TraceError> {
        Ok(Self {
            frames: FrameWriter::new(out)?,
            chunk: Vec::new(),
            encoder: Encoder::default(),
            last_owner: 0,
            in_record: false,
        })
    }

    pub fn counts(&self) -> Counts {
        self.encoder.counts()
    }

    /// Starts a record for `owner` if the last event ended one.
    pub fn write(&mut self, owner: Owner, event: &Event, path: &[u8]) -> Result<(), TraceError> {
        if self.chunk.len() >= CHUNK_TARGET_BYTES {
            self.frames.write(&self.chunk, Limit::CHUNK_BYTES)?;
            self.chunk.clear();
        }
        if !self.in_record {
            let owner = match owner {
                Owner::Main => 0,
                Owner::Task(number) => u64::from(number) + 1,
            };
            self.chunk.put_difference(owner, std::mem::replace(&mut self.last_owner, owner));
            self.encoder = Encoder::new(self.counts());
        }
        self.encoder.event(&mut self.chunk, event, path);
        self.in_record = !event.action.ends_record();
        Limit::TASKS.check(self.counts().tasks.into())?;
        Limit::ALLOCATIONS.check(self.counts().allocations.into())
    }

    pub fn finish(mut self, tables: &Tables) -> Result<(), TraceError> {
        self.frames.write(&self.chunk, Limit::CHUNK_BYTES)?;
        let tables = tables::encode(tables, self.counts())?;
        self.frames.finish(&tables)
    }
}
