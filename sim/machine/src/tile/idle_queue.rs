//! A tile's idle tasks in dispatch order: by virtual time, then class, then arrival.

use std::collections::{BTreeMap, VecDeque};

use crate::task::{Class, Place, TaskId, Tasks};
use crate::virtual_time::VirtualTime;

/// An unbounded queue keeps between half this many and this many tasks where dispatch can see them.
const NEAR_TASKS: usize = if cfg!(test) { 16 } else { 1024 };

#[derive(Debug)]
pub struct IdleQueue {
    /// Each task with its root timestamp, which settles most comparisons without a look at the task.
    tasks: VecDeque<(u64, TaskId)>,
    tied: usize,
    most_near: usize,
    /// The tasks that go after all those, by time, class and turn. Inserting among millions stays cheap.
    far: BTreeMap<(VirtualTime, Class, i64), TaskId>,
    turns: i64,
}

impl IdleQueue {
    pub fn new(is_unbounded: bool) -> Self {
        let most_near = if is_unbounded { NEAR_TASKS } else { usize::MAX };
        Self { tasks: VecDeque::new(), tied: 0, most_near, far: BTreeMap::new(), turns: 0 }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.tasks.len() + self.far.len()
    }

    #[inline]
    pub fn tied(&self) -> usize {
        self.tied
    }

    #[inline]
    pub fn head(&self) -> Option<TaskId> {
        self.tasks.front().map(|&(_, id)| id)
    }

    #[inline]
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = TaskId> + ExactSizeIterator {
        self.tasks.iter().map(|&(_, id)| id)
    }

    #[inline]
    pub fn insert<Arguments>(&mut self, id: TaskId, tasks: &mut Tasks<Arguments>) {
        tasks[id].place = Place::Idle;
        let task = &tasks[id];
        let key = task.time.root_timestamp();
        let goes_after = |&(other_key, other): &(u64, TaskId)| {
            other_key < key
                || other_key == key
                    && (&tasks[other].time, tasks[other].class()) <= (&task.time, task.class())
        };
        let mut position = self.tasks.partition_point(|&(other_key, _)| other_key <= key);
        if position > 0 && !goes_after(&self.tasks[position - 1]) {
            position = self.tasks.partition_point(goes_after);
        }
        self.tied += usize::from(task.is_tied());
        if position == self.tasks.len() && !self.far.is_empty() {
            return self.put_far(id, 1, tasks);
        }
        self.tasks.insert(position, (key, id));
        if self.tasks.len() > self.most_near
            && let Some((_, latest)) = self.tasks.pop_back()
        {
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
    fn bring_near(&mut self) {
        while self.tasks.len() < self.most_near / 2
            && let Some(((time, ..), id)) = self.far.pop_first()
        {
            self.tasks.push_back((time.root_timestamp(), id));
        }
    }

    #[inline]
    pub fn remove_at<Arguments>(&mut self, position: usize, tasks: &Tasks<Arguments>) -> TaskId {
        let removed =
            if position == 0 { self.tasks.pop_front() } else { self.tasks.remove(position) };
        let (_, id) = removed.expect("the position is in the queue");
        self.tied -= usize::from(tasks[id].is_tied());
        if !self.far.is_empty() {
            self.bring_near();
        }
        id
    }

    pub fn remove<Arguments>(&mut self, id: TaskId, tasks: &Tasks<Arguments>) {
        let key = tasks[id].time.root_timestamp();
        let first = self.tasks.partition_point(|&(other_key, _)| other_key < key);
        if let Some(offset) = self.tasks.range(first..).position(|&(_, other)| other == id) {
            self.remove_at(first + offset, tasks);
            return;
        }
        let with_turn = |turn| (tasks[id].time.clone(), tasks[id].class(), turn);
        let mut equals = self.far.range(with_turn(i64::MIN)..with_turn(i64::MAX));
        let (key, _) = equals.rfind(|&(_, &other)| other == id).expect("an idle task is queued");
        self.far.remove(&key.clone());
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
        self.tied = 0;
    }
}
