//! Finds the loads on which a task may be waiting for an earlier one.
//!
//! Replay keeps no values, but can tell whether a byte has been written. So a load is a candidate if its
//! bytes have been written exactly once, by a task that must come first. The workload then says whether
//! the value from before that store would have ended the task.

use std::collections::BTreeMap;
use std::ops::Range;

use hashbrown::HashMap;
use swarmsim_machine::workload::Memory;

use super::order::Order;
use crate::event::WORD_BYTES;

const PAGE_WORDS: u64 = 512;

/// An instruction whose first candidates are none of them guards is not tried again.
const TRIES: u16 = 1000;

#[derive(Clone, Copy, Debug, Default)]
struct Word {
    /// Its value before any store.
    initial: u64,
    /// The turn of the last task to write it.
    writer: u32,
    /// A bit for each byte.
    written: u8,
    rewritten: u8,
}

#[derive(Debug, Default)]
pub struct Guards {
    pub order: Order,
    pages: BTreeMap<u64, Box<[Word; PAGE_WORDS as usize]>>,
    /// By instruction: its failed tries, or `None` once it has been a guard.
    failures: HashMap<u64, Option<u16>>,
}

/// The page, the word in it and the bytes in that, unless the access straddles words.
fn locate(address: u64, size: u8) -> Option<(u64, usize, u8)> {
    let (word, bytes) = (address / WORD_BYTES, ((1u16 << size) - 1) << (address % WORD_BYTES));
    Some((word / PAGE_WORDS, (word % PAGE_WORDS) as usize, bytes.try_into().ok()?))
}

impl Guards {
    /// The store is about to be performed. The main thread's count as those of the last task that ran.
    #[inline]
    pub fn note_store(&mut self, address: u64, size: u8, memory: &impl Memory) {
        let Some((page, index, bytes)) = locate(address, size) else { return };
        let word =
            &mut self.pages.entry(page).or_insert_with(|| Box::new([Word::default(); _]))[index];
        if word.written == 0 {
            word.initial = memory.load(address - address % WORD_BYTES, 8).unwrap_or(0);
        }
        word.rewritten |= word.written & bytes;
        (word.written, word.writer) = (word.written | bytes, self.order.turn());
    }

    /// These bytes are a new block.
    pub fn forget(&mut self, bytes: Range<u64>) {
        let words = bytes.start / WORD_BYTES..bytes.end.div_ceil(WORD_BYTES);
        for (page, entries) in
            self.pages.range_mut(words.start / PAGE_WORDS..=words.end / PAGE_WORDS)
        {
            let index = |word: u64| word.saturating_sub(page * PAGE_WORDS).min(PAGE_WORDS) as usize;
            entries[index(words.start)..index(words.end)].fill(Word::default());
        }
    }

    /// `try_value` says whether the load is a guard, given what it would read if it ran too soon.
    #[inline]
    pub fn is_guard(
        &mut self,
        (address, size): (u64, u8),
        instruction: Option<u64>,
        try_value: impl FnOnce(u64) -> bool,
    ) -> bool {
        if instruction.and_then(|it| self.failures.get(&it)) == Some(&Some(TRIES)) {
            return false;
        }
        let Some(stale) = self.stale_value(address, size) else { return false };
        let is_guard = try_value(stale);
        if let Some(instruction) = instruction {
            let failures = self.failures.entry(instruction).or_insert(Some(0));
            *failures = failures.filter(|_| !is_guard).map(|count| count + 1);
        }
        is_guard
    }

    #[inline]
    fn stale_value(&self, address: u64, size: u8) -> Option<u64> {
        let (page, index, bytes) = locate(address, size)?;
        let word = self.pages.get(&page)?[index];
        let is_candidate =
            word.written & !word.rewritten & bytes == bytes && self.order.must_precede(word.writer);
        is_candidate
            .then(|| word.initial >> (address % WORD_BYTES * 8) & u64::MAX >> (64 - 8 * size))
    }
}
