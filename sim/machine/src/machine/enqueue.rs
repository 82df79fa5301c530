//! A new task's way from its parent, through a send buffer and the mesh, into a task queue.

use super::event::Trip;
use super::execute::Reply;
use super::{Event, FIRST_TILE, Machine};
use crate::ids::{CoreId, Cycle, EntryId, TileId};
use crate::observer::{Observation, Observer, TaskSerial};
use crate::stats::{Exception, Message, Stall};
use crate::task::{Place, TaskId, Tie};
use crate::workload::{EnqueueFlags, Workload};

const ENQUEUE_BYTES: usize = 12;
const ACK_BYTES: usize = 4;
const NACK_BYTES: usize = 2;

/// An acknowledgement shows that there is room, so this many held tasks follow it.
const RELEASED_PER_ACK: usize = 2;

impl<W: Workload, O: Observer> Machine<'_, W, O> {
    #[inline(never)]
    pub(super) fn enqueue_from_task(&mut self, core: CoreId, workload: &mut W) -> Option<Reply> {
        self.end_stall(core);
        let (tile, sender, entry) =
            (self.cores[core].tile, self.cores[core].position_in_tile, self.cores[core].entry());
        if let Some(entry) = entry
            && self.entries[entry].children.len() >= self.config.speculation.max_children
        {
            return self.raise(entry, Exception::TooManyChildren, workload);
        }

        let send_buffer = &self.tiles[tile].send_buffer;
        if !send_buffer.has_room(Some(sender), entry.is_some()) {
            // Room at the destination may take a spiller, which may need this very core. So the
            // earliest task does not wait for it: its children overflow to memory.
            if entry.is_none() && send_buffer.is_backed_up() {
                let reply = self.enqueue_to_backlog(core, workload)?;
                return Some(Reply { done: self.charge_overflow(core, reply.done), ..reply });
            }
            self.cores[core].stalled_since = Some(self.now());
            self.tiles[tile].stalled_senders.push(core);
            return None;
        }

        let child = self.take_child(core, workload)?;
        self.place(child);
        self.send(child, tile, Some(sender), entry);
        if let Some(entry) = entry {
            self.entries[entry].children.push(child);
        }
        Some(self.enqueued())
    }

    pub(super) fn enqueue_to_backlog(&mut self, core: CoreId, workload: &mut W) -> Option<Reply> {
        let child = self.take_child(core, workload)?;
        self.backlog.push(self.tasks.remove(child));
        Some(self.enqueued())
    }

    #[inline]
    fn enqueued(&self) -> Reply {
        Reply { value: 0, done: self.now() + self.config.core.enqueue_cycles - 1 }
    }

    #[inline(always)]
    fn take_child(&mut self, core: CoreId, workload: &mut W) -> Option<TaskId> {
        let parent = &self.cores[core];
        let (id, child) = self.tasks.add(TaskSerial(self.last_serial + 1), parent.tile);
        child.descriptor = workload.child(parent.thread);
        child.descriptor.argument_count =
            child.descriptor.argument_count.min(swarmsim_abi::MAX_TASK_ARGUMENTS as u8);
        child.time.timestamp = child.descriptor.timestamp;
        match parent.frame.adopt(&mut child.descriptor, &mut self.hint_rng) {
            Ok(domain) => child.time.domain = domain,
            Err(fault) => {
                self.tasks.remove(id);
                self.fault(core, fault, workload);
                return None;
            }
        }
        self.last_serial += 1;
        if self.timed_since.is_some() {
            let spawned =
                Observation::Spawned { core: core.index(), child: child.serial, time: &child.time };
            self.observer.observe(self.wheel.now(), spawned);
        }
        Some(id)
    }

    #[inline(always)]
    fn place(&mut self, task: TaskId) {
        let task = &mut self.tasks[task];
        task.tile = if task.descriptor.flags.contains(EnqueueFlags::NOHASH) {
            TileId::new((task.descriptor.hint % self.geometry.tile_count() as u64) as usize)
        } else {
            self.placement.tile(task.descriptor.hint, &self.geometry)
        };
    }

    /// Puts a placed task in a send buffer that has room. If a task enqueued it, `sender` is the position of
    /// that task's core in the tile, and `parent` is its entry unless it is irrevocable.
    #[inline(always)]
    pub(super) fn send(
        &mut self,
        id: TaskId,
        source: TileId,
        sender: Option<u8>,
        parent: Option<EntryId>,
    ) {
        let task = &mut self.tasks[id];
        task.tie = if parent.is_some() { Tie::Tied } else { Tie::Untied };
        let (send_buffer, destination) = (&mut self.tiles[source].send_buffer, task.tile);
        if send_buffer.push(id, &task.time, (sender, parent), destination) {
            self.transmit(id, Trip::new(source, destination));
        }
    }

    /// The send buffer adds one cycle.
    #[inline(always)]
    fn transmit(&mut self, task: TaskId, trip: Trip) {
        let bytes = ENQUEUE_BYTES + 8 * usize::from(self.tasks[task].descriptor.argument_count);
        let ([source, destination], sent) = (trip.ends(), self.now() + 1);
        let arrival = self.caches.mesh.send(Message::Enqueue, bytes, source, destination, sent);
        self.wheel.schedule(arrival, Event::Arrive(trip, task));
    }

    #[inline(always)]
    pub(super) fn arrive(&mut self, task: TaskId, trip: Trip, workload: &mut W) {
        let ([source, destination], now) = (trip.ends(), self.now());
        // A task that an abort has overtaken is acknowledged and dropped.
        let tied = self.tasks.get(task).map(|task| task.is_tied());
        if tied.is_some_and(|tied| !self.tiles[destination].admits(tied)) {
            return self.turn_away(task, trip, workload);
        }
        let replied =
            self.caches.mesh.send(Message::EnqueueReply, ACK_BYTES, destination, source, now);
        self.wheel.schedule(replied, Event::Acknowledge(trip, task));
        if let Some(tied) = tied {
            self.tiles[destination].tied += usize::from(tied);
            self.active_tiles.insert(destination);
            self.make_idle(task, workload);
        }
    }

    #[inline(never)]
    fn turn_away(&mut self, task: TaskId, trip: Trip, workload: &mut W) {
        let ([source, destination], now) = (trip.ends(), self.now());
        let replied =
            self.caches.mesh.send(Message::EnqueueReply, NACK_BYTES, destination, source, now);
        self.wheel.schedule(replied, Event::Refuse(trip, task));
        self.ledger.stats.queues.nacks += 1;
        self.find_core_for_spiller(destination, workload);
    }

    #[inline(always)]
    pub(super) fn acknowledged(&mut self, task: TaskId, trip: Trip, workload: &mut W) {
        #[cfg(test)]
        if self.sabotage.loses_acknowledgement() {
            return;
        }
        let [source, destination] = trip.ends();
        let send_buffer = &mut self.tiles[source].send_buffer;
        send_buffer.remove(task);
        send_buffer.unblock(destination);
        if send_buffer.is_backed_up() {
            (0..RELEASED_PER_ACK).all(|_| self.release_held(trip));
        }
        self.wake_senders(source);
        if self.tiles[source].stall() == Some(Stall::SendBufferFull) {
            self.offer_work(source, workload);
        }
    }

    /// Sends the most urgent task that is held for the trip. Returns false if there is none.
    #[inline(never)]
    fn release_held(&mut self, trip: Trip) -> bool {
        let [source, destination] = trip.ends();
        let time_of = |entry: EntryId| &self.entries[entry].time;
        let task = self.tiles[source].send_buffer.release(destination, time_of);
        task.map(|task| self.transmit(task, trip)).is_some()
    }

    #[inline(never)]
    pub(super) fn refused(&mut self, task: TaskId, trip: Trip) {
        let [source, _] = trip.ends();
        let tie = self.tasks.get(task).map(|task| task.tie);
        let send_buffer = &mut self.tiles[source].send_buffer;
        if let Some(backoff) = send_buffer.refuse(task, tie == Some(Tie::Tied)) {
            self.wheel.schedule(self.wheel.now() + backoff, Event::Retry(trip));
        }
        if tie.is_none() {
            send_buffer.remove(task);
        }
        self.wake_senders(source);
    }

    /// With no task left to try, the block is lifted.
    #[inline(never)]
    pub(super) fn retry(&mut self, trip: Trip) {
        let [source, destination] = trip.ends();
        self.tiles[source].send_buffer.note_retry(destination);
        if !self.release_held(trip) {
            self.tiles[source].send_buffer.unblock(destination);
        }
    }

    /// Destroys a child that no task queue has accepted. If it is on its way, the reply frees its entry.
    pub(super) fn destroy_buffered(&mut self, task: TaskId, source: TileId) {
        debug_assert_eq!(self.tasks[task].place, Place::Buffered);
        self.tasks.remove(task);
        if self.tiles[source].send_buffer.holds_back(task) {
            self.tiles[source].send_buffer.remove(task);
            self.wake_senders(source);
        }
    }

    /// Something has changed for those that wait on the tile's send buffer, so they try again.
    #[inline(always)]
    pub(super) fn wake_senders(&mut self, tile: TileId) {
        let next_cycle: Cycle = self.now() + 1;
        while let Some(core) = self.tiles[tile].stalled_senders.pop() {
            self.wheel.wake(core, next_cycle);
        }
        if tile == FIRST_TILE {
            self.start_feeding_backlog();
        }
    }

    #[inline]
    pub(super) fn start_feeding_backlog(&mut self) {
        if !self.backlog_is_feeding && self.backlog.earliest().is_some() {
            self.backlog_is_feeding = true;
            self.wheel.schedule(self.now() + 1, Event::FeedBacklog);
        }
    }

    /// The backlog drains in order, one task a cycle.
    #[inline(never)]
    pub(super) fn feed_backlog(&mut self) {
        self.backlog_is_feeding = false;
        if self.tiles[FIRST_TILE].send_buffer.has_room(None, false)
            && let Some(task) = self.backlog.pop_earliest()
        {
            let task = self.tasks.insert(task, FIRST_TILE);
            self.place(task);
            self.send(task, FIRST_TILE, None, None);
            self.active_tiles.insert(FIRST_TILE);
            // Spilling a long backlog can keep every core from its tasks, but not for ever.
            self.last_progress = self.last_progress.max(self.now());
            self.start_feeding_backlog();
        }
    }
}
