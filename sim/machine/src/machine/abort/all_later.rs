//! A victim takes with it every later task on the chip, as in thread-level speculation.
//! Only one that lost no conflict, and wrote nothing, goes alone.

use super::Victim;
use crate::machine::Machine;
use crate::machine::entry::Fate;
use crate::observer::Observer;
use crate::stats::AbortCause;
use crate::workload::{AccessKind, Workload};

impl<W: Workload, O: Observer> Machine<'_, W, O> {
    pub(super) fn condemn_all_later(&mut self, victim: Victim) {
        let Victim { entry, start, lost_conflict, depends_on, .. } = victim;
        let wrote = !self.caches.signatures.keys(entry, AccessKind::Store).is_empty();
        // One that was taken along is later than the one that took it, which took the rest too.
        if depends_on.is_some() || !(lost_conflict || wrote) {
            return;
        }
        for tile in self.geometry.tiles() {
            for position in (0..self.tiles[tile].commit_queue.len()).rev() {
                let later = self.tiles[tile].commit_queue[position];
                if self.entries[later].time <= self.entries[entry].time {
                    break;
                }
                let start = start + self.check_distance(self.entries[entry].tile, tile);
                let taken = Victim { depends_on: Some(entry), ..Victim::new(later, start) };
                self.condemn(taken, AbortCause::Cascade, Fate::Requeue);
            }
        }
    }
}
