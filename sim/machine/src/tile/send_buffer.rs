//! A tile's new tasks, each held until its destination acknowledges it.
//!
//! Every core always has one entry to itself, one more is kept for untied tasks, and one for the
//! spillers. A refusal blocks that destination, which is then retried with exponential backoff.

use index_vec::{IndexVec, index_vec};

use crate::ids::{Cycle, EntryId, TileId};
use crate::task::TaskId;
use crate::virtual_time::VirtualTime;

const FIRST_BACKOFF: u16 = 25;
const LONGEST_BACKOFF: u16 = 1000;

#[derive(Debug)]
pub struct Outgoing {
    pub task: TaskId,
    /// A copy, since the task may run, or be destroyed, before the acknowledgement is back.
    pub time: VirtualTime,
    /// While the task is tied. It is only kept up to date for tasks that are held back.
    parent: Option<EntryId>,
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

    /// Returns whether the task is to be sent at once.
    #[inline(always)]
    pub fn push(
        &mut self,
        task: TaskId,
        time: &VirtualTime,
        (sender, parent): (Option<u8>, Option<EntryId>),
        destination: TileId,
    ) -> bool {
        let takes_own_entry = sender.is_some_and(|sender| {
            self.by_sender[usize::from(sender % 8)] += 1;
            self.by_sender[usize::from(sender % 8)] == 1
        });
        let in_flight = self.routes[destination].backoff == 0;
        self.spare -= usize::from(!takes_own_entry);
        if !in_flight {
            self.waiting += 1;
        }
        // Unlike a push, this builds the entry where it belongs.
        self.entries.extend(std::iter::once_with(|| Outgoing {
            task,
            time: time.clone(),
            parent,
            destination,
            sender,
            in_flight,
        }));
        in_flight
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
    pub fn refuse(&mut self, task: TaskId, is_tied: bool) -> Option<Cycle> {
        let position = self.position(task).expect("the task is buffered");
        self.entries[position].in_flight = false;
        self.entries[position].parent.take_if(|_| !is_tied);
        self.waiting += 1;
        let route = &mut self.routes[self.entries[position].destination];
        route.backoff =
            ((u32::from(route.backoff) * 141 / 100) as u16).clamp(FIRST_BACKOFF, LONGEST_BACKOFF);
        (!std::mem::replace(&mut route.retry_is_scheduled, true)).then_some(route.backoff.into())
    }

    /// The time for a retry has come.
    pub fn note_retry(&mut self, destination: TileId) {
        self.routes[destination].retry_is_scheduled = false;
    }

    /// Marks the most urgent task held for `destination` as sent: untied ones by their own time, and
    /// then tied ones by their parent's.
    pub fn release<'a>(
        &mut self,
        destination: TileId,
        time_of: impl Fn(EntryId) -> &'a VirtualTime,
    ) -> Option<TaskId> {
        let is_held = |entry: &&mut Outgoing| !entry.in_flight & (entry.destination == destination);
        let entry = self.entries.iter_mut().filter(is_held).min_by(|left, right| {
            let [first, second] =
                [left, right].map(|entry| (entry.parent.map(&time_of), &entry.time));
            first.cmp(&second)
        })?;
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
