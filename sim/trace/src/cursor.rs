//! Reading events from anywhere in a trace, with a bounded number of its chunks decompressed.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use crate::binary::bytes::Reader;
use crate::binary::frames::{Frame, Source};
use crate::binary::{Context, PlainAccess};
use crate::error::TraceError;
use crate::event::{Counts, Event, Owner};

/// How much of a trace stays decompressed.
pub const CACHE_BYTES: usize = 64 << 20;

/// The compressed records.
#[derive(Debug)]
pub struct Chunks {
    pub source: Source,
    frames: Vec<Frame>,
    /// If they all fit, they are decompressed only once.
    kept: Option<Vec<Arc<[u8]>>>,
}

impl Chunks {
    pub fn new(source: Source, frames: Vec<Frame>) -> Result<Self, TraceError> {
        let mut chunks = Self { source, frames, kept: None };
        if chunks.frames.iter().map(|frame| frame.plain_bytes as usize).sum::<usize>()
            <= CACHE_BYTES
        {
            chunks.kept = Some(
                (0..chunks.frames.len())
                    .map(|number| chunks.get(number))
                    .collect::<Result<_, _>>()?,
            );
        }
        Ok(chunks)
    }

    fn get(&self, number: usize) -> Result<Arc<[u8]>, TraceError> {
        Ok(match &self.kept {
            Some(kept) => kept[number].clone(),
            None => self.source.contents(&self.frames[number])?.into(),
        })
    }
}

/// Drops the oldest chunk first: replay moves through a trace roughly in the order of recording.
#[derive(Debug)]
pub struct ChunkCache<'a> {
    chunks: &'a Chunks,
    loaded: Vec<Option<Arc<[u8]>>>,
    oldest_first: VecDeque<usize>,
    bytes: usize,
    capacity: usize,
}

impl<'a> ChunkCache<'a> {
    /// Keeps `capacity` bytes, and whatever cursors are reading.
    pub fn new(chunks: &'a Chunks, capacity: usize) -> Self {
        let loaded = vec![None; chunks.frames.len()];
        Self { chunks, loaded, oldest_first: VecDeque::new(), bytes: 0, capacity }
    }

    /// The record will soon be read.
    #[inline(always)]
    pub fn prefetch(&self, start: RecordStart) {
        if let Some(Some(chunk)) = self.loaded.get((start.chunk as usize).wrapping_sub(1)) {
            swarmsim_machine::prefetch_lines::<2>(
                chunk.as_ptr().wrapping_add(start.offset as usize),
            );
        }
    }

    fn get(&mut self, number: usize) -> Result<Arc<[u8]>, TraceError> {
        let slot = self.loaded.get(number).ok_or(TraceError::Corrupt("a record has no end"))?;
        if let Some(chunk) = slot {
            return Ok(chunk.clone());
        }
        let chunk = self.chunks.get(number)?;
        self.bytes += chunk.len();
        while self.bytes > self.capacity
            && let Some(oldest) = self.oldest_first.pop_front()
        {
            self.bytes -= self.loaded[oldest].take().map_or(0, |dropped| dropped.len());
        }
        self.oldest_first.push_back(number);
        Ok(self.loaded[number].insert(chunk).clone())
    }
}

/// Where a record's first event lies, and all that is needed to read on from there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RecordStart {
    /// Counts from 1.
    chunk: u32,
    offset: u32,
    counts: Counts,
}

impl RecordStart {
    /// For a task that was spawned and never ran.
    pub const MISSING: Self =
        Self { chunk: 0, offset: 0, counts: Counts { tasks: 0, allocations: 0 } };
}

/// A place between two events.
#[derive(Clone, Debug, Default)]
pub struct Position {
    chunk: u32,
    offset: usize,
    context: Context,
}

/// It starts before the first record.
#[derive(Clone, Debug, Default)]
pub struct Cursor {
    bytes: Arc<[u8]>,
    /// Counts from 1, so it is also the index of the next.
    chunk: u32,
    offset: usize,
    context: Context,
}

impl Cursor {
    /// The numbers of the next task and the next allocation.
    #[inline]
    pub fn counts(&self) -> Counts {
        self.context.counts
    }

    #[inline]
    pub fn seek(
        &mut self,
        start: RecordStart,
        cache: &mut ChunkCache<'_>,
    ) -> Result<(), TraceError> {
        if start.chunk != self.chunk {
            self.load(start.chunk, cache)?;
        }
        (self.offset, self.context) = (start.offset as usize, Context::new(start.counts));
        Ok(())
    }

    #[inline(always)]
    pub fn position(&self) -> Position {
        Position { chunk: self.chunk, offset: self.offset, context: self.context.clone() }
    }

    pub fn return_to(
        &mut self,
        position: &Position,
        cache: &mut ChunkCache<'_>,
    ) -> Result<(), TraceError> {
        if position.chunk != self.chunk {
            self.load(position.chunk, cache)?;
        }
        (self.offset, self.context) = (position.offset, position.context.clone());
        Ok(())
    }

    fn load(&mut self, chunk: u32, cache: &mut ChunkCache<'_>) -> Result<(), TraceError> {
        (self.bytes, self.chunk, self.offset) = (cache.get(chunk as usize - 1)?, chunk, 0);
        Ok(())
    }

    /// The next event, and its path: a range for [`path`](Self::path), valid until the next call.
    #[inline(always)]
    pub fn next(
        &mut self,
        cache: &mut ChunkCache<'_>,
    ) -> Result<(Event, Range<usize>), TraceError> {
        if self.offset == self.bytes.len() {
            self.load(self.chunk + 1, cache)?;
        }
        let mut input = Reader::new(&self.bytes, self.offset);
        let event = self.context.event(&mut input)?;
        self.offset = input.offset;
        Ok(event)
    }

    /// Reads the next event only if it is a [plain access](Context::plain_access).
    #[inline(always)]
    pub fn plain_access(&mut self, limit: u32) -> Option<PlainAccess> {
        let mut input = Reader::new(&self.bytes, self.offset);
        let access = self.context.plain_access(&mut input, limit)?;
        self.offset = input.offset;
        Some(access)
    }

    /// Reads the next event only if it is a [short finish](Context::finish).
    #[inline(always)]
    pub fn finish(&mut self, limit: u32) -> Option<(u32, Range<usize>)> {
        let mut input = Reader::new(&self.bytes, self.offset);
        Context::finish(&mut input, limit).inspect(|_| self.offset = input.offset)
    }

    /// Reads the numbers of blocks.
    #[inline]
    pub fn path(&self, range: Range<usize>) -> Reader<'_> {
        Reader::new(&self.bytes[..range.end], range.start)
    }
}

/// Reads every record, in the order of the file.
#[derive(Debug)]
pub struct Walk<'a> {
    pub cursor: Cursor,
    cache: ChunkCache<'a>,
    last_owner: u64,
}

impl<'a> Walk<'a> {
    pub fn new(chunks: &'a Chunks) -> Self {
        Self { cursor: Cursor::default(), cache: ChunkCache::new(chunks, 0), last_owner: 0 }
    }

    /// Call it first, and after each event that ends a record.
    pub fn next_record(&mut self) -> Result<Option<(Owner, RecordStart)>, TraceError> {
        let cursor = &mut self.cursor;
        if cursor.offset == cursor.bytes.len() {
            if cursor.chunk as usize == self.cache.loaded.len() {
                return Ok(None);
            }
            cursor.load(cursor.chunk + 1, &mut self.cache)?;
        }
        let mut input = Reader::new(&cursor.bytes, cursor.offset);
        self.last_owner = input.difference(self.last_owner)?;
        let start = RecordStart {
            chunk: cursor.chunk,
            offset: input.offset as u32,
            counts: cursor.counts(),
        };
        cursor.seek(start, &mut self.cache)?;
        // No task has the number to which a larger one is cut.
        let task = |number: u64| Owner::Task(number.try_into().unwrap_or(u32::MAX));
        Ok(Some((self.last_owner.checked_sub(1).map_or(Owner::Main, task), start)))
    }

    #[inline(always)]
    pub fn next_event(&mut self) -> Result<(Event, Range<usize>), TraceError> {
        self.cursor.next(&mut self.cache)
    }
}

#[cfg(test)]
mod tests {
    use swarmsim_machine::{Config, RunOptions, simulate};

    use crate::{Format, Replay, Trace};

    #[test]
    fn a_file_that_changes_under_replay_stops_it_unless_it_is_held_whole() {
        let graph = Trace::from_json(&br#"{"tasks": [{"id": 0, "ts": 0}]}"#[..]).unwrap();
        let file = tempfile::tempfile().unwrap();
        graph.save(Format::Binary, &file).unwrap();
        let mut trace = Trace::open_binary(file.try_clone().unwrap()).unwrap();
        file.set_len(20).unwrap();
        let replay = |trace: &Trace| {
            simulate(&Config::default(), &RunOptions::default(), &mut Replay::new(trace, false))
        };
        assert_eq!(replay(&trace).unwrap().stats.tasks.committed, 1);
        trace.chunks.kept = None;
        assert!(replay(&trace).unwrap_err().to_string().contains("truncated"));
    }
}
