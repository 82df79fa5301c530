//! The loads and stores that stay within one page and change no mapping, which is nearly all of them.

use super::{PAGES, Page, Protection};
use crate::address_map::PAGE_BYTES;

/// Where an access lies in the arena, if it is within one page, whose entry has `flag`.
#[inline(always)]
pub(super) fn locate(pages: &[Page; PAGES], address: u64, size: usize, flag: u32) -> Option<usize> {
    let page = *pages.get((address / PAGE_BYTES) as usize)?;
    let offset = (address % PAGE_BYTES) as usize;
    (page.0 & flag != 0 && offset + size <= PAGE_BYTES as usize)
        .then(|| page.frame() as usize * PAGE_BYTES as usize + offset)
}

/// Performs such accesses. [`Memory`](swarmsim_machine::workload::Memory) serves the rest.
pub struct CommonAccess<'a> {
    pub(super) pages: &'a [Page; PAGES],
    pub(super) bytes: &'a mut [u8],
}

impl CommonAccess<'_> {
    #[inline(always)]
    pub fn try_load<const SIZE: usize>(&self, address: u64) -> Option<u64> {
        let (at, mut word) = (locate(self.pages, address, SIZE, Protection::READ.bits())?, [0; 8]);
        word[..SIZE].copy_from_slice(self.bytes.get(at..at + SIZE)?);
        Some(u64::from_le_bytes(word))
    }

    /// Returns the old value.
    #[inline(always)]
    pub fn try_swap<const SIZE: usize>(&mut self, address: u64, value: u64) -> Option<u64> {
        let at = locate(self.pages, address, SIZE, Page::STORE_READY)?;
        let (bytes, mut old) = (self.bytes.get_mut(at..at + SIZE)?, [0; 8]);
        old[..SIZE].copy_from_slice(bytes);
        bytes.copy_from_slice(&value.to_le_bytes()[..SIZE]);
        Some(u64::from_le_bytes(old))
    }
}
