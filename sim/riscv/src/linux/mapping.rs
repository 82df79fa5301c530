//! `brk` and the `mmap` family.

use std::collections::BTreeMap;
use std::ops::Range;

use swarmsim_machine::workload::AccessKind;

use super::error::{CallResult, EEXIST, EFAULT, EINVAL, ENODEV, ENOMEM, EPERM, require};
use super::{Guest, Process};
use crate::address_map::{PAGE_BYTES, PROGRAM_AREA, encloses, pages_holding};
use crate::memory::Protection;

const MAP_SHARED: u64 = 0x01;
const MAP_TYPE: u64 = 0x03;
const MAP_FIXED: u64 = 0x10;
const MAP_ANONYMOUS: u64 = 0x20;
const MAP_FIXED_NOREPLACE: u64 = 0x10_0000;
const MREMAP_MAYMOVE: u64 = 1;
const MREMAP_FIXED: u64 = 2;

#[derive(Debug)]
pub struct Mappings {
    /// The end of each maximal unmapped range in the program's area, by its start.
    gaps: BTreeMap<u64, u64>,
    first_break: u64,
    current_break: u64,
}

/// The pages of a range that must begin on a page boundary.
fn aligned_pages(address: u64, length: u64) -> CallResult<Range<u64>> {
    pages_holding(address, length).filter(|pages| pages.start == address).ok_or(EINVAL)
}

fn is_mapped(guest: &Guest, pages: &Range<u64>) -> bool {
    guest.memory.allows(pages.start, pages.end - pages.start, Protection::empty())
}

impl Mappings {
    pub fn new(image: Range<u64>) -> Self {
        let gaps = BTreeMap::from([(PROGRAM_AREA.start, PROGRAM_AREA.end)]);
        let mut mappings = Self { gaps, first_break: image.end, current_break: image.end };
        mappings.occupy(&image);
        mappings
    }

    fn is_free(&self, pages: &Range<u64>) -> bool {
        self.gaps.range(..=pages.start).next_back().is_some_and(|(_, &end)| pages.end <= end)
    }

    /// The highest free range of `length` bytes, which leaves the most room for `brk`.
    fn find_free(&self, length: u64) -> CallResult<Range<u64>> {
        let gap = self.gaps.iter().rev().find(|&(start, end)| end - start >= length);
        gap.map(|(_, &end)| end - length..end).ok_or(ENOMEM)
    }

    /// Takes `pages`, which are free, out of their gap.
    fn occupy(&mut self, pages: &Range<u64>) {
        let (&start, &end) = self.gaps.range(..=pages.start).next_back().expect("they are free");
        self.gaps.remove(&start);
        self.gaps
            .extend([(start, pages.start), (pages.end, end)].into_iter().filter(|g| g.0 < g.1));
    }

    /// Adds `pages` to the gaps, merging those that touch them.
    fn vacate(&mut self, mut pages: Range<u64>) {
        while let Some((&start, &end)) = self.gaps.range(..=pages.end).next_back()
            && end >= pages.start
        {
            self.gaps.remove(&start);
            pages = start.min(pages.start)..end.max(pages.end);
        }
        self.gaps.insert(pages.start, pages.end);
    }

    fn add(&mut self, guest: &mut Guest, pages: Range<u64>, protection: Protection) {
        self.occupy(&pages);
        guest.memory.map(pages, protection);
    }

    fn remove(&mut self, guest: &mut Guest, pages: Range<u64>) {
        if !pages.is_empty() && !self.is_free(&pages) {
            guest.claim(pages.clone(), AccessKind::Store);
            guest.memory.unmap(pages.clone());
            self.vacate(pages);
        }
    }

    /// Frees the pages at a fixed address.
    fn clear(&mut self, guest: &mut Guest, address: u64, length: u64) -> CallResult<Range<u64>> {
        let pages = aligned_pages(address, length)?;
        require(address >= PROGRAM_AREA.start, EPERM)?;
        require(encloses(&PROGRAM_AREA, &pages), ENOMEM)?;
        self.remove(guest, pages.clone());
        Ok(pages)
    }

    /// Returns the new break, or the old one if it cannot move.
    pub fn set_break(&mut self, guest: &mut Guest, wanted: u64) -> u64 {
        if (self.first_break..=PROGRAM_AREA.end).contains(&wanted) {
            let [old_end, new_end] =
                [self.current_break, wanted].map(|end| end.next_multiple_of(PAGE_BYTES));
            if new_end <= old_end {
                self.remove(guest, new_end..old_end);
                // Callers count on zeroes when it grows again, even within a page.
                let tail = wanted..self.current_break.min(new_end);
                if !tail.is_empty() && guest.memory.allows(wanted, 1, Protection::WRITE) {
                    guest.zero(tail);
                }
            } else if self.is_free(&(old_end..new_end)) {
                self.add(guest, old_end..new_end, Protection::READ_WRITE);
            } else {
                return self.current_break;
            }
            self.current_break = wanted;
        }
        self.current_break
    }

    pub fn unmap(&mut self, guest: &mut Guest, address: u64, length: u64) -> CallResult {
        require(length != 0, EINVAL)?;
        self.clear(guest, address, length).or(Err(EINVAL)).and(Ok(0))
    }

    fn place(
        &mut self,
        guest: &mut Guest,
        hint: u64,
        length: u64,
        flags: u64,
    ) -> CallResult<Range<u64>> {
        let hinted = aligned_pages(hint, length);
        if flags & MAP_FIXED_NOREPLACE != 0 {
            hinted.and_then(|pages| require(self.is_free(&pages), EEXIST).and(Ok(pages)))
        } else if flags & MAP_FIXED != 0 {
            self.clear(guest, hint, length)
        } else {
            hinted
                .ok()
                .filter(|pages| self.is_free(pages))
                .map_or_else(|| self.find_free(length), Ok)
        }
    }

    pub fn remap(
        &mut self,
        guest: &mut Guest,
        address: u64,
        old_length: u64,
        new_length: u64,
        flags: u64,
        destination: u64,
    ) -> CallResult {
        let (old, new) = (aligned_pages(address, old_length)?, aligned_pages(address, new_length)?);
        let known_flags = [0, MREMAP_MAYMOVE, MREMAP_MAYMOVE | MREMAP_FIXED].contains(&flags);
        require(known_flags && !old.is_empty() && !new.is_empty(), EINVAL)?;
        require(encloses(&PROGRAM_AREA, &old) && is_mapped(guest, &old), EFAULT)?;
        let protection = guest.memory.protection(old.end - 1).ok_or(EFAULT)?;
        let (kept, length) = (address..old.end.min(new.end), new.end - new.start);

        let moved = if flags & MREMAP_FIXED != 0 {
            let target = aligned_pages(destination, length)?;
            require(target.end <= old.start || old.end <= target.start, EINVAL)?;
            self.clear(guest, destination, length)?
        } else if new.end <= old.end {
            self.remove(guest, new.end..old.end);
            return Ok(address);
        } else if self.is_free(&(old.end..new.end)) {
            self.add(guest, old.end..new.end, protection);
            return Ok(address);
        } else {
            require(flags & MREMAP_MAYMOVE != 0, ENOMEM)?;
            self.find_free(length)?
        };
        let arrived = moved.start..moved.start + (kept.end - kept.start);
        guest.claim(old.clone(), AccessKind::Store);
        guest.claim(arrived.clone(), AccessKind::Store);
        self.occupy(&moved);
        guest.memory.move_pages(kept, moved.start);
        guest.memory.map(arrived.end..moved.end, protection);
        guest.memory.unmap(old.clone());
        self.vacate(old);
        Ok(moved.start)
    }
}

impl Process {
    pub(super) fn map(&mut self, guest: &mut Guest, arguments: [u64; 6]) -> CallResult {
        let [hint, length, protection, flags, descriptor, offset] = arguments;
        let protection = Protection::from_bits_truncate(protection as u32);
        require(length != 0 && flags & MAP_TYPE != 0 && offset.is_multiple_of(PAGE_BYTES), EINVAL)?;
        let length = length.checked_next_multiple_of(PAGE_BYTES).ok_or(ENOMEM)?;
        let from_file =
            flags & MAP_ANONYMOUS == 0 && self.descriptors.get(descriptor)?.is_mappable()?;
        if from_file && flags & MAP_SHARED != 0 && protection.contains(Protection::WRITE) {
            self.warn_once(
                "a file cannot be mapped shared and writable; mmap returns ENODEV".into(),
            );
            return Err(ENODEV);
        }

        let pages = self.mappings.place(guest, hint, length, flags)?;
        self.mappings.add(guest, pages.clone(), Protection::READ_WRITE);
        if from_file {
            guest.memory.mark_from_file(pages.clone());
            self.read(guest, descriptor, &[[pages.start, length]], Some(offset))
                .inspect_err(|_| self.mappings.remove(guest, pages.clone()))?;
        }
        if protection != Protection::READ_WRITE {
            guest.memory.map(pages.clone(), protection);
        }
        Ok(pages.start)
    }
}

pub fn protect(guest: &mut Guest, address: u64, length: u64, protection: u64) -> CallResult {
    let pages = aligned_pages(address, length)?;
    require(is_mapped(guest, &pages), ENOMEM)?;
    guest.claim(pages.clone(), AccessKind::Store);
    guest.memory.map(pages, Protection::from_bits_truncate(protection as u32));
    Ok(0)
}

pub fn advise(guest: &mut Guest, address: u64, length: u64, advice: u64) -> CallResult {
    const MADV_DONTNEED: u64 = 4;
    let pages = aligned_pages(address, length)?;
    require(is_mapped(guest, &pages), ENOMEM)?;
    // Linux would read a file's pages in again, so a range with any is left as it is.
    let mut addresses = pages.clone().step_by(PAGE_BYTES as usize);
    if advice == MADV_DONTNEED && !addresses.any(|address| guest.memory.is_from_file(address)) {
        guest.zero(pages);
    }
    Ok(0)
}
