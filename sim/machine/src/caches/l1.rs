//! The cores' L1 caches, and the bits by which they spare accesses a conflict check.
//!
//! A line is *checked* if no task later than the core's has written it (or, if it is Modified,
//! touched it). It is *quiet* if no speculative task at all has written it. Another core's
//! conflicting access takes the line away, so both stay true for as long as it is here.

use index_vec::{IndexVec, index_vec};

use super::tags::{Sets, Tags};
use crate::config::CacheConfig;
use crate::ids::{CoreId, Line};
use crate::workload::AccessKind;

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

#[derive(Debug)]
pub struct L1Caches {
    tags: Tags,
    sets_per_core: usize,
    epochs: IndexVec<CoreId, u16>,
}

impl L1Caches {
    pub fn new(config: &CacheConfig, cores: usize) -> std::io::Result<Self> {
        let sets_per_core = config.sets_per_core();
        Ok(Self {
            tags: Tags::new(cores * sets_per_core, config.ways)?,
            sets_per_core,
            epochs: index_vec![EPOCH_STEP; cores],
        })
    }

    /// Whether a task's access hits, and needs no conflict check.
    #[inline]
    pub fn hit_checked(&mut self, core: CoreId, line: Line, kind: AccessKind) -> bool {
        let Some(slot) = self.tags.find(self.sets(core).of(line), line) else { return false };
        let state = self.tags.state(slot);
        let checked = state & EPOCH == self.epochs[core];
        let hit = match kind {
            AccessKind::Load => checked || state & QUIET != 0,
            AccessKind::Store => checked && state & DIRTY != 0,
        };
        if hit {
            self.tags.touch(slot);
        }
        hit
    }

    /// Whether an access that is never checked hits. A first store to an Exclusive line does not.
    #[inline]
    pub fn hit(&mut self, core: CoreId, line: Line, kind: AccessKind) -> bool {
        let slot = self.tags.find(self.sets(core).of(line), line);
        let slot =
            slot.filter(|&slot| kind == AccessKind::Load || self.tags.state(slot) & DIRTY != 0);
        slot.inspect(|&slot| self.tags.touch(slot)).is_some()
    }

    pub fn holds_writable(&self, core: CoreId, line: Line) -> bool {
        self.tags
            .find(self.sets(core).of(line), line)
            .is_some_and(|slot| self.tags.state(slot) & WRITABLE != 0)
    }

    /// Installs or upgrades a line. The evicted one leaves silently: its L2 already knows if it is dirty.
    #[inline]
    pub fn fill(&mut self, core: CoreId, line: Line, grant: Grant) {
        let set = self.sets(core).of(line);
        let slot = self.tags.find(set, line).unwrap_or_else(|| self.tags.victim(set));
        self.tags.fill(set, slot, line);
        self.tags.touch(slot);
        *self.tags.state_mut(slot) = match grant {
            Grant::Shared => 0,
            Grant::Exclusive => WRITABLE,
            Grant::Modified => WRITABLE | DIRTY,
            Grant::CheckedShared { quiet } => self.epochs[core] | if quiet { QUIET } else { 0 },
            Grant::CheckedModified => self.epochs[core] | WRITABLE | DIRTY,
        };
    }

    /// Gives up what conflicts with another's access of `kind`: write permission for a load, and the
    /// line for a store. Returns whether there was anything to give up.
    #[inline]
    pub fn yield_to(&mut self, core: CoreId, line: Line, kind: AccessKind) -> bool {
        let Some(slot) = self.tags.find(self.sets(core).of(line), line) else { return false };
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
        self.epochs[core] = self.epochs[core].checked_add(EPOCH_STEP).unwrap_or_else(|| {
            self.tags.mask_states(self.sets(core), !EPOCH);
            EPOCH_STEP
        });
    }

    pub fn clear(&mut self) {
        self.tags.clear();
    }

    #[inline]
    fn sets(&self, core: CoreId) -> Sets {
        Sets { first: core.index() * self.sets_per_core, count: self.sets_per_core as u32 }
    }
}
