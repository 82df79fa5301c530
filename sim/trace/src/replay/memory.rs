//! Replay's memory. It keeps no more than the verifier, or the trace's guards, need.

use std::ops::Range;

use swarmsim_machine::workload::{AccessKind, Layout, Memory, Op, SparseMemory};

use super::written::Written;

#[derive(Debug)]
enum Contents {
    Nothing,
    /// The value of an access then has a bit for each of its bytes.
    Written(Written),
    Values(SparseMemory),
}

#[derive(Debug)]
pub struct ReplayMemory {
    contents: Contents,
    last_tag: u64,
    /// Set in every stored value, so that a written byte never looks unwritten.
    marks: u64,
}

impl ReplayMemory {
    pub(super) fn new(keep_values: bool, has_guards: bool) -> Self {
        let (contents, marks) = match (keep_values, has_guards) {
            (true, _) => (Contents::Values(SparseMemory::default()), u64::from_le_bytes([0x80; 8])),
            (false, true) => (Contents::Written(Written::new()), u8::MAX.into()),
            (false, false) => (Contents::Nothing, 0),
        };
        Self { contents, last_tag: 0, marks }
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
        self.last_tag | self.marks
    }

    /// Whether a guard stops its task. Only near memory is watched.
    pub(super) fn is_unwritten(&self, address: u64) -> bool {
        address < Layout::NEAR_LIMIT
            && match &self.contents {
                Contents::Nothing => false,
                Contents::Written(written) => !written.contains(address),
                Contents::Values(values) => values.load(address, 1) == Some(0),
            }
    }
}

impl Memory for ReplayMemory {
    #[inline]
    fn load(&self, address: u64, size: u8) -> Option<u64> {
        match &self.contents {
            Contents::Values(values) => values.load(address, size),
            _ => self.can_store(address, size).then_some(0),
        }
    }

    #[inline]
    fn can_store(&self, address: u64, size: u8) -> bool {
        address.checked_add(u64::from(size) - 1).is_some()
    }

    #[inline]
    fn swap(&mut self, address: u64, size: u8, value: u64) -> Option<u64> {
        self.can_store(address, size).then_some(())?;
        match &mut self.contents {
            Contents::Nothing => Some(0),
            Contents::Written(written) => Some(written.swap(address, size, value as u8).into()),
            Contents::Values(values) => values.swap(address, size, value),
        }
    }

    fn zero(&mut self, bytes: Range<u64>) {
        match &mut self.contents {
            Contents::Nothing => {}
            Contents::Written(written) => written.clear(bytes),
            Contents::Values(values) => values.zero(bytes),
        }
    }
}
