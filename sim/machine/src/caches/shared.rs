//! A request's path beyond its tile: the L3 bank and its directory, other tiles, and memory.

use super::directory::Entry;
use super::l3::{Address, Outcome};
use super::tags::Slot;
use super::{Caches, Request, l2};
use crate::ids::{CoreId, Cycle, Line, TileId, scale};
use crate::stats::Message;
use crate::virtual_time::VirtualTime;
use crate::workload::AccessKind;

const REQUEST_BYTES: usize = 8;
const DATA_BYTES: usize = swarmsim_abi::LINE_BYTES as usize;
const ACKNOWLEDGE_BYTES: usize = 2;
const VIRTUAL_TIME_BYTES: usize = 16;

/// Where a line lives in the L3.
#[derive(Clone, Copy, Debug)]
struct Home {
    bank: TileId,
    hash: u32,
    controller: usize,
}

impl Caches {
    /// Serves a request that left the L2 at `sent`. `held` is the L2's copy, if it has one.
    pub(super) fn fetch_from_directory(
        &mut self,
        request: &Request,
        mut held: Option<Slot>,
        canary: Option<&VirtualTime>,
        sent: Cycle,
    ) -> (Slot, Cycle) {
        let &Request { tile, line, kind, .. } = request;
        if kind == AccessKind::Load
            && let Some(slot) = held.take_if(|slot| self.l2.tags.state(*slot) & l2::WRITABLE != 0)
        {
            // The new canary will cover only writers, so it must not guard a line that can be stored to.
            self.evict_from_l2(tile, slot, request.start);
        }

        let (home, entry) = (self.home(line), self.directory.entry(line));
        let request_bytes =
            REQUEST_BYTES + if request.speculative { VIRTUAL_TIME_BYTES } else { 0 };
        let message =
            if kind == AccessKind::Load { Message::GetShared } else { Message::GetExclusive };
        let at_bank =
            self.mesh.send(message, request_bytes, tile, home.bank, sent) + self.latency.l3;
        let mut ready = self.bring_into_l3(line, entry, home, at_bank);

        let mut others = self.directory.tiles(entry, Some(tile));
        while let Some(other) = others.next(&self.directory, |group| group.to_probe(kind)) {
            ready = ready.max(self.probe(
                other,
                line,
                entry,
                kind,
                (home.bank, request_bytes, at_bank),
            ));
        }

        let writable = kind == AccessKind::Store
            || held.is_none() && !self.directory.known_elsewhere(entry, tile);
        self.directory.update(entry, tile, |group, bit| {
            group.sharers |= bit;
            group.owner |= if writable { bit } else { 0 };
        });

        let (message, bytes) = if held.is_some() {
            (Message::Acknowledge, ACKNOWLEDGE_BYTES)
        } else {
            (Message::Data, DATA_BYTES)
        };
        let done = self.mesh.send(
            message,
            bytes + if canary.is_some() { VIRTUAL_TIME_BYTES } else { 0 },
            home.bank,
            tile,
            ready,
        );
        let slot = held.unwrap_or_else(|| self.make_room_in_l2(tile, line, sent));
        *self.l2.tags.state_mut(slot) |= if writable { l2::WRITABLE } else { 0 };
        self.l2.set_canary(tile, slot, canary);
        (slot, done)
    }

    #[inline(always)]
    fn home(&self, line: Line) -> Home {
        let hash = self.l3.hash(line);
        let cores = self.geometry.core_count();
        Home {
            // Each core brings an equal run of sets to its tile's bank.
            bank: self.geometry.tile_of(CoreId::new(scale(hash, cores))),
            hash,
            controller: scale(hash << 24, self.controllers.len()),
        }
    }

    /// Returns the cycle at which the bank has the line.
    #[inline(always)]
    fn bring_into_l3(&mut self, line: Line, entry: Entry, home: Home, at_bank: Cycle) -> Cycle {
        match self.l3.access(Address { line, hash: home.hash, entry }, &mut self.directory) {
            Outcome::Hit => {
                self.stats.l3.hits += 1;
                return at_bank;
            }
            Outcome::Filled => {}
            Outcome::Full(slot, victim) => {
                let victim_home = self.recall_from_l2s(victim, at_bank);
                if self.l3.displace(slot, line, home.hash) {
                    self.send_to_memory(REQUEST_BYTES + DATA_BYTES, victim_home, at_bank);
                }
            }
        }
        self.stats.l3.misses += 1;
        let read = self.send_to_memory(REQUEST_BYTES, home, at_bank) + self.latency.memory;
        let router = self.controllers[home.controller].router;
        self.mesh.send(Message::Memory, DATA_BYTES, router, home.bank, read)
    }

    /// Returns the cycle at which the controller takes the request up.
    #[inline(always)]
    fn send_to_memory(&mut self, bytes: usize, home: Home, start: Cycle) -> Cycle {
        let controller = &mut self.controllers[home.controller];
        let arrival = self.mesh.send(Message::Memory, bytes, home.bank, controller.router, start);
        controller.serve(arrival, self.mesh.first_tracked_cycle())
    }

    /// The L3 is evicting the line.
    fn recall_from_l2s(&mut self, line: Line, start: Cycle) -> Home {
        let (home, entry) = (self.home(line), self.directory.entry(line));
        let mut sharers = self.directory.tiles(entry, None);
        while let Some(sharer) = sharers.next(&self.directory, |group| group.sharers) {
            self.probe(sharer, line, entry, AccessKind::Store, (home.bank, REQUEST_BYTES, start));
        }
        home
    }

    /// Has `tile` yield the line to an access of `kind`, by a message of `bytes` that `bank` sends at
    /// `start`. Returns the cycle at which the bank has the answer.
    fn probe(
        &mut self,
        tile: TileId,
        line: Line,
        entry: Entry,
        kind: AccessKind,
        (bank, bytes, start): (TileId, usize, Cycle),
    ) -> Cycle {
        let (group, bit) = self.directory.bits_of(entry, tile);
        let (message, must_yield) = match kind {
            AccessKind::Load => (Message::Downgrade, group.owner & bit != 0),
            AccessKind::Store => (Message::Invalidate, group.sharers & bit != 0),
        };
        let message = if must_yield { message } else { Message::Check };
        let mut answered = self.mesh.send(message, bytes, bank, tile, start) + self.latency.l2;
        let mut dirty = false;
        if must_yield {
            let slot = self
                .l2
                .find(tile, line)
                .expect("the directory lists only tiles that hold the line");
            if self.recall_from_l1s(tile, slot, line, kind, 0) {
                answered += self.latency.l1;
            }
            dirty = self.yield_l2_copy(tile, slot, line, entry, kind);
        }
        let was_accessed = self.update_sticky_bits(tile, line, entry);
        let (message, bytes) = if dirty {
            (Message::Data, DATA_BYTES)
        } else {
            (Message::Acknowledge, ACKNOWLEDGE_BYTES)
        };
        self.mesh.send(
            message,
            bytes + if was_accessed { VIRTUAL_TIME_BYTES } else { 0 },
            tile,
            bank,
            answered,
        )
    }

    #[inline(always)]
    fn make_room_in_l2(&mut self, tile: TileId, line: Line, start: Cycle) -> Slot {
        let set = self.l2.set(tile, line);
        let slot = self.l2.tags.victim(set);
        self.evict_from_l2(tile, slot, start);
        self.l2.tags.fill(set, slot, line, 0);
        slot
    }

    #[inline(always)]
    fn evict_from_l2(&mut self, tile: TileId, slot: Slot, start: Cycle) {
        let Some(line) = self.l2.tags.line(slot) else { return };
        let entry = self.directory.entry(line);
        self.recall_from_l1s(tile, slot, line, AccessKind::Store, 0);
        let dirty = self.yield_l2_copy(tile, slot, line, entry, AccessKind::Store);
        self.update_sticky_bits(tile, line, entry);
        let (message, bytes) = if dirty {
            (Message::PutDirty, REQUEST_BYTES + DATA_BYTES)
        } else {
            (Message::PutClean, REQUEST_BYTES)
        };
        self.mesh.send(message, bytes, tile, self.home(line).bank, start);
    }

    /// Downgrades the L2's copy for a load, or drops it for a store. Returns whether it was dirty.
    #[inline(always)]
    fn yield_l2_copy(
        &mut self,
        tile: TileId,
        slot: Slot,
        line: Line,
        entry: Entry,
        kind: AccessKind,
    ) -> bool {
        let state = self.l2.tags.state_mut(slot);
        let dirty = *state & l2::DIRTY != 0;
        *state &= !(l2::DIRTY | l2::WRITABLE);
        self.directory.update(entry, tile, |group, bit| {
            group.owner &= !bit;
            group.sharers &= if kind == AccessKind::Store { !bit } else { u16::MAX };
        });
        if kind == AccessKind::Store {
            self.l2.tags.invalidate(slot);
        }
        if dirty {
            self.l3.mark_dirty(line, entry, &mut self.directory);
        }
        dirty
    }

    /// Sets the tile's sticky bits from its signatures, and returns whether either is set.
    #[inline(always)]
    fn update_sticky_bits(&mut self, tile: TileId, line: Line, entry: Entry) -> bool {
        self.update_read_sets(tile);
        let [read, written] = self.signatures.tile_accessed(tile, line);
        self.directory.update(entry, tile, |group, bit| {
            group.sticky_readers = group.sticky_readers & !bit | if read { bit } else { 0 };
            group.sticky_writers = group.sticky_writers & !bit | if written { bit } else { 0 };
        });
        read || written
    }
}
