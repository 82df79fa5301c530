//! A load that was performed ahead of time joins its task's read set only once its cycle has come, and
//! then only when someone is about to look.

use index_vec::{IndexVec, index_vec};

use super::Caches;
use crate::geometry::Geometry;
use crate::ids::{CoreId, Cycle, EntryId, Line, MAX_CORES, TileId, set_bits};
use crate::workload::AccessKind;

/// A speculative task's step that has such loads.
#[derive(Clone, Copy, Debug)]
struct Step {
    entry: EntryId,
    start: Cycle,
    /// The cycle of the first load that is yet to be recorded.
    due: Cycle,
}

#[derive(Debug)]
pub struct EarlyLoads {
    /// For each tile, a bit for each of its cores that is in such a step.
    cores: [u8; MAX_CORES],
    steps: IndexVec<CoreId, Step>,
}

impl EarlyLoads {
    pub fn new(geometry: &Geometry) -> Self {
        let none = Step { entry: EntryId::new(0), start: 0, due: 0 };
        Self { cores: [0; MAX_CORES], steps: index_vec![none; geometry.core_count()] }
    }

    #[inline(always)]
    fn cores_of(&mut self, tile: TileId) -> &mut u8 {
        &mut self.cores[tile.index() % MAX_CORES]
    }
}

impl Caches {
    /// The core at `position` in `tile` has run a step for the task in `entry`. It began at cycle
    /// `start`, and its first such load is `due`.
    #[inline(always)]
    pub fn watch_loads(
        &mut self,
        core: CoreId,
        (tile, position): (TileId, u8),
        entry: EntryId,
        [start, due]: [Cycle; 2],
    ) {
        *self.early_loads.cores_of(tile) |= 1 << position;
        self.early_loads.steps[core] = Step { entry, start, due };
    }

    #[inline(always)]
    pub fn unwatch_loads(&mut self, (tile, position): (TileId, u8)) {
        *self.early_loads.cores_of(tile) &= !(1 << position);
    }

    /// All the repeats that the core still has are in the past.
    #[inline(always)]
    pub fn record_loads(&mut self, core: CoreId, place: (TileId, u8), entry: EntryId) {
        self.unwatch_loads(place);
        for load in self.repeats[core].unrecorded_loads() {
            self.signatures.insert(entry, load.line(), AccessKind::Load);
        }
    }

    /// Must precede a look at the read sets of the tile's tasks.
    #[inline(always)]
    pub fn update_read_sets(&mut self, tile: TileId) {
        if *self.early_loads.cores_of(tile) != 0 {
            self.record_past_loads(tile);
        }
    }

    /// Memory is changing behind the caches, at a line whose accessors `tile` has looked for
    /// everywhere. Tasks that have only run ahead through it were not among them.
    pub fn disturb_loads_of(&mut self, line: Line, tile: TileId) {
        self.visit_checked_tiles((tile, true), line, AccessKind::Store, |caches, tile| {
            caches.update_read_sets(tile);
            caches.disturb_early_loads(tile, |loaded| loaded == line);
        });
    }

    /// Memory is changing behind the caches, so the tile's cores must perform these loads again.
    pub fn disturb_early_loads(&mut self, tile: TileId, is_changing: impl Fn(Line) -> bool) {
        for position in set_bits((*self.early_loads.cores_of(tile)).into()) {
            let core = self.geometry.first_core(tile) + position;
            let lines = self.repeats[core].unrecorded_loads().map(|load| load.line());
            self.disturbed.extend(lines.filter(|&line| is_changing(line)).map(|line| (core, line)));
        }
    }

    #[inline(never)]
    fn record_past_loads(&mut self, tile: TileId) {
        for position in set_bits((*self.early_loads.cores_of(tile)).into()) {
            let core = self.geometry.first_core(tile) + position;
            let (step, next_turn) = (&mut self.early_loads.steps[core], self.turn.next_of(core));
            while step.due < next_turn {
                let repeats = &mut self.repeats[core];
                let Some(&load) = repeats.unrecorded_loads().next() else {
                    *self.early_loads.cores_of(tile) &= !(1 << position);
                    break;
                };
                step.due = step.start + Cycle::from(load.delay);
                if step.due < next_turn {
                    self.signatures.insert(step.entry, load.line(), AccessKind::Load);
                    repeats.note_load_recorded();
                }
            }
        }
    }
}
