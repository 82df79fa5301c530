//! A tile's commit-queue entries that are in use, earliest first.

use std::cell::Cell;
use std::ops::Deref;

use crate::ids::EntryId;

#[derive(Debug, Default)]
pub struct CommitQueue {
    entries: Vec<EntryId>,
    /// This many of the first are known to have finished.
    finished: Cell<usize>,
}

impl Deref for CommitQueue {
    type Target = [EntryId];

    #[inline(always)]
    fn deref(&self) -> &[EntryId] {
        &self.entries
    }
}

impl CommitQueue {
    /// `goes_after` tells whether the new entry is later than another.
    #[inline(always)]
    pub fn insert(&mut self, entry: EntryId, goes_after: impl Fn(&EntryId) -> bool) {
        match self.entries.split_last() {
            Some((last, rest)) if !goes_after(last) => {
                let position = rest.partition_point(goes_after);
                self.finished.set(self.finished.get().min(position));
                self.entries.insert(position, entry);
            }
            _ => self.entries.push(entry),
        }
    }

    pub fn remove(&mut self, entry: EntryId) {
        let position = self.iter().rposition(|&other| other == entry).expect("the entry is in use");
        self.finished.set(self.finished.get().min(position));
        self.entries.remove(position);
    }

    #[inline]
    pub fn remove_earliest(&mut self, count: usize) {
        self.finished.set(self.finished.get().saturating_sub(count));
        self.entries.drain(..count);
    }

    #[inline(always)]
    pub fn first_unfinished(&self, is_finished: impl Fn(EntryId) -> bool) -> Option<EntryId> {
        loop {
            let entry = *self.entries.get(self.finished.get())?;
            if !is_finished(entry) {
                return Some(entry);
            }
            self.finished.set(self.finished.get() + 1);
        }
    }

    /// Must be called when a finished task aborts.
    #[inline]
    pub fn note_unfinished(&mut self, entry: EntryId) {
        let mut finished = self.entries[..self.finished.get()].iter();
        if let Some(position) = finished.rposition(|&other| other == entry) {
            self.finished.set(position);
        }
    }
}
