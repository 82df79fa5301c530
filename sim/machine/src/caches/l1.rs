//! A core's L1 cache, and the bits by which it spares accesses a conflict check.
//!
//! A line is *checked* if no task later than the core's has written it (or, if it is Modified,
//! touched it). It is *quiet* if no speculative task at all has written it. Another core's
//! conflicting access takes the line away, so both stay true for as long as it is here.

use super::tags::{Sets, Slot, Tags};
use crate::config::CacheConfig;
use crate::ids::Line;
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
#[repr(C)]
pub struct L1Cache {
    sets: Sets,
    epoch: u16,
    tags: Tags,
}

impl L1Cache {
    pub fn new(config: &CacheConfig) -> std::io::Result<Self> {
        let sets = config.sets_per_core();
        Ok(Self {
            sets: Sets::new(0, sets),
            epoch: EPOCH_STEP,
            tags: Tags::new(sets, config.ways)?,
        })
    }

    /// Where the line is, if an access can use it at once. A `tracked` one must need no conflict
    /// check, and a first store to an Exclusive line is no hit.
    #[inline(always)]
    pub fn find_hit(&self, line: Line, kind: AccessKind, tracked: bool) -> Option<Slot> {
        let slot = self.find(line)?;
        let state = self.tags.state(slot);
        let is_checked = !tracked | (state & EPOCH == self.epoch);
        let suffices = match kind {
            AccessKind::Load => is_checked | (state & QUIET != 0),
            AccessKind::Store => is_checked & (state & DIRTY != 0),
        };
        suffices.then_some(slot)
    }

    /// Returns what [`untouch`](Self::untouch) needs.
    #[inline(always)]
    pub fn touch(&mut self, slot: Slot) -> u8 {
        self.tags.touch(slot)
    }

    /// Takes back the latest hit in the line's set.
    pub fn untouch(&mut self, line: Line, rank: u8) {
        self.tags.untouch(self.sets.of(line), rank);
    }

    #[inline]
    pub fn holds_writable(&self, line: Line) -> bool {
        self.find(line).is_some_and(|slot| self.tags.state(slot) & WRITABLE != 0)
    }

    /// Installs or upgrades a line. The evicted one leaves silently: its L2 already knows if it is dirty.
    #[inline(always)]
    pub fn fill(&mut self, line: Line, grant: Grant) {
        let state = match grant {
            Grant::Shared => 0,
            Grant::Exclusive => WRITABLE,
            Grant::Modified => WRITABLE | DIRTY,
            Grant::CheckedShared { quiet } => self.epoch | if quiet { QUIET } else { 0 },
            Grant::CheckedModified => self.epoch | WRITABLE | DIRTY,
        };
        self.install(line, state);
    }

    #[inline(never)]
    fn install(&mut self, line: Line, state: u16) {
        self.tags.install(self.sets.of(line), line, state);
    }

    /// Gives up what conflicts with another's access of `kind`: write permission for a load, and the
    /// line for a store. Returns whether there was anything to give up, if the line is here.
    #[inline(always)]
    pub fn yield_to(&mut self, line: Line, kind: AccessKind) -> Option<bool> {
        let slot = self.find(line)?;
        if kind == AccessKind::Store {
            self.tags.invalidate(slot);
            return Some(true);
        }
        let state = self.tags.state_mut(slot);
        Some(std::mem::replace(state, *state & !(WRITABLE | DIRTY)) & WRITABLE != 0)
    }

    /// If the core is starting a task that `is_earlier` than its last, no line counts as checked.
    #[inline(always)]
    pub fn uncheck_if(&mut self, is_earlier: bool) {
        let step = std::hint::select_unpredictable(is_earlier, EPOCH_STEP, 0);
        self.epoch = self.epoch.checked_add(step).unwrap_or_else(|| {
            self.tags.mask_states(!EPOCH);
            EPOCH_STEP
        });
    }

    #[inline(always)]
    pub fn prefetch(&self, line: Line) {
        self.tags.prefetch(self.sets.of(line));
    }

    pub fn clear(&mut self) {
        self.tags.clear();
    }

    #[inline(always)]
    fn find(&self, line: Line) -> Option<Slot> {
        self.tags.find(self.sets.of(line), line)
    }
}
