//! A tile's idle tasks in dispatch order: by virtual time, then class, then arrival.

use std::collections::BTreeMap;

use super::run::Run;
use crate::task::{Class, Place, Task, TaskId, Tasks};
use crate::virtual_time::VirtualTime;

/// An unbounded queue keeps between half this many and this many tasks where dispatch can see them.
const NEAR_TASKS: usize = if cfg!(test) { 16 } else { 1024 };

#[derive(Debug)]
pub struct IdleQueue {
    /// Each task with enough of its time to settle most comparisons without a look at the task.
    tasks: Run<(Summary, TaskId)>,
    len: usize,
    tied: usize,
    /// This many of the first are known to be waiting for running tasks with their hints.
    pub waiting: usize,
    most_near: usize,
    /// The tasks that go after all those, by time, class and turn. Inserting among millions stays cheap.
    far: BTreeMap<(VirtualTime, Class, i64), TaskId>,
    turns: i64,
}

/// Part of a task's place in the order, which is good for as long as the task is idle.
#[derive(Clone, Copy, Debug)]
struct Summary {
    domain: usize,
    /// The earliest timestamp with which a new, plain task of that domain goes after it.
    followed_from: u64,
}

impl Summary {
    #[inline(always)]
    fn of<Arguments>(task: &Task<Arguments>) -> Self {
        let is_late =
            (task.time.tiebreaker == VirtualTime::UNASSIGNED) & (task.class() != Class::Plain);
        Self {
            domain: task.time.domain_identity(),
            followed_from: task.time.timestamp + u64::from(is_late),
        }
    }
}

/// Returns the test of whether `task` goes after another.
#[inline(always)]
fn goes_after<Arguments>(
    task: &Task<Arguments>,
    tasks: &Tasks<Arguments>,
) -> impl Fn(&(Summary, TaskId)) -> bool {
    let (domain, timestamp) = (task.time.domain_identity(), task.time.timestamp);
    let is_usual =
        (task.time.tiebreaker == VirtualTime::UNASSIGNED) & (task.class() == Class::Plain);
    // Otherwise the summary cannot settle a tie.
    let doubtful = if is_usual { 0 } else { 2 };
    #[inline(always)]
    move |&(summary, other)| {
        if summary.domain == domain && summary.followed_from.wrapping_sub(timestamp) >= doubtful {
            return summary.followed_from <= timestamp;
        }
        !task.goes_before(&tasks[other])
    }
}

impl IdleQueue {
    pub fn new(is_unbounded: bool) -> Self {
        let most_near = if is_unbounded { NEAR_TASKS } else { usize::MAX };
        Self {
            tasks: Run::default(),
            len: 0,
            tied: 0,
            waiting: 0,
            most_near,
            far: BTreeMap::new(),
            turns: 0,
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn tied(&self) -> usize {
        self.tied
    }

    #[inline]
    pub fn head(&self) -> Option<TaskId> {
        self.tasks.first().map(|&(_, id)| id)
    }

    #[inline]
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = TaskId> + ExactSizeIterator {
        self.tasks.iter().map(|&(_, id)| id)
    }

    #[inline(always)]
    pub fn get(&self, position: usize) -> Option<TaskId> {
        self.tasks.get(position).map(|&(_, id)| id)
    }

    #[inline]
    pub fn insert<Arguments>(&mut self, id: TaskId, tasks: &mut Tasks<Arguments>) {
        tasks[id].place = Place::Idle;
        let task = &tasks[id];
        let (summary, goes_after) = (Summary::of(task), goes_after(task, tasks));
        self.len += 1;
        self.tied += usize::from(task.is_tied());
        match self.tasks.split_last() {
            Some((last, rest)) if !goes_after(last) => {
                let position = rest.partition_point(goes_after);
                self.waiting = self.waiting.min(position);
                self.tasks.insert(position, (summary, id))
            }
            _ if self.far.is_empty() => self.tasks.push((summary, id)),
            _ => self.put_far(id, 1, tasks),
        }
        if self.tasks.len() > self.most_near {
            let (_, latest) = self.tasks.remove(self.most_near);
            self.waiting = self.waiting.min(self.most_near);
            self.put_far(latest, -1, tasks);
        }
    }

    /// Among equals it goes last if `side` is 1, and first if it is -1.
    #[cold]
    fn put_far<Arguments>(&mut self, id: TaskId, side: i64, tasks: &Tasks<Arguments>) {
        self.turns += 1;
        self.far.insert((tasks[id].time.clone(), tasks[id].class(), side * self.turns), id);
    }

    #[cold]
    fn bring_near<Arguments>(&mut self, tasks: &Tasks<Arguments>) {
        while self.tasks.len() < self.most_near / 2
            && let Some((_, id)) = self.far.pop_first()
        {
            self.tasks.push((Summary::of(&tasks[id]), id));
        }
    }

    #[inline(always)]
    pub fn remove_at<Arguments>(&mut self, position: usize, tasks: &Tasks<Arguments>) -> TaskId {
        let (_, id) = self.tasks.remove(position);
        self.waiting -= usize::from(position < self.waiting);
        self.len -= 1;
        self.tied -= usize::from(tasks[id].is_tied());
        if !self.far.is_empty() {
            self.bring_near(tasks);
        }
        id
    }

    pub fn remove<Arguments>(&mut self, id: TaskId, tasks: &Tasks<Arguments>) {
        if let Some(position) = self.tasks.iter().rposition(|&(_, other)| other == id) {
            self.remove_at(position, tasks);
            return;
        }
        let with_turn = |turn| (tasks[id].time.clone(), tasks[id].class(), turn);
        let mut equals = self.far.range(with_turn(i64::MIN)..with_turn(i64::MAX));
        let (key, _) = equals.rfind(|&(_, &other)| other == id).expect("an idle task is queued");
        self.far.remove(&key.clone());
        self.len -= 1;
        self.tied -= usize::from(tasks[id].is_tied());
    }

    /// One of the tasks here has been untied.
    #[inline]
    pub fn note_untied(&mut self) {
        self.tied -= 1;
    }

    pub fn clear(&mut self) {
        self.tasks.clear();
        self.far.clear();
        (self.len, self.tied, self.waiting) = (0, 0, 0);
    }
}
