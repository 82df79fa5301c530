//! A sequence that is mostly taken from at the front, and added to anywhere. Unlike a ring buffer it is
//! one slice, which is quicker to search and to shift.

use std::ops::Deref;

#[derive(Debug)]
pub struct Run<T> {
    items: Vec<T>,
    /// The items before this one have been taken.
    first: usize,
}

impl<T> Default for Run<T> {
    fn default() -> Self {
        Self { items: Vec::new(), first: 0 }
    }
}

impl<T> Deref for Run<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.items[self.first..]
    }
}

impl<T: Copy> Run<T> {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.items.len() - self.first
    }

    #[inline(always)]
    pub fn first(&self) -> Option<&T> {
        self.items.get(self.first)
    }

    #[inline(always)]
    pub fn push(&mut self, item: T) {
        self.reclaim();
        self.items.push(item);
    }

    #[inline(always)]
    pub fn insert(&mut self, position: usize, item: T) {
        if self.first > 0 && position <= self.len() / 2 {
            self.items.copy_within(self.first..self.first + position, self.first - 1);
            self.first -= 1;
            self.items[self.first + position] = item;
        } else {
            self.reclaim();
            self.items.insert(self.first + position, item);
        }
    }

    #[inline(always)]
    pub fn remove(&mut self, position: usize) -> T {
        let item = self.items[self.first + position];
        if position > self.len() / 2 {
            self.items.remove(self.first + position);
            return item;
        }
        if position > 0 {
            self.items.copy_within(self.first..self.first + position, self.first + 1);
        }
        self.first += 1;
        item
    }

    pub fn clear(&mut self) {
        self.items.clear();
        self.first = 0;
    }

    /// Keeps the items within few of the host's cache lines.
    #[inline(always)]
    fn reclaim(&mut self) {
        if self.first > 16 + self.len() / 2 {
            self.items.drain(..std::mem::take(&mut self.first));
        }
    }
}
