//! The memory of the serial machine.
//!
//! It holds only the lines that something, committed or not, has stored to. Each is copied from real
//! memory just before its first store, when it must still be right; any other line still is.

use std::ops::Range;

use hashbrown::HashMap;
use swarmsim_abi::LINE_BYTES;

use crate::observer::Access;
use crate::workload::{AccessKind, Memory};

const LINE_WORDS: u64 = LINE_BYTES / 8;

#[derive(Debug, Default)]
pub struct Shadow {
    lines: HashMap<u64, [u64; LINE_WORDS as usize]>,
}

/// For each aligned word that an access touches: its index, the bits touched, and their values.
fn parts(access: &Access) -> impl Iterator<Item = (u64, u64, u64)> {
    let shift = access.address % 8 * 8;
    let mask = ((1u128 << (8 * access.size)) - 1) << shift;
    let value = u128::from(access.value) << shift & mask;
    let first = access.address / 8;
    [(first, mask as u64, value as u64), (first + 1, (mask >> 64) as u64, (value >> 64) as u64)]
        .into_iter()
        .filter(|part| part.1 != 0)
}

fn real_word(memory: &dyn Memory, index: u64) -> u64 {
    memory.load(index * 8, 8).unwrap_or(0)
}

fn real_line(memory: &dyn Memory, line: u64) -> [u64; LINE_WORDS as usize] {
    std::array::from_fn(|word| real_word(memory, line * LINE_WORDS + word as u64))
}

impl Shadow {
    /// Call before any store reaches real memory.
    #[inline]
    pub fn preserve(&mut self, store: &Access, memory: &dyn Memory) {
        for (index, ..) in parts(store) {
            let line = index / LINE_WORDS;
            self.lines.entry(line).or_insert_with(|| real_line(memory, line));
        }
    }

    #[inline]
    pub fn replay(&mut self, access: &Access, memory: &dyn Memory) -> Result<(), String> {
        for (index, mask, value) in parts(access) {
            let line = self.lines.get_mut(&(index / LINE_WORDS));
            let word = line.map(|line| &mut line[(index % LINE_WORDS) as usize]);
            if access.kind == AccessKind::Store {
                let word = word.ok_or_else(|| {
                    format!("stored to {:#x} while the simulator was changing it", access.address)
                })?;
                *word = *word & !mask | value;
                continue;
            }
            let expected = word.map_or_else(|| real_word(memory, index), |word| *word) & mask;
            if expected != value {
                let (address, shift) = (access.address.max(index * 8), mask.trailing_zeros());
                return Err(format!(
                    "read {:#x} from {address:#x}, where a serial machine would have read {:#x}",
                    value >> shift,
                    expected >> shift
                ));
            }
        }
        Ok(())
    }

    /// Checks that real memory agrees over the lines of `bytes`. With `forget`, it is the authority from now on.
    pub fn compare(
        &mut self,
        bytes: Range<u64>,
        memory: &dyn Memory,
        forget: bool,
    ) -> Result<(), String> {
        let range = bytes.start / LINE_BYTES..bytes.end.div_ceil(LINE_BYTES);
        let held: Vec<u64> = if range.end - range.start < self.lines.len() as u64 {
            range.filter(|line| self.lines.contains_key(line)).collect()
        } else {
            self.lines.keys().copied().filter(|line| range.contains(line)).collect()
        };
        let words = held.iter().flat_map(|line| (line * LINE_WORDS..).zip(self.lines[line]));
        if let Some((index, serial)) =
            words.filter(|&(index, serial)| serial != real_word(memory, index)).min()
        {
            return Err(format!(
                "memory holds {:#x} at {:#x}, where a serial machine would hold {serial:#x}",
                real_word(memory, index),
                index * 8
            ));
        }
        if forget {
            for line in held {
                self.lines.remove(&line);
            }
        }
        Ok(())
    }
}
