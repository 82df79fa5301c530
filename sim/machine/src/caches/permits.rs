//! Which accesses a core can repeat without a look at its L1.
//!
//! A hit on the most recently used line of its set changes nothing in the cache, so the last access to
//! each set leaves a *permit* for more of its kind.

use std::hint::select_unpredictable;

use swarmsim_abi::LINE_BYTES;

use crate::ids::Line;
use crate::workload::AccessKind;

const PERMITS: usize = 64;

/// A permit's key is the line's address, with two flags below it, and above it a stamp that counts the
/// core's tasks.
const STAMP: u64 = 1 << 40;
const ADDRESS: u64 = STAMP - LINE_BYTES;
/// The permit now shows only that the access was made.
const LAPSED: u64 = 16;
const HAS_NO_TOKEN: u64 = 32;

#[derive(Clone, Copy, Debug, Default)]
pub struct Entry {
    key: u64,
    /// The workload's own note of where the line is.
    pub token: u32,
    /// The line's accesses are checked for conflicts, and its stores logged.
    pub tracked: bool,
}

/// What a permit says of an access.
#[derive(Clone, Copy, Debug)]
pub struct Standing {
    /// The running task has made such an access to the line.
    pub was_made: bool,
    /// It is a hit on the most recently used line, and is `tracked` or not.
    pub is_hit: bool,
    pub tracked: bool,
}

#[derive(Debug)]
#[repr(C)]
pub struct Permits {
    stamp: u64,
    /// Lines that had been checked before this stamp may not be any longer.
    oldest_stamp: u64,
    /// Lines of one L1 set share a pair of permits.
    index_mask: u32,
    /// By [`AccessKind`].
    pairs: [[Entry; 2]; PERMITS],
}

impl Permits {
    pub fn new(l1_sets: usize) -> Self {
        let index_mask = (1 << l1_sets.trailing_zeros()).min(PERMITS as u32) - 1;
        Self { stamp: STAMP, oldest_stamp: STAMP, index_mask, pairs: [Default::default(); PERMITS] }
    }

    /// The task's permit, with a token, for an aligned access of 1, 2, 4 or 8 bytes.
    #[inline(always)]
    pub fn find(&self, kind: AccessKind, address: u64, size: u8) -> Option<&Entry> {
        let permit = &self.pairs[self.index(Line((address / LINE_BYTES) as u32))][kind as usize];
        let wanted = address & (!(LINE_BYTES - 1) | (u64::from(size) - 1)) | self.stamp;
        (permit.key == wanted && address < STAMP).then_some(permit)
    }

    /// An earlier task's permit still shows a hit.
    #[inline(always)]
    pub fn standing(&self, kind: AccessKind, line: Line) -> Standing {
        let Entry { key, tracked, .. } = self.pairs[self.index(line)][kind as usize];
        Standing {
            was_made: key & !(LAPSED | HAS_NO_TOKEN) == address_of(line) | self.stamp,
            is_hit: (key & (ADDRESS | LAPSED) == address_of(line)) & (key >= self.oldest_stamp),
            tracked,
        }
    }

    /// The core has accessed `line`, which is now its set's most recently used.
    #[inline(always)]
    pub fn grant(&mut self, kind: AccessKind, line: Line, tracked: bool, token: Option<u32>) {
        let (pair, address) = (&mut self.pairs[self.index(line)], address_of(line));
        let key = address | self.stamp | if token.is_some() { 0 } else { HAS_NO_TOKEN };
        pair[kind as usize] = Entry { key, token: token.unwrap_or(0), tracked };
        let other = &mut pair[kind as usize ^ 1].key;
        *other |= select_unpredictable(*other & ADDRESS == address, 0, LAPSED);
    }

    /// Ends any permit for the line. Returns whether it has been the last of its kind in its set.
    #[inline(always)]
    pub fn revoke(&mut self, line: Line) -> bool {
        let pair = &mut self.pairs[self.index(line)];
        let [loaded, stored] = pair.map(|permit| permit.key & ADDRESS == address_of(line));
        pair.iter_mut().for_each(|permit| permit.key |= u64::from(loaded | stored) * LAPSED);
        loaded | stored
    }

    /// From now on no access counts as made; and unless `stays_checked`, no permit shows a hit.
    #[inline(always)]
    pub fn restamp(&mut self, stays_checked: bool) {
        self.stamp = self.stamp.checked_add(STAMP).unwrap_or_else(|| self.forget_all());
        self.oldest_stamp = select_unpredictable(stays_checked, self.oldest_stamp, self.stamp);
    }

    #[cold]
    fn forget_all(&mut self) -> u64 {
        (self.pairs, self.oldest_stamp) = ([Default::default(); PERMITS], STAMP);
        STAMP
    }

    #[inline]
    pub fn revoke_all(&mut self) {
        self.restamp(false);
    }

    /// Lines that share permits have the same index, which is below 64.
    #[inline(always)]
    pub fn index(&self, line: Line) -> usize {
        (line.0 & self.index_mask) as usize % PERMITS
    }
}

#[inline(always)]
fn address_of(line: Line) -> u64 {
    u64::from(line.0) * LINE_BYTES
}
