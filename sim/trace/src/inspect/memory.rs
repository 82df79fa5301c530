//! What the running task has touched, and which task last wrote each byte.

use hashbrown::HashMap;
use swarmsim_abi::LINE_BYTES;

use super::schedule::Moment;
use crate::event::{Address, Place, WORD_BYTES};

/// Blocks that reuse an address do not depend on each other, so each has words of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Word {
    block: Option<u32>,
    index: u64,
}

/// The words that `bytes` at `address` lie in, each with a bit for each of those bytes. There are
/// none for a stack or a per-thread slot, which no other task sees.
pub fn words(address: Address, bytes: u64) -> impl Iterator<Item = (Word, u8)> {
    let (block, start, bytes) = match address.place {
        Place::Absolute(start) if address.stride.is_none() => (None, start, bytes),
        Place::Allocation { number, offset } if address.stride.is_none() => {
            (Some(number), offset, bytes)
        }
        _ => (None, 0, 0),
    };
    let (first, offset) = (start / WORD_BYTES, start % WORD_BYTES);
    (0..(offset + bytes).div_ceil(WORD_BYTES)).map(move |word| {
        let below = |end: u64| (1u16 << end.saturating_sub(word * WORD_BYTES).min(WORD_BYTES)) - 1;
        (Word { block, index: first + word }, (below(offset + bytes) & !below(offset)) as u8)
    })
}

#[derive(Clone, Copy, Debug, Default)]
struct Use {
    read: u8,
    written: u8,
    /// How many instructions into the task it was last written.
    written_after: u64,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct SetSize {
    pub words: u64,
    pub lines: u64,
}

#[derive(Debug, Default)]
pub struct Dataflow {
    used: HashMap<Word, Use>,
    freed: Vec<u32>,
    /// The writers of a word have no byte in common.
    writers: HashMap<Word, Vec<(u8, Moment)>>,
    written_in_blocks: HashMap<u32, Vec<u64>>,
    /// Scratch space.
    lines: Vec<Word>,
}

impl Dataflow {
    /// Returns the other tasks' stores that supply bytes which are new to this one.
    pub fn read(&mut self, word: Word, bytes: u8) -> impl Iterator<Item = Moment> {
        let used = self.used.entry(word).or_default();
        let new = bytes & !(used.read | used.written);
        used.read |= bytes;
        let writers = (new != 0).then(|| self.writers.get(&word)).flatten();
        let suppliers = writers.into_iter().flatten().filter(move |(bytes, _)| bytes & new != 0);
        suppliers.map(|&(_, moment)| moment)
    }

    pub fn write(&mut self, word: Word, bytes: u8, instructions: u64) {
        let used = self.used.entry(word).or_default();
        (used.written, used.written_after) = (used.written | bytes, instructions);
    }

    pub fn free(&mut self, block: u32) {
        self.freed.push(block);
    }

    /// Of the running task's read set and its write set.
    pub fn set_sizes(&mut self) -> [SetSize; 2] {
        [|used: &Use| used.read, |used: &Use| used.written].map(|bytes| {
            let line =
                |word: &Word| Word { index: word.index / (LINE_BYTES / WORD_BYTES), ..*word };
            let set = self.used.iter().filter(|(_, used)| bytes(used) != 0);
            self.lines.clear();
            self.lines.extend(set.map(|(word, _)| line(word)));
            let words = self.lines.len() as u64;
            self.lines.sort_unstable();
            self.lines.dedup();
            SetSize { words, lines: self.lines.len() as u64 }
        })
    }

    /// The running task, which began at `start`, is done.
    pub fn end_task(&mut self, start: Moment) {
        let length = self.used.len();
        for (word, used) in self.used.drain().filter(|(_, used)| used.written != 0) {
            let writers = self.writers.entry(word).or_insert_with(|| {
                if let Some(block) = word.block {
                    self.written_in_blocks.entry(block).or_default().push(word.index);
                }
                Vec::with_capacity(1)
            });
            writers.retain_mut(|(bytes, _)| {
                *bytes &= !used.written;
                *bytes != 0
            });
            writers.reserve_exact(1);
            writers.push((used.written, start.after(used.written_after)));
        }
        // Going through a table takes time for all of its capacity.
        self.used.shrink_to(length.max(64));
        for block in self.freed.drain(..) {
            for index in self.written_in_blocks.remove(&block).unwrap_or_default() {
                self.writers.remove(&Word { block: Some(block), index });
            }
        }
    }
}
