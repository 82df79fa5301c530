//! The one interface through which checkers and profilers watch the timed region.
//!
//! Every method does nothing by default, so an observer that is off compiles away. Observers cannot
//! change the machine, so they never change a statistic.

use std::ops::Range;

use crate::config::Config;
use crate::geometry::Geometry;
use crate::ids::{CoreId, Cycle};
use crate::stats::{AbortCause, Exception};
use crate::virtual_time::VirtualTime;
use crate::workload::{AccessKind, CallSite, Memory, Op};

/// Names a task from its enqueue on, across aborts and spills. It has one execution at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TaskSerial(pub u64);

/// A load or store by whatever `core` is running, after its conflicts were resolved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    pub core: usize,
    pub kind: AccessKind,
    pub address: u64,
    pub size: u8,
    /// What it reads or writes.
    pub value: u64,
}

#[derive(Clone, Copy)]
#[expect(missing_debug_implementations, reason = "a workload's memory cannot be printed")]
pub enum Observation<'a> {
    /// The clock starts, and this task is pending or running.
    Inherited {
        task: TaskSerial,
    },
    /// The clock stops, with speculation rolled back. Pending tasks were first `HandedBack`.
    RegionEnded {
        memory: &'a dyn Memory,
    },
    HandedBack {
        task: TaskSerial,
    },
    /// `core` starts a task, speculatively unless `Promoted` follows.
    Started {
        core: usize,
        task: TaskSerial,
        time: &'a VirtualTime,
        function: u64,
        arguments: &'a [u64],
    },
    /// The task on `core` can no longer abort.
    Promoted {
        core: usize,
        memory: &'a dyn Memory,
    },
    /// What `core` is running, a task or the main thread, enqueues a task.
    Spawned {
        core: usize,
        child: TaskSerial,
        time: &'a VirtualTime,
    },
    /// It is about to happen: memory still holds the old value.
    Accessed {
        access: Access,
        memory: &'a dyn Memory,
    },
    /// The task on `core` ends. If it was promoted, it thereby commits.
    Finished {
        core: usize,
    },
    Aborted {
        task: TaskSerial,
        cause: AbortCause,
        /// Its share of `core_cycles.aborted`, but for the flush that follows if it was running.
        cycles: Cycle,
    },
    /// Tasks commit in rounds, in no particular order within one.
    Committed {
        task: TaskSerial,
        /// Its share of `core_cycles.committed`.
        cycles: Cycle,
    },
    CommitRoundEnded {
        memory: &'a dyn Memory,
    },
    /// The simulator itself is about to read or change `bytes`, and has resolved the conflicts.
    Claimed {
        bytes: &'a Range<u64>,
        kind: AccessKind,
        memory: &'a dyn Memory,
    },
    /// Every pending task is dropped.
    Discarded,
    /// The machine believes that no task is left.
    Drained,
}

/// What profilers need beyond [`Observation`]s. The machine works these out only for an observer
/// that [wants them](Observer::WANTS_DETAILS).
#[derive(Clone, Copy, Debug)]
pub enum Detail {
    /// From cycle `start`, which may lie ahead, `core` runs a step that ends in `op`. The others are
    /// the addresses of its first instruction and of the one that asks for `op`.
    Stepping { core: usize, start: Cycle, first: Option<u64>, last: Option<u64>, op: Op },
    /// Explains the `Aborted` observations that come next, if their causes have a culprit.
    Blaming(Culprit),
    /// The task's abort has run its course, and will abort no more children.
    AbortEnded { task: TaskSerial },
    /// `core` has spent `cycles`, up to now, on something other than a speculative task.
    Charged { core: usize, duty: Duty, cycles: Cycle },
    /// A block is handed out, even if the clock is stopped. `function` is the running task's.
    Allocated { address: u64, bytes: u64, site: Option<CallSite>, function: Option<u64> },
    /// Every tile reports its entries in use whenever GVT is sampled. `Sampled` follows.
    Queues { tile: usize, task_queue: usize, commit_queue: usize, send_buffer: usize },
    /// GVT's outermost timestamp, and `core_cycles.stall` so far.
    Sampled { gvt: u64, stall_cycles: Cycle },
}

/// What is about to abort tasks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Culprit {
    /// The access that `core` is making, on the line that starts at address `line`.
    Access { core: usize, line: u64 },
    /// The undoing of this task's writes.
    Rollback(TaskSerial),
    /// The abort of this task, their parent.
    Parent(TaskSerial),
    /// The task itself.
    Exception(Exception),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Duty {
    Main,
    /// A whole execution that ended as an irrevocable one.
    Irrevocable {
        /// The part of its cycles that went on moving its children to memory.
        spilling: Cycle,
        /// The cycle limit stopped it.
        truncated: bool,
    },
    /// Recovering from the abort of the task that it was running.
    Flush,
    Spill,
    Requeue,
}

/// The tile of each core.
pub fn tiles_of_cores(config: &Config) -> Vec<usize> {
    let geometry = Geometry::new(config);
    (0..config.cores).map(|core| geometry.tile_of(CoreId::new(core)).index()).collect()
}

pub trait Observer {
    const WANTS_DETAILS: bool = false;

    /// Whether it can be told late of a task's accesses to lines that the task has accessed in the same
    /// way before: in order, but when memory holds newer values, and not at all if the task aborts.
    const ALLOWS_REPEATS: bool = false;

    fn observe(&mut self, _now: Cycle, _observation: Observation<'_>) {}

    fn note(&mut self, _now: Cycle, _detail: Detail) {}

    /// Something wrong that the observer has seen. The machine asks now and then, and stops.
    fn violation(&mut self) -> Option<String> {
        None
    }
}

impl Observer for () {
    const ALLOWS_REPEATS: bool = true;
}

impl<O: Observer> Observer for &mut O {
    const WANTS_DETAILS: bool = O::WANTS_DETAILS;
    const ALLOWS_REPEATS: bool = O::ALLOWS_REPEATS;

    #[inline]
    fn note(&mut self, now: Cycle, detail: Detail) {
        (**self).note(now, detail);
    }

    #[inline]
    fn observe(&mut self, now: Cycle, observation: Observation<'_>) {
        (**self).observe(now, observation);
    }

    fn violation(&mut self) -> Option<String> {
        (**self).violation()
    }
}

impl<O: Observer> Observer for Option<O> {
    const WANTS_DETAILS: bool = O::WANTS_DETAILS;
    const ALLOWS_REPEATS: bool = O::ALLOWS_REPEATS;

    #[inline]
    fn note(&mut self, now: Cycle, detail: Detail) {
        if let Some(observer) = self {
            observer.note(now, detail);
        }
    }

    #[inline]
    fn observe(&mut self, now: Cycle, observation: Observation<'_>) {
        if let Some(observer) = self {
            observer.observe(now, observation);
        }
    }

    fn violation(&mut self) -> Option<String> {
        self.as_mut()?.violation()
    }
}

impl<A: Observer, B: Observer> Observer for (A, B) {
    const WANTS_DETAILS: bool = A::WANTS_DETAILS || B::WANTS_DETAILS;
    const ALLOWS_REPEATS: bool = A::ALLOWS_REPEATS && B::ALLOWS_REPEATS;

    #[inline]
    fn note(&mut self, now: Cycle, detail: Detail) {
        self.0.note(now, detail);
        self.1.note(now, detail);
    }

    #[inline]
    fn observe(&mut self, now: Cycle, observation: Observation<'_>) {
        self.0.observe(now, observation);
        self.1.observe(now, observation);
    }

    fn violation(&mut self) -> Option<String> {
        self.0.violation().or_else(|| self.1.violation())
    }
}
