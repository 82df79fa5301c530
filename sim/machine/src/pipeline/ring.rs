//! A buffer whose entries are taken and given back in order.

use crate::ids::Cycle;

#[derive(Clone, Debug)]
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

/// A stage numbers this many slots a cycle, and uses the last few of them.
const SLOTS: u64 = 64;

/// A stage that passes instructions in order, a few each cycle.
#[derive(Clone, Debug)]
pub struct Stage {
    first_slot: u64,
    next_free: u64,
}

impl Stage {
    pub fn new(width: usize) -> Self {
        Self { first_slot: SLOTS - width as u64, next_free: 0 }
    }

    #[inline(always)]
    pub fn last_passed_at(&self) -> Cycle {
        self.next_free.saturating_sub(self.first_slot + 1) / SLOTS
    }

    /// Passes an instruction as soon as it can from `earliest` on, and returns when.
    #[inline(always)]
    pub fn pass(&mut self, earliest: Cycle) -> Cycle {
        let slot = self.next_free.max(earliest * SLOTS + self.first_slot);
        self.next_free = self.after(slot);
        slot / SLOTS
    }

    /// The last instruction passes no sooner than `cycle` after all.
    #[inline(always)]
    pub fn delay_last(&mut self, cycle: Cycle) {
        self.next_free = self.next_free.max(self.after(cycle * SLOTS + self.first_slot));
    }

    #[inline(always)]
    pub fn hold_until(&mut self, cycle: Cycle) {
        self.next_free = self.next_free.max(cycle * SLOTS + self.first_slot);
    }

    pub fn clear(&mut self) {
        self.next_free = 0;
    }

    #[inline(always)]
    fn after(&self, slot: u64) -> u64 {
        slot + 1 + if slot % SLOTS == SLOTS - 1 { self.first_slot } else { 0 }
    }
}
