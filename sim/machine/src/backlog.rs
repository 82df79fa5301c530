//! The unbounded queue of tasks that are not on the chip: those that the main thread enqueued, those
//! that overflowed from an irrevocable task, and all of them while the clock is stopped.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;

use crate::task::NewTask;

/// Spare capacity beyond this is given back, since tasks that leave here may be spilled elsewhere.
const MAX_SPARE: usize = 1 << 20;

#[derive(Debug)]
struct InOrder<Arguments>(NewTask<Arguments>);

impl<Arguments> Ord for InOrder<Arguments> {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.compare(&other.0).then_with(|| self.0.serial.cmp(&other.0.serial))
    }
}

impl<Arguments> PartialOrd for InOrder<Arguments> {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<Arguments> PartialEq for InOrder<Arguments> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl<Arguments> Eq for InOrder<Arguments> {}

#[derive(Debug, Default)]
pub struct Backlog<Arguments> {
    tasks: BinaryHeap<Reverse<InOrder<Arguments>>>,
}

impl<Arguments> Backlog<Arguments> {
    pub fn push(&mut self, task: NewTask<Arguments>) {
        self.tasks.push(Reverse(InOrder(task)));
    }

    pub fn pop_earliest(&mut self) -> Option<NewTask<Arguments>> {
        if self.tasks.capacity() - self.tasks.len() > MAX_SPARE {
            self.tasks.shrink_to(self.tasks.len() + MAX_SPARE / 2);
        }
        self.tasks.pop().map(|Reverse(InOrder(task))| task)
    }

    #[inline]
    pub fn earliest(&self) -> Option<&NewTask<Arguments>> {
        self.tasks.peek().map(|Reverse(InOrder(task))| task)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &NewTask<Arguments>> {
        self.tasks.iter().map(|Reverse(InOrder(task))| task)
    }

    pub fn clear(&mut self) {
        self.tasks.clear();
    }
}
