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
mod lines;
mod shared;
mod tags;

use rand::RngCore;

use self::controller::Controller;
use self::directory::Directory;
use self::early_loads::EarlyLoads;
use self::l1::{Grant, L1Caches};
use self::l2::L2Caches;
pub use self::lines::{Buffer, LineMap};
use self::tags::{Slot, Tags};
use crate::config::{Config, Latencies};
use crate::geometry::Geometry;
use crate::h3::H3;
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
    slot: Option<Slot>,
    /// The request must go to the directory, for data, permission or a check.
    pub global: bool,
    /// Another tile may have a speculative accessor of the line.
    pub has_canary: bool,
}

/// What a conflict check found among the tasks that it left running.
#[derive(Clone, Debug, Default)]
pub struct CheckResult {
    /// The latest accessor on another tile.
    pub canary: Option<VirtualTime>,
    /// There was no accessor anywhere.
    pub quiet: bool,
}

#[derive(Debug)]
pub struct Caches {
    geometry: Geometry,
    l1: L1Caches,
    l2: L2Caches,
    l3: Tags,
    l3_sets_per_core: usize,
    l3_hash: H3<u32, 4>,
    directory: Directory,
    controllers: Vec<Controller>,
    pub latency: Latencies,
    early_loads: EarlyLoads,
    /// How far the simulation has got.
    pub turn: Turn,
    /// Scratch space for the tiles that a transaction probes.
    probed: Vec<TileId>,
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
            l1: L1Caches::new(&config.l1, config.cores)?,
            l2: L2Caches::new(&config.l2, config.speculation.lines_per_canary, &geometry)?,
            l3: Tags::new(config.cores * config.l3.sets_per_core(), config.l3.ways)?,
            l3_sets_per_core: config.l3.sets_per_core(),
            l3_hash: H3::new(|| rng.next_u32()),
            directory: Directory::new(geometry.tile_count())?,
            controllers: geometry.controllers(controllers).into_iter().map(controller).collect(),
            latency,
            early_loads: EarlyLoads::new(&geometry),
            turn: Turn::default(),
            probed: Vec::new(),
            geometry,
            mesh,
            signatures,
            stats: CacheStats::default(),
        })
    }

    /// Makes every cache cold.
    pub fn clear(&mut self) {
        self.l1.clear();
        self.l2.tags.clear();
        self.l3.clear();
        self.directory.clear();
    }

    /// The longest that any request has queued for a memory controller.
    pub fn longest_memory_wait(&self) -> Cycle {
        self.controllers.iter().map(|controller| controller.longest_wait).max().unwrap_or(0)
    }

    pub fn expire_canaries(&mut self, next_tiebreaker: u64) {
        self.l2.expire_canaries(next_tiebreaker);
    }

    #[inline]
    pub fn uncheck_l1(&mut self, core: CoreId) {
        self.l1.uncheck_all(core);
    }

    #[inline(always)]
    pub fn repeats(&self, core: CoreId) -> &Repeats {
        &self.l1.repeats[core]
    }

    #[inline(always)]
    pub fn repeats_mut(&mut self, core: CoreId) -> &mut Repeats {
        &mut self.l1.repeats[core]
    }

    #[inline(always)]
    pub fn has_disturbed(&self) -> bool {
        !self.l1.disturbed.is_empty()
    }

    /// A core and a line that it has given up, but may have used ahead of time.
    pub fn take_disturbed(&mut self) -> Option<(CoreId, Line)> {
        self.l1.disturbed.pop()
    }

    /// Warms the host's caches for an access that the core will soon make.
    #[inline(always)]
    pub fn prefetch(&self, core: CoreId, tile: TileId, line: Line) {
        self.l1.prefetch(core, line);
        self.l2.tags.prefetch(self.l2.set(tile, line));
    }

    /// An access that needs no conflict check: to a task's stack or a buffer, or from outside tasks.
    #[inline(always)]
    pub fn access_unchecked(
        &mut self,
        core: CoreId,
        line: Line,
        kind: AccessKind,
        start: Cycle,
    ) -> Cycle {
        if self.l1.hit(core, line, kind) {
            self.stats.l1.hits += 1;
            return start;
        }
        self.miss_unchecked(core, line, kind, start)
    }

    #[inline(never)]
    fn miss_unchecked(
        &mut self,
        core: CoreId,
        line: Line,
        kind: AccessKind,
        start: Cycle,
    ) -> Cycle {
        let request =
            Request { tile: self.geometry.tile_of(core), line, kind, speculative: false, start };
        let lookup = self.look_up_permission(&request);
        if let Some(slot) = lookup.slot
            && self.l1.holds_writable(core, line)
        {
            // Exclusive becomes Modified for free.
            self.stats.l1.hits += 1;
            *self.l2.tags.state_mut(slot) |= l2::DIRTY;
            self.l1.fill(core, line, Grant::Modified);
            return start;
        }
        let (slot, done) = self.fetch(Some(core), &request, lookup, None);
        let alone_and_writable = l2::WRITABLE | self.l1_bit(core, request.tile);
        let grant = match kind {
            AccessKind::Store => Grant::Modified,
            _ if self.l2.tags.state(slot) & (l2::WRITABLE | l2::L1_SHARERS)
                == alone_and_writable =>
            {
                Grant::Exclusive
            }
            _ => Grant::Shared,
        };
        if matches!(grant, Grant::Exclusive) {
            *self.l2.tags.state_mut(slot) |= l2::L1_OWNS;
        }
        self.l1.fill(core, line, grant);
        done
    }

    /// Serves a task's access if its L1 can, with no conflict check.
    #[inline(always)]
    pub fn hit_checked(&mut self, core: CoreId, line: Line, kind: AccessKind) -> bool {
        let hit = self.l1.hit_checked(core, line, kind);
        self.stats.l1.hits += u64::from(hit);
        hit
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

    /// Appends the tile's tasks that seem to conflict with an access.
    #[inline(always)]
    pub fn find_accessors(
        &mut self,
        tile: TileId,
        key: Key,
        kind: AccessKind,
        found: &mut Vec<Accessor>,
    ) {
        if kind == AccessKind::Store {
            self.update_read_sets(tile);
        }
        self.signatures.find(tile, key, kind, found);
    }

    /// Appends the other tiles that a global check of `line` must ask.
    #[inline(always)]
    pub fn tiles_to_check(
        &self,
        line: Line,
        kind: AccessKind,
        except: TileId,
        tiles: &mut Vec<TileId>,
    ) {
        if let Some(entry) = self.directory.find(line) {
            self.directory.tiles(entry, Some(except), |group| group.to_probe(kind), tiles);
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
        check: &CheckResult,
    ) -> Cycle {
        let (_, done) = self.fetch(Some(core), request, lookup, check.canary.as_ref());
        let grant = match request.kind {
            AccessKind::Load => Grant::CheckedShared { quiet: check.quiet },
            AccessKind::Store => Grant::CheckedModified,
        };
        self.l1.fill(core, request.line, grant);
        done
    }

    /// A store by the task unit, which restores old data in the L2.
    pub fn write_in_l2(
        &mut self,
        request: &Request,
        lookup: Lookup,
        canary: Option<&VirtualTime>,
    ) -> Cycle {
        self.fetch(None, request, lookup, canary).1
    }

    /// Gets the line into the tile's L2 with permission, and out of the way in its other L1s.
    #[inline(always)]
    fn fetch(
        &mut self,
        core: Option<CoreId>,
        request: &Request,
        lookup: Lookup,
        canary: Option<&VirtualTime>,
    ) -> (Slot, Cycle) {
        self.stats.l1.misses += u64::from(core.is_some());
        let at_l2 =
            request.start + if core.is_some() { self.latency.l1 } else { 0 } + self.latency.l2;
        let (slot, mut done) = match lookup.slot {
            Some(slot) if !lookup.global => {
                self.stats.l2.hits += 1;
                (slot, at_l2)
            }
            held => {
                self.stats.l2.misses += 1;
                self.fetch_from_directory(request, held, canary, at_l2)
            }
        };
        self.l2.tags.touch(slot);

        let own_bit = core.map_or(0, |core| self.l1_bit(core, request.tile));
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
        let holders = *state & l2::L1_SHARERS & !spared;
        match kind {
            AccessKind::Load if *state & l2::L1_OWNS == 0 => return false,
            AccessKind::Load => *state &= !l2::L1_OWNS,
            AccessKind::Store => *state &= !(l2::L1_OWNS | holders),
        }
        let first_core = self.geometry.first_core(tile);
        set_bits(holders.into())
            .fold(false, |any, bit| self.l1.yield_to(first_core + bit, line, kind) | any)
    }

    #[inline]
    fn l1_bit(&self, core: CoreId, tile: TileId) -> u16 {
        1 << (core.index() - self.geometry.first_core(tile).index())
    }
}
