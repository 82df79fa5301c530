//! A buffer whose entries are taken and given back in order.

use crate::ids::Cycle;

#[derive(Debug)]
pub struct Ring {
    /// When each entry is given back.
    free_at: Box<[Cycle]>,
    oldest: usize,
}

impl Ring {
    pub fn new(entries: usize) -> Self {
        Self { free_at: vec![0; entries].into(), oldest: 0 }
    }

    /// When the next entry can be taken.
    #[inline(always)]
    pub fn has_room_at(&self) -> Cycle {
        self.free_at[self.oldest]
    }

    #[inline(always)]
    pub fn take_until(&mut self, cycle: Cycle) {
        self.free_at[self.oldest] = cycle;
        self.oldest = if self.oldest + 1 == self.free_at.len() { 0 } else { self.oldest + 1 };
    }

    pub fn clear(&mut self) {
        self.free_at.fill(0);
    }
}

/// A stage that passes instructions in order, a few each cycle.
#[derive(Debug)]
pub struct Stage {
    width: usize,
    cycle: Cycle,
    passed: usize,
}

impl Stage {
    pub fn new(width: usize) -> Self {
        Self { width, cycle: 0, passed: 0 }
    }

    #[inline(always)]
    pub fn last_passed_at(&self) -> Cycle {
        self.cycle
    }

    /// Passes an instruction as soon as it can from `earliest` on, and returns when.
    #[inline(always)]
    pub fn pass(&mut self, earliest: Cycle) -> Cycle {
        self.hold_until(earliest.max(self.cycle + Cycle::from(self.passed == self.width)));
        self.passed += 1;
        self.cycle
    }

    #[inline(always)]
    pub fn hold_until(&mut self, cycle: Cycle) {
        self.passed *= usize::from(cycle <= self.cycle);
        self.cycle = self.cycle.max(cycle);
    }

    pub fn clear(&mut self) {
        (self.cycle, self.passed) = (0, 0);
    }
}
