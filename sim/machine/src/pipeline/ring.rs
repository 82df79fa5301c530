//! A buffer whose entries are taken and given back in order.

use crate::ids::Cycle;

#[derive(Debug)]
pub struct Ring {
    /// When each entry is given back.
    free_at: Box<[Cycle]>,
    oldest: usize,
    oldest_free_at: Cycle,
}

impl Ring {
    pub fn new(entries: usize) -> Self {
        Self { free_at: vec![0; entries].into(), oldest: 0, oldest_free_at: 0 }
    }

    /// When the next entry can be taken.
    #[inline(always)]
    pub fn has_room_at(&self) -> Cycle {
        self.oldest_free_at
    }

    #[inline(always)]
    pub fn take_until(&mut self, cycle: Cycle) {
        self.free_at[self.oldest] = cycle;
        self.oldest = if self.oldest + 1 == self.free_at.len() { 0 } else { self.oldest + 1 };
        self.oldest_free_at = self.free_at[self.oldest];
    }

    pub fn clear(&mut self) {
        self.free_at.fill(0);
        self.oldest_free_at = 0;
    }
}

/// A stage's times have this many bits of fraction. A width that is no power of two so loses a slot in
/// every 16,000 cycles or more without a stall.
const FRACTION: u32 = 20;

/// A stage that passes instructions in order, a few each cycle.
#[derive(Debug)]
pub struct Stage {
    /// The time that each instruction takes.
    slot: u64,
    free_at: u64,
}

impl Stage {
    pub fn new(width: usize) -> Self {
        Self { slot: (1u64 << FRACTION).div_ceil(width as u64), free_at: 0 }
    }

    #[inline(always)]
    pub fn last_passed_at(&self) -> Cycle {
        self.free_at.saturating_sub(self.slot) >> FRACTION
    }

    /// Passes an instruction as soon as it can from `earliest` on, and returns when.
    #[inline(always)]
    pub fn pass(&mut self, earliest: Cycle) -> Cycle {
        let passes = self.free_at.max(earliest << FRACTION);
        self.free_at = passes + self.slot;
        passes >> FRACTION
    }

    /// The last instruction passes no sooner than `cycle` after all.
    #[inline(always)]
    pub fn delay_last(&mut self, cycle: Cycle) {
        self.free_at = self.free_at.max((cycle << FRACTION) + self.slot);
    }

    #[inline(always)]
    pub fn hold_until(&mut self, cycle: Cycle) {
        self.free_at = self.free_at.max(cycle << FRACTION);
    }

    pub fn clear(&mut self) {
        self.free_at = 0;
    }
}
