//! A victim takes with it only the tasks that used a line that it wrote.
//! Each such line is checked as a store at the victim's time would be.

use super::Victim;
use crate::machine::Machine;
use crate::observer::Observer;
use crate::workload::{AccessKind, Workload};

impl<W: Workload, O: Observer> Machine<'_, W, O> {
    pub(super) fn condemn_dependants(&mut self, Victim { entry, start, .. }: Victim) {
        for index in 0..self.caches.signatures.count(entry, AccessKind::Store) {
            let (request, key) = self.rollback_request(entry, index, start);
            self.find_accessors(request.tile, key, request.kind, true);
            self.condemn_later_accessors(
                self.entries[entry].time.clone(),
                &request,
                start,
                Some(entry),
            );
        }
    }
}
