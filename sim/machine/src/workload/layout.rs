//! The parts of a workload's address space that the machine manages.

use std::ops::Range;

/// Where the allocator's heap and the task stacks lie. Both must read as zero until written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    /// The machine's allocator hands out addresses in this page-aligned range, from its start.
    pub heap: Range<u64>,
    /// The first core's stack begins here, page-aligned, and the others follow.
    pub stacks: u64,
}

impl Layout {
    /// The size of one core's task stack.
    pub const STACK_BYTES: u64 = 8 << 20;

    /// The size of the area at `stacks`: room for the largest machine.
    pub const ALL_STACKS_BYTES: u64 = crate::ids::MAX_CORES as u64 * Self::STACK_BYTES;

    /// Any address works, but those below this one are simulated fastest.
    pub const NEAR_LIMIT: u64 = 1 << 36;

    /// The task stack of `core`.
    #[inline]
    pub fn stack(&self, core: usize) -> Range<u64> {
        let bottom = self.stacks + core as u64 * Self::STACK_BYTES;
        bottom..bottom + Self::STACK_BYTES
    }

    /// The core whose task stack holds `address`.
    #[inline]
    pub fn stack_owner(&self, address: u64) -> Option<usize> {
        let offset = address.wrapping_sub(self.stacks);
        (offset < Self::ALL_STACKS_BYTES).then_some((offset / Self::STACK_BYTES) as usize)
    }

    /// The cores whose task stacks overlap `bytes`, which is not empty.
    pub fn stack_owners(&self, bytes: Range<u64>) -> Range<usize> {
        let offset = |address: u64| address.saturating_sub(self.stacks).min(Self::ALL_STACKS_BYTES);
        (offset(bytes.start) / Self::STACK_BYTES) as usize
            ..offset(bytes.end).div_ceil(Self::STACK_BYTES) as usize
    }
}

impl Default for Layout {
    /// Leaves the first 24 GB to the workload, then has 32 GB of heap, a gap that catches the first
    /// stack's overflow, and the stacks.
    fn default() -> Self {
        let stacks = Self::NEAR_LIMIT - Self::ALL_STACKS_BYTES;
        Self { heap: 24 << 30..stacks - Self::STACK_BYTES, stacks }
    }
}
