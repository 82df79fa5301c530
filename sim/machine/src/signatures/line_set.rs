//! The exact set of lines that a task has read or written, and its Bloom filter.

use hashbrown::HashSet;

use super::{Bloom, Key};
use crate::ids::Line;
use crate::tag_row::TagRow;

/// Up to this many lines, a linear search beats a hash table.
const SHORT_SET: usize = 192;

/// The memory of a longer set is not kept for the next task.
const LONGEST_KEPT: usize = 2048;

#[derive(Clone, Copy, Debug, Default)]
struct Chunk {
    lines: TagRow,
    columns: [[u8; 2]; TagRow::WAYS],
}

/// One line of the host's cache holds a short one whole.
#[derive(Debug, Default)]
#[repr(align(64))]
pub struct LineSet {
    first: Chunk,
    len: u32,
    /// Whether `rest` has anything in it.
    has_rest: bool,
    rest: Option<Box<Rest>>,
}

#[derive(Debug, Default)]
struct Rest {
    chunks: Vec<Chunk>,
    /// These two are built only when needed, and each covers a prefix of the set.
    index: HashSet<Line>,
    filter: Vec<u64>,
    filtered: usize,
}

impl LineSet {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len as usize
    }

    /// In the order of insertion.
    #[inline(always)]
    pub fn key(&self, index: usize) -> Key {
        let chunk = match ((index / TagRow::WAYS).checked_sub(1), &self.rest) {
            (Some(chunk), Some(rest)) => &rest.chunks[chunk],
            _ => &self.first,
        };
        let line = chunk.lines.get(index).expect("the index is in range");
        Key { line, columns: chunk.columns[index % TagRow::WAYS] }
    }

    /// The line must not be here.
    #[inline(always)]
    pub fn push(&mut self, key: Key) {
        let index = self.len();
        self.len += 1;
        let chunk = if index < TagRow::WAYS { &mut self.first } else { self.last_chunk() };
        chunk.lines.set(index, Some(key.line));
        chunk.columns[index % TagRow::WAYS] = key.columns;
    }

    #[inline(never)]
    fn last_chunk(&mut self) -> &mut Chunk {
        let (count, chunks) = ((self.len() - 1) / TagRow::WAYS, &mut self.rest().chunks);
        if chunks.len() < count {
            chunks.push(Chunk::default());
        }
        &mut chunks[count - 1]
    }

    #[inline(always)]
    pub fn contains(&mut self, line: Line) -> bool {
        self.first.lines.holding(Some(line)) != 0 || self.has_rest && self.rest_contains(line)
    }

    #[cold]
    fn rest_contains(&mut self, line: Line) -> bool {
        let (len, Rest { chunks, index, .. }) = (self.len(), self.rest());
        if len <= SHORT_SET {
            return chunks.iter().rev().any(|chunk| chunk.lines.holding(Some(line)) != 0);
        }
        let unlisted = index.len()..len - TagRow::WAYS;
        index.extend(unlisted.filter_map(|at| chunks[at / TagRow::WAYS].lines.get(at)));
        index.contains(&line)
    }

    /// With `bloom`, false positives count.
    #[inline(always)]
    pub fn seems_to_hold(&mut self, line: Line, bloom: Option<&Bloom>) -> bool {
        self.contains(line) || bloom.is_some_and(|bloom| self.filter_contains(line, bloom))
    }

    #[cold]
    fn filter_contains(&mut self, line: Line, bloom: &Bloom) -> bool {
        let mut filter = std::mem::take(&mut self.rest().filter);
        filter.resize(bloom.bits / 64, 0);
        let len = self.len();
        for index in std::mem::replace(&mut self.rest().filtered, len)..len {
            bloom.bits_of(self.key(index).line).for_each(|bit| filter[bit / 64] |= 1 << (bit % 64));
        }
        let contains = bloom.bits_of(line).all(|bit| filter[bit / 64] >> (bit % 64) & 1 == 1);
        self.rest().filter = filter;
        contains
    }

    /// Empties it, and tells `forget` the columns of each line.
    #[inline(always)]
    pub fn clear(&mut self, mut forget: impl FnMut([u8; 2])) {
        // Unused places name some column, which does no harm. Short sets all take one path.
        let (commonest, others) = self.first.columns.split_at(2);
        commonest.iter().copied().for_each(&mut forget);
        if self.len > 2 {
            others.iter().copied().for_each(&mut forget);
        }
        if self.has_rest {
            self.clear_rest(forget);
        }
        (self.first.lines, self.len) = Default::default();
    }

    #[cold]
    fn clear_rest(&mut self, mut forget: impl FnMut([u8; 2])) {
        let (len, rest) = (self.len(), self.rest());
        rest.chunks.drain(..).for_each(|chunk| chunk.columns.into_iter().for_each(&mut forget));
        rest.index.clear();
        rest.filter.clear();
        rest.filtered = 0;
        self.has_rest = false;
        if len > LONGEST_KEPT {
            self.rest = None;
        }
    }

    #[inline(always)]
    fn rest(&mut self) -> &mut Rest {
        self.has_rest = true;
        self.rest.get_or_insert_default()
    }
}
