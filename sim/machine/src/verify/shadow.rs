//! The memory of the serial machine.
//!
//! It holds only the words that something, committed or not, has stored to. Each is copied from real
//! memory just before its first store, when it must still be right; any other word still is.

use std::ops::Range;

use hashbrown::HashMap;

use crate::observer::Access;
use crate::workload::{AccessKind, Memory};

#[derive(Debug, Default)]
pub struct Shadow {
    words: HashMap<u64, u64>,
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

impl Shadow {
    /// Call before any store reaches real memory.
    #[inline]
    pub fn preserve(&mut self, store: &Access, memory: &dyn Memory) {
        for (index, ..) in parts(store) {
            self.words.entry(index).or_insert_with(|| real_word(memory, index));
        }
    }

    #[inline]
    pub fn replay(&mut self, access: &Access, memory: &dyn Memory) -> Result<(), String> {
        for (index, mask, value) in parts(access) {
            if access.kind == AccessKind::Store {
                let word = self.words.get_mut(&index).ok_or_else(|| {
                    format!("stored to {:#x} while the simulator was changing it", access.address)
                })?;
                *word = *word & !mask | value;
                continue;
            }
            let expected =
                self.words.get(&index).copied().unwrap_or_else(|| real_word(memory, index)) & mask;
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

    /// Checks that real memory agrees over `bytes`. With `forget`, it is the authority from now on.
    pub fn compare(
        &mut self,
        bytes: Range<u64>,
        memory: &dyn Memory,
        forget: bool,
    ) -> Result<(), String> {
        let range = bytes.start / 8..bytes.end.div_ceil(8);
        let held: Vec<u64> = if range.end - range.start < self.words.len() as u64 {
            range.filter(|index| self.words.contains_key(index)).collect()
        } else {
            self.words.keys().copied().filter(|index| range.contains(index)).collect()
        };
        if let Some(index) =
            held.iter().filter(|&&index| self.words[&index] != real_word(memory, index)).min()
        {
            let (real, serial) = (real_word(memory, *index), self.words[index]);
            return Err(format!(
                "memory holds {real:#x} at {:#x}, where a serial machine would hold {serial:#x}",
                index * 8
            ));
        }
        if forget {
            for index in held {
                self.words.remove(&index);
            }
        }
        Ok(())
    }
}
