//! A tile's idle tasks in dispatch order: by virtual time, then class, then arrival.

use std::collections::VecDeque;

use crate::task::{Place, TaskId, Tasks};

#[derive(Debug, Default)]
pub struct IdleQueue {
    /// Each task with its root timestamp, which settles most comparisons without a look at the task.
    tasks: VecDeque<(u64, TaskId)>,
    tied: usize,
}

impl IdleQueue {
    #[inline]
    pub fn len(&self) -> usize {
        self.tasks.len()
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
        self.tasks.insert(position, (key, id));
        self.tied += usize::from(task.is_tied());
    }

    #[inline]
    pub fn remove_at<Arguments>(&mut self, position: usize, tasks: &Tasks<Arguments>) -> TaskId {
        let removed =
            if position == 0 { self.tasks.pop_front() } else { self.tasks.remove(position) };
        let (_, id) = removed.expect("the position is in the queue");
        self.tied -= usize::from(tasks[id].is_tied());
        id
    }

    pub fn remove<Arguments>(&mut self, id: TaskId, tasks: &Tasks<Arguments>) {
        let key = tasks[id].time.root_timestamp();
        let first = self.tasks.partition_point(|&(other_key, _)| other_key < key);
        let offset = self.tasks.range(first..).position(|&(_, other)| other == id);
        self.remove_at(first + offset.expect("an idle task is in its tile's queue"), tasks);
    }

    /// One of the tasks here has been untied.
    #[inline]
    pub fn note_untied(&mut self) {
        self.tied -= 1;
    }

    pub fn clear(&mut self) {
        self.tasks.clear();
        self.tied = 0;
    }
}
