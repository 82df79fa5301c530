//! The machine's state and its event loop. Each sibling file adds the methods of one mechanism.

mod abort;
mod access;
mod arbiter;
mod budget;
mod commit;
mod core;
mod dispatch;
mod dump;
mod effect;
mod enqueue;
mod entry;
mod event;
mod execute;
mod frame;
mod gvt;
mod region;
mod repeats;
mod sample;
mod spill;
mod untimed;

use std::ops::Range;
use std::time::Instant;

use index_vec::IndexVec;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use slab::Slab;

pub use self::abort::AbortPolicy;
use self::abort::Victim;
use self::arbiter::Arbiter;
use self::core::Core;
use self::entry::Entry;
use self::event::Event;

use self::spill::Batch;
use crate::backlog::Backlog;
use crate::caches::{Caches, LineMap};
use crate::config::Config;
use crate::geometry::Geometry;
use crate::heap::Heap;
use crate::ids::{CoreId, Cycle, EntryId, MAX_CORES, TileId};
use crate::ledger::Ledger;
use crate::mesh::Mesh;
use crate::observer::{Detail, Observation, Observer};
use crate::placement::{self, Placement};
use crate::run::{Ending, Outcome, Progress, RunError, RunOptions};
use crate::signatures::{Accessor, Signatures};
use crate::task::Tasks;
use crate::tile::{Limits, Tile, TileSet};
use crate::virtual_time::VirtualTime;
use crate::wheel::{Turn, Wheel};
use crate::workload::{Layout, Repeats, ThreadId, TimedRegion, Workload};

/// The main thread runs here, and so do untimed tasks.
const FIRST_CORE: CoreId = CoreId::from_raw_unchecked(0);

/// The backlog drains through this tile's send buffer.
const FIRST_TILE: TileId = TileId::from_raw_unchecked(0);

/// Cycles between progress reports, and between polls of the observer.
const CHECKPOINT_CYCLES: Cycle = 1 << 14;

/// The state of more cores than this outgrows the host's caches, and repays being prefetched.
const CORES_IN_HOST_CACHE: usize = 64;

pub struct Machine<'a, W: Workload, O> {
    config: Config,
    options: RunOptions<'a>,
    geometry: Geometry,
    layout: Layout,
    /// `None` if nothing is timed, or only a sample.
    region: Option<TimedRegion>,

    wheel: Wheel<Event>,
    cores: IndexVec<CoreId, Core>,
    tiles: IndexVec<TileId, Tile>,
    /// Every tile that is not empty, and those that have emptied since GVT was sampled.
    active_tiles: TileSet,
    /// The same for the tiles with a task that [waits](crate::workload::Op::Wait).
    waiting_tiles: TileSet,
    entries: IndexVec<EntryId, Entry>,
    tasks: Tasks<W::Arguments>,
    backlog: Backlog<W::Arguments>,
    backlog_is_feeding: bool,
    batches: Slab<Batch<W::Arguments>>,
    arbiter: Arbiter,
    /// No task earlier than this is unfinished.
    gvt: VirtualTime,
    caches: Caches,
    lines: LineMap,
    placement: Box<dyn Placement>,
    hint_rng: ChaCha8Rng,
    last_tiebreaker: u64,
    last_serial: u64,

    heap: Heap,
    /// Addresses freed by the tasks that are committing, with each one's function.
    committed_frees: Vec<(u64, u64)>,
    /// Freed blocks that share a line with others, and so are zeroed only when no task is running.
    packed_frees: Vec<Range<u64>>,

    /// When the clock was started, if it is running.
    timed_since: Option<Instant>,
    /// Where execution goes on while the clock is stopped.
    untimed_core: CoreId,
    next_checkpoint: Cycle,
    /// The last cycle known to see the earliest task get on.
    last_progress: Cycle,
    ending: Option<Result<Ending, RunError>>,
    ledger: Ledger,
    observer: O,

    /// An L1 that stays empty, for threads that must ask for every access.
    never_hit: Repeats,

    /// Scratch space for checks and aborts.
    accessors: Vec<Accessor>,
    victims: Vec<Victim>,

    #[cfg(test)]
    pub sabotage: crate::tests::Sabotage,
}

impl<'a, W: Workload, O: Observer> Machine<'a, W, O> {
    pub fn new(
        config: &Config,
        options: &RunOptions<'a>,
        layout: Layout,
        region: Option<TimedRegion>,
        observer: O,
    ) -> Result<Self, RunError> {
        // Each user has its own stream, so that changing one mechanism leaves the others' choices alone.
        let [mut hash_rng, mesh_rng, placement_rng, hint_rng] = std::array::from_fn(|stream| {
            let mut rng = ChaCha8Rng::seed_from_u64(options.seed);
            rng.set_stream(stream as u64);
            rng
        });
        let geometry = Geometry::new(config);
        let largest = Limits::new(config, geometry.cores_of(FIRST_TILE).len());
        let signatures = Signatures::new(&config.speculation, geometry.tile_count(), &mut hash_rng);

        let mesh = Mesh::new(config, &geometry, mesh_rng);

        let mut ledger = Ledger::default();
        (ledger.stats.cores, ledger.stats.tiles) = (config.cores, geometry.tile_count());
        for (queue, capacity) in ledger.queues().into_iter().zip([
            largest.task_queue,
            largest.commit_queue,
            largest.send_buffer,
        ]) {
            queue.capacity = capacity;
        }

        Ok(Self {
            config: config.clone(),
            options: *options,
            region,
            wheel: Wheel::new(),
            cores: (0..config.cores)
                .map(|core| Core::new(CoreId::new(core), config, &geometry))
                .collect(),
            tiles: geometry.tiles().map(|tile| Tile::new(tile, config, &geometry)).collect(),
            active_tiles: TileSet::default(),
            waiting_tiles: TileSet::default(),
            entries: IndexVec::new(),
            tasks: Tasks::default(),
            backlog: Backlog::default(),
            backlog_is_feeding: false,
            batches: Slab::new(),
            arbiter: Arbiter::new(&geometry, &mesh),
            gvt: VirtualTime::default(),
            caches: Caches::new(config, mesh, signatures, &mut hash_rng)?,
            lines: LineMap::default(),
            placement: placement::build(config, &geometry, placement_rng),
            hint_rng,
            last_tiebreaker: 0,
            last_serial: 0,
            heap: Heap::new(layout.heap.clone(), config.cores),
            committed_frees: Vec::new(),
            packed_frees: Vec::new(),
            timed_since: None,
            untimed_core: FIRST_CORE,
            next_checkpoint: 0,
            last_progress: 0,
            ending: None,
            ledger,
            observer,
            never_hit: Repeats::new(&config.l1)?,
            accessors: Vec::new(),
            victims: Vec::new(),
            #[cfg(test)]
            sabotage: Default::default(),
            geometry,
            layout,
        })
    }

    pub fn run(mut self, workload: &mut W) -> Result<Outcome, RunError> {
        self.cores[FIRST_CORE].start_main(0);
        if self.region == Some(TimedRegion::Whole)
            || self.options.sample.is_some_and(|sample| sample.skip == 0)
        {
            self.begin_region(Some(FIRST_CORE), workload);
        }
        let ending = loop {
            match self.ending.take() {
                Some(ending) => break ending,
                None if self.is_timed() => self.run_timed(workload),
                None => self.run_untimed(workload),
            }
        };
        self.close(ending, workload)
    }

    /// For a machine that has no timed region.
    pub fn run_without_clock(mut self, workload: &mut W) -> Result<Outcome, RunError> {
        self.cores[FIRST_CORE].start_main(0);
        self.run_untimed(workload);
        let ending = self.ending.take().expect("only the end can stop it");
        self.close(ending, workload)
    }

    fn close(
        mut self,
        ending: Result<Ending, RunError>,
        workload: &W,
    ) -> Result<Outcome, RunError> {
        // A violation explains whatever else went wrong.
        if let Some(violation) = self.observer.violation() {
            return Err(RunError::Verification(violation));
        }
        let ending = ending?;
        let mut stats = self.ledger.close(|function| workload.function_name(function));
        stats.cycles = self.wheel.now();
        for branches in
            self.cores.iter().filter_map(|core| Some(core.pipeline.as_ref()?.branches()))
        {
            stats.branches.conditional += branches.conditional;
            stats.branches.mispredicted += branches.mispredicted;
        }
        stats.caches = self.caches.stats;
        stats.traffic = self.caches.mesh.traffic;
        Ok(Outcome { ending, stats })
    }

    /// Runs until the clock stops. Whatever stops it empties the wheel.
    #[inline(never)]
    fn run_timed(&mut self, workload: &mut W) {
        let looks_ahead = self.cores.len() > CORES_IN_HOST_CACHE;
        while self.is_timed() {
            let Some(cycle) = self.wheel.next_cycle() else { return self.report_stuck(workload) };
            if cycle > self.next_checkpoint {
                self.checkpoint(cycle, workload);
                continue;
            }
            self.move_to(cycle);
            while let Some(event) = self.wheel.pop_event() {
                if looks_ahead {
                    self.prefetch_next_event();
                }

                self.handle(event, workload);
                self.rewind_disturbed(workload);
            }
            while let Some(core) = self.wheel.pop_core() {
                self.caches.turn.cores_passed = self.caches.turn.cores_passed.max(core.index());
                if looks_ahead {
                    self.prefetch_core(self.wheel.guess_next_core(core), workload);
                }
                self.step_core(core, workload);
                while let Some(thread) = workload.take_misled() {
                    self.catch_up_with_repeats(CoreId::new(thread.core()), workload);
                }
                self.rewind_disturbed(workload);
            }
            self.caches.turn.cores_passed = MAX_CORES;
        }
    }

    #[inline(always)]
    fn prefetch_next_event(&self) {
        if let Some(&(Event::Arrive(_, task) | Event::Untie(task))) = self.wheel.peek_event() {
            self.tasks.prefetch(task);
        }
    }

    #[inline(always)]
    fn prefetch_core(&self, index: usize, workload: &W) {
        if let Some(core) = self.cores.raw.get(index) {
            crate::prefetch_lines::<3>(core);
            self.caches.repeats[CoreId::new(index)].prefetch();
            workload.prefetch(ThreadId::of_core(index));
        }
    }

    /// The next thing to happen is at `cycle`, which is past the checkpoint.
    #[cold]
    fn checkpoint(&mut self, cycle: Cycle, workload: &mut W) {
        let limit = self.options.max_cycles.unwrap_or(Cycle::MAX);
        if cycle > limit {
            self.move_to(limit);
            self.caches.turn.cores_passed = MAX_CORES;
            self.ledger.stats.truncated = true;
            self.end(Ok(Ending::Truncated), workload);
        } else if let Some(violation) = self.observer.violation() {
            self.end(Err(RunError::Verification(violation)), workload);
        }
        self.next_checkpoint = (cycle + CHECKPOINT_CYCLES).min(limit);
        self.report_progress();
    }

    fn report_progress(&self) {
        if let Some(on_progress) = self.options.on_progress {
            let (stats, running) =
                (&self.ledger.stats, self.cores.iter().map(|core| core.instructions).sum::<u64>());
            let instructions = stats.instructions.committed
                + stats.instructions.aborted
                + stats.instructions.untimed
                + running;
            on_progress(Progress {
                timed: self.is_timed(),
                cycles: self.now(),
                tasks_committed: stats.tasks.committed,
                instructions,
            });
        }
    }

    #[inline]
    fn is_timed(&self) -> bool {
        self.timed_since.is_some()
    }

    #[inline]
    fn now(&self) -> Cycle {
        self.wheel.now()
    }

    #[inline]
    fn move_to(&mut self, cycle: Cycle) {
        if cycle != self.now() {
            self.caches.turn = Turn { cycle, cores_passed: 0 };
        }
        self.wheel.move_to(cycle);
        self.caches.mesh.move_to(cycle);
    }

    #[inline]
    fn fresh_tiebreaker(&mut self) -> u64 {
        self.last_tiebreaker += 1;
        self.last_tiebreaker
    }

    #[inline]
    fn observe(&mut self, observation: Observation<'_>) {
        self.observer.observe(self.wheel.now(), observation);
    }

    #[inline(always)]
    fn note(&mut self, detail: impl FnOnce(&Self) -> Detail) {
        if O::WANTS_DETAILS {
            let detail = detail(self);
            self.observer.note(self.wheel.now(), detail);
        }
    }
}
