//! An open trace, from either format.

use std::fs::File;
use std::io::{Read, Write};

use crate::binary::frames::{MAGIC, Source};
use crate::binary::tables;
use crate::cursor::Chunks;
use crate::error::TraceError;
use crate::event::Tables;
use crate::footprint::FreeSpace;
use crate::graph;
use crate::index::Index;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Binary,
    Json,
}

impl Format {
    /// Tells the formats apart by the start of a file.
    pub fn detect(start: &[u8]) -> Option<Self> {
        // Only the first half, so that a file whose line endings were converted counts as damaged.
        if start.starts_with(&MAGIC[..4]) {
            return Some(Self::Binary);
        }
        // Byte-order marks, and the zeros of UTF-16, are not graphic ASCII either.
        matches!(start.iter().find(|byte| byte.is_ascii_graphic()), Some(b'{' | b'['))
            .then_some(Self::Json)
    }
}

/// A checked trace. Any number of [`Replay`](crate::Replay)s, on any threads, can share it.
#[derive(Debug)]
pub struct Trace {
    pub(crate) chunks: Chunks,
    pub(crate) tables: Tables,
    pub(crate) index: Index,
    pub(crate) free_space: FreeSpace,
}

impl Trace {
    /// Checks all of a binary trace, and keeps the file open to read it as replay needs.
    pub fn open_binary(file: File) -> Result<Self, TraceError> {
        Self::new(Source::File(file))
    }

    pub fn from_binary(bytes: Vec<u8>) -> Result<Self, TraceError> {
        Self::new(Source::Memory(bytes))
    }

    /// Reads a JSON task graph.
    pub fn from_json(json: impl Read) -> Result<Self, TraceError> {
        Self::from_binary(graph::to_binary(json)?)
    }

    fn new(source: Source) -> Result<Self, TraceError> {
        let (frames, tables) = source.frames()?;
        let (tables, declared) = tables::decode(&source.contents(&tables)?)?;
        let chunks = Chunks::new(source, frames)?;
        let index = Index::build(&chunks, &tables, declared)?;
        let free_space = index.footprint.free_space()?;
        Ok(Self { chunks, tables, index, free_space })
    }

    /// Counts those that were spawned and never ran.
    pub fn task_count(&self) -> usize {
        self.index.tasks.len()
    }

    /// JSON leaves out the blocks of code.
    pub fn save(&self, format: Format, out: impl Write) -> Result<(), TraceError> {
        match format {
            Format::Binary => self.chunks.source.copy_to(out),
            Format::Json => graph::save(self, out),
        }
    }
}
