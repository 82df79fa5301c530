//! A victim takes with it every later task on the chip, as in thread-level speculation.
//! Only one that lost no conflict, and wrote nothing, goes alone.

use super::Victim;
use crate::ids::EntryId;
use crate::machine::Machine;
use crate::machine::entry::Fate;
use crate::observer::Observer;
use crate::stats::AbortCause;
use crate::workload::{AccessKind, Workload};

impl<W: Workload, O: Observer> Machine<'_, W, O> {
    /// `swept` is the earliest victim that has taken the later tasks so far.
    pub(super) fn condemn_all_later(&mut self, victim: Victim, swept: &mut Option<EntryId>) {
        let Victim { entry, start, lost_conflict, .. } = victim;
        let wrote = self.caches.signatures.count(entry, AccessKind::Store) > 0;
        let is_left = |machine: &Self, other: EntryId| {
            swept.is_none_or(|swept| machine.entries[other].time <= machine.entries[swept].time)
        };
        if !(is_left(self, entry) && (lost_conflict || wrote)) {
            return;
        }
        for tile in self.geometry.tiles() {
            let left = self.tiles[tile].commit_queue.partition_point(|&other| is_left(self, other));
            for position in (0..left).rev() {
                let later = self.tiles[tile].commit_queue[position];
                if self.entries[later].time <= self.entries[entry].time {
                    break;
                }
                let start = start + self.check_distance(self.entries[entry].tile, tile);
                let taken = Victim { depends_on: Some(entry), ..Victim::new(later, start) };
                self.condemn(taken, AbortCause::Cascade, Fate::Requeue);
            }
        }
        *swept = Some(entry);
    }
}
