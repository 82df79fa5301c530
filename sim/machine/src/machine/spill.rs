//! Spillers and requeuers: the irrevocable software tasks that move tasks to memory and back.
//!
//! Each costs its instructions and its cache accesses. A batch may mix domains; otherwise a queue
//! full of tasks in different domains could never be relieved.

use swarmsim_abi::LINE_BYTES;

use super::Machine;
use super::core::Activity;
use super::entry::Fate;
use crate::caches::Buffer;
use crate::ids::{CoreId, Cycle, TileId};
use crate::observer::Observer;
use crate::stats::{AbortCause, Stall};
use crate::task::{Class, NewTask, Place, REQUEUER, TaskId};
use crate::virtual_time::VirtualTime;
use crate::workload::{AccessKind, TaskDescriptor, Workload};

/// A descriptor in memory, without its arguments.
const DESCRIPTOR_BYTES: u64 = 24;

/// The tasks of one spiller.
#[derive(Debug)]
pub struct Batch<Arguments> {
    /// Latest first, once the spiller is done.
    pub tasks: Vec<NewTask<Arguments>>,
    bytes: u64,
}

fn bytes_in_memory<Arguments>(task: &NewTask<Arguments>) -> u64 {
    DESCRIPTOR_BYTES + 8 * u64::from(task.descriptor.argument_count)
}

/// The requeuer of a batch whose earliest task is `next`.
fn requeuer_for<Arguments: Default>(batch: usize, next: &NewTask<Arguments>) -> NewTask<Arguments> {
    let height = if let Class::Requeuer { height } = next.class() { height + 1 } else { 1 };
    let timestamp = next.descriptor.timestamp;
    let descriptor = TaskDescriptor {
        function: batch as u64,
        timestamp,
        hint: height,
        argument_count: 1,
        ..Default::default()
    };
    NewTask { domain: next.domain.clone(), descriptor, serial: REQUEUER }
}

impl<W: Workload, O: Observer> Machine<'_, W, O> {
    /// Enough spillers are wanted to bring the queue a little below its threshold.
    #[inline(always)]
    pub(super) fn wants_spiller(&self, tile: TileId) -> bool {
        let tile = &self.tiles[tile];
        let Some(excess) = tile.occupancy().checked_sub(tile.limits.spill_threshold) else {
            return false;
        };
        let candidates = (tile.idle.len() - tile.idle.tied()).min(excess + 3);
        // The head stays, and the requeuer takes one entry back.
        let kept =
            1 + usize::from(tile.idle.head().is_some_and(|head| !self.tasks[head].is_tied()));
        candidates.saturating_sub(kept).div_ceil(self.config.spill.batch) > tile.spillers
    }

    /// A full queue has refused a task. If no core is about to spill, the earliest running task makes way.
    pub(super) fn find_core_for_spiller(&mut self, tile: TileId, workload: &mut W) {
        if !self.tiles[tile].is_full() || self.tiles[tile].spillers > 0 || !self.wants_spiller(tile)
        {
            return;
        }
        let cores = || self.geometry.cores_of(tile).map(|core| &self.cores[core]);
        if cores().any(|core| matches!(core.activity, Activity::Free | Activity::Flushing)) {
            return self.offer_work(tile, workload);
        }
        if let Some((_, entry)) =
            cores().filter_map(|core| Some((&core.frame.time, core.entry()?))).min()
        {
            self.abort(entry, AbortCause::TaskQueueFull, Fate::Requeue, workload.memory());
        }
    }

    pub(super) fn start_spiller(&mut self, core: CoreId) {
        let tile = self.cores[core].tile;
        let earliest = self.local_virtual_time(tile).expect("a crowded queue has an earliest task");
        self.cores[core].held_time =
            VirtualTime::unassigned(earliest.domain.clone(), earliest.timestamp);
        let batch = self
            .batches
            .insert(Batch { tasks: Vec::with_capacity(self.config.spill.batch), bytes: 0 })
            as u32;
        self.cores[core].activity = Activity::Spiller { batch };
        self.tiles[tile].spillers += 1;
        self.ledger.stats.queues.spillers += 1;
        // Taking two at once ensures that a spiller frees more entries than its requeuer needs.
        let started = self.now() + self.config.core.dequeue_cycles;
        let done = (0..2).fold(started, |cycle, _| {
            self.spill_one(core, batch, cycle).expect("two tasks can be spilled")
        });
        self.wheel.wake(core, done);
    }

    pub(super) fn step_spiller(&mut self, core: CoreId, batch: u32, workload: &mut W) {
        if self.batches[batch as usize].tasks.len() < self.config.spill.batch
            && let Some(done) = self.spill_one(core, batch, self.now())
        {
            return self.wheel.wake(core, done);
        }
        let tasks = &mut self.batches[batch as usize].tasks;
        tasks.sort_by(|left, right| right.compare(left));
        let requeuer =
            requeuer_for(batch as usize, tasks.last().expect("a batch has two tasks or more"));
        let tile = self.cores[core].tile;
        let requeuer = self.tasks.insert(requeuer, tile);
        self.tiles[tile].spillers -= 1;
        self.tiles[tile].idle.insert(requeuer, &mut self.tasks);
        self.charge_activity(core);
        self.free_core(core, workload);
    }

    /// Moves the latest untied task, but never the head, to memory. Returns when that is done.
    fn spill_one(&mut self, core: CoreId, batch: u32, start: Cycle) -> Option<Cycle> {
        let idle = &mut self.tiles[self.cores[core].tile].idle;
        let position = idle
            .iter()
            .rposition(|task| !self.tasks[task].is_tied())
            .filter(|&position| position > 0)?;
        let task = idle.remove_at(position, &self.tasks);
        let task = self.tasks.remove(task);
        let held_time = &mut self.cores[core].held_time;
        if task.time() < *held_time {
            *held_time = task.time();
        }

        let (offset, bytes) = (self.batches[batch as usize].bytes, bytes_in_memory(&task));
        self.batches[batch as usize].bytes += bytes;
        self.batches[batch as usize].tasks.push(task);
        self.ledger.stats.queues.spilled += 1;
        Some(self.move_descriptor(
            core,
            self.batch_address(batch) + offset,
            bytes,
            AccessKind::Store,
            start,
        ))
    }

    /// Why a requeuer should not run now. One that is not the head must not bring on another spill.
    pub(super) fn requeuer_obstacle(&self, tile: TileId, is_head: bool) -> Option<Stall> {
        let tile = &self.tiles[tile];
        if tile.is_full()
            || !is_head
                && tile.occupancy() + self.config.spill.requeue_batch >= tile.limits.spill_threshold
        {
            return Some(Stall::TaskQueueFull);
        }
        (!tile.send_buffer.has_room(None, false)).then_some(Stall::SendBufferFull)
    }

    pub(super) fn start_requeuer(&mut self, core: CoreId, task: TaskId) {
        self.tasks[task].place = Place::Requeuing;
        self.tiles[self.cores[core].tile].requeuers += 1;
        self.cores[core].held_time = self.tasks[task].time.clone();
        self.read_next_descriptor(core, task, 0, self.now() + self.config.core.dequeue_cycles);
    }

    fn read_next_descriptor(&mut self, core: CoreId, task: TaskId, restored: u16, start: Cycle) {
        let number = self.tasks[task].descriptor.function as u32;
        let batch = &self.batches[number as usize];
        let bytes = bytes_in_memory(batch.tasks.last().expect("a requeuer has tasks left"));
        let done = self.move_descriptor(
            core,
            self.batch_address(number) + batch.bytes - bytes,
            bytes,
            AccessKind::Load,
            start,
        );
        self.cores[core].activity = Activity::Requeuer { task, restored };
        self.wheel.wake(core, done);
    }

    /// Enqueues the task just read. A requeuer never waits: on a full send buffer it yields its core.
    pub(super) fn step_requeuer(
        &mut self,
        core: CoreId,
        requeuer: TaskId,
        restored: u16,
        workload: &mut W,
    ) {
        let (tile, number) =
            (self.cores[core].tile, self.tasks[requeuer].descriptor.function as usize);
        if self.tiles[tile].send_buffer.has_room(None, false) {
            let batch = &mut self.batches[number];
            let task = batch.tasks.pop().expect("a requeuer has tasks left");
            batch.bytes -= bytes_in_memory(&task);
            let task = self.tasks.insert(task, tile);
            self.send(task, tile, None, None);
            self.ledger.stats.queues.refilled += 1;
            if usize::from(restored + 1) < self.config.spill.requeue_batch
                && !self.batches[number].tasks.is_empty()
            {
                return self.read_next_descriptor(core, requeuer, restored + 1, self.now());
            }
        }

        self.tiles[tile].requeuers -= 1;
        if let Some(next) = self.batches[number].tasks.last() {
            self.tasks[requeuer].time = next.time();
            self.tasks[requeuer].descriptor = requeuer_for(number, next).descriptor;
            self.tiles[tile].idle.insert(requeuer, &mut self.tasks);
        } else {
            self.batches.remove(number);
            self.tasks.remove(requeuer);
        }
        self.charge_activity(core);
        self.free_core(core, workload);
    }

    /// An irrevocable task has written a child to the backlog, as a spiller would. Returns when it can go on.
    pub(super) fn charge_overflow(&mut self, core: CoreId, start: Cycle) -> Cycle {
        self.ledger.stats.queues.overflowed += 1;
        self.start_feeding_backlog();
        // The backlog grows down from the top of the buffer; a task is taken to have one argument.
        let bytes = DESCRIPTOR_BYTES + 8;
        let address = (self.backlog.iter().len() as u64 * bytes).wrapping_neg();
        let done = self.move_descriptor(core, address, bytes, AccessKind::Store, start);
        self.cores[core].overflow_cycles += done - start;
        done
    }

    fn batch_address(&self, batch: u32) -> u64 {
        u64::from(batch) * self.config.spill.batch as u64 * LINE_BYTES
    }

    fn move_descriptor(
        &mut self,
        core: CoreId,
        address: u64,
        bytes: u64,
        kind: AccessKind,
        start: Cycle,
    ) -> Cycle {
        let instructions = self.config.spill.instructions_per_task;
        self.ledger.stats.instructions.spill += instructions;
        let lines = address / LINE_BYTES..=(address + (bytes - 1)) / LINE_BYTES;
        lines.fold(start, |cycle, line| {
            self.caches.access_unchecked(core, Buffer::SpilledTasks.line(line), kind, cycle)
        }) + instructions
    }
}
