//! A commit-queue entry: all that is needed to commit or to undo one execution of a task.

use crate::ids::{CoreId, Cycle, TileId};
use crate::stats::Work;
use crate::task::TaskId;
use crate::virtual_time::VirtualTime;

/// Logs that grew past this are not kept for the entry's next task.
const KEPT_LOG_ENTRIES: usize = 4096;

/// An undo-log entry is 16 bytes.
pub const LOG_ENTRIES_PER_LINE: u64 = 4;

/// What becomes of an aborted task. A later variant overrides an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    /// It keeps its entry and read set, until it is the earliest task or its reads turn out stale.
    Park,
    Requeue,
    Destroy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Running(CoreId),
    Finished,
    /// As good as finished, but it may not commit; see [`Op::Wait`](crate::workload::Op::Wait).
    Waiting,
    /// Its writes are undone. It awaits the end of their cost, and its children's acknowledgements.
    Aborting {
        fate: Fate,
        awaited: u32,
    },
    Parked,
}

#[derive(Clone, Copy, Debug)]
pub struct Undo {
    pub address: u64,
    pub old_value: u64,
    pub size: u8,
}

#[derive(Debug)]
#[repr(C, align(64))]
pub struct Entry {
    pub time: VirtualTime,
    pub status: Status,
    pub task: TaskId,
    pub tile: TileId,
    pub flags: u8,
    /// Whether it has allocated, freed or sent a heartbeat. If not, only the first two of the host's
    /// cache lines here need be touched.
    pub has_extras: bool,
    /// The hardware logs aligned words, so a store that straddles two counts twice.
    pub logged_words: u64,
    /// Known once it has left its core.
    pub work: Work,
    pub children: Vec<TaskId>,
    pub undo_log: Vec<Undo>,
    pub heartbeats: u64,
    pub allocations: Vec<u64>,
    pub allocated_bytes: u64,
    pub frees: Vec<u64>,
    /// While a rollback is being costed: when the tasks that must be undone before this one are.
    pub undo_start: Cycle,
}

impl Entry {
    pub fn new(tile: TileId) -> Self {
        Self {
            time: VirtualTime::default(),
            status: Status::Finished,
            task: TaskId::default(),
            tile,
            work: Work::default(),
            flags: 0,
            has_extras: false,
            heartbeats: 0,
            children: Vec::new(),
            undo_log: Vec::new(),
            logged_words: 0,
            allocations: Vec::new(),
            allocated_bytes: 0,
            frees: Vec::new(),
            undo_start: 0,
        }
    }

    /// `gvt` is `None` if no task is unfinished.
    #[inline]
    pub fn can_commit(&self, gvt: Option<&VirtualTime>) -> bool {
        matches!(self.status, Status::Finished) && gvt.is_none_or(|gvt| self.time <= *gvt)
    }

    #[inline]
    pub fn log_entries(&self) -> usize {
        let extras = if self.has_extras { self.allocations.len() + self.frees.len() } else { 0 };
        self.logged_words as usize + extras
    }

    /// The same, with the undo log's last line counted whole. Running ahead never starts a line.
    pub fn log_space(&self) -> usize {
        let words = self.logged_words.next_multiple_of(LOG_ENTRIES_PER_LINE);
        words as usize + self.allocations.len() + self.frees.len()
    }

    /// Forgets everything that the execution did.
    #[inline]
    pub fn clear(&mut self) {
        self.children.clear();
        self.clear_undo_log();
        self.flags = 0;
        if std::mem::take(&mut self.has_extras) {
            self.allocations.clear();
            self.frees.clear();
            (self.heartbeats, self.allocated_bytes) = (0, 0);
        }
    }

    #[inline]
    pub fn clear_undo_log(&mut self) {
        self.undo_log.clear();
        self.undo_log.shrink_to(KEPT_LOG_ENTRIES);
        self.logged_words = 0;
    }
}
