//! Accounts for the [repeats](crate::workload::Repeats) that threads perform ahead of time, and takes
//! back those that turn out not to have been hits. None of this shows in any statistic.

use swarmsim_abi::LINE_BYTES;

use super::Machine;
use super::entry::Undo;
use crate::ids::{CoreId, Cycle, EntryId, Line, TileId};
use crate::observer::{Access, Observation, Observer};
use crate::workload::{AccessKind, Memory, Repeat, Workload};

impl Undo {
    #[inline]
    fn of(&Repeat { address, old_value, size, .. }: &Repeat) -> Self {
        Self { address, old_value, size }
    }
}

impl<W: Workload, O: Observer> Machine<'_, W, O> {
    /// The cycles of all the core's repeats have come.
    #[inline(always)]
    pub(super) fn settle_repeats(&mut self, core: CoreId, memory: &W::Memory) {
        if self.caches.repeats(core).is_open() {
            self.observe_repeats(core, memory);
            self.count_repeats(core);
        }
    }

    /// The core's speculative task is aborting, so its undo log takes back what it did too soon.
    pub(super) fn abandon_repeats(&mut self, core: CoreId) {
        let (past, entry) = (self.past_repeats(core), self.cores[core].entry());
        let repeats = self.caches.repeats(core);
        let early = repeats.performed()[past..].iter().filter(|it| it.kind == AccessKind::Store);
        let undo_log = &mut self.entries[entry.expect("it is speculative")].undo_log;
        let logged = undo_log.len();
        undo_log.extend(early.map(Undo::of));
        let early = undo_log.len() - logged;
        self.caches.repeats_mut(core).truncate(past);
        self.count_repeats(core);
        self.entries[entry.expect("it is speculative")].undo_log[logged..].rotate_left(early);
    }

    /// Leaves the core with no repeats or permits, at the op that it has really reached.
    pub(super) fn catch_up_with_repeats(&mut self, core: CoreId, workload: &mut W) {
        let past = self.past_repeats(core);
        if past < self.caches.repeats(core).performed().len() {
            self.rewind(core, past, workload);
        }
        self.settle_repeats(core, workload.memory());
        self.caches.repeats_mut(core).revoke_all();
    }

    /// Memory is changing behind the caches, at a line whose accessors `tile` has just looked for
    /// everywhere. Tasks that have only run ahead through it were not among them.
    pub(super) fn disturb_checked_tiles(&mut self, tile: TileId, line: Line) {
        for &tile in self.checked_tiles.iter().chain([&tile]) {
            self.caches.disturb_early_loads(tile, |loaded| loaded == line);
        }
    }

    /// Rewinds the cores that have lost a line before they got to it. Returns whether any lost one.
    #[inline(always)]
    pub(super) fn rewind_disturbed(&mut self, workload: &mut W) -> bool {
        let any = self.caches.has_disturbed();
        if any {
            self.rewind_each_disturbed(workload);
        }
        any
    }

    #[inline(never)]
    fn rewind_each_disturbed(&mut self, workload: &mut W) {
        while let Some((core, line)) = self.caches.take_disturbed() {
            let past = self.past_repeats(core);
            let mut early = self.caches.repeats(core).performed()[past..].iter();
            if let Some(kept) = early.position(|it| it.address / LINE_BYTES == u64::from(line.0)) {
                self.rewind(core, past + kept, workload);
            }
        }
    }

    /// Makes the repeat that follows the `kept` ones an ordinary op.
    fn rewind(&mut self, id: CoreId, kept: usize, workload: &mut W) {
        let (repeats, core) = (self.caches.repeats_mut(id), &mut self.cores[id]);
        let (performed, early) = repeats.performed().split_at(kept);
        for store in early.iter().rev().filter(|repeat| repeat.kind == AccessKind::Store) {
            workload.memory().swap(store.address, store.size, store.old_value);
        }
        workload.rewind(core.thread, performed);
        (core.op, core.step_instructions) = (early[0].op(), early[0].instructions);
        repeats.truncate(kept);
        self.wheel.cancel(id);
        self.wheel.wake(id, core.step_start + Cycle::from(core.step_instructions));
    }

    /// How many of the core's repeats would have had their turn by now.
    fn past_repeats(&self, core: CoreId) -> usize {
        let (start, next_turn) = (self.cores[core].step_start, self.caches.turn.next_of(core));
        let repeats = self.caches.repeats(core).performed();
        repeats.partition_point(|repeat| start + Cycle::from(repeat.instructions) < next_turn)
    }

    #[inline(always)]
    fn observe_repeats(&mut self, core: CoreId, memory: &W::Memory) {
        for &Repeat { kind, address, size, value, .. } in self.caches.repeats(core).performed() {
            let access = Access { core: core.index(), kind, address, size, value };
            self.observer.observe(self.wheel.now(), Observation::Accessed { access, memory });
        }
    }

    /// Charges them as hits, and forgets them.
    #[inline(always)]
    fn count_repeats(&mut self, id: CoreId) {
        let core = &self.cores[id];
        if let Some(entry) = core.entry() {
            self.caches.record_loads(id, (core.tile, core.position_in_tile), entry);
            if self.caches.repeats(id).tracked_stores() > 0 {
                self.log_repeats(id, entry);
            }
        }
        let repeats = self.caches.repeats_mut(id);
        let hits = repeats.performed().len() as u64;
        self.ledger.stats.checks.filtered += u64::from(repeats.tracked_accesses());
        repeats.close();
        self.caches.stats.l1.hits += hits;
    }

    #[inline(never)]
    fn log_repeats(&mut self, core: CoreId, entry: EntryId) {
        let (repeats, entry) = (self.caches.repeats_mut(core), &mut self.entries[entry]);
        let stores = repeats.performed().iter().filter(|repeat| repeat.kind == AccessKind::Store);
        entry.undo_log.extend(stores.filter(|store| repeats.is_tracked(store)).map(Undo::of));
        entry.logged_words += u64::from(repeats.tracked_stores());
        repeats.free_stores -= repeats.tracked_stores();
    }
}
