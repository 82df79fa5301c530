//! Accounts for the [repeats](crate::workload::Repeats) that threads perform ahead of time, and takes
//! back those that turn out not to have been hits. None of this shows in any statistic.

use super::Machine;
use super::entry::{Entry, Undo};
use crate::ids::{CoreId, Cycle};
use crate::observer::{Access, Observation, Observer};
use crate::workload::{AccessKind, Memory, Repeat, Repeats, Workload};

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
        self.observe_repeats(core, memory);
        self.count_repeats(core);
    }

    /// The core's speculative task is aborting, so its undo log takes back what it did too soon.
    pub(super) fn abandon_repeats(&mut self, core: CoreId) {
        let (past, entry) = (self.past_repeats(core), self.cores[core].entry());
        let repeats = &self.caches.repeats[core];
        let early = repeats.performed()[past..].iter().filter(|it| it.kind == AccessKind::Store);
        let undo_log = &mut self.entries[entry.expect("it is speculative")].undo_log;
        let logged = undo_log.len();
        undo_log.extend(early.map(Undo::of));
        let early = undo_log.len() - logged;
        if let Some(pipeline) = &mut self.cores[core].pipeline
            && past < repeats.performed().len()
        {
            pipeline.abandon(past);
        }
        self.caches.repeats[core].truncate(past);
        self.count_repeats(core);
        self.entries[entry.expect("it is speculative")].undo_log[logged..].rotate_left(early);
    }

    /// Leaves the core with no repeats or permits, at the op that it has really reached.
    #[inline(never)]
    pub(super) fn catch_up_with_repeats(&mut self, core: CoreId, workload: &mut W) {
        let past = self.past_repeats(core);
        if past < self.caches.repeats[core].performed().len() {
            self.rewind(core, past, workload);
        }
        self.settle_repeats(core, workload.memory());
        self.caches.repeats[core].permits.revoke_all();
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
            let mut early = self.caches.repeats[core].performed()[past..].iter();
            if let Some(kept) = early.position(|it| it.line() == line) {
                self.rewind(core, past + kept, workload);
            }
        }
    }

    /// Makes the repeat that follows the `kept` ones an ordinary op.
    fn rewind(&mut self, id: CoreId, kept: usize, workload: &mut W) {
        let (repeats, core) = (&mut self.caches.repeats[id], &mut self.cores[id]);
        let (performed, early) = repeats.performed().split_at(kept);
        for store in early.iter().rev().filter(|repeat| repeat.kind == AccessKind::Store) {
            workload.memory().swap(store.address, store.size, store.old_value);
        }
        let (op, delay) = (early[0].op(), early[0].delay);
        let left_in_block = match &mut core.pipeline {
            Some(pipeline) => pipeline.rewind(kept, workload),
            None => {
                core.step_instructions = delay;
                0
            }
        };
        workload.rewind(core.thread, performed, left_in_block);
        core.op = op;
        repeats.truncate(kept);
        self.wheel.cancel(id);
        self.wheel.wake(id, core.step_start + Cycle::from(delay));
    }

    /// How many of the core's repeats would have had their turn by now.
    fn past_repeats(&self, core: CoreId) -> usize {
        let (start, next_turn) = (self.cores[core].step_start, self.caches.turn.next_of(core));
        let repeats = self.caches.repeats[core].performed();
        repeats.partition_point(|repeat| start + Cycle::from(repeat.delay) < next_turn)
    }

    #[inline(always)]
    fn observe_repeats(&mut self, core: CoreId, memory: &W::Memory) {
        for &Repeat { kind, address, size, value, .. } in self.caches.repeats[core].performed() {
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
        }
        let repeats = &mut self.caches.repeats[id];
        if repeats.tracked_stores() > 0
            && let Some(entry) = core.entry()
        {
            log_stores(repeats, &mut self.entries[entry]);
        }
        self.ledger.stats.checks.filtered += u64::from(repeats.tracked_accesses());
        self.caches.stats.l1.hits += repeats.performed().len() as u64;
        repeats.close();
    }
}

#[inline(never)]
fn log_stores(repeats: &mut Repeats, entry: &mut Entry) {
    let is_logged = |repeat: &&Repeat| repeat.tracked & (repeat.kind == AccessKind::Store);
    entry.undo_log.extend(repeats.performed().iter().filter(is_logged).map(Undo::of));
    entry.logged_words += u64::from(repeats.tracked_stores());
    repeats.free_stores -= repeats.tracked_stores();
}
