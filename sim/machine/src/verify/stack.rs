//! Checks that a task uses no stack but its own.
//!
//! Another core's stack is told by its address. But a parent's local variable is in the task's own
//! stack if both ran on one core. Reading stack that the task never wrote is not proof of that, since
//! programs copy padding; it is, once the task has been handed an address in a stack from outside.

use std::ops::Range;

use hashbrown::HashSet;

use crate::observer::Access;
use crate::workload::{AccessKind, Layout};

/// A read this far past a foreign pointer is taken to have gone through it.
const REACH_BYTES: u64 = 4096;

#[derive(Debug, Default)]
pub struct StackUse {
    /// A bit for each word, from the top of the stack down.
    written_words: Vec<u64>,
    /// Addresses in stacks that this task stored to shared memory, and so may load again.
    published: HashSet<u64>,
    foreign_pointer: Option<u64>,
}

/// In words, below the top of the stack that holds `address`.
#[inline]
fn depth_of(address: u64, layout: &Layout) -> usize {
    (!(address - layout.stacks) % Layout::STACK_BYTES / 8) as usize
}

impl StackUse {
    /// The task has got `value` as an argument, or from shared memory.
    #[inline]
    pub fn receive(&mut self, value: u64, layout: &Layout) {
        if layout.stack_owner(value).is_some() && !self.published.contains(&value) {
            self.foreign_pointer = Some(value);
        }
    }

    /// The task, or a system call that it made, has written these bytes of its stack.
    #[inline]
    pub fn write(&mut self, bytes: Range<u64>, layout: &Layout) {
        for word in bytes.start / 8..bytes.end.div_ceil(8) {
            let depth = depth_of(word * 8, layout);
            if self.written_words.len() <= depth / 64 {
                self.written_words.resize(depth / 64 + 1, 0);
            }
            self.written_words[depth / 64] |= 1 << (depth % 64);
        }
    }

    fn has_written(&self, address: u64, layout: &Layout) -> bool {
        let depth = depth_of(address, layout);
        self.written_words.get(depth / 64).is_some_and(|words| words >> (depth % 64) & 1 == 1)
    }

    #[inline]
    pub fn access(&mut self, access: &Access, layout: &Layout) -> Result<(), String> {
        let &Access { core, kind, address, size, value } = access;
        match (layout.stack_owner(address), kind) {
            (None, AccessKind::Load) => self.receive(value, layout),
            (None, AccessKind::Store) => {
                self.published.extend(layout.stack_owner(value).map(|_| value))
            }
            (Some(owner), _) if owner != core => {
                return Err(format!("used {address:#x}, on the stack of core {owner}"));
            }
            (Some(_), AccessKind::Store) => self.write(address..address + u64::from(size), layout),
            (Some(_), AccessKind::Load) => {
                let near_pointer = |pointer: &u64| address.wrapping_sub(*pointer) < REACH_BYTES;
                if let Some(pointer) = self.foreign_pointer.filter(near_pointer)
                    && !self.has_written(address, layout)
                {
                    return Err(format!(
                        "read {address:#x} through {pointer:#x}, a pointer into the stack of a task that had ended"
                    ));
                }
            }
        }
        Ok(())
    }

    pub fn clear(&mut self) {
        self.written_words.clear();
        self.published.clear();
        self.foreign_pointer = None;
    }
}
