//! Set-associative tags with LRU replacement. One array holds all the caches of a level.

use bytemuck::{Pod, Zeroable};
use wide::i32x8;

use crate::ids::Line;
use crate::zeroed::ZeroedArray;

/// The ways in order, a nibble each. `Row::recency` is XORed with it, so that zero is a valid order.
const WAYS_IN_ORDER: u64 = 0xfedc_ba98_7654_3210;
const NIBBLES: u64 = 0x1111_1111_1111_1111;

/// Eight ways, in one cache line of the host. A set of more ways takes two rows.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
struct Row {
    /// The complement of each line's number, so that zero is no line.
    tags: [u32; 8],
    states: [u16; 8],
    /// In a set's first row: its ways, most recently used first.
    recency: u64,
    /// In a set's first row: nonzero once the set is listed as used.
    used: u64,
}

impl Row {
    /// A bit for each way that holds `tag`.
    #[inline(always)]
    fn matches(&self, tag: u32) -> u32 {
        bytemuck::cast::<_, i32x8>(self.tags).simd_eq(i32x8::splat(tag as i32)).to_bitmask()
    }

    /// Makes `way` the most recently used of the set that starts with this row.
    #[inline(always)]
    fn touch(&mut self, way: u64) {
        let order = self.recency ^ WAYS_IN_ORDER;
        // The way's nibble is the only zero one after the XOR; subtracting finds the lowest such.
        let differences = order ^ (way * NIBBLES);
        let found = differences.wrapping_sub(NIBBLES) & !differences & NIBBLES << 3;
        let through_way = found ^ (found - 1);
        self.recency = (order & !through_way | order << 4 & through_way | way) ^ WAYS_IN_ORDER;
    }
}

/// One way of one set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot(u32);

impl Slot {
    /// Consecutive for the ways of a set.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The sets that belong to one cache.
#[derive(Clone, Copy, Debug)]
pub struct Sets {
    pub first: usize,
    count: u32,
    /// One less than `count` if that is a power of two.
    mask: Option<u32>,
}

impl Sets {
    pub fn new(first: usize, count: usize) -> Self {
        Self {
            first,
            count: count as u32,
            mask: count.is_power_of_two().then_some(count as u32 - 1),
        }
    }

    #[inline]
    pub fn of(self, line: Line) -> usize {
        self.first + self.mask.map_or_else(|| line.0 % self.count, |mask| line.0 & mask) as usize
    }
}

#[derive(Debug)]
pub struct Tags {
    rows: ZeroedArray<Row>,
    ways: usize,
    /// 1 if a set takes two rows.
    row_shift: usize,
    /// Lets emptying the cache cost no more than filling it did.
    used_sets: Vec<u32>,
}

impl Tags {
    pub fn new(sets: usize, ways: usize) -> std::io::Result<Self> {
        let row_shift = usize::from(ways > 8);
        Ok(Self {
            rows: ZeroedArray::new(sets << row_shift)?.dense(),
            ways,
            row_shift,
            used_sets: Vec::new(),
        })
    }

    /// Slots of the sets before `set`, used or not.
    #[inline]
    pub fn slots_before(&self, set: usize) -> usize {
        set << self.row_shift << 3
    }

    #[inline(always)]
    pub fn find(&self, set: usize, line: Line) -> Option<Slot> {
        let ways = self.matches(set, !line.0);
        (ways != 0).then(|| Slot(self.slots_before(set) as u32 + ways.trailing_zeros()))
    }

    /// Makes `slot` its set's most recently used.
    #[inline(always)]
    pub fn touch(&mut self, slot: Slot) {
        let first_row = (slot.index() / 8) & !self.row_shift;
        self.rows[first_row].touch((slot.index() - first_row * 8) as u64);
    }

    /// The line's state, if it is here in one that `suffices`. If so, it is touched.
    #[inline(always)]
    pub fn hit(
        &mut self,
        set: usize,
        line: Line,
        suffices: impl FnOnce(u16) -> bool,
    ) -> Option<u16> {
        if self.row_shift != 0 {
            let slot = self.find(set, line).filter(|&slot| suffices(self.state(slot)))?;
            self.touch(slot);
            return Some(self.state(slot));
        }
        let row = &mut self.rows[set];
        let way = row.matches(!line.0).trailing_zeros() as usize;
        let state = row.states.get(way).copied().filter(|&state| suffices(state))?;
        row.touch(way as u64);
        Some(state)
    }

    #[inline(always)]
    pub fn prefetch(&self, set: usize) {
        crate::prefetch(&self.rows[set << self.row_shift]);
    }

    /// The slot that the set's next line should take: an empty one, or the least recently used.
    #[inline(always)]
    pub fn victim(&self, set: usize) -> Slot {
        let empty = self.matches(set, 0) & ((1 << self.ways) - 1);
        let oldest = (self.rows[set << self.row_shift].recency ^ WAYS_IN_ORDER)
            >> (4 * (self.ways - 1))
            & 15;
        Slot(
            self.slots_before(set) as u32
                + if empty != 0 { empty.trailing_zeros() } else { oldest as u32 },
        )
    }

    #[inline(always)]
    pub fn fill(&mut self, set: usize, slot: Slot, line: Line, state: u16) {
        if std::mem::replace(&mut self.rows[set << self.row_shift].used, 1) == 0 {
            self.used_sets.push(set as u32);
        }
        let row = &mut self.rows[slot.index() / 8];
        (row.tags[slot.index() % 8], row.states[slot.index() % 8]) = (!line.0, state);
    }

    #[inline]
    pub fn invalidate(&mut self, slot: Slot) {
        self.rows[slot.index() / 8].tags[slot.index() % 8] = 0;
    }

    #[inline]
    pub fn line(&self, slot: Slot) -> Option<Line> {
        let tag = self.rows[slot.index() / 8].tags[slot.index() % 8];
        (tag != 0).then_some(Line(!tag))
    }

    #[inline]
    pub fn state(&self, slot: Slot) -> u16 {
        self.rows[slot.index() / 8].states[slot.index() % 8]
    }

    #[inline]
    pub fn state_mut(&mut self, slot: Slot) -> &mut u16 {
        &mut self.rows[slot.index() / 8].states[slot.index() % 8]
    }

    /// Keeps only the bits of `mask` in the state of every line of `sets`.
    pub fn mask_states(&mut self, sets: Sets, mask: u16) {
        let rows =
            sets.first << self.row_shift..(sets.first + sets.count as usize) << self.row_shift;
        self.rows[rows].iter_mut().flat_map(|row| &mut row.states).for_each(|state| *state &= mask);
    }

    pub fn clear(&mut self) {
        for set in self.used_sets.drain(..) {
            self.rows[(set as usize) << self.row_shift..][..1 << self.row_shift]
                .fill(Row::zeroed());
        }
    }

    #[inline(always)]
    fn matches(&self, set: usize, tag: u32) -> u32 {
        let rows = &*self.rows;
        match self.row_shift {
            0 => rows[set].matches(tag),
            _ => rows[2 * set].matches(tag) | rows[2 * set + 1].matches(tag) << 8,
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn every_associativity_evicts_the_least_recently_used() {
        let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(2);
        for ways in 1..=16 {
            let mut tags = Tags::new(3, ways).unwrap();
            let mut oldest_first: Vec<Line> = Vec::new();
            for _ in 0..2000 {
                let line = Line(rng.random_range(0..ways as u32 + 3));
                let position = oldest_first.iter().position(|&held| held == line);
                let found = tags.find(1, line);
                assert_eq!(found.is_some(), position.is_some());
                let leaving = position
                    .or((oldest_first.len() == ways).then_some(0))
                    .map(|at| oldest_first.remove(at));
                let slot = found.unwrap_or_else(|| tags.victim(1));
                assert_eq!(tags.line(slot), leaving);
                tags.fill(1, slot, line, 0);
                tags.touch(slot);
                if rng.random_bool(0.1) {
                    tags.invalidate(slot);
                } else {
                    oldest_first.push(line);
                }
            }
            tags.clear();
            assert!(oldest_first.iter().all(|&line| tags.find(1, line).is_none()));
        }
    }
}
