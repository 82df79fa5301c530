//! Which task a free core takes, and which running or finished task gives way to an earlier one.

use super::Machine;
use super::core::Activity;
use super::entry::{Entry, Fate, Status};
use super::execute::Reply;
use super::frame::Frame;
use crate::config::Admission;
use crate::ids::{CoreId, EntryId, TileId};
use crate::observer::{Observation, Observer};
use crate::stats::{AbortCause, Exception, Stall};
use crate::task::{Place, Task, TaskId};
use crate::tile::Tile;
use crate::virtual_time::VirtualTime;
use crate::workload::{EnqueueFlags, Workload};

/// Why a free core got nothing: a stall, or `None` for lack of work.
type Refusal = Option<Stall>;

impl<W: Workload, O: Observer> Machine<'_, W, O> {
    /// Gives the tile's free cores whatever they may run.
    #[inline(always)]
    pub(super) fn offer_work(&mut self, tile: TileId, workload: &mut W) {
        if self.tiles[tile].may_dispatch() {
            self.fill_free_cores(tile, workload);
        }
    }

    fn fill_free_cores(&mut self, tile: TileId, workload: &mut W) {
        while let Some(core) = self.tiles[tile].first_free_core() {
            self.tiles[tile].settle(self.wheel.now(), &mut self.ledger);
            match self.dispatch(tile, core, workload) {
                Ok(()) => self.tiles[tile].set_free(core, false),
                Err(refusal) => return self.tiles[tile].set_stall(refusal),
            }
        }
    }

    /// Marks the core free. Its cycles must have been charged.
    #[inline(always)]
    pub(super) fn release_core(&mut self, core: CoreId) {
        self.cores[core].activity = Activity::Free;
        let tile = &mut self.tiles[self.cores[core].tile];
        tile.settle(self.wheel.now(), &mut self.ledger);
        tile.set_free(core, true);
        tile.idle.waiting = 0;
    }

    #[inline(always)]
    pub(super) fn free_core(&mut self, core: CoreId, workload: &mut W) {
        self.release_core(core);
        self.offer_work(self.cores[core].tile, workload);
    }

    /// Queues a task that has arrived or been undone.
    #[inline(always)]
    pub(super) fn make_idle(&mut self, task: TaskId, workload: &mut W) {
        let tile = self.tasks[task].tile;
        // It will not be dispatched until GVT reaches it, so it needs its place in the order now.
        if self.tasks[task].cannot_speculate() {
            self.tasks[task].time.tiebreaker = self.fresh_tiebreaker();
        }
        self.tiles[tile].idle.insert(task, &mut self.tasks);
        if self.tiles[tile].first_free_core().is_some() {
            self.offer_work(tile, workload);
        } else {
            self.seize_core(task, workload);
        }
    }

    /// A task that precedes every running task of its tile aborts the latest of them.
    #[inline(always)]
    pub(super) fn seize_core(&mut self, task: TaskId, workload: &mut W) {
        let task = &self.tasks[task];
        let cores = &self.cores.raw[self.geometry.core_range(task.tile)];
        // Any other activity counts as earliest of all, or is about to free its core.
        if cores.iter().any(|core| core.entry().is_none() || core.frame.time < task.time) {
            return;
        }
        let latest = cores.iter().filter_map(|core| Some((&core.frame.time, core.entry()?))).max();
        // A requeuer that has no room for its tasks needs the core just as much, for a spiller.
        let can_run = if task.is_requeuer() {
            self.requeuer_obstacle(task.tile, true) != Some(Stall::SendBufferFull)
        } else {
            !task.cannot_speculate() || self.can_start_irrevocably(task)
        };
        if let Some((_, entry)) = latest.filter(|_| can_run) {
            self.abort(entry, AbortCause::CoresFull, Fate::Requeue, workload.memory());
        }
    }

    #[inline(always)]
    fn dispatch(&mut self, tile: TileId, core: CoreId, workload: &mut W) -> Result<(), Refusal> {
        self.cores[core].since = self.now();
        if self.wants_spiller(tile) {
            self.start_spiller(core);
            return Ok(());
        }
        let head = &self.tasks[self.tiles[tile].idle.head().ok_or(None)?];
        let irrevocable = self.can_start_irrevocably(head);
        if !irrevocable && self.is_throttled(head) {
            return Err(Some(Stall::Throttled));
        }

        let (position, task) = self.first_eligible(tile, irrevocable)?;
        let is_requeuer = self.tasks[task].is_requeuer();
        let entry = if is_requeuer || irrevocable && position == 0 {
            None
        } else if self.never_speculates() {
            return Err(None);
        } else {
            Some(self.claim_entry(task, workload)?)
        };
        self.tiles[tile].idle.remove_at(position, &self.tasks);
        if is_requeuer {
            self.start_requeuer(core, task);
        } else {
            self.start_task(core, task, entry, workload);
        }
        Ok(())
    }

    #[inline]
    fn never_speculates(&self) -> bool {
        self.config.cores == 1 && !self.config.dispatch.speculate_on_one_core
    }

    #[inline(always)]
    fn can_start_irrevocably(&self, head: &Task<W::Arguments>) -> bool {
        if self.never_speculates() {
            // An earlier task may still be on its way to the queue.
            return self.local_virtual_time(head.tile) == Some(&head.time)
                && self.backlog.earliest().is_none_or(|task| head.time <= task.time());
        }
        head.time == self.gvt && !head.is_tied()
    }

    /// The more often the head has aborted, the fewer speculative tasks may precede it.
    #[inline(always)]
    fn is_throttled(&self, head: &Task<W::Arguments>) -> bool {
        if head.aborts == 0 || !self.config.dispatch.throttle {
            return false;
        }
        let tile = &self.tiles[head.tile];
        let allowed = (16 - usize::from(head.aborts.min(14))) * tile.limits.commit_queue / 16;
        tile.commit_queue.get(allowed).is_some_and(|&entry| self.entries[entry].time < head.time)
    }

    #[inline(always)]
    fn first_eligible(
        &mut self,
        id: TileId,
        head_is_irrevocable: bool,
    ) -> Result<(usize, TaskId), Refusal> {
        let tile = &self.tiles[id];
        let (mut position, mut waiting) = (tile.idle.waiting, tile.idle.waiting);
        let (mut refusal, mut waiting_hint) = ((waiting > 0).then_some(Stall::SameHint), None);
        let found = loop {
            let Some(task_id) = tile.idle.get(position) else { break Err(refusal) };
            let task = &self.tasks[task_id];
            let hint = task.descriptor.hint;
            let obstacle = if task.is_requeuer() {
                self.requeuer_obstacle(id, position == 0)
            } else if task.cannot_speculate() && !(position == 0 && head_is_irrevocable) {
                Some(Stall::CannotSpeculate)
            } else if !task.descriptor.flags.contains(EnqueueFlags::NONSERIALHINT)
                // If an earlier task with this hint must wait, so must this one.
                && (waiting_hint == Some(hint) || self.waits_for_same_hint(task, tile))
            {
                waiting += usize::from(waiting == position && !task.cannot_speculate());
                waiting_hint = Some(hint);
                Some(Stall::SameHint)
            } else {
                None
            };
            if obstacle.is_none() {
                break Ok((position, task_id));
            }
            (refusal, position) = (refusal.or(obstacle), position + 1);
        };
        self.tiles[id].idle.waiting = waiting;
        found
    }

    /// Tasks with the same hint are likely to conflict, so a task waits for an earlier one to finish.
    #[inline(always)]
    fn waits_for_same_hint(&self, task: &Task<W::Arguments>, tile: &Tile) -> bool {
        tile.cores_that_may_have(task.descriptor.hint).map(|core| &self.cores[core]).any(|core| {
            core.frame.hint == task.descriptor.hint
                && core.runs_task()
                && !core.frame.flags.contains(EnqueueFlags::NONSERIALHINT)
                && self.config.dispatch.serialize_hints
                && core.frame.time <= task.time
        })
    }

    /// Takes a commit-queue entry. If there is none, an early enough task aborts the latest, and waits.
    #[inline(always)]
    fn claim_entry(&mut self, task: TaskId, workload: &mut W) -> Result<EntryId, Refusal> {
        let tile = &mut self.tiles[self.tasks[task].tile];
        if let Some(entry) = tile.free_entries.pop() {
            return Ok(entry);
        }
        if tile.commit_queue.len() < tile.limits.commit_queue {
            return Ok(self.add_entries(self.tasks[task].tile));
        }
        let queue = &tile.commit_queue;
        let latest = queue[queue.len() - 1];
        let rival = match self.config.dispatch.commit_queue_admits {
            Admission::Latest => latest,
            Admission::Median => queue[queue.len() / 2],
            Admission::Earliest => queue[0],
        };
        if self.tasks[task].time < self.entries[rival].time {
            self.abort(latest, AbortCause::CommitQueueFull, Fate::Requeue, workload.memory());
        }
        Err(Some(Stall::CommitQueueFull))
    }

    /// Every entry that the tile has so far is in use. Returns one of the new ones.
    #[cold]
    fn add_entries(&mut self, id: TileId) -> EntryId {
        let (first, tiles) = (self.caches.signatures.add_group(id), self.tiles.len());
        let unmade = self.entries.len()..self.caches.signatures.entry_count();
        self.entries.extend(unmade.map(|entry| Entry::new(TileId::new(entry / 64 % tiles))));
        let tile = &mut self.tiles[id];
        let count = (tile.limits.commit_queue - tile.commit_queue.len()).min(64);
        tile.free_entries.extend((1..count).rev().map(|index| first + index));
        first
    }

    /// Without an entry, it is irrevocable.
    #[inline(never)]
    fn start_task(&mut self, core: CoreId, id: TaskId, entry: Option<EntryId>, workload: &mut W) {
        if self.tasks[id].time.tiebreaker == VirtualTime::UNASSIGNED {
            self.tasks[id].time.tiebreaker = self.fresh_tiebreaker();
        }
        let task = &mut self.tasks[id];
        let (runner, repeats) = (&mut self.cores[core], &mut self.caches.repeats[core]);
        let stack = self.layout.stack(core.index()).start;
        repeats.start_task(stack, entry.is_some(), task.time < runner.frame.time);
        runner.start_task(core, entry, (&task.time, task.serial), &task.descriptor);
        workload.start_task(runner.thread, &task.descriptor);
        let (tile, arguments) = (&mut self.tiles[task.tile], task.descriptor.arguments);
        tile.note_hint(runner.position_in_tile, task.descriptor.hint);
        if let Some(entry) = entry {
            task.place = Place::CommitQueue(entry);
            tile.commit_queue.insert(
                entry,
                #[inline(always)]
                |&other| self.entries[other].time < task.time,
            );
            let entry = &mut self.entries[entry];
            entry.time.clone_from(&task.time);
            (entry.task, entry.status) = (id, Status::Running(core));
        } else {
            self.ledger.stats.irrevocability_waits[Exception::CannotSpeculate] +=
                u64::from(task.cannot_speculate());
            self.tasks.remove(id);
        }
        self.observe_start(core, arguments.as_ref(), workload);
        let done = self.now() + self.config.core.dequeue_cycles;
        self.resume(core, Reply { value: 0, done }, workload);
    }

    #[inline(always)]
    pub(super) fn observe_start(&mut self, id: CoreId, arguments: &[u64], workload: &mut W) {
        let (core, now) = (id.index(), self.now());
        let Frame { serial, time, function, .. } = &self.cores[id].frame;
        self.observer.observe(
            now,
            Observation::Started { core, task: *serial, time, function: *function, arguments },
        );
        if self.cores[id].activity == Activity::Irrevocable {
            self.observe(Observation::Promoted { core, memory: workload.memory() });
        }
    }
}
