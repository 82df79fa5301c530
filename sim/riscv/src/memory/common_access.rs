//! The loads and stores that stay within one page and change no mapping, which is nearly all of them.

use swarmsim_abi::LINE_BYTES;
use swarmsim_machine::workload::AccessKind;

use super::frames::ZERO_FRAME;
use super::{PAGES, Page, Protection};
use crate::address_map::PAGE_BYTES;

const LINE: usize = LINE_BYTES as usize;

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
        let at = locate(self.pages, address, SIZE, Protection::READ.bits())?;
        Some(read(self.bytes.get(at..at + SIZE)?))
    }

    /// Returns the old value.
    #[inline(always)]
    pub fn try_swap<const SIZE: usize>(&mut self, address: u64, value: u64) -> Option<u64> {
        let at = locate(self.pages, address, SIZE, Page::STORE_READY)?;
        Some(swap(self.bytes.get_mut(at..at + SIZE)?, value))
    }
}

#[inline(always)]
fn read(bytes: &[u8]) -> u64 {
    let mut word = [0; 8];
    word[..bytes.len()].copy_from_slice(bytes);
    u64::from_le_bytes(word)
}

#[inline(always)]
fn swap(bytes: &mut [u8], value: u64) -> u64 {
    let old = read(bytes);
    bytes.copy_from_slice(&value.to_le_bytes()[..bytes.len()]);
    old
}

/// The access is aligned. Saying so spares a bounds check.
#[inline(always)]
fn in_line(address: u64, size: usize) -> std::ops::Range<usize> {
    let at = address as usize & (LINE - size);
    at..at + size
}

/// The same for lines that have been located beforehand.
impl CommonAccess<'_> {
    /// Where a near line lies in the arena, if it allows `kind` and stays there until a system call or a free.
    #[inline(always)]
    pub fn locate_line(&self, address: u64, kind: AccessKind) -> Option<u32> {
        let page = self.pages[(address / PAGE_BYTES) as usize % PAGES];
        let is_settled = match kind {
            AccessKind::Load => page.0 & Protection::READ.bits() != 0 && page.frame() != ZERO_FRAME,
            AccessKind::Store => page.0 & Page::STORE_READY != 0,
        };
        let at = u64::from(page.frame()) * PAGE_BYTES + address % PAGE_BYTES;
        is_settled.then_some((at / LINE_BYTES) as u32)
    }

    #[inline(always)]
    pub fn load_in<const SIZE: usize>(&self, line: u32, address: u64) -> u64 {
        read(&self.bytes.as_chunks::<LINE>().0[line as usize][in_line(address, SIZE)])
    }

    #[inline(always)]
    pub fn swap_in<const SIZE: usize>(&mut self, line: u32, address: u64, value: u64) -> u64 {
        swap(
            &mut self.bytes.as_chunks_mut::<LINE>().0[line as usize][in_line(address, SIZE)],
            value,
        )
    }
}
