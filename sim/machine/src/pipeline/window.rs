//! The instructions that an out-of-order core has yet to execute, by the cycle in which each will.
//! That gives both the ports in use in a cycle and the occupancy of the window.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Unit;
use crate::ids::Cycle;

/// An instruction that executes further ahead than this is taken to find a port free.
const CYCLES: usize = 512;

#[derive(Debug)]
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
    distant: BinaryHeap<Reverse<Cycle>>,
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
            distant: BinaryHeap::new(),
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
            if ready - self.first >= CYCLES as Cycle && !self.reaches(soonest, ready) {
                return ready;
            }
            let slot = ready as usize % CYCLES;
            if (self.counts[slot] + self.bias) >> (8 * unit as u32) & 128 == 0 {
                self.counts[slot] += 1 << (8 * unit as u32);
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

    /// Moves the table on. If `cycle` is still beyond it, books that as distant.
    #[cold]
    fn reaches(&mut self, soonest: Cycle, cycle: Cycle) -> bool {
        self.release_before(soonest);
        let reaches = cycle - self.first < CYCLES as Cycle;
        self.distant.extend((!reaches).then_some(Reverse(cycle)));
        reaches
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
        while self.distant.peek().is_some_and(|&Reverse(cycle)| cycle <= end) {
            self.distant.pop();
            self.held -= 1;
        }
    }

    /// The first cycle from `cycle` on in which something executes. Something does.
    #[inline(always)]
    fn next_busy(&self, mut cycle: Cycle) -> Cycle {
        let distant = self.distant.peek().map_or(Cycle::MAX, |&Reverse(cycle)| cycle);
        while cycle < self.first + CYCLES as Cycle {
            let ahead = self.busy[cycle as usize % CYCLES / 64] >> (cycle % 64);
            let found = cycle + Cycle::from(ahead.trailing_zeros());
            if ahead != 0 && found < self.first + CYCLES as Cycle {
                return found.min(distant);
            }
            cycle += 64 - cycle % 64;
        }
        distant
    }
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
            let (mut booked, mut soonest): (Vec<(Cycle, bool)>, Cycle) = (Vec::new(), 0);
            for _ in 0..20_000 {
                soonest += [0, 0, 1, 1, 3, 700][rng.random_range(0..6)];
                let waiting = |at: Cycle| booked.iter().filter(|&&(cycle, _)| cycle > at).count();
                let expected = (soonest..).find(|&at| waiting(at) < capacity).unwrap();
                if window.may_be_full() {
                    soonest = window.has_room_at(soonest);
                }
                assert_eq!(soonest, expected);

                let ready = soonest + [0, 0, 1, 9, 200, 600][rng.random_range(0..6)];
                let is_near = |at: Cycle| at - soonest < CYCLES as Cycle;
                let using_port = |at: Cycle| booked.iter().filter(|&&it| it == (at, true)).count();
                let expected = (ready..).find(|&at| !is_near(at) || using_port(at) < 2).unwrap();
                assert_eq!(window.book(Unit::Arithmetic, soonest, ready), expected);
                booked.push((expected, is_near(expected)));
                booked.retain(|&(cycle, _)| cycle >= soonest);
            }
        }
    }
}
