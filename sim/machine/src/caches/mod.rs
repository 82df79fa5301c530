//! The inclusive MESI hierarchy. A request goes in, and the cycle at which it is answered comes out.
//!
//! Transactions are atomic: every state changes at once, latencies add, probes overlap, and
//! evictions delay nobody. Caches hold only tags. This file is a request's path within its tile;
//! [`shared`] is its path beyond.

mod controller;
mod directory;
mod early_loads;
mod l1;
mod l2;
mod l3;
mod lines;
mod permits;
mod shared;
mod tags;

use index_vec::IndexVec;
use rand::RngCore;

use self::controller::Controller;
use self::directory::Directory;
use self::early_loads::EarlyLoads;
use self::l1::Grant;
pub use self::l1::L1Cache;
use self::l2::L2Caches;
use self::l3::L3Cache;
pub use self::lines::{Buffer, LineMap};
pub use self::permits::{Permits, Standing};
use self::tags::Slot;
use crate::config::{Config, Latencies};
use crate::geometry::Geometry;
use crate::ids::{CoreId, Cycle, Line, TileId, set_bits};
use crate::mesh::Mesh;
use crate::signatures::{Accessor, Key, Signatures};
use crate::stats::CacheStats;
use crate::virtual_time::VirtualTime;
use crate::wheel::Turn;
use crate::workload::{AccessKind, Repeats};

/// An access that its L1 could not serve.
#[derive(Clone, Copy, Debug)]
pub struct Request {
    pub tile: TileId,
    pub line: Line,
    pub kind: AccessKind,
    /// Whether its messages carry a virtual time.
    pub speculative: bool,
    pub start: Cycle,
}

/// What a tile's L2 knows about a request's line. Stale once anything else uses the caches.
#[derive(Clone, Copy, Debug)]
pub struct Lookup {
    pub slot: Option<Slot>,
    /// The request must go to the directory, for data, permission or a check.
    pub global: bool,
    /// Another tile may have a speculative accessor of the line.
    pub has_canary: bool,
}

/// What a conflict check found among the tasks that it left running.
#[derive(Clone, Copy, Debug)]
pub struct CheckResult<'a> {
    /// The latest accessor on another tile.
    pub canary: Option<&'a VirtualTime>,
    /// There was no accessor anywhere.
    pub quiet: bool,
}

#[derive(Debug)]
pub struct Caches {
    geometry: Geometry,
    /// Each core's L1, and what its thread has done there ahead of time.
    pub repeats: IndexVec<CoreId, Repeats>,
    /// Lines that cores have given up, and may have used ahead of time.
    disturbed: Vec<(CoreId, Line)>,
    l2: L2Caches,
    l3: L3Cache,
    directory: Directory,
    controllers: Vec<Controller>,
    pub latency: Latencies,
    early_loads: EarlyLoads,
    /// How far the simulation has got.
    pub turn: Turn,
    /// Coherence sends messages, and answers probes from the tasks' signatures.
    pub mesh: Mesh,
    pub signatures: Signatures,
    pub stats: CacheStats,
}

impl Caches {
    pub fn new(
        config: &Config,
        mesh: Mesh,
        signatures: Signatures,
        rng: &mut impl RngCore,
    ) -> std::io::Result<Self> {
        let geometry = Geometry::new(config);
        let controllers = (config.cores / config.memory.cores_per_controller)
            .clamp(1, config.memory.max_controllers);
        let latency = config.latencies();
        let controller = |router| Controller::new(router, latency.memory_line);
        Ok(Self {
            repeats: (0..config.cores)
                .map(|_| Repeats::new(&config.l1))
                .collect::<Result<_, _>>()?,
            disturbed: Vec::new(),
            l2: L2Caches::new(&config.l2, config.speculation.lines_per_canary, &geometry)?,
            l3: L3Cache::new(config, rng)?,
            directory: Directory::new(geometry.tile_count())?,
            controllers: geometry.controllers(controllers).into_iter().map(controller).collect(),
            latency,
            early_loads: EarlyLoads::new(&geometry),
            turn: Turn::default(),
            geometry,
            mesh,
            signatures,
            stats: CacheStats::default(),
        })
    }

    /// Makes every cache cold.
    pub fn clear(&mut self) {
        for repeats in &mut self.repeats {
            repeats.l1.clear();
            repeats.permits.revoke_all();
        }
        self.l2.tags.clear();
        self.l3.clear(&self.directory);
        self.directory.clear();
    }

    /// The longest that any request has queued for a memory controller.
    pub fn longest_memory_wait(&self) -> Cycle {
        self.controllers.iter().map(|controller| controller.longest_wait).max().unwrap_or(0)
    }

    pub fn expire_canaries(&mut self, next_tiebreaker: u64) {
        self.l2.expire_canaries(next_tiebreaker);
    }

    #[inline(always)]
    pub fn has_disturbed(&self) -> bool {
        !self.disturbed.is_empty()
    }

    /// A core and a line that it has given up, but may have used ahead of time.
    pub fn take_disturbed(&mut self) -> Option<(CoreId, Line)> {
        self.disturbed.pop()
    }

    /// Warms the host's caches for an access that a core of the tile will soon make.
    #[inline(always)]
    pub fn prefetch(&self, core: CoreId, tile: TileId, line: Line) {
        self.repeats[core].l1.prefetch(line);
        self.l2.tags.prefetch(self.l2.set(tile, line));
    }

    /// An access that needs no conflict check: to a task's stack or a buffer, or from outside tasks.
    #[inline(never)]
    pub fn access_unchecked(
        &mut self,
        core: CoreId,
        line: Line,
        kind: AccessKind,
        start: Cycle,
    ) -> Cycle {
        self.repeats[core].permits.grant(kind, line, false, None);
        if self.hit(core, line, kind, false) {
            return start;
        }
        let request =
            Request { tile: self.geometry.tile_of(core), line, kind, speculative: false, start };
        let lookup = self.look_up_permission(&request);
        if let Some(slot) = lookup.slot
            && kind == AccessKind::Store
            && self.repeats[core].l1.holds_writable(line)
        {
            // Exclusive becomes Modified for free.
            self.stats.l1.hits += 1;
            *self.l2.tags.state_mut(slot) |= l2::DIRTY;
            self.repeats[core].l1.fill(line, Grant::Modified);
            return start;
        }
        let own_bit = self.l1_bit(core, request.tile);
        let (slot, done) = self.fetch(own_bit, &request, lookup, None);
        let state = self.l2.tags.state_mut(slot);
        let grant = match kind {
            AccessKind::Store => Grant::Modified,
            _ if *state & (l2::WRITABLE | l2::L1_SHARERS) == l2::WRITABLE | own_bit => {
                *state |= l2::L1_OWNS;
                Grant::Exclusive
            }
            _ => Grant::Shared,
        };
        self.repeats[core].l1.fill(line, grant);
        done
    }

    /// Serves an access if its L1 can. A `tracked` one must need no conflict check.
    #[inline(always)]
    pub fn hit(&mut self, core: CoreId, line: Line, kind: AccessKind, tracked: bool) -> bool {
        let l1 = &mut self.repeats[core].l1;
        let Some(slot) = l1.find_hit(line, kind, tracked) else { return false };
        l1.touch(slot);
        self.stats.l1.hits += 1;
        true
    }

    /// How far the request of a task at `time` must go.
    #[inline(always)]
    pub fn look_up(&self, request: &Request, time: &VirtualTime, gvt: &VirtualTime) -> Lookup {
        let lookup = self.look_up_permission(request);
        match lookup.slot.and_then(|slot| self.l2.canary(request.tile, slot, gvt)) {
            Some(canary) => {
                Lookup { global: lookup.global || canary >= time, has_canary: true, ..lookup }
            }
            None => lookup,
        }
    }

    /// How far the request must go for coherence alone.
    #[inline(always)]
    pub fn look_up_permission(&self, request: &Request) -> Lookup {
        let slot = self.l2.find(request.tile, request.line);
        let permitted =
            |slot| request.kind == AccessKind::Load || self.l2.tags.state(slot) & l2::WRITABLE != 0;
        Lookup { slot, global: !slot.is_some_and(permitted), has_canary: false }
    }

    /// Shows `visit` the tasks that seem to conflict with an access from `tile`: its own, and if the check
    /// is `global` then those of the tiles that the directory names, one tile after another.
    #[inline(always)]
    pub fn find_accessors(
        &mut self,
        (tile, global): (TileId, bool),
        key: Key,
        kind: AccessKind,
        mut visit: impl FnMut(Accessor),
    ) {
        self.visit_checked_tiles(
            (tile, global),
            key.line,
            kind,
            #[inline(always)]
            |caches, tile| {
                if kind == AccessKind::Store {
                    caches.update_read_sets(tile);
                }
                caches.signatures.find(tile, key, kind, &mut visit);
            },
        );
    }

    #[inline(always)]
    pub fn visit_checked_tiles(
        &mut self,
        (mut tile, global): (TileId, bool),
        line: Line,
        kind: AccessKind,
        mut visit: impl FnMut(&mut Self, TileId),
    ) {
        let entry = if global { self.directory.find(line) } else { None };
        let mut others = entry.map(|entry| self.directory.tiles(entry, Some(tile)));
        loop {
            visit(self, tile);
            let Some(others) = &mut others else { return };
            let Some(next) = others.next(&self.directory, |group| group.to_probe(kind)) else {
                return;
            };
            tile = next;
        }
    }

    /// Completes a task's access, whose check has passed. A load enters the L1 Shared: its check
    /// looked only for writers, and must not let a later store pass unchecked.
    #[inline(always)]
    pub fn fill_checked(
        &mut self,
        core: CoreId,
        request: &Request,
        lookup: Lookup,
        check: CheckResult<'_>,
    ) -> Cycle {
        let (_, done) = self.fetch(self.l1_bit(core, request.tile), request, lookup, check.canary);
        let grant = match request.kind {
            AccessKind::Load => Grant::CheckedShared { quiet: check.quiet },
            AccessKind::Store => Grant::CheckedModified,
        };
        self.repeats[core].l1.fill(request.line, grant);
        done
    }

    /// A store by the task unit, which restores old data in the L2.
    pub fn write_in_l2(
        &mut self,
        request: &Request,
        lookup: Lookup,
        canary: Option<&VirtualTime>,
    ) -> Cycle {
        self.fetch(0, request, lookup, canary).1
    }

    /// Gets the line into the tile's L2 with permission, and out of the way in its L1s but for the one
    /// that asks, which has `own_bit`. The task unit has none.
    #[inline(always)]
    fn fetch(
        &mut self,
        own_bit: u16,
        request: &Request,
        lookup: Lookup,
        canary: Option<&VirtualTime>,
    ) -> (Slot, Cycle) {
        let mut done = request.start + self.latency.l2;
        if own_bit != 0 {
            self.stats.l1.misses += 1;
            done += self.latency.l1;
        }
        let slot;
        match lookup.slot {
            Some(held) if !lookup.global => {
                self.stats.l2.hits += 1;
                slot = held;
            }
            held => {
                self.stats.l2.misses += 1;
                (slot, done) = self.fetch_from_directory(request, held, canary, done);
            }
        }
        self.l2.tags.touch(slot);

        if self.recall_from_l1s(request.tile, slot, request.line, request.kind, own_bit) {
            done += self.latency.l1;
        }
        let written = if request.kind == AccessKind::Store { l2::DIRTY | l2::L1_OWNS } else { 0 };
        *self.l2.tags.state_mut(slot) |= own_bit | written;
        (slot, done)
    }

    /// Makes the tile's L1s, but for the one `spared`, yield to an access of `kind`. Returns whether any had to.
    #[inline(always)]
    fn recall_from_l1s(
        &mut self,
        tile: TileId,
        slot: Slot,
        line: Line,
        kind: AccessKind,
        spared: u16,
    ) -> bool {
        let state = self.l2.tags.state_mut(slot);
        let mut holders = *state & l2::L1_SHARERS & !spared;
        match kind {
            AccessKind::Load if *state & l2::L1_OWNS == 0 => holders = 0,
            AccessKind::Load => *state &= !l2::L1_OWNS,
            AccessKind::Store => *state &= !(l2::L1_OWNS | holders),
        }
        holders != 0 && self.probe_l1s(tile, holders, line, kind)
    }

    #[inline(never)]
    fn probe_l1s(&mut self, tile: TileId, holders: u16, line: Line, kind: AccessKind) -> bool {
        let (first_core, mut any) = (self.geometry.first_core(tile), false);
        for core in set_bits(holders.into()).map(|bit| first_core + bit) {
            let repeats = &mut self.repeats[core];
            let Some(had_to) = repeats.l1.yield_to(line, kind) else { continue };
            any |= had_to;
            if repeats.revoke(line) {
                self.disturbed.push((core, line));
            }
        }
        any
    }

    #[inline(always)]
    fn l1_bit(&self, core: CoreId, tile: TileId) -> u16 {
        1 << ((core.index() - self.geometry.first_core(tile).index()) % 8)
    }
}
