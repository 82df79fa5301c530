//! A tile's new tasks, each held until its destination acknowledges it.
//!
//! Every core always has one entry to itself, one more is kept for untied tasks, and one for the
//! spillers. A refusal blocks that destination, which is then retried with exponential backoff.

use index_vec::{IndexVec, index_vec};

use crate::ids::{Cycle, TileId};
use crate::task::TaskId;
use crate::virtual_time::VirtualTime;

const FIRST_BACKOFF: u16 = 25;
const LONGEST_BACKOFF: u16 = 1000;

#[derive(Debug)]
pub struct Outgoing {
    pub task: TaskId,
    /// A copy, since the task may run, or be destroyed, before the acknowledgement is back.
    pub time: VirtualTime,
    /// The parent's time, while the task is tied.
    pub parent: Option<VirtualTime>,
    pub destination: TileId,
    /// The position in the tile of the core whose task enqueued it.
    pub sender: Option<u8>,
    pub in_flight: bool,
}

#[derive(Clone, Copy, Debug, Default)]
struct Route {
    /// Zero unless the destination is blocked.
    backoff: u16,
    retry_is_scheduled: bool,
}

#[derive(Debug)]
pub struct SendBuffer {
    entries: Vec<Outgoing>,
    waiting: usize,
    by_sender: [u32; 8],
    cores: usize,
    /// Entries that are not in use, not a core's own, and not the spillers'.
    spare: usize,
    capacity: usize,
    routes: IndexVec<TileId, Route>,
}

impl SendBuffer {
    pub fn new(capacity: usize, cores: usize, tiles: usize) -> Self {
        let (spare, routes) = (capacity - cores - 1, index_vec![Route::default(); tiles]);
        Self { entries: Vec::new(), waiting: 0, by_sender: [0; 8], cores, spare, capacity, routes }
    }

    #[inline]
    pub fn entries(&self) -> &[Outgoing] {
        &self.entries
    }

    /// Whether any task is held up by a refusal.
    #[inline]
    pub fn is_backed_up(&self) -> bool {
        self.waiting > 0
    }

    #[inline]
    pub fn has_room(&self, sender: Option<u8>, tied: bool) -> bool {
        self.spare > usize::from(tied)
            || sender.is_some_and(|sender| self.by_sender[usize::from(sender)] == 0)
    }

    #[inline]
    pub fn is_blocked(&self, destination: TileId) -> bool {
        self.routes[destination].backoff != 0
    }

    #[inline(always)]
    pub fn push(&mut self, entry: Outgoing) {
        let takes_own_entry = entry.sender.is_some_and(|sender| {
            self.by_sender[usize::from(sender)] += 1;
            self.by_sender[usize::from(sender)] == 1
        });
        self.spare -= usize::from(!takes_own_entry);
        self.waiting += usize::from(!entry.in_flight);
        self.entries.push(entry);
    }

    #[inline(always)]
    pub fn remove(&mut self, task: TaskId) {
        let entry = self.entries.swap_remove(self.position(task).expect("the task is buffered"));
        let frees_own_entry = entry.sender.is_some_and(|sender| {
            self.by_sender[usize::from(sender)] -= 1;
            self.by_sender[usize::from(sender)] == 0
        });
        self.spare += usize::from(!frees_own_entry);
        self.waiting -= usize::from(!entry.in_flight);
    }

    /// Whether the task is here and not on its way.
    #[inline]
    pub fn holds_back(&self, task: TaskId) -> bool {
        self.waiting > 0
            && self.position(task).is_some_and(|position| !self.entries[position].in_flight)
    }

    /// Raises the task, if it is here, to the priority of the untied.
    pub fn untie(&mut self, task: TaskId) {
        if let Some(position) = self.position(task) {
            self.entries[position].parent = None;
        }
    }

    #[inline]
    pub fn unblock(&mut self, destination: TileId) {
        self.routes[destination].backoff = 0;
    }

    /// Holds a refused task back. Returns the delay until a retry, unless one is already scheduled.
    pub fn refuse(&mut self, task: TaskId) -> Option<Cycle> {
        let position = self.position(task).expect("the task is buffered");
        self.entries[position].in_flight = false;
        self.waiting += 1;
        let route = &mut self.routes[self.entries[position].destination];
        route.backoff =
            ((u32::from(route.backoff) * 141 / 100) as u16).clamp(FIRST_BACKOFF, LONGEST_BACKOFF);
        (!std::mem::replace(&mut route.retry_is_scheduled, true)).then_some(route.backoff.into())
    }

    /// The time for a retry has come: gives the task to try. With none left, the block is lifted.
    pub fn retry(&mut self, destination: TileId) -> Option<TaskId> {
        self.routes[destination].retry_is_scheduled = false;
        let task = self.release(destination);
        if task.is_none() {
            self.unblock(destination);
        }
        task
    }

    /// Marks the most urgent task held for `destination` as sent: untied ones by their own time, and
    /// then tied ones by their parent's.
    #[inline]
    pub fn release(&mut self, destination: TileId) -> Option<TaskId> {
        if self.waiting == 0 {
            return None;
        }
        let held = self
            .entries
            .iter_mut()
            .filter(|entry| !entry.in_flight && entry.destination == destination);
        let entry = held
            .min_by(|left, right| (&left.parent, &left.time).cmp(&(&right.parent, &right.time)))?;
        entry.in_flight = true;
        self.waiting -= 1;
        Some(entry.task)
    }

    pub fn clear(&mut self) {
        *self = Self::new(self.capacity, self.cores, self.routes.len());
    }

    #[inline]
    fn position(&self, task: TaskId) -> Option<usize> {
        self.entries.iter().position(|entry| entry.task == task)
    }
}
