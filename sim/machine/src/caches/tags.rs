//! Set-associative tags with LRU replacement.

use bytemuck::{Pod, Zeroable};

use crate::ids::Line;
use crate::tag_row::TagRow;
use crate::zeroed::ZeroedArray;

/// The ways in order, a nibble each. `Row::recency` is XORed with it, so that zero is a valid order.
const WAYS_IN_ORDER: u64 = 0xfedc_ba98_7654_3210;
const NIBBLES: u64 = 0x1111_1111_1111_1111;

/// Eight ways, in one cache line of the host. A set of more ways takes two rows.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
struct Row {
    tags: TagRow,
    states: [u16; 8],
    /// In a set's first row: its ways, most recently used first.
    recency: u64,
    /// In a set's first row: nonzero once the set is listed as used.
    used: u64,
}

impl Row {
    /// Makes `way` the most recently used of the set that starts with this row. Returns how many ways
    /// were more recent.
    #[inline(always)]
    fn touch(&mut self, way: usize) -> u8 {
        let (order, way) = (self.recency ^ WAYS_IN_ORDER, way as u64);
        // The way's nibble is the only zero one after the XOR; subtracting finds the lowest such.
        let differences = order ^ (way * NIBBLES);
        let found = differences.wrapping_sub(NIBBLES) & !differences & NIBBLES << 3;
        let through_way = found ^ found.wrapping_sub(1);
        self.recency = (order & !through_way | order << 4 & through_way | way) ^ WAYS_IN_ORDER;
        (found.trailing_zeros() / 4) as u8
    }

    /// Undoes the last touch, which returned `rank`.
    fn untouch(&mut self, rank: u8) {
        let (order, below) = (self.recency ^ WAYS_IN_ORDER, (1 << (4 * rank)) - 1);
        let restored = order & !below << 4 | (order & 15) << (4 * rank) | order >> 4 & below;
        self.recency = restored ^ WAYS_IN_ORDER;
    }
}

/// A bit for each way of the set that holds `line`, or is empty if that is `None`.
#[inline(always)]
fn ways_holding(set: &[Row], line: Option<Line>) -> u32 {
    set[0].tags.holding(line) | set.get(1).map_or(0, |second| second.tags.holding(line) << 8)
}

/// The way that a new line should take: an empty one, or the least recently used.
#[inline(always)]
fn spare_way(set: &[Row], ways: u32) -> u32 {
    let empty = ways_holding(set, None) & ((1 << ways) - 1);
    let oldest = ((set[0].recency ^ WAYS_IN_ORDER) >> (4 * (ways - 1)) & 15) as u32;
    std::hint::select_unpredictable(empty != 0, empty.trailing_zeros(), oldest)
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
    pub first: u32,
    count: u32,
    /// 2^64 / `count`, rounded up, which turns a remainder into two multiplications.
    reciprocal: u64,
}

impl Sets {
    pub fn new(first: usize, count: usize) -> Self {
        let reciprocal = (u64::MAX / count as u64).wrapping_add(1);
        Self { first: first as u32, count: count as u32, reciprocal }
    }

    #[inline(always)]
    pub fn of(self, line: Line) -> usize {
        let fraction = self.reciprocal.wrapping_mul(line.0.into());
        self.first as usize + ((u128::from(fraction) * u128::from(self.count)) >> 64) as usize
    }
}

#[derive(Debug)]
#[repr(C)]
pub struct Tags {
    rows: ZeroedArray<Row>,
    ways: u32,
    /// 1 if a set takes two rows.
    row_shift: u32,
    /// Lets emptying the cache cost no more than filling it did.
    used_sets: Vec<u32>,
}

impl Tags {
    pub fn new(sets: usize, ways: usize) -> std::io::Result<Self> {
        let row_shift = u32::from(ways > 8);
        Ok(Self {
            rows: ZeroedArray::new(sets << row_shift)?.dense(),
            ways: ways as u32,
            row_shift,
            used_sets: Vec::new(),
        })
    }

    /// The first slot of `set`. Those of earlier sets count whether or not they are used.
    #[inline]
    pub fn first_slot(&self, set: usize) -> Slot {
        Slot((set as u32) << self.row_shift << 3)
    }

    #[inline(always)]
    pub fn find(&self, set: usize, line: Line) -> Option<Slot> {
        let (first, ways) = match self.row_shift {
            0 => (set * 8, ways_holding(std::slice::from_ref(&self.rows[set]), Some(line))),
            _ => (set * 16, ways_holding(&self.rows[2 * set..2 * set + 2], Some(line))),
        };
        (ways != 0).then(|| Slot(first as u32 + ways.trailing_zeros()))
    }

    /// Makes `slot` its set's most recently used. Returns how many were more recent.
    #[inline(always)]
    pub fn touch(&mut self, slot: Slot) -> u8 {
        let first_row = (slot.index() / 8) & !(self.row_shift as usize);
        self.rows[first_row].touch(slot.index() - first_row * 8)
    }

    /// Undoes the set's last touch, which returned `rank`.
    pub fn untouch(&mut self, set: usize, rank: u8) {
        self.rows[set << self.row_shift].untouch(rank);
    }

    #[inline(always)]
    pub fn prefetch(&self, set: usize) {
        crate::prefetch(self.rows.as_ptr().wrapping_add(set << self.row_shift));
    }

    /// The slot that the set's next line should take.
    #[inline(always)]
    pub fn victim(&self, set: usize) -> Slot {
        let way = match self.row_shift {
            0 => spare_way(std::slice::from_ref(&self.rows[set]), self.ways),
            _ => spare_way(&self.rows[2 * set..2 * set + 2], self.ways),
        };
        Slot(self.first_slot(set).0 + way)
    }

    /// Puts `line` in `slot`, without touching it.
    #[inline(always)]
    pub fn fill(&mut self, set: usize, slot: Slot, line: Line, state: u16) {
        let rows = &mut *self.rows;
        let row = &mut rows[slot.index() / 8];
        row.tags.set(slot.index(), Some(line));
        row.states[slot.index() % 8] = state;
        if rows[set << self.row_shift].used == 0 {
            self.list_as_used(set);
        }
    }

    /// Gives `line` this state and touches it. If it is not here, it displaces the victim silently.
    #[inline(always)]
    pub fn install(&mut self, set: usize, line: Line, state: u16) {
        #[inline(always)]
        fn install_in(set: &mut [Row], ways: u32, line: Line, state: u16) -> u64 {
            let (held, spare) = (ways_holding(set, Some(line)), spare_way(set, ways));
            let way = std::hint::select_unpredictable(held != 0, held.trailing_zeros(), spare);
            let row = &mut set[way as usize / 8 % set.len()];
            row.tags.set(way as usize, Some(line));
            row.states[way as usize % 8] = state;
            set[0].touch(way as usize);
            set[0].used
        }
        let used = match self.row_shift {
            0 => install_in(std::slice::from_mut(&mut self.rows[set]), self.ways, line, state),
            _ => {
                std::hint::cold_path();
                install_in(&mut self.rows[2 * set..2 * set + 2], self.ways, line, state)
            }
        };
        if used == 0 {
            self.list_as_used(set);
        }
    }

    #[cold]
    fn list_as_used(&mut self, set: usize) {
        self.rows[set << self.row_shift].used = 1;
        self.used_sets.push(set as u32);
    }

    #[inline]
    pub fn invalidate(&mut self, slot: Slot) {
        self.rows[slot.index() / 8].tags.set(slot.index(), None);
    }

    #[inline]
    pub fn line(&self, slot: Slot) -> Option<Line> {
        self.rows[slot.index() / 8].tags.get(slot.index())
    }

    #[inline]
    pub fn state(&self, slot: Slot) -> u16 {
        self.rows[slot.index() / 8].states[slot.index() % 8]
    }

    #[inline]
    pub fn state_mut(&mut self, slot: Slot) -> &mut u16 {
        &mut self.rows[slot.index() / 8].states[slot.index() % 8]
    }

    /// Keeps only the bits of `mask` in the state of every line.
    #[cold]
    pub fn mask_states(&mut self, mask: u16) {
        self.rows.iter_mut().flat_map(|row| &mut row.states).for_each(|state| *state &= mask);
    }

    pub fn clear(&mut self) {
        for set in self.used_sets.drain(..) {
            self.rows[(set as usize) << self.row_shift..][..1 << self.row_shift]
                .fill(Row::zeroed());
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn a_line_falls_in_the_set_of_its_remainder() {
        for count in [1, 3, 64, 1536, 1 << 24] {
            for line in [0, 1, 63, 64, 1535, 1536, 0x7fff_ffff, u32::MAX] {
                assert_eq!(Sets::new(7, count).of(Line(line)), 7 + line as usize % count);
            }
        }
    }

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
                if let Some(slot) = found {
                    let rank = tags.touch(slot);
                    tags.untouch(1, rank);
                    assert_eq!(tags.touch(slot), rank);
                    tags.untouch(1, rank);
                }
                tags.install(1, line, 0);
                assert_eq!(tags.line(slot), Some(line));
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
