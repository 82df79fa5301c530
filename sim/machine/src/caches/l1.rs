//! The cores' L1 caches, and the bits by which they spare accesses a conflict check.
//!
//! A line is *checked* if no task later than the core's has written it (or, if it is Modified,
//! touched it). It is *quiet* if no speculative task at all has written it. Another core's
//! conflicting access takes the line away, so both stay true for as long as it is here.

use index_vec::IndexVec;

use super::tags::{Sets, Tags};
use crate::config::CacheConfig;
use crate::ids::{CoreId, Line};
use crate::workload::{AccessKind, Permit, Repeats};

/// Exclusive or Modified. Neither of these bits means Shared.
const WRITABLE: u16 = 1;
const DIRTY: u16 = 2;
const QUIET: u16 = 4;
/// The other bits hold the core's epoch when the line was checked, so a new epoch unchecks all lines.
const EPOCH_STEP: u16 = 8;
const EPOCH: u16 = !(EPOCH_STEP - 1);

/// The state in which a line enters an L1.
#[derive(Clone, Copy, Debug)]
pub enum Grant {
    Shared,
    Exclusive,
    Modified,
    CheckedShared { quiet: bool },
    CheckedModified,
}

#[derive(Clone, Copy, Debug)]
struct Cache {
    sets: Sets,
    epoch: u16,
}

#[derive(Debug)]
pub struct L1Caches {
    tags: Tags,
    caches: IndexVec<CoreId, Cache>,
    pub repeats: IndexVec<CoreId, Repeats>,
    /// Lines that cores have given up, and may have used ahead of time.
    pub disturbed: Vec<(CoreId, Line)>,
}

impl L1Caches {
    pub fn new(config: &CacheConfig, cores: usize) -> std::io::Result<Self> {
        let sets = config.sets_per_core();
        let caches =
            (0..cores).map(|core| Cache { sets: Sets::new(core * sets, sets), epoch: EPOCH_STEP });
        Ok(Self {
            tags: Tags::new(cores * sets, config.ways)?,
            caches: caches.collect(),
            repeats: (0..cores).map(|_| Repeats::new(sets)).collect(),
            disturbed: Vec::new(),
        })
    }

    /// Whether a task's access hits, and needs no conflict check.
    #[inline(always)]
    pub fn hit_checked(&mut self, core: CoreId, line: Line, kind: AccessKind) -> bool {
        let Cache { sets, epoch } = self.caches[core];
        let state = self.tags.hit(sets.of(line), line, |state| match kind {
            AccessKind::Load => (state & EPOCH == epoch) | (state & QUIET != 0),
            AccessKind::Store => state & (EPOCH | DIRTY) == epoch | DIRTY,
        });
        let Some(state) = state else { return false };
        let (stores, quiet) = (kind == AccessKind::Store, state & QUIET != 0);
        self.repeats[core].grant(line, Permit { stores, tracked: true, quiet });
        true
    }

    /// Whether an access that is never checked hits. A first store to an Exclusive line does not.
    #[inline(always)]
    pub fn hit(&mut self, core: CoreId, line: Line, kind: AccessKind) -> bool {
        let state = self.tags.hit(self.sets(core).of(line), line, |state| {
            kind == AccessKind::Load || state & DIRTY != 0
        });
        if state.is_some() {
            let stores = kind == AccessKind::Store;
            self.repeats[core].grant(line, Permit { stores, tracked: false, quiet: false });
        }
        state.is_some()
    }

    #[inline(always)]
    pub fn prefetch(&self, core: CoreId, line: Line) {
        self.tags.prefetch(self.sets(core).of(line));
    }

    pub fn holds_writable(&self, core: CoreId, line: Line) -> bool {
        self.tags
            .find(self.sets(core).of(line), line)
            .is_some_and(|slot| self.tags.state(slot) & WRITABLE != 0)
    }

    /// Installs or upgrades a line. The evicted one leaves silently: its L2 already knows if it is dirty.
    #[inline(always)]
    pub fn fill(&mut self, core: CoreId, line: Line, grant: Grant) {
        let set = self.sets(core).of(line);
        let slot = self.tags.find(set, line).unwrap_or_else(|| self.tags.victim(set));
        let epoch = self.caches[core].epoch;
        let state = match grant {
            Grant::Shared => 0,
            Grant::Exclusive => WRITABLE,
            Grant::Modified => WRITABLE | DIRTY,
            Grant::CheckedShared { quiet } => epoch | if quiet { QUIET } else { 0 },
            Grant::CheckedModified => epoch | WRITABLE | DIRTY,
        };
        self.tags.fill(set, slot, line, state);
        self.tags.touch(slot);
        let (stores, tracked, quiet) = (state & DIRTY != 0, state & EPOCH != 0, state & QUIET != 0);
        self.repeats[core].grant(line, Permit { stores, tracked, quiet });
    }

    /// Gives up what conflicts with another's access of `kind`: write permission for a load, and the
    /// line for a store. Returns whether there was anything to give up.
    #[inline]
    pub fn yield_to(&mut self, core: CoreId, line: Line, kind: AccessKind) -> bool {
        let Some(slot) = self.tags.find(self.sets(core).of(line), line) else { return false };
        if self.repeats[core].revoke(line) {
            self.disturbed.push((core, line));
        }
        if kind == AccessKind::Store {
            self.tags.invalidate(slot);
            return true;
        }
        let state = self.tags.state_mut(slot);
        std::mem::replace(state, *state & !(WRITABLE | DIRTY)) & WRITABLE != 0
    }

    /// The core is starting a task earlier than its last, for which no line has been checked.
    #[inline]
    pub fn uncheck_all(&mut self, core: CoreId) {
        self.repeats[core].revoke_checked();
        self.caches[core].epoch =
            self.caches[core].epoch.checked_add(EPOCH_STEP).unwrap_or_else(|| {
                self.tags.mask_states(self.sets(core), !EPOCH);
                EPOCH_STEP
            });
    }

    pub fn clear(&mut self) {
        self.tags.clear();
        self.repeats.iter_mut().for_each(Repeats::revoke_all);
    }

    #[inline]
    fn sets(&self, core: CoreId) -> Sets {
        self.caches[core].sets
    }
}
