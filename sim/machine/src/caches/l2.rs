//! The tiles' L2 caches, and the canaries by which they keep a conflict check within the tile.
//!
//! A line's canary is at least as late as every task on another tile that has written it (or, if
//! the line is writable here, touched it). A task later than the canary need only check its own tile.

use index_vec::IndexVec;

use super::tags::{Sets, Slot, Tags};
use crate::config::CacheConfig;
use crate::geometry::Geometry;
use crate::ids::{Line, TileId};
use crate::virtual_time::VirtualTime;

/// A bit for each core of the tile whose L1 may hold the line.
pub const L1_SHARERS: u16 = 0xff;
/// One of them may hold it Exclusive or Modified.
pub const L1_OWNS: u16 = 1 << 8;
/// Exclusive or Modified.
pub const WRITABLE: u16 = 1 << 9;
pub const DIRTY: u16 = 1 << 10;
/// Otherwise the line's canary is zero.
const HAS_CANARY: u16 = 1 << 11;

#[derive(Debug)]
pub struct L2Caches {
    pub tags: Tags,
    sets: IndexVec<TileId, Sets>,
    lines_per_canary: usize,
    /// Grown as they are first used.
    canaries: IndexVec<TileId, Vec<VirtualTime>>,
    /// Canaries with a tiebreaker below this are from an earlier batch of tasks.
    first_tiebreaker: u64,
}

impl L2Caches {
    pub fn new(
        config: &CacheConfig,
        lines_per_canary: usize,
        geometry: &Geometry,
    ) -> std::io::Result<Self> {
        let per_core = config.sets_per_core();
        let sets_of = |tile| {
            Sets::new(
                geometry.first_core(tile).index() * per_core,
                geometry.cores_of(tile).len() * per_core,
            )
        };
        Ok(Self {
            tags: Tags::new(geometry.core_count() * per_core, config.ways)?,
            sets: geometry.tiles().map(sets_of).collect(),
            lines_per_canary,
            canaries: geometry.tiles().map(|_| Vec::new()).collect(),
            first_tiebreaker: 0,
        })
    }

    #[inline(always)]
    pub fn set(&self, tile: TileId, line: Line) -> usize {
        self.sets[tile].of(line)
    }

    #[inline(always)]
    pub fn find(&self, tile: TileId, line: Line) -> Option<Slot> {
        self.tags.find(self.set(tile, line), line)
    }

    /// The line's canary, unless it is zero or its task has committed.
    #[inline(always)]
    pub fn canary(&self, tile: TileId, slot: Slot, gvt: &VirtualTime) -> Option<&VirtualTime> {
        if self.tags.state(slot) & HAS_CANARY == 0 {
            return None;
        }
        let canary = &self.canaries[tile][self.canary_index(tile, slot)];
        (canary.tiebreaker >= self.first_tiebreaker && canary >= gvt).then_some(canary)
    }

    /// Records the result of a global check. Lines that share a canary keep the latest of theirs.
    #[inline]
    pub fn set_canary(&mut self, tile: TileId, slot: Slot, canary: Option<&VirtualTime>) {
        *self.tags.state_mut(slot) &= !HAS_CANARY;
        let Some(canary) = canary else { return };
        *self.tags.state_mut(slot) |= HAS_CANARY;
        let index = self.canary_index(tile, slot);
        if self.canaries[tile].len() <= index {
            self.canaries[tile].resize(index + 1, VirtualTime::default());
        }
        let shared = &mut self.canaries[tile][index];
        if self.lines_per_canary == 1
            || shared.tiebreaker < self.first_tiebreaker
            || *shared < *canary
        {
            shared.clone_from(canary);
        }
    }

    /// Timestamps start again, so every canary set so far counts as zero.
    pub fn expire_canaries(&mut self, next_tiebreaker: u64) {
        self.first_tiebreaker = next_tiebreaker;
    }

    #[inline]
    fn canary_index(&self, tile: TileId, slot: Slot) -> usize {
        ((slot.index() - self.tags.first_slot(self.sets[tile].first as usize).index()) as u32
            / self.lines_per_canary as u32) as usize
    }
}
