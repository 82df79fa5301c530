//! A load that was performed ahead of time joins its task's read set only once its cycle has come, and
//! then only when someone is about to look.

use index_vec::{IndexVec, index_vec};
use swarmsim_abi::LINE_BYTES;

use super::Caches;
use crate::geometry::Geometry;
use crate::ids::{CoreId, Cycle, EntryId, Line, TileId, set_bits};
use crate::workload::AccessKind;

/// A speculative task's step that has such loads.
#[derive(Clone, Copy, Debug)]
struct Step {
    entry: EntryId,
    start: Cycle,
    /// No load that is yet to be recorded comes before this cycle.
    due: Cycle,
}

#[derive(Debug)]
pub struct EarlyLoads {
    /// A bit for each of the tile's cores that is in such a step.
    cores: IndexVec<TileId, u8>,
    steps: IndexVec<CoreId, Step>,
}

impl EarlyLoads {
    pub fn new(geometry: &Geometry) -> Self {
        let none = Step { entry: EntryId::new(0), start: 0, due: 0 };
        Self {
            cores: index_vec![0; geometry.tile_count()],
            steps: index_vec![none; geometry.core_count()],
        }
    }
}

impl Caches {
    /// The core at `position` in `tile` has run a step, from cycle `start`, for the task in `entry`.
    #[inline(always)]
    pub fn watch_loads(
        &mut self,
        core: CoreId,
        (tile, position): (TileId, u8),
        entry: EntryId,
        start: Cycle,
    ) {
        self.early_loads.cores[tile] |= 1 << position;
        self.early_loads.steps[core] = Step { entry, start, due: start };
    }

    /// All the repeats that the core still has are in the past.
    #[inline(always)]
    pub fn record_loads(&mut self, core: CoreId, (tile, position): (TileId, u8), entry: EntryId) {
        self.early_loads.cores[tile] &= !(1 << position);
        for line in self.l1.repeats[core].unrecorded_lines() {
            self.signatures.insert(entry, self.signatures.key(line), AccessKind::Load);
        }
        self.l1.repeats[core].note_loads_recorded();
    }

    /// Must precede a look at the read sets of the tile's tasks.
    #[inline(always)]
    pub fn update_read_sets(&mut self, tile: TileId) {
        for position in set_bits(self.early_loads.cores[tile].into()) {
            let core = self.geometry.first_core(tile) + position;
            if self.early_loads.steps[core].due <= self.turn.cycle {
                self.record_past_loads(core);
            }
        }
    }

    /// Memory is changing behind the caches, so the tile's cores must perform these loads again.
    pub fn disturb_early_loads(&mut self, tile: TileId, is_changing: impl Fn(Line) -> bool) {
        for position in set_bits(self.early_loads.cores[tile].into()) {
            let core = self.geometry.first_core(tile) + position;
            let lines = self.l1.repeats[core].unrecorded_lines().filter(|&line| is_changing(line));
            self.l1.disturbed.extend(lines.map(|line| (core, line)));
        }
    }

    #[inline(never)]
    fn record_past_loads(&mut self, core: CoreId) {
        let (step, repeats) = (&mut self.early_loads.steps[core], &mut self.l1.repeats[core]);
        step.due = Cycle::MAX;
        for index in 0..repeats.performed().len() {
            let repeat = repeats.performed()[index];
            let cycle = step.start + Cycle::from(repeat.instructions);
            if cycle >= self.turn.next_of(core) {
                step.due = cycle;
                break;
            }
            let line = Line((repeat.address / LINE_BYTES) as u32);
            if repeat.kind == AccessKind::Load
                && repeats.is_tracked(&repeat)
                && repeats.note_recorded(line, AccessKind::Load)
            {
                self.signatures.insert(step.entry, self.signatures.key(line), AccessKind::Load);
            }
        }
    }
}
