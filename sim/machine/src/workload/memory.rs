//! The values in a workload's memory. Caches hold only tags, so this is the one copy of the data.

use std::ops::Range;

use hashbrown::HashMap;

/// Whether an access reads or writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessKind {
    Load,
    Store,
}

/// Little-endian bytes, accessed 1 to 8 at a time and at any alignment.
pub trait Memory {
    /// The zero-extended value, or `None` if any byte may not be read.
    fn load(&self, address: u64, size: u8) -> Option<u64>;

    /// An access to `address` will soon follow; see [`prefetch`](crate::prefetch).
    fn prefetch(&self, _address: u64) {}

    /// Whether every byte may be written. Whatever may be written may be read.
    fn can_store(&self, address: u64, size: u8) -> bool;

    /// Writes the low bytes of `value` and returns the old ones, or writes nothing and returns `None`.
    fn swap(&mut self, address: u64, size: u8, value: u64) -> Option<u64>;

    /// Zeroes a freed heap block, whose ends are 16-byte aligned.
    fn zero(&mut self, bytes: Range<u64>);
}

/// A whole 64-bit address space, zero until written.
#[derive(Clone, Debug, Default)]
pub struct SparseMemory {
    words: HashMap<u64, u64>,
}

impl SparseMemory {
    /// The two words that start with the one holding `address`, and the bits of the access in them.
    fn window(&self, address: u64, size: u8) -> Option<(u128, u128)> {
        let last_word = address.checked_add(u64::from(size) - 1)? / 8;
        let word = |index: u64| u128::from(self.words.get(&index).copied().unwrap_or(0));
        let high = if last_word == address / 8 { 0 } else { word(last_word) };
        let mask = ((1 << (8 * size)) - 1) << (address % 8 * 8);
        Some((high << 64 | word(address / 8), mask))
    }
}

impl Memory for SparseMemory {
    fn load(&self, address: u64, size: u8) -> Option<u64> {
        let (window, mask) = self.window(address, size)?;
        Some(((window & mask) >> (address % 8 * 8)) as u64)
    }

    fn can_store(&self, address: u64, size: u8) -> bool {
        address.checked_add(u64::from(size) - 1).is_some()
    }

    fn swap(&mut self, address: u64, size: u8, value: u64) -> Option<u64> {
        let (window, mask) = self.window(address, size)?;
        let shift = address % 8 * 8;
        let updated = window & !mask | u128::from(value) << shift & mask;
        self.words.insert(address / 8, updated as u64);
        if mask >> 64 != 0 {
            self.words.insert(address / 8 + 1, (updated >> 64) as u64);
        }
        Some(((window & mask) >> shift) as u64)
    }

    fn zero(&mut self, bytes: Range<u64>) {
        let words = bytes.start / 8..bytes.end / 8;
        if words.end - words.start > self.words.len() as u64 {
            self.words.retain(|index, _| !words.contains(index));
        } else {
            for index in words {
                self.words.remove(&index);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_access_may_straddle_words_but_not_the_end_of_memory() {
        let mut memory = SparseMemory::default();
        assert_eq!(memory.swap(6, 4, 0xff_aabb_ccdd), Some(0));
        assert_eq!(memory.load(0, 8), Some(0xccdd << 48));
        assert_eq!(memory.load(8, 8), Some(0xaabb));
        assert_eq!(memory.swap(7, 2, 0), Some(0xbbcc));
        assert_eq!(memory.load(u64::MAX, 1), Some(0));
        assert_eq!(memory.swap(u64::MAX, 2, 1), None);
    }
}
