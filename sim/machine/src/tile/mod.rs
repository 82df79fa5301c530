//! A tile's task unit: its queues, and which of its cores are free.

mod commit_queue;
mod idle_queue;
mod run;
mod send_buffer;
mod set;

use wide::u8x16;

pub use self::commit_queue::CommitQueue;
pub use self::idle_queue::IdleQueue;
pub use self::send_buffer::SendBuffer;
pub use self::set::TileSet;
use crate::config::Config;
use crate::geometry::Geometry;
use crate::ids::{CoreId, Cycle, EntryId, MAX_COMMIT_ENTRIES, TileId, set_bits};
use crate::ledger::Ledger;
use crate::stats::Stall;

/// More tasks than a host can hold.
const UNBOUNDED: usize = 1 << 30;

#[inline(always)]
fn digest(hint: u64) -> u8 {
    (hint.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as u8
}

/// A tile's share of the per-core capacities.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub task_queue: usize,
    pub spill_threshold: usize,
    pub tied: usize,
    pub commit_queue: usize,
    pub send_buffer: usize,
}

impl Limits {
    pub fn new(config: &Config, cores: usize) -> Self {
        if config.ideal.queues {
            let commit_queue = MAX_COMMIT_ENTRIES / config.cores * cores;
            let (spill_threshold, tied) = (UNBOUNDED - 2, UNBOUNDED - 3);
            let (task_queue, send_buffer) = (UNBOUNDED, UNBOUNDED);
            return Self { task_queue, spill_threshold, tied, commit_queue, send_buffer };
        }
        let queues = &config.queues;
        Self {
            task_queue: queues.task_queue_per_core * cores,
            spill_threshold: queues.spill_threshold_per_core * cores,
            tied: queues.tied_limit_per_core * cores,
            commit_queue: queues.commit_queue_per_core * cores,
            send_buffer: queues.send_buffer,
        }
    }
}

#[derive(Debug)]
pub struct Tile {
    pub limits: Limits,
    pub idle: IdleQueue,
    pub commit_queue: CommitQueue,
    /// Entries are made as they are first needed.
    pub free_entries: Vec<EntryId>,
    pub send_buffer: SendBuffer,
    /// Tied tasks, idle or in the commit queue.
    pub tied: usize,
    /// Each running spiller and requeuer keeps a task-queue entry for the requeuer that follows it.
    pub spillers: usize,
    pub requeuers: usize,
    /// Cores that wait for room in the send buffer.
    pub stalled_senders: Vec<CoreId>,
    pub first_core: CoreId,
    /// A byte for each core, made from the hint of its latest task.
    hint_digests: [u8; 8],
    free_cores: u8,
    free_count: u8,
    all_cores: u8,
    /// Why the free cores have not been given work, and since when.
    stall: Option<Stall>,
    waiting_since: Cycle,
}

impl Tile {
    pub fn new(id: TileId, config: &Config, geometry: &Geometry) -> Self {
        let cores = geometry.cores_of(id).len();
        let limits = Limits::new(config, cores);
        Self {
            limits,
            idle: IdleQueue::new(config.ideal.queues),
            commit_queue: CommitQueue::default(),
            free_entries: Vec::new(),
            send_buffer: SendBuffer::new(limits.send_buffer, cores, geometry.tile_count()),
            tied: 0,
            spillers: 0,
            requeuers: 0,
            stalled_senders: Vec::new(),
            first_core: geometry.first_core(id),
            hint_digests: [0; 8],
            free_cores: 0,
            free_count: 0,
            all_cores: u8::MAX >> (8 - cores),
            stall: None,
            waiting_since: 0,
        }
    }

    /// Task-queue entries in use.
    #[inline]
    pub fn occupancy(&self) -> usize {
        self.idle.len() + self.commit_queue.len() + self.spillers + self.requeuers
    }

    /// The last entry is never given to an arriving task.
    #[inline]
    pub fn is_full(&self) -> bool {
        self.occupancy() + 1 >= self.limits.task_queue
    }

    /// Whether an arriving task is acknowledged.
    #[inline]
    pub fn admits(&self, tied: bool) -> bool {
        let Limits { task_queue, tied: tied_limit, commit_queue, .. } = self.limits;
        // A full queue then always has three untied tasks outside the commit queue, so a spiller can
        // keep the earliest and still gain an entry.
        let most_tied = tied_limit.min(task_queue - commit_queue - 4);
        let crowded = || {
            self.occupancy() >= tied_limit
                && self.idle.tied()
                    >= tied_limit * (task_queue - self.commit_queue.len()) / task_queue
        };
        !(self.is_full() || tied && (self.tied >= most_tied || crowded()))
    }

    #[inline]
    pub fn first_free_core(&self) -> Option<CoreId> {
        (self.free_cores != 0).then(|| self.first_core + self.free_cores.trailing_zeros() as usize)
    }

    #[inline]
    pub fn busy_cores(&self) -> impl Iterator<Item = CoreId> + use<> {
        self.busy_cores_among(u8::MAX)
    }

    #[inline(always)]
    fn busy_cores_among(&self, positions: u8) -> impl Iterator<Item = CoreId> + use<> {
        let first_core = self.first_core;
        set_bits((positions & self.all_cores & !self.free_cores).into())
            .map(move |bit| first_core + bit)
    }

    /// Whether dispatch could give a core work, or change the reason why it has none.
    #[inline(always)]
    pub fn may_dispatch(&self) -> bool {
        self.free_cores != 0 && (self.idle.len() > 0 || self.stall.is_some())
    }

    /// Whether it has no task at all, and is not stalled for one that has gone.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.free_cores == self.all_cores
            && self.stall.is_none()
            && self.occupancy() + self.send_buffer.entries().len() == 0
    }

    #[inline]
    pub fn stall(&self) -> Option<Stall> {
        self.stall
    }

    #[inline]
    pub fn set_stall(&mut self, stall: Option<Stall>) {
        self.stall = stall;
    }

    /// Call [`settle`](Self::settle) first.
    #[inline]
    pub fn set_free(&mut self, core: CoreId, free: bool) {
        let bit = 1 << (core.index() - self.first_core.index());
        let was_free = self.free_cores & bit != 0;
        self.free_cores = self.free_cores & !bit | if free { bit } else { 0 };
        self.free_count = self.free_count + u8::from(free) - u8::from(was_free);
    }

    /// The core at `position` is starting a task with this hint.
    #[inline(always)]
    pub fn note_hint(&mut self, position: u8, hint: u64) {
        self.hint_digests[usize::from(position % 8)] = digest(hint);
    }

    /// The busy cores whose latest task has this hint, and rarely another.
    #[inline(always)]
    pub fn cores_that_may_have(&self, hint: u64) -> impl Iterator<Item = CoreId> + use<> {
        let digests: u8x16 = bytemuck::cast([self.hint_digests; 2]);
        self.busy_cores_among(digests.simd_eq(u8x16::splat(digest(hint))).to_bitmask() as u8)
    }

    /// Charges the free cores' cycles so far. It must precede a change of those cores or of the stall.
    #[inline]
    pub fn settle(&mut self, now: Cycle, ledger: &mut Ledger) {
        ledger.wait(self.stall, (now - self.waiting_since) * Cycle::from(self.free_count));
        self.waiting_since = now;
    }

    /// Forgets every task. Their commit-queue entries must have been recycled.
    pub fn clear(&mut self) {
        self.idle.clear();
        self.commit_queue.remove_earliest(self.commit_queue.len());
        self.send_buffer.clear();
        self.stalled_senders.clear();
        (self.tied, self.spillers, self.requeuers, self.stall) = (0, 0, 0, None);
    }
}
