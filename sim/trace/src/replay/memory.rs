//! Replay's memory. Values steer nothing, so they are kept only for the verifier.

use std::ops::Range;

use swarmsim_machine::workload::{AccessKind, Memory, Op, SparseMemory};

#[derive(Debug)]
pub struct ReplayMemory {
    values: Option<SparseMemory>,
    last_tag: u64,
}

impl ReplayMemory {
    pub(super) fn new(keep_values: bool) -> Self {
        Self { values: keep_values.then(SparseMemory::default), last_tag: 0 }
    }

    #[inline(always)]
    pub(super) fn op(&mut self, kind: AccessKind, address: u64, size: u8) -> Op {
        match kind {
            AccessKind::Load => Op::Load { address, size },
            AccessKind::Store => Op::Store { address, size, value: self.fresh_tag() },
        }
    }

    /// A value that no other store writes. Every byte changes, so that narrow stores differ too.
    #[inline]
    fn fresh_tag(&mut self) -> u64 {
        const ODD_STEP: u64 = 0x9e37_79b9_7f4a_7c15;
        self.last_tag = self.last_tag.wrapping_add(ODD_STEP);
        self.last_tag
    }
}

impl Memory for ReplayMemory {
    #[inline]
    fn load(&self, address: u64, size: u8) -> Option<u64> {
        match &self.values {
            Some(values) => values.load(address, size),
            None => self.can_store(address, size).then_some(0),
        }
    }

    #[inline]
    fn can_store(&self, address: u64, size: u8) -> bool {
        address.checked_add(u64::from(size) - 1).is_some()
    }

    #[inline]
    fn swap(&mut self, address: u64, size: u8, value: u64) -> Option<u64> {
        match &mut self.values {
            Some(values) => values.swap(address, size, value),
            None => self.load(address, size),
        }
    }

    fn zero(&mut self, bytes: Range<u64>) {
        if let Some(values) = &mut self.values {
            values.zero(bytes);
        }
    }
}
