//! The latest of a thread's blocks, instructions and branches.
//!
//! The thread runs ahead of simulated time, and may be stopped short of where it has got to. So what its
//! instructions have added to the counts and taught the predictor can be taken back.

use super::predictor::{Predictor, Update};
use crate::ids::Cycle;
use crate::stats::BranchCounts;
use crate::workload::{BlockId, Tracer};

/// A place in a trail.
#[derive(Clone, Copy, Debug, Default)]
pub struct Extent {
    instructions: u32,
    branches: u32,
    blocks: u32,
}

#[derive(Debug)]
#[repr(C)]
pub struct Trail {
    /// When each instruction enters.
    entering: Vec<Cycle>,
    blocks: Vec<BlockId>,
    blocks_taken: usize,
    /// Each with when its branch enters.
    updates: Vec<(Cycle, Update)>,
    /// The thread's instructions before those.
    forgotten: u64,
    pub branches: BranchCounts,
    predictor: Predictor,
}

impl Tracer for Trail {
    const WANTS_STRIDES: bool = false;

    #[inline(always)]
    fn enter_block(&mut self, block: BlockId) {
        self.blocks.push(block);
    }

    fn per_thread_access(&mut self, _stride: i64) {}
}

impl Trail {
    pub fn new() -> Self {
        let (entering, blocks, blocks_taken, updates, forgotten, branches) = Default::default();
        let predictor = Predictor::new();
        Self { entering, blocks, blocks_taken, updates, forgotten, branches, predictor }
    }

    #[inline(always)]
    pub fn next_block(&mut self) -> Option<BlockId> {
        let block = *self.blocks.get(self.blocks_taken)?;
        self.blocks_taken += 1;
        Some(block)
    }

    #[inline(always)]
    pub fn drop_untaken_blocks(&mut self) {
        self.blocks.truncate(self.blocks_taken);
    }

    #[inline(always)]
    pub fn enter(&mut self, cycle: Cycle) {
        self.entering.push(cycle);
    }

    /// Returns whether the branch, which entered at `cycle`, was mispredicted.
    #[inline(always)]
    pub fn resolve(&mut self, address: u64, taken: bool, cycle: Cycle) -> bool {
        let update = self.predictor.resolve(address, taken);
        self.branches.conditional += 1;
        self.branches.mispredicted += u64::from(update.mispredicted);
        self.updates.push((cycle, update));
        update.mispredicted
    }

    #[inline(always)]
    pub fn instructions(&self) -> usize {
        self.entering.len()
    }

    #[inline(always)]
    pub fn extent(&self) -> Extent {
        let (instructions, branches) = (self.entering.len() as u32, self.updates.len() as u32);
        Extent { instructions, branches, blocks: self.blocks_taken as u32 }
    }

    /// The blocks from there on stay, to be taken again.
    pub fn go_back(&mut self, extent: Extent) {
        self.entering.truncate(extent.instructions as usize);
        self.blocks_taken = extent.blocks as usize;
        while self.updates.len() > extent.branches as usize {
            self.undo_branch();
        }
    }

    /// What entered before `now` can no longer be taken back.
    pub fn forget_entered(&mut self, now: Cycle) {
        let entered = self.entering.partition_point(|&enters| enters < now);
        self.forgotten += self.entering.drain(..entered).len() as u64;
        self.updates.drain(..self.updates.partition_point(|&(enters, _)| enters < now));
        self.blocks.clear();
        self.blocks_taken = 0;
    }

    /// Takes back what had not entered by `now`, and starts afresh. Returns how many instructions had.
    #[inline]
    pub fn end(&mut self, now: Cycle) -> u64 {
        while self.entering.pop_if(|enters| *enters >= now).is_some() {}
        while self.updates.last().is_some_and(|&(enters, _)| enters >= now) {
            self.undo_branch();
        }
        let instructions = std::mem::take(&mut self.forgotten) + self.entering.len() as u64;
        self.entering.clear();
        self.updates.clear();
        self.blocks.clear();
        self.blocks_taken = 0;
        instructions
    }

    fn undo_branch(&mut self) {
        if let Some((_, update)) = self.updates.pop() {
            self.branches.conditional -= 1;
            self.branches.mispredicted -= u64::from(update.mispredicted);
            self.predictor.undo(update);
        }
    }
}
