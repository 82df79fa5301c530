//! Aborts. A victim takes with it its children, and whichever tasks the policy names. To add a policy,
//! write a file beside this one and list it in [`AbortPolicy`].
//!
//! Memory is restored at once, so no task ever sees it half undone. What takes simulated time is the
//! victim's claim on its commit-queue entry, and the access that is waiting for the rollback.

mod all_later;
mod selective;

use serde::{Deserialize, Serialize};

use super::core::Activity;
use super::entry::{Fate, Status};
use super::execute::Reply;
use super::{Event, Machine};
use crate::caches::Request;
use crate::config::Latencies;
use crate::ids::{Cycle, EntryId, TileId};
use crate::observer::{Culprit, Detail, Observation, Observer, TaskSerial};
use crate::signatures::Key;
use crate::stats::{AbortCause, Exception, Message};
use crate::task::{Place, TaskId};
use crate::virtual_time::VirtualTime;
use crate::workload::{AccessKind, Memory, Workload};

const ABORT_BYTES: usize = 4;
const ABORT_REPLY_BYTES: usize = 2;

/// The values of `speculation.aborts`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum AbortPolicy {
    Selective,
    AllLater,
}

/// A task that has been stopped, and whose writes are still in memory.
#[derive(Clone, Copy, Debug)]
pub struct Victim {
    entry: EntryId,
    /// When its tile learns of the abort.
    start: Cycle,
    /// From the end of its rollback to the end of the check that found it.
    answer_cycles: Cycle,
    lost_conflict: bool,
    /// The victim that took it along, and is undone after it.
    depends_on: Option<EntryId>,
}

impl Victim {
    fn new(entry: EntryId, start: Cycle) -> Self {
        Self { entry, start, answer_cycles: 0, lost_conflict: false, depends_on: None }
    }
}

impl<W: Workload, O: Observer> Machine<'_, W, O> {
    /// Aborts one task, and those that depend on it, starting now.
    pub(super) fn abort(
        &mut self,
        entry: EntryId,
        cause: AbortCause,
        fate: Fate,
        memory: &mut dyn Memory,
    ) {
        self.condemn_now(entry, cause, fate);
        self.roll_back(memory);
    }

    /// Aborts a task that must be irrevocable to go on.
    #[cold]
    pub(super) fn raise(
        &mut self,
        entry: EntryId,
        exception: Exception,
        workload: &mut W,
    ) -> Option<Reply> {
        self.ledger.stats.irrevocability_waits[exception] += 1;
        self.note(|_| Detail::Blaming(Culprit::Exception(exception)));
        self.abort(entry, AbortCause::Exception, Fate::Park, workload.memory());
        None
    }

    /// Stops a task. [`roll_back`](Self::roll_back) must follow.
    pub(super) fn condemn_now(&mut self, entry: EntryId, cause: AbortCause, fate: Fate) {
        self.condemn(Victim::new(entry, self.now()), cause, fate);
    }

    /// Stops those of `accessors` that are later than `time`, found by a check that began at `start`.
    pub(super) fn condemn_later_accessors(
        &mut self,
        time: VirtualTime,
        request: &Request,
        start: Cycle,
        depends_on: Option<EntryId>,
    ) {
        let Latencies { check: filter_cycles, comparison, .. } = self.caches.latency;
        let (mut last_tile, mut rank) = (request.tile, 0);
        for index in 0..self.accessors.len() {
            let accessor = self.accessors[index];
            let (entry, tile) = (accessor.entry, self.entries[accessor.entry].tile);
            // A tile compares its matches' times one a cycle.
            rank = if std::mem::replace(&mut last_tile, tile) == tile { rank + 1 } else { 1 };
            if self.entries[entry].time <= time {
                continue;
            }
            let cause = match depends_on {
                _ if !self.caches.signatures.truly_conflicts(entry, request.line, request.kind) => {
                    AbortCause::FalsePositive
                }
                Some(_) => AbortCause::Cascade,
                None => Self::conflict_cause(request.kind, accessor.wrote),
            };
            let distance = self.check_distance(request.tile, tile);
            let start = start + filter_cycles + distance + (rank - 1) * comparison;
            let answer_cycles = distance + comparison + filter_cycles;
            self.condemn(
                Victim { entry, start, answer_cycles, lost_conflict: true, depends_on },
                cause,
                Fate::Requeue,
            );
        }
    }

    /// A typical latency between a checker and a victim: across a tile, or across the mesh.
    fn check_distance(&self, checker: TileId, victim: TileId) -> Cycle {
        let across_tile = (self.geometry.cores_of(checker).len() - 1).isqrt() as Cycle + 1;
        if self.config.ideal.network {
            0
        } else if checker == victim {
            across_tile
        } else {
            2 + (self.geometry.width / 2 * 2) as Cycle * self.config.mesh.hop_cycles
        }
    }

    fn condemn(&mut self, mut victim: Victim, cause: AbortCause, fate: Fate) {
        if self.config.ideal.aborts {
            (victim.start, victim.answer_cycles) = (self.now(), 0);
        }
        let entry = victim.entry;
        if let Status::Running(core) = self.entries[entry].status {
            self.abandon_repeats(core);
        }
        if fate != Fate::Park {
            self.caches.signatures.clear(entry, AccessKind::Load);
        }
        let status = std::mem::replace(
            &mut self.entries[entry].status,
            Status::Aborting { fate, awaited: 1 },
        );
        match status {
            Status::Aborting { fate: earlier_fate, awaited } => {
                self.entries[entry].status =
                    Status::Aborting { fate: fate.max(earlier_fate), awaited };
                return;
            }
            Status::Parked => {
                return self.wheel.schedule(victim.start + 1, Event::AbortProgress(entry));
            }
            Status::Running(core) => {
                self.wheel.cancel(core);
                self.end_stall(core);
                let tile = &mut self.tiles[self.cores[core].tile];
                tile.stalled_senders.retain(|&other| other != core);
                tile.idle.waiting = 0;
                self.entries[entry].work = self.cores[core].take_work(self.wheel.now());
                self.cores[core].activity = Activity::Flushing;
                self.wheel
                    .wake(core, (victim.start + self.config.core.flush_cycles).max(self.now() + 1));
            }
            Status::Finished | Status::Waiting => {
                self.tiles[self.entries[entry].tile].commit_queue.note_unfinished(entry)
            }
        }
        let task = &mut self.tasks[self.entries[entry].task];
        task.aborts = task.aborts.saturating_add(1);
        let work = self.entries[entry].work;
        self.ledger.abort(task.descriptor.function, cause, work);
        let task = task.serial;
        self.observe(Observation::Aborted { task, cause, cycles: work.cycles });
        self.entries[entry].undo_start = victim.start;
        self.victims.push(victim);
    }

    /// Undoes the condemned tasks and their dependants. Returns when the check that found them ends.
    pub(super) fn roll_back(&mut self, memory: &mut dyn Memory) -> Cycle {
        let (mut next, mut swept) = (0, None);
        while let Some(&victim) = self.victims.get(next) {
            self.note(|machine| {
                Detail::Blaming(Culprit::Rollback(machine.serial_in(victim.entry)))
            });
            match self.config.speculation.aborts {
                AbortPolicy::Selective => self.condemn_dependants(victim),
                AbortPolicy::AllLater => self.condemn_all_later(victim, &mut swept),
            }
            next += 1;
        }

        // Tasks write a line in virtual-time order, so undoing the latest first restores it.
        let mut victims = std::mem::take(&mut self.victims);
        victims.sort_by(|left, right| {
            self.entries[right.entry].time.cmp(&self.entries[left.entry].time)
        });
        let mut answered = self.now() + 1;
        for victim in victims.drain(..) {
            let done = self.undo(victim.entry, memory).max(self.now() + 1);
            self.wheel.schedule(done, Event::AbortProgress(victim.entry));
            self.abort_children(victim);
            self.last_progress = self.last_progress.max(done);
            let waiting = victim
                .depends_on
                .map_or(&mut answered, |entry| &mut self.entries[entry].undo_start);
            *waiting = (done + victim.answer_cycles).max(*waiting);
        }
        self.victims = victims;
        answered
    }

    /// The task unit gets each written line into its L2, and then restores one log entry a cycle.
    fn undo(&mut self, entry: EntryId, memory: &mut dyn Memory) -> Cycle {
        if self.config.ideal.aborts {
            for index in 0..self.caches.signatures.count(entry, AccessKind::Store) {
                let (request, key) = self.rollback_request(entry, index, self.now());
                self.caches.disturb_loads_of(key.line, request.tile);
            }
            self.restore_memory(entry, memory);
            return self.now() + 1;
        }
        let mut done = self.entries[entry].undo_start;
        for index in 0..self.caches.signatures.count(entry, AccessKind::Store) {
            let (request, key) = self.rollback_request(entry, index, done);
            let lookup = self.caches.look_up_permission(&request);
            let mut canary = None;
            if lookup.global {
                self.find_accessors(request.tile, key, request.kind, true);
                let accessors = self.accessors.iter().map(|accessor| &self.entries[accessor.entry]);
                let remote = accessors.filter(|accessor| accessor.tile != request.tile);
                canary = remote.map(|accessor| &accessor.time).max();
            }
            done = self.caches.write_in_l2(&request, lookup, canary);
        }
        done += self.entries[entry].logged_words;
        self.restore_memory(entry, memory);
        done
    }

    pub(super) fn restore_memory(&mut self, entry: EntryId, memory: &mut dyn Memory) {
        #[cfg(test)]
        self.sabotage.maybe_skip_rollback(&mut self.entries[entry].undo_log);
        for undo in self.entries[entry].undo_log.iter().rev() {
            memory.swap(undo.address, undo.size, undo.old_value);
        }
        self.entries[entry].clear_undo_log();
        self.caches.signatures.clear(entry, AccessKind::Store);
    }

    /// The store that undoes the entry's `index`th written line.
    fn rollback_request(&self, entry: EntryId, index: usize, start: Cycle) -> (Request, Key) {
        let key = self.caches.signatures.nth(entry, AccessKind::Store, index);
        (
            Request {
                tile: self.entries[entry].tile,
                line: key.line,
                kind: AccessKind::Store,
                speculative: true,
                start,
            },
            key,
        )
    }

    /// Sends one abort a cycle. A child that is still held in the send buffer needs none.
    fn abort_children(&mut self, Victim { entry, start, .. }: Victim) {
        let tile = self.entries[entry].tile;
        let mut sent = 0;
        for index in 0..self.entries[entry].children.len() {
            let child = self.entries[entry].children[index];
            if self.tiles[tile].send_buffer.holds_back(child) {
                self.destroy_buffered(child, tile);
            } else {
                sent += 1;
                let arrival = self.caches.mesh.send(
                    Message::Abort,
                    ABORT_BYTES,
                    tile,
                    self.tasks[child].tile,
                    start + Cycle::from(sent),
                );
                self.wheel.schedule(arrival, Event::AbortChild { child, parent: entry });
            }
        }
        self.entries[entry].children.clear();
        if let Status::Aborting { awaited, .. } = &mut self.entries[entry].status {
            *awaited += sent;
        }
    }

    #[inline(never)]
    pub(super) fn abort_child(&mut self, child: TaskId, parent: EntryId, workload: &mut W) {
        let (tile, parent_tile) = (self.tasks[child].tile, self.entries[parent].tile);
        let acknowledged = self.caches.mesh.send(
            Message::AbortReply,
            ABORT_REPLY_BYTES,
            tile,
            parent_tile,
            self.now() + 1,
        );
        self.wheel.schedule(acknowledged, Event::AbortProgress(parent));
        match self.tasks[child].place {
            Place::Buffered => self.destroy_buffered(child, parent_tile),
            Place::Idle => {
                self.tiles[tile].idle.remove(child, &self.tasks);
                self.tiles[tile].tied -= 1;
                self.tasks.remove(child);
                self.offer_work(tile, workload);
            }
            Place::CommitQueue(entry) => {
                self.note(|machine| Detail::Blaming(Culprit::Parent(machine.serial_in(parent))));
                self.abort(entry, AbortCause::Parent, Fate::Destroy, workload.memory())
            }
            Place::Requeuing => unreachable!("requeuers have no parent"),
        }
    }

    #[inline(never)]
    pub(super) fn continue_abort(&mut self, entry: EntryId, workload: &mut W) {
        let Status::Aborting { fate, awaited } = &mut self.entries[entry].status else {
            unreachable!("an abort ends only here")
        };
        *awaited -= 1;
        if *awaited > 0 {
            return;
        }
        let fate = *fate;
        self.note(|machine| Detail::AbortEnded { task: machine.serial_in(entry) });
        if self.entries[entry].has_extras {
            self.undo_allocations(entry);
        }
        self.entries[entry].clear();
        let (task, tile) = (self.entries[entry].task, self.entries[entry].tile);
        match fate {
            Fate::Park => {
                self.entries[entry].status = Status::Parked;
                self.promote_if_earliest(entry, workload);
            }
            Fate::Requeue => self.requeue(entry, workload),
            Fate::Destroy => {
                self.vacate(entry);
                self.tiles[tile].tied -= 1;
                self.tasks.remove(task);
                self.offer_work(tile, workload);
            }
        }
    }

    /// Moves a task that has been undone from the commit queue back among the idle.
    pub(super) fn requeue(&mut self, entry: EntryId, workload: &mut W) {
        let (task, tile) = (self.entries[entry].task, self.entries[entry].tile);
        self.vacate(entry);
        // The earliest task keeps its tiebreaker, or equal timestamps could abort each other for ever.
        let time = &self.tasks[task].time;
        if self.config.dispatch.clear_tiebreaker_on_abort
            && self.local_virtual_time(tile).is_some_and(|earliest| earliest < time)
        {
            self.tasks[task].time.tiebreaker = VirtualTime::UNASSIGNED;
        }
        self.make_idle(task, workload);
    }

    fn serial_in(&self, entry: EntryId) -> TaskSerial {
        self.tasks[self.entries[entry].task].serial
    }

    /// Takes an entry out of its commit queue.
    pub(super) fn vacate(&mut self, entry: EntryId) {
        self.tiles[self.entries[entry].tile].commit_queue.remove(entry);
        self.recycle_entry(entry);
    }
}
