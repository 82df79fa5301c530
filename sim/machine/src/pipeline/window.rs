//! The instructions that an out-of-order core has yet to execute, by the cycle in which each will.
//! That gives both the ports in use in a cycle and the occupancy of the window.

use std::collections::BTreeMap;

use super::Unit;
use crate::ids::Cycle;

/// The length of the table. Bookings further ahead are kept in a slower map.
const CYCLES: usize = 512;

#[derive(Clone, Debug)]
pub struct Window {
    capacity: u32,
    /// Those in the table and in `distant`. Some may have left.
    held: u32,
    /// The table starts at this cycle.
    first: Cycle,
    /// A byte for each [`Unit`]. A count that reaches its unit's ports carries into the top bit when
    /// this is added.
    bias: u32,
    /// A bit for each cycle in which something executes.
    busy: [u64; CYCLES / 64],
    distant: BTreeMap<Cycle, u32>,
    counts: [u32; CYCLES],
}

impl Window {
    /// `ports` are by [`Unit`], and add up to less than 256.
    pub fn new(capacity: usize, ports: [usize; 4]) -> Self {
        Self {
            capacity: capacity as u32,
            held: 0,
            first: 0,
            bias: u32::from_le_bytes(ports.map(|ports| 128 - ports as u8)),
            busy: [0; CYCLES / 64],
            distant: BTreeMap::new(),
            counts: [0; CYCLES],
        }
    }

    #[inline(always)]
    pub fn may_be_full(&self) -> bool {
        self.held >= self.capacity
    }

    /// The first cycle from `soonest` on by which enough have executed to leave an entry free.
    /// Nothing will be booked before it.
    #[inline(never)]
    pub fn has_room_at(&mut self, mut soonest: Cycle) -> Cycle {
        loop {
            self.release_before(soonest);
            if self.held - total(self.counts[soonest as usize % CYCLES]) < self.capacity {
                return soonest;
            }
            soonest = self.next_busy(soonest + 1);
        }
    }

    /// Takes the first cycle from `ready` on in which one of the unit's ports is free. Nothing will be
    /// booked before `soonest`.
    #[inline(always)]
    pub fn book(&mut self, unit: Unit, soonest: Cycle, mut ready: Cycle) -> Cycle {
        self.held += 1;
        loop {
            if ready - self.first >= CYCLES as Cycle {
                return self.book_far_ahead(unit, soonest, ready);
            }
            let slot = ready as usize % CYCLES;
            if take_port(&mut self.counts[slot], self.bias, unit) {
                self.busy[slot / 64] |= 1 << (slot % 64);
                return ready;
            }
            ready += 1;
        }
    }

    pub fn clear(&mut self) {
        self.release_before(Cycle::MAX);
        self.first = 0;
    }

    #[cold]
    fn book_far_ahead(&mut self, unit: Unit, soonest: Cycle, mut ready: Cycle) -> Cycle {
        self.release_before(soonest);
        if ready - self.first < CYCLES as Cycle {
            self.held -= 1;
            return self.book(unit, soonest, ready);
        }
        while !take_port(self.distant.entry(ready).or_default(), self.bias, unit) {
            ready += 1;
        }
        ready
    }

    /// Moves the distant bookings that the table now reaches into it.
    #[cold]
    fn bring_near(&mut self) {
        let table_end = self.first.saturating_add(CYCLES as Cycle);
        while let Some(first) = self.distant.first_entry().filter(|first| *first.key() < table_end)
        {
            let (cycle, counts) = first.remove_entry();
            if cycle < self.first {
                self.held -= total(counts);
            } else {
                self.counts[cycle as usize % CYCLES] = counts;
                self.busy[cycle as usize % CYCLES / 64] |= 1 << (cycle % 64);
            }
        }
    }

    #[inline(always)]
    fn release_before(&mut self, end: Cycle) {
        let (mut cycle, table_end) = (self.first, end.min(self.first + CYCLES as Cycle));
        while cycle < table_end {
            let (slot, span) = (cycle as usize % CYCLES, (table_end - cycle).min(64 - cycle % 64));
            let passed = self.busy[slot / 64] & (u64::MAX >> (64 - span)) << (slot % 64);
            self.busy[slot / 64] ^= passed;
            for bit in crate::ids::set_bits(passed) {
                self.held -= total(std::mem::take(&mut self.counts[slot / 64 * 64 + bit % 64]));
            }
            cycle += span;
        }
        self.first = end;
        if !self.distant.is_empty() {
            self.bring_near();
        }
    }

    /// The first cycle from `cycle` on in which something executes. Something does.
    #[inline(always)]
    fn next_busy(&self, mut cycle: Cycle) -> Cycle {
        while cycle < self.first + CYCLES as Cycle {
            let ahead = self.busy[cycle as usize % CYCLES / 64] >> (cycle % 64);
            let found = cycle + Cycle::from(ahead.trailing_zeros());
            if ahead != 0 && found < self.first + CYCLES as Cycle {
                return found;
            }
            cycle += 64 - cycle % 64;
        }
        *self.distant.keys().next().expect("the window is full")
    }
}

/// Adds one to the unit's count, unless all its ports are taken.
#[inline(always)]
fn take_port(counts: &mut u32, bias: u32, unit: Unit) -> bool {
    let is_free = (*counts + bias) >> (8 * unit as u32) & 128 == 0;
    // Adding `is_free` as a number instead is miscompiled by optimised builds of rustc 1.95.
    if is_free {
        *counts += 1 << (8 * unit as u32);
    }
    is_free
}

/// The sum of four bytes.
#[inline(always)]
fn total(counts: u32) -> u32 {
    counts.wrapping_mul(0x0101_0101) >> 24
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn it_agrees_with_a_list_of_every_booking() {
        let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(4);
        for capacity in [1, 5, 36] {
            let mut window = Window::new(capacity, [2, 1, 1, 1]);
            let (mut booked, mut soonest): (Vec<Cycle>, Cycle) = (Vec::new(), 0);
            for _ in 0..5000 {
                soonest += [0, 0, 0, 0, 1, 1, 3, 700][rng.random_range(0..8)];
                let waiting = |at: Cycle| booked.iter().filter(|&&cycle| cycle > at).count();
                let expected = (soonest..).find(|&at| waiting(at) < capacity).unwrap();
                if window.may_be_full() {
                    soonest = window.has_room_at(soonest);
                }
                assert_eq!(soonest, expected);

                let ready = soonest + [0, 1, 9, 511, 600, 600][rng.random_range(0..6)];
                let using_port = |at: Cycle| booked.iter().filter(|&&cycle| cycle == at).count();
                let expected = (ready..).find(|&at| using_port(at) < 2).unwrap();
                assert_eq!(window.book(Unit::Arithmetic, soonest, ready), expected);
                booked.push(expected);
                booked.retain(|&cycle| cycle >= soonest);
            }
        }
    }
}
