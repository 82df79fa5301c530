//! The busy cycles of the links. A *lane* is all the links of one row or column that point one way.
//!
//! A lane has a cell for each cycle, with a bit for each link. Each link's bits are skewed by the time that
//! a packet takes from there to the lane's end. So a packet that never waits has the same cells on every
//! link, and one word reserves them all.

use crate::ids::Cycle;

/// Links are tracked this many 64-cycle windows ahead. Further out they count as free.
pub const WINDOWS: u64 = 64;

/// The table has room for as much skew again.
const WINDOWS_KEPT: u64 = 2 * WINDOWS;

/// Some consecutive links of a lane.
#[derive(Clone, Copy, Debug, Default)]
pub struct Leg {
    links: u32,
    /// The skew of the first.
    skew: u32,
    /// The time that they take, if none is busy.
    pub cycles: u32,
}

#[derive(Debug)]
pub struct Lanes {
    first_window: u64,
    count: usize,
    /// The logarithm of a cell's bytes.
    cell_shift: u32,
    /// The most flits that one word can reserve.
    most_flits: u64,
    /// By flits: the lowest bit of as many cells.
    spreads: [u64; 16],
    /// Indexed by window, lane and cycle, so that the cells in use are close together.
    cells: Vec<u8>,
    links: u32,
    hop_cycles: Cycle,
    skew_per_link: Cycle,
}

impl Lanes {
    /// Each has up to 32 `links`.
    pub fn new(count: usize, links: usize, hop_cycles: Cycle) -> Self {
        let cell_shift = links.div_ceil(8).next_power_of_two().ilog2();
        let (cells_in_word, is_skewed) =
            (8 >> cell_shift, links as u64 * hop_cycles < 64 * (WINDOWS - 1));
        let spread = |flits: usize| {
            (0..flits.min(cells_in_word)).map(|flit| 1 << ((8 * flit) << cell_shift)).sum()
        };
        Self {
            first_window: 0,
            count,
            cell_shift,
            most_flits: if is_skewed { cells_in_word as u64 } else { 0 },
            spreads: std::array::from_fn(spread),
            // A word can be read at the last cell.
            cells: vec![0; ((WINDOWS_KEPT as usize * count * 64) << cell_shift) + 8],
            links: links as u32,
            hop_cycles,
            skew_per_link: if is_skewed { hop_cycles } else { 0 },
        }
    }

    /// The `hops` links from number `first` on.
    pub fn leg(&self, first: u32, hops: u32) -> Leg {
        let links = (((1u64 << hops) - 1) << first) as u32;
        Leg { links, skew: self.skew(first) as u32, cycles: hops * self.hop_cycles as u32 }
    }

    /// A cycle shortly before now.
    #[inline]
    pub fn first_tracked_cycle(&self) -> Cycle {
        self.first_window * 64
    }

    /// Forgets the cycles before `now`.
    #[inline]
    pub fn move_to(&mut self, now: Cycle) {
        if now / 64 != self.first_window {
            self.retire_windows(now / 64);
        }
    }

    #[inline(never)]
    fn retire_windows(&mut self, first_window: u64) {
        for window in self.first_window..first_window.min(self.first_window + WINDOWS_KEPT) {
            let (start, bytes) =
                (self.position(0, 64 * window), (self.count * 64) << self.cell_shift);
            self.cells[start..][..bytes].fill(0);
        }
        self.first_window = first_window;
    }

    /// Reserves a leg for a packet whose head is ready for it at `start`. Returns how long it must wait.
    #[inline(always)]
    pub fn reserve(&mut self, lane: usize, leg: Leg, start: Cycle, flits: u64) -> Cycle {
        match self.take_while_free(lane, leg, start, flits) {
            0 => 0,
            left => self.wait_for_links(lane, leg, left, start, flits),
        }
    }

    /// Takes the leg's links up to the first that is busy, if one word can. Returns those left.
    #[inline(always)]
    fn take_while_free(&mut self, lane: usize, leg: Leg, start: Cycle, flits: u64) -> u32 {
        let (skewed, end) =
            (start + Cycle::from(leg.skew), start + Cycle::from(leg.cycles) + flits);
        if flits > self.most_flits || skewed % 64 + flits > 64 || !self.is_tracked(end) {
            return leg.links;
        }
        let (spread, cell_shift) = (self.spreads[flits as usize % 16], self.cell_shift);
        let word = self.word(lane, skewed);
        let (busy, mut taken) = (u64::from_le_bytes(*word), u64::from(leg.links));
        if busy & (taken * spread) != 0 {
            std::hint::cold_path();
            let fold = |clashes: u64, shift: u32| clashes | clashes >> (8 << shift);
            let clashes = (cell_shift..3).fold(busy & (taken * spread), fold);
            taken &= (1 << clashes.trailing_zeros()) - 1;
        }
        *word = (busy | (taken * spread)).to_le_bytes();
        leg.links ^ taken as u32
    }

    #[inline(never)]
    fn wait_for_links(
        &mut self,
        lane: usize,
        leg: Leg,
        mut left: u32,
        start: Cycle,
        flits: u64,
    ) -> Cycle {
        let mut wait = 0;
        while left != 0 {
            let link = left.trailing_zeros();
            let ready =
                start + wait + Cycle::from(link - leg.links.trailing_zeros()) * self.hop_cycles;
            wait += self.take_link(lane, link, ready, flits) - ready;
            left &= left - 1;
            if left != 0 {
                left = self.take_while_free(lane, Leg { links: left, ..leg }, start + wait, flits);
            }
        }
        wait
    }

    /// Takes the link's first `flits` free cycles from `earliest` on. Returns when the packet would
    /// have had to start for its flits to leave back to back and end at the same cycle.
    #[inline(always)]
    fn take_link(&mut self, lane: usize, link: u32, earliest: Cycle, flits: u64) -> Cycle {
        let (mut cycle, mut left, skew) = (earliest, flits, self.skew(link));
        let (column, cell_shift) = (self.spreads[8] << link, self.cell_shift);
        while left > 0 && self.is_tracked(cycle) {
            let word = self.word(lane, cycle + skew);
            let busy = u64::from_le_bytes(*word);
            let busy_cycles = Cycle::from((!busy & column).trailing_zeros() >> (3 + cell_shift));
            if busy_cycles == 0 {
                *word = (busy | 1 << link).to_le_bytes();
                left -= 1;
            }
            cycle += busy_cycles.clamp(1, 64 - (cycle + skew) % 64);
        }
        cycle + left - flits
    }

    #[inline(always)]
    fn skew(&self, link: u32) -> Cycle {
        Cycle::from(self.links - link) * self.skew_per_link
    }

    #[inline(always)]
    fn is_tracked(&self, cycle: Cycle) -> bool {
        cycle / 64 - self.first_window < WINDOWS
    }

    #[inline(always)]
    fn position(&self, lane: usize, skewed: Cycle) -> usize {
        let window = (skewed / 64 % WINDOWS_KEPT) as usize;
        ((window * self.count + lane) * 64 + skewed as usize % 64) << self.cell_shift
    }

    /// Past the end of the window, it holds another lane's cells.
    #[inline(always)]
    fn word(&mut self, lane: usize, skewed: Cycle) -> &mut [u8; 8] {
        let at = self.position(lane, skewed);
        self.cells[at..at + 8].first_chunk_mut().expect("it has eight bytes")
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn it_agrees_with_a_list_of_every_busy_cycle() {
        let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(5);
        for (links, hop_cycles) in [(1, 0), (3, 1), (8, 3), (15, 1), (31, 2), (7, 600)] {
            let (mut lanes, mut busy, mut now) =
                (Lanes::new(2, links as usize, hop_cycles), HashSet::new(), 0);
            for _ in 0..4000 {
                now += [0, 0, 1, 2, 9][rng.random_range(0..5)]
                    + 9000 * u64::from(rng.random_bool(0.002));
                lanes.move_to(now);
                let (lane, first) = (rng.random_range(0..2), rng.random_range(0..links));
                let (hops, flits) =
                    (rng.random_range(0..=links - first), [1, 1, 3, 9][rng.random_range(0..4)]);
                let start = now + [0, 1, 70, 4060][rng.random_range(0..4)];
                let mut ready = start;
                for link in first..first + hops {
                    let is_free = |&cycle: &Cycle| {
                        cycle / 64 - now / 64 >= WINDOWS || busy.insert((lane, link, cycle))
                    };
                    let last_flit = (ready..).filter(is_free).nth(flits as usize - 1).unwrap();
                    ready = last_flit + 1 - flits + hop_cycles;
                }
                let leg = lanes.leg(first, hops);
                assert_eq!(
                    start + lanes.reserve(lane, leg, start, flits) + Cycle::from(leg.cycles),
                    ready
                );
            }
        }
    }
}
