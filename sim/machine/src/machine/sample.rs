//! Timing a window of a long program, measured in committed heartbeats.

use super::Machine;
use super::execute::Reply;
use crate::ids::{CoreId, EntryId};
use crate::observer::Observer;
use crate::virtual_time::VirtualTime;
use crate::workload::Workload;

impl<W: Workload, O: Observer> Machine<'_, W, O> {
    pub(super) fn heartbeat(&mut self, core: CoreId, workload: &mut W) -> Option<Reply> {
        if let Some(entry) = self.cores[core].entry() {
            self.entries[entry].heartbeats += 1;
        } else if self.is_timed() {
            self.ledger.stats.heartbeats += 1;
            if self.heartbeats_left() == Some(0) {
                self.end_region(workload);
                self.untimed_core = core;
                return None;
            }
        } else if let Some(sample) = self.options.sample.as_mut().filter(|sample| sample.skip > 0) {
            sample.skip -= 1;
            if sample.skip == 0 {
                self.begin_region(Some(core), workload);
                return None;
            }
        }
        Some(Reply { value: 0, done: self.now() })
    }

    #[inline]
    fn heartbeats_left(&self) -> Option<u64> {
        Some(self.options.sample?.measure?.get().saturating_sub(self.ledger.stats.heartbeats))
    }

    /// Whether the running task has already passed the end of the window.
    pub(super) fn has_overrun_sample(&self, entry: EntryId) -> bool {
        self.heartbeats_left().is_some_and(|left| self.entries[entry].heartbeats >= left)
    }

    /// The task that holds the window's last heartbeat, if it can commit at `gvt`. No later one may.
    pub(super) fn last_sampled_task(&self, gvt: Option<&VirtualTime>) -> Option<VirtualTime> {
        let mut left = self.heartbeats_left()?;
        let entries = self.speculative_entries().map(|entry| &self.entries[entry]);
        let mut beating: Vec<_> =
            entries.filter(|entry| entry.heartbeats > 0 && entry.can_commit(gvt)).collect();
        beating.sort_by_key(|entry| &entry.time);
        let last = beating.into_iter().find(|entry| {
            left = left.saturating_sub(entry.heartbeats);
            left == 0
        });
        last.map(|entry| entry.time.clone())
    }
}
