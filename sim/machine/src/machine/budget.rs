//! Bounds on what speculative tasks may hold. One that would pass a bound reruns irrevocably, so
//! speculation exhausts neither the host's memory nor the heap that the earliest task needs.
//!
//! Totals over the chip are summed only when one task has taken another sizeable share.

use super::Machine;
use super::entry::Entry;
use crate::ids::EntryId;
use crate::observer::Observer;
use crate::workload::Workload;

/// The chip's logs together may hold this many times one task's limit.
const LONGEST_LOGS_ON_CHIP: usize = 16;
const LOG_SHARE: usize = 4096;

/// A larger request is more likely a stale value than a need.
const LARGEST_ALLOCATION: u64 = 256 << 20;
const ALLOCATED_BYTES_ON_CHIP: u64 = 2 << 30;
const ALLOCATION_SHARE: u64 = 128 << 10;

impl<W: Workload, O: Observer> Machine<'_, W, O> {
    #[inline]
    pub(super) fn log_is_full(&self, entry: EntryId) -> bool {
        let (logged, limit) =
            (self.entries[entry].log_entries(), self.config.speculation.max_log_entries);
        logged >= limit
            || logged % LOG_SHARE == LOG_SHARE - 1
                && self.total(Entry::log_space) >= LONGEST_LOGS_ON_CHIP * limit
    }

    /// How many more entries the task can log before [`log_is_full`](Self::log_is_full) might hold.
    #[inline]
    pub(super) fn unexamined_log_entries(&self, entry: EntryId) -> usize {
        let logged = self.entries[entry].log_entries();
        let below_limit = self.config.speculation.max_log_entries.saturating_sub(logged);
        below_limit.min(LOG_SHARE - 1 - logged % LOG_SHARE)
    }

    /// Charges an allocation to the task, if it may make it while speculative.
    pub(super) fn reserve_allocation(&mut self, entry: EntryId, bytes: u64) -> bool {
        if bytes > LARGEST_ALLOCATION {
            return false;
        }
        let held = &mut self.entries[entry].allocated_bytes;
        let shares_before = *held / ALLOCATION_SHARE;
        *held += bytes;
        *held / ALLOCATION_SHARE == shares_before
            || self.total(|entry| entry.allocated_bytes) <= ALLOCATED_BYTES_ON_CHIP
    }

    #[cold]
    fn total<T: std::iter::Sum>(&self, share: impl Fn(&Entry) -> T) -> T {
        self.speculative_entries().map(|entry| share(&self.entries[entry])).sum()
    }
}
