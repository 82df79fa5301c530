//! What a core did for a stretch of time, and what came of it.

use swarmsim_machine::Cycle;
use swarmsim_machine::observer::TaskSerial;
use swarmsim_machine::stats::AbortCause;

/// One attempt at a task.
#[derive(Clone, Copy, Debug)]
pub struct Execution {
    pub task: TaskSerial,
    pub function: u64,
    pub timestamp: u64,
    /// How many domains enclose the task's.
    pub depth: u64,
    pub core: usize,
    pub start: Cycle,
    /// When it finished, if it has and is still speculative.
    pub end: Option<Cycle>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Committed,
    /// It could no longer abort, but the cycle limit stopped it.
    Unfinished,
    Aborted(AbortCause),
    /// The core recovers from an abort.
    Flush,
    /// The code outside tasks.
    Main,
    Spill,
    Requeue,
}

#[derive(Clone, Copy, Debug)]
pub struct Stretch {
    pub core: usize,
    pub start: Cycle,
    pub end: Cycle,
    /// Fewer than lie between its ends if it stalled.
    pub cycles: Cycle,
    pub fate: Fate,
    pub execution: Option<Execution>,
}

/// Entries in use, in one tile or in several.
#[derive(Clone, Copy, Debug, Default)]
pub struct Queues {
    pub task_queue: u64,
    pub commit_queue: u64,
    pub send_buffer: u64,
}

impl Queues {
    pub fn combine(self, other: Self, how: impl Fn(u64, u64) -> u64) -> Self {
        Self {
            task_queue: how(self.task_queue, other.task_queue),
            commit_queue: how(self.commit_queue, other.commit_queue),
            send_buffer: how(self.send_buffer, other.send_buffer),
        }
    }

    pub fn plus(self, other: Self) -> Self {
        self.combine(other, |left, right| left + right)
    }
}
