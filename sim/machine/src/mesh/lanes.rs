//! The busy cycles of the links. A *lane* is all the links of one row or column that point one way.
//!
//! A lane has a cell for each cycle, with a bit for each link. Each link's bits are skewed by the time that
//! a packet takes from there to the lane's end. So a packet that never waits has the same cells on every
//! link, and one word reserves them all.

use std::ops::Range;

use crate::ids::Cycle;

/// Links are tracked this many 64-cycle windows ahead. Further out they count as free.
pub const WINDOWS: u64 = 64;

/// The table has room for as much skew again.
const WINDOWS_KEPT: usize = 2 * WINDOWS as usize;

/// The start of a window in which nothing has been reserved.
const UNUSED: u32 = u32::MAX;

/// A shorter wait is not worth remembering.
const LONG_WAIT: Cycle = 16;

/// Some consecutive links of a lane.
#[derive(Clone, Copy, Debug, Default)]
pub struct Leg {
    links: u32,
    /// The skew of the first.
    skew: u32,
    /// The time that they take, if none is busy.
    cycles: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Packet {
    /// The lowest bit of a cell for each flit.
    spread: u64,
    flits: u32,
    /// One word can reserve it if it starts before this cycle of a window.
    too_late: u32,
}

impl Packet {
    #[inline(always)]
    pub fn flits(self) -> u64 {
        self.flits.into()
    }
}

#[derive(Debug)]
pub struct Lanes {
    first_cycle: Cycle,
    /// The logarithm of a cell's bytes.
    cell_shift: u32,
    /// Each window's cells, by lane and then by cycle.
    cells: Vec<u8>,
    /// Where each window is among them, from the current one on.
    starts: [u32; WINDOWS_KEPT],
    /// Retired windows are used again at once, while the host's caches still hold them.
    spare_starts: Vec<u32>,
    window_bytes: usize,
    /// For each link, a stretch in which it is known to be busy. On a jammed mesh that saves long searches.
    jams: Vec<Range<Cycle>>,
    links: u32,
    hop_cycles: Cycle,
    is_skewed: bool,
    /// The lowest bit of each cell of a word.
    column: u64,
}

impl Lanes {
    /// Each has up to 32 `links`.
    pub fn new(count: usize, links: usize, hop_cycles: Cycle) -> Self {
        let cell_shift = links.div_ceil(8).next_power_of_two().ilog2();
        Self {
            first_cycle: 0,
            cell_shift,
            // A word can be read at the last cell.
            cells: vec![0; 8],
            starts: [UNUSED; WINDOWS_KEPT],
            spare_starts: Vec::new(),
            window_bytes: (count * 64) << cell_shift,
            jams: vec![0..0; count * links],
            links: links as u32,
            hop_cycles,
            is_skewed: links as u64 * hop_cycles < 64 * (WINDOWS - 1),
            column: (0..64).step_by(8 << cell_shift).map(|bit| 1 << bit).sum(),
        }
    }

    /// The `hops` links from number `first` on.
    pub fn leg(&self, first: u32, hops: u32) -> Leg {
        let links = (((1u64 << hops) - 1) << first) as u32;
        Leg { links, skew: self.skew(first) as u32, cycles: hops * self.hop_cycles as u32 }
    }

    pub fn packet(&self, flits: usize) -> Packet {
        let (flits, bits) = (flits as u32, (8 * flits as u32) << self.cell_shift);
        let too_late = if self.is_skewed && bits <= 64 { 65 - flits } else { 0 };
        Packet { spread: self.column & !u64::MAX.unbounded_shl(bits), flits, too_late }
    }

    /// A cycle shortly before now.
    #[inline]
    pub fn first_tracked_cycle(&self) -> Cycle {
        self.first_cycle
    }

    /// Forgets the cycles before `now`.
    #[inline]
    pub fn move_to(&mut self, now: Cycle) {
        if now - self.first_cycle >= 64 {
            self.retire_windows(now);
        }
    }

    #[inline(never)]
    fn retire_windows(&mut self, now: Cycle) {
        let count = ((now - self.first_cycle) as usize / 64).min(WINDOWS_KEPT);
        for &start in self.starts[..count].iter().filter(|&&start| start != UNUSED) {
            self.cells[start as usize..][..self.window_bytes].fill(0);
            self.spare_starts.push(start);
        }
        self.starts.copy_within(count.., 0);
        self.starts[WINDOWS_KEPT - count..].fill(UNUSED);
        self.first_cycle = now / 64 * 64;
    }

    /// Reserves a leg for a packet whose head is ready for it at `start`. Returns when that is at its end.
    #[inline(always)]
    pub fn travel(&mut self, lane: usize, leg: Leg, start: Cycle, packet: Packet) -> Cycle {
        let wait = match self.take_while_free(lane, leg, start, packet) {
            0 => 0,
            left => self.wait_for_links(lane, leg, left, start, packet),
        };
        start + wait + Cycle::from(leg.cycles)
    }

    /// Takes the leg's links up to the first that is busy, if one word can. Returns those left.
    #[inline(always)]
    fn take_while_free(&mut self, lane: usize, leg: Leg, start: Cycle, packet: Packet) -> u32 {
        let (skewed, cell_shift) =
            (start - self.first_cycle + Cycle::from(leg.skew), self.cell_shift);
        // A link's cycle is no later than its skewed one, so these are all tracked.
        let is_simple = skewed < 64 * WINDOWS && skewed % 64 < packet.too_late.into();
        let Some(word) = is_simple.then(|| self.word(lane, skewed)).flatten() else {
            std::hint::cold_path();
            return leg.links;
        };
        let (busy, mut taken) = (u64::from_le_bytes(*word), u64::from(leg.links));
        if busy & (taken * packet.spread) != 0 {
            std::hint::cold_path();
            let fold = |clashes: u64, shift: u32| clashes | clashes >> (8 << shift);
            let clashes = (cell_shift..3).fold(busy & (taken * packet.spread), fold);
            taken &= (1 << clashes.trailing_zeros()) - 1;
        }
        *word = (busy | (taken * packet.spread)).to_le_bytes();
        leg.links ^ taken as u32
    }

    #[inline(never)]
    fn wait_for_links(
        &mut self,
        lane: usize,
        leg: Leg,
        mut left: u32,
        start: Cycle,
        packet: Packet,
    ) -> Cycle {
        let mut wait = 0;
        while left != 0 {
            let link = left.trailing_zeros();
            let ready =
                start + wait + Cycle::from(link - leg.links.trailing_zeros()) * self.hop_cycles;
            wait += self.take_link(lane, link, ready, packet.flits()) - ready;
            left &= left - 1;
            if left != 0 {
                left = self.take_while_free(lane, Leg { links: left, ..leg }, start + wait, packet);
            }
        }
        wait
    }

    /// Takes the link's first `flits` free cycles from `earliest` on. Returns when the packet would
    /// have had to start for its flits to leave back to back and end at the same cycle.
    #[inline(always)]
    fn take_link(&mut self, lane: usize, link: u32, earliest: Cycle, flits: u64) -> Cycle {
        let (mut cycle, mut left, skew) = (earliest, flits, self.skew(link));
        let (column, cell_shift) = (self.column << link, self.cell_shift);
        let jam = lane * self.links as usize + link as usize;
        while left > 0 && cycle - self.first_cycle < 64 * WINDOWS {
            let skewed = cycle - self.first_cycle + skew;
            let Some(word) = self.word(lane, skewed) else {
                self.add_window(skewed);
                continue;
            };
            let busy = u64::from_le_bytes(*word);
            let busy_cycles = Cycle::from((!busy & column).trailing_zeros() >> (3 + cell_shift));
            if busy_cycles == 0 {
                *word = (busy | 1 << link).to_le_bytes();
                left -= 1;
            }
            cycle += busy_cycles.clamp(1, 64 - skewed % 64);
            if busy & column == column && self.jams[jam].contains(&cycle) {
                cycle = self.jams[jam].end;
            }
        }
        if cycle - earliest > LONG_WAIT {
            self.note_jam(jam, earliest..cycle);
        }
        cycle + left - flits
    }

    /// Keeps the longer of the link's two stretches, unless they meet.
    #[cold]
    fn note_jam(&mut self, link: usize, new: Range<Cycle>) {
        let old = &mut self.jams[link];
        if new.start <= old.end && old.start <= new.end {
            *old = old.start.min(new.start)..old.end.max(new.end);
        } else if old.end.saturating_sub(old.start.max(self.first_cycle)) < new.end - new.start {
            *old = new;
        }
    }

    #[cold]
    fn add_window(&mut self, skewed: Cycle) {
        self.starts[skewed as usize / 64] = self.spare_starts.pop().unwrap_or_else(|| {
            self.cells.resize(self.cells.len() + self.window_bytes, 0);
            (self.cells.len() - 8 - self.window_bytes) as u32
        });
    }

    #[inline(always)]
    fn skew(&self, link: u32) -> Cycle {
        Cycle::from(self.links - link) * if self.is_skewed { self.hop_cycles } else { 0 }
    }

    /// `skewed` counts from the first tracked cycle. Past the end of its window, the word holds another
    /// lane's cells. There is none in an unused window.
    #[inline(always)]
    fn word(&mut self, lane: usize, skewed: Cycle) -> Option<&mut [u8; 8]> {
        let start = self.starts[skewed as usize / 64] as usize;
        let at = start + ((lane as u32 * 64 + skewed as u32 % 64) << self.cell_shift) as usize;
        self.cells.get_mut(at..at + 8)?.first_chunk_mut()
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
                let (leg, packet) = (lanes.leg(first, hops), lanes.packet(flits as usize));
                assert_eq!(lanes.travel(lane, leg, start, packet), ready);
            }
        }
    }
}
