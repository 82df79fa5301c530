//! A new task's way from its parent, through a send buffer and the mesh, into a task queue.

use super::execute::Reply;
use super::{Event, FIRST_TILE, Machine};
use crate::ids::{CoreId, Cycle, TileId};
use crate::observer::{Observation, Observer, TaskSerial};
use crate::stats::{Exception, Message, Stall};
use crate::task::{NewTask, Place, TaskId, Tie};
use crate::tile::Outgoing;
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
        let destination = self.place(&child);
        let child = self.send(child, tile, destination, Some(core));
        if let Some(entry) = entry {
            self.entries[entry].children.push(child);
        }
        Some(self.enqueued())
    }

    pub(super) fn enqueue_to_backlog(&mut self, core: CoreId, workload: &mut W) -> Option<Reply> {
        let child = self.take_child(core, workload)?;
        self.backlog.push(child);
        Some(self.enqueued())
    }

    #[inline]
    fn enqueued(&self) -> Reply {
        Reply { value: 0, done: self.now() + self.config.core.enqueue_cycles - 1 }
    }

    #[inline(always)]
    fn take_child(&mut self, core: CoreId, workload: &mut W) -> Option<NewTask<W::Arguments>> {
        let mut descriptor = workload.child(self.cores[core].thread);
        descriptor.argument_count =
            descriptor.argument_count.min(swarmsim_abi::MAX_TASK_ARGUMENTS as u8);
        let domain = match self.cores[core].frame.adopt(&mut descriptor, &mut self.hint_rng) {
            Ok(domain) => domain,
            Err(fault) => {
                self.fault(core, fault, workload);
                return None;
            }
        };
        self.last_serial += 1;
        let child = NewTask { domain, descriptor, serial: TaskSerial(self.last_serial) };
        if self.is_timed() {
            self.observe(Observation::Spawned {
                core: core.index(),
                child: child.serial,
                time: &child.time(),
            });
        }
        Some(child)
    }

    #[inline(always)]
    fn place(&mut self, task: &NewTask<W::Arguments>) -> TileId {
        if task.descriptor.flags.contains(EnqueueFlags::NOHASH) {
            TileId::new((task.descriptor.hint % self.geometry.tile_count() as u64) as usize)
        } else {
            self.placement.tile(task.descriptor.hint, &self.geometry)
        }
    }

    /// Puts a task in a send buffer that has room. `parent` is the core of the task that enqueued it.
    #[inline(always)]
    pub(super) fn send(
        &mut self,
        task: NewTask<W::Arguments>,
        source: TileId,
        destination: TileId,
        parent: Option<CoreId>,
    ) -> TaskId {
        let parent = parent.map(|core| &self.cores[core]);
        let sender = parent.map(|core| core.position_in_tile);
        let parent =
            parent.filter(|core| core.entry().is_some()).map(|core| core.frame.time.clone());
        let time = task.time();
        let task = self.tasks.insert(
            task,
            destination,
            if parent.is_some() { Tie::Tied } else { Tie::Untied },
        );
        let send_buffer = &mut self.tiles[source].send_buffer;
        let in_flight = !send_buffer.is_blocked(destination);
        send_buffer.push(Outgoing { task, time, parent, destination, sender, in_flight });
        if in_flight {
            self.transmit(task, source, destination);
        }
        task
    }

    /// The send buffer adds one cycle.
    #[inline(always)]
    fn transmit(&mut self, task: TaskId, source: TileId, destination: TileId) {
        let bytes = ENQUEUE_BYTES + 8 * usize::from(self.tasks[task].descriptor.argument_count);
        let arrival = self.caches.mesh.send(
            Message::Enqueue,
            bytes,
            source,
            destination,
            self.wheel.now() + 1,
        );
        self.wheel.schedule(arrival, Event::Arrive { task, source, destination });
    }

    #[inline]
    pub(super) fn arrive(
        &mut self,
        task: TaskId,
        source: TileId,
        destination: TileId,
        workload: &mut W,
    ) {
        // A task that an abort has overtaken is acknowledged and dropped.
        let tied = self.tasks.get(task).map(|task| task.is_tied());
        let accepted = tied.is_none_or(|tied| self.tiles[destination].admits(tied));
        let bytes = if accepted { ACK_BYTES } else { NACK_BYTES };
        let replied = self.caches.mesh.send(
            Message::EnqueueReply,
            bytes,
            destination,
            source,
            self.wheel.now(),
        );
        self.wheel.schedule(replied, Event::Reply { task, source, destination, accepted });
        if !accepted {
            self.ledger.stats.queues.nacks += 1;
            self.find_core_for_spiller(destination, workload);
        } else if let Some(tied) = tied {
            self.tiles[destination].tied += usize::from(tied);
            self.make_idle(task, workload);
        }
    }

    #[inline]
    pub(super) fn acknowledged(
        &mut self,
        task: TaskId,
        source: TileId,
        destination: TileId,
        workload: &mut W,
    ) {
        #[cfg(test)]
        if self.sabotage.loses_acknowledgement() {
            return;
        }
        self.tiles[source].send_buffer.remove(task);
        self.tiles[source].send_buffer.unblock(destination);
        for _ in 0..RELEASED_PER_ACK {
            let Some(next) = self.tiles[source].send_buffer.release(destination) else { break };
            self.transmit(next, source, destination);
        }
        self.wake_senders(source);
        if self.tiles[source].stall() == Some(Stall::SendBufferFull) {
            self.offer_work(source, workload);
        }
    }

    pub(super) fn refused(&mut self, task: TaskId, source: TileId, destination: TileId) {
        if let Some(backoff) = self.tiles[source].send_buffer.refuse(task) {
            self.wheel.schedule(self.now() + backoff, Event::Retry { source, destination });
        }
        match self.tasks.get(task).map(|task| task.tie) {
            None => self.tiles[source].send_buffer.remove(task),
            Some(Tie::Untying | Tie::Untied) => self.tiles[source].send_buffer.untie(task),
            Some(Tie::Tied) => {}
        }
        self.wake_senders(source);
    }

    pub(super) fn retry(&mut self, source: TileId, destination: TileId) {
        if let Some(task) = self.tiles[source].send_buffer.retry(destination) {
            self.transmit(task, source, destination);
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
    pub(super) fn feed_backlog(&mut self) {
        self.backlog_is_feeding = false;
        if self.tiles[FIRST_TILE].send_buffer.has_room(None, false)
            && let Some(task) = self.backlog.pop_earliest()
        {
            let destination = self.place(&task);
            self.send(task, FIRST_TILE, destination, None);
            // Spilling a long backlog can keep every core from its tasks, but not for ever.
            self.last_progress = self.last_progress.max(self.now());
            self.start_feeding_backlog();
        }
    }
}
