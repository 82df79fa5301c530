//! The one interface through which checkers and profilers watch the timed region.
//!
//! Every method does nothing by default, so an observer that is off compiles away. Observers cannot
//! change the machine, so they never change a statistic.

use std::ops::Range;

use crate::ids::Cycle;
use crate::stats::AbortCause;
use crate::virtual_time::VirtualTime;
use crate::workload::{AccessKind, Memory};

/// Names a task from its enqueue on, across aborts and spills. It has one execution at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TaskSerial(pub u64);

/// A load or store by whatever `core` is running, after its conflicts were resolved.
#[derive(Clone, Copy, Debug)]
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
    },
    /// Tasks commit in rounds, in no particular order within one.
    Committed {
        task: TaskSerial,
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

pub trait Observer {
    fn observe(&mut self, _now: Cycle, _observation: Observation<'_>) {}

    /// Something wrong that the observer has seen. The machine asks now and then, and stops.
    fn violation(&mut self) -> Option<String> {
        None
    }
}

impl Observer for () {}

impl<O: Observer> Observer for &mut O {
    #[inline]
    fn observe(&mut self, now: Cycle, observation: Observation<'_>) {
        (**self).observe(now, observation);
    }

    fn violation(&mut self) -> Option<String> {
        (**self).violation()
    }
}

impl<A: Observer, B: Observer> Observer for (A, B) {
    #[inline]
    fn observe(&mut self, now: Cycle, observation: Observation<'_>) {
        self.0.observe(now, observation);
        self.1.observe(now, observation);
    }

    fn violation(&mut self) -> Option<String> {
        self.0.violation().or_else(|| self.1.violation())
    }
}
