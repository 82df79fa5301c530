//! What a new GVT allows: commits, the untying of children, and the earliest task's promotion.

use super::core::Activity;
use super::entry::{Fate, Status};
use super::{Event, Machine};
use crate::ids::{EntryId, TileId};
use crate::observer::{Observation, Observer};
use crate::placement::Load;
use crate::stats::{AbortCause, Message};
use crate::task::{Place, TaskId, Tie};
use crate::virtual_time::VirtualTime;
use crate::workload::{AccessKind, Workload};

const UNTIE_BYTES: usize = 2;

impl<W: Workload, O: Observer> Machine<'_, W, O> {
    #[inline(never)]
    pub(super) fn apply_gvt(&mut self, workload: &mut W) {
        let gvt = self.arbiter.rounds.pop_front().expect("each event has its round");
        self.arbiter.broadcast(&mut self.caches.mesh, self.wheel.now());
        let last_sampled = self.last_sampled_task(gvt.as_ref());
        for tile in self.active_tiles.tiles() {
            self.commit_through(tile, last_sampled.as_ref().or(gvt.as_ref()), workload);
        }
        self.observe(Observation::CommitRoundEnded { memory: workload.memory() });
        if !self.release_committed_frees(workload) {
            return;
        }
        if last_sampled.is_some() {
            self.end_region(workload);
            return self.start_next_untimed(workload);
        }
        let Some(gvt) = gvt else { return self.tasks_drained(workload) };
        let same_timestamp = VirtualTime::unassigned(gvt.domain.clone(), gvt.timestamp);
        self.gvt = gvt;

        for tile in self.active_tiles.tiles() {
            if let Some(&earliest) = self.tiles[tile].commit_queue.first() {
                self.promote_if_earliest(earliest, workload);
                if !self.is_timed() {
                    return;
                }
            }
            self.offer_work(tile, workload);
            if let Some(head) =
                self.tiles[tile].idle.head().filter(|&head| self.tasks[head].time <= same_timestamp)
            {
                self.seize_core(head, workload);
            }
        }
    }

    /// Commits, at no cost, the tile's finished tasks up to `gvt`; or all, if no task is unfinished.
    #[inline(always)]
    fn commit_through(&mut self, tile: TileId, gvt: Option<&VirtualTime>, workload: &mut W) {
        let mut committed = 0;
        while let Some(&id) = self.tiles[tile].commit_queue.get(committed) {
            let entry = &self.entries[id];
            if !entry.can_commit(gvt) {
                break;
            }
            if let Some(&next) = self.tiles[tile].commit_queue.get(committed + 1) {
                crate::prefetch_lines::<2>(&self.entries[next]);
                self.tasks.prefetch(self.entries[next].task);
                self.caches.signatures.prefetch(next);
            }
            let task = &self.tasks[entry.task];
            self.ledger.commit(Some(task.descriptor.function), entry.work);
            let load = Load::of(task.descriptor.hint, task.descriptor.flags);
            self.placement.charge(load, tile, entry.work.cycles);
            if entry.flags != 0 {
                workload.commit_flags(entry.flags);
            }
            self.observe(Observation::Committed { task: task.serial, cycles: entry.work.cycles });
            self.end_speculation(id);
            self.recycle_entry(id);
            committed += 1;
        }
        if committed > 0 {
            self.tiles[tile].commit_queue.remove_earliest(committed);
            self.last_progress = self.last_progress.max(self.now());
        }
    }

    /// The entry's task can no longer abort, and leaves the task queue.
    #[inline(always)]
    fn end_speculation(&mut self, id: EntryId) {
        let entry = &self.entries[id];
        let (task, tile) = (&self.tasks[entry.task], &mut self.tiles[entry.tile]);
        tile.tied -= usize::from(task.is_tied());
        if entry.has_extras {
            self.ledger.stats.heartbeats += entry.heartbeats;
            self.committed_frees
                .extend(entry.frees.iter().map(|&address| (address, task.descriptor.function)));
        }
        self.tasks.remove(entry.task);

        for &id in &entry.children {
            // A child can commit in the same round as its parent, and before it.
            let Some(destination) = self.tasks.get(id).map(|child| child.tile) else { continue };
            if tile.send_buffer.holds_back(id) {
                self.tasks[id].tie = Tie::Untied;
                tile.send_buffer.untie(id);
            } else {
                self.tasks[id].tie = Tie::Untying;
                let arrival = self.caches.mesh.send(
                    Message::Untie,
                    UNTIE_BYTES,
                    entry.tile,
                    destination,
                    self.wheel.now() + 1,
                );
                self.wheel.schedule(arrival, Event::Untie(id));
            }
        }
    }

    /// Makes an entry, which the caller takes out of the commit queue, free for another task.
    #[inline]
    pub(super) fn recycle_entry(&mut self, id: EntryId) {
        self.caches.signatures.clear(id, AccessKind::Load);
        self.caches.signatures.clear(id, AccessKind::Store);
        let entry = &mut self.entries[id];
        entry.clear();
        entry.time.domain = None;
        self.tiles[entry.tile].free_entries.push(id);
    }

    #[inline]
    pub(super) fn untie(&mut self, id: TaskId, workload: &mut W) {
        let Some(&crate::task::Task { tile, place, .. }) = self.tasks.get(id) else { return };
        self.tasks[id].tie = Tie::Untied;
        match place {
            Place::Buffered | Place::Requeuing => {}
            Place::Idle => {
                self.tiles[tile].tied -= 1;
                self.tiles[tile].idle.note_untied();
                if self.tasks[id].time == self.gvt || self.wants_spiller(tile) {
                    self.offer_work(tile, workload);
                }
            }
            Place::CommitQueue(entry) => {
                self.tiles[tile].tied -= 1;
                self.promote_if_earliest(entry, workload);
            }
        }
    }

    /// An untied task at GVT becomes irrevocable if it is running, and reruns so if it is parked.
    #[inline]
    pub(super) fn promote_if_earliest(&mut self, id: EntryId, workload: &mut W) {
        let entry = &self.entries[id];
        if entry.time != self.gvt || self.tasks[entry.task].is_tied() {
            return;
        }
        match entry.status {
            // The rerun is irrevocable, and so stops the clock at the right heartbeat.
            Status::Running(_) if self.has_overrun_sample(id) => {
                self.abort(id, AbortCause::Discarded, Fate::Requeue, workload.memory())
            }
            Status::Running(core) => {
                let tile = entry.tile;
                // Blocks that it has freed are about to be zeroed.
                if entry.has_extras {
                    self.catch_up_with_repeats(core, workload);
                }
                self.caches.unwatch_loads((tile, self.cores[core].position_in_tile));
                self.caches.repeats[core].free_stores = u32::MAX;
                self.observe(Observation::Promoted {
                    core: core.index(),
                    memory: workload.memory(),
                });
                self.cores[core].activity = Activity::Irrevocable;
                self.end_speculation(id);
                self.vacate(id);
                if self.release_committed_frees(workload) {
                    self.wake_senders(tile);
                    self.offer_work(tile, workload);
                }
            }
            Status::Waiting => {
                self.abort(id, AbortCause::Discarded, Fate::Requeue, workload.memory())
            }
            Status::Parked => self.requeue(id, workload),
            Status::Finished | Status::Aborting { .. } => {}
        }
    }
}
