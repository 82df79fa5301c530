//! Guest memory: a flat page table, which the host backs only where it is used, over an arena.

mod common_access;
mod frames;

use std::fmt;
use std::ops::Range;

use swarmsim_machine::workload::{Layout, Memory};

pub use self::common_access::CommonAccess;
use self::common_access::locate;
pub use self::frames::Shortage;
use self::frames::{Frames, ZERO_FRAME};
use crate::address_map::{PAGE_BYTES, is_always_mapped, page_start};

const PAGES: usize = (Layout::NEAR_LIMIT / PAGE_BYTES) as usize;

bitflags::bitflags! {
    /// What a page allows, numbered as `mmap` does.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Protection: u32 {
        const READ = 1;
        const WRITE = 2;
        const EXECUTE = 4;
        const READ_WRITE = 3;
    }
}

/// A page-table entry: a frame number above a byte that holds a [`Protection`] and some flags.
#[derive(Clone, Copy, PartialEq, Eq, bytemuck::Zeroable)]
struct Page(u32);

impl Page {
    const UNMAPPED: Self = Self(0);
    const MAPPED: u32 = 8;
    /// Writable and with a frame of its own, so that a store needs no other test.
    const STORE_READY: u32 = 16;
    /// Its contents came from a file.
    const FROM_FILE: u32 = 32;

    fn new(frame: u32, mut protection: Protection) -> Self {
        protection.set(Protection::READ, !protection.is_empty());
        let ready = protection.contains(Protection::WRITE) && frame != ZERO_FRAME;
        let flags = Self::MAPPED | if ready { Self::STORE_READY } else { 0 };
        Self(frame << 8 | flags | protection.bits())
    }

    fn changed(self, frame: u32, protection: Protection) -> Self {
        Self(Self::new(frame, protection).0 | self.0 & Self::FROM_FILE)
    }

    #[inline]
    fn frame(self) -> u32 {
        self.0 >> 8
    }

    fn protection(self) -> Protection {
        Protection::from_bits_truncate(self.0)
    }
}

/// A program's address space.
pub struct GuestMemory {
    pages: Box<[Page; PAGES]>,
    frames: Frames,
    code_changed: bool,
}

impl GuestMemory {
    /// An empty address space in which `limit` bytes may be written.
    pub(crate) fn new(limit: u64) -> Result<Self, Shortage> {
        let pages = bytemuck::try_zeroed_box().map_err(|()| Shortage::Host(0))?;
        // Frame numbers have 24 bits.
        let frames = Frames::new(limit.min(Layout::NEAR_LIMIT - (1 << 20)));
        Ok(Self { pages, frames, code_changed: false })
    }

    /// The most host memory that the program's pages have needed at once.
    pub fn peak_bytes(&self) -> u64 {
        self.frames.peak_bytes()
    }

    /// Set once a write has been lost for lack of memory; the run must then stop.
    #[inline]
    pub(crate) fn shortage(&self) -> Option<Shortage> {
        self.frames.shortage
    }

    /// Whether an executable page has come, gone or changed since the last call.
    pub(crate) fn take_code_changed(&mut self) -> bool {
        std::mem::take(&mut self.code_changed)
    }

    #[inline(always)]
    pub(crate) fn common_access(&mut self) -> CommonAccess<'_> {
        CommonAccess { pages: &self.pages, bytes: &mut self.frames.bytes }
    }

    #[inline(always)]
    fn word_at(&self, at: usize) -> u64 {
        u64::from_le(bytemuck::pod_read_unaligned(&self.frames.bytes[at..at + 8]))
    }

    #[cold]
    fn load_slowly(&self, address: u64, size: usize) -> Option<u64> {
        self.allows(address, size as u64, Protection::READ).then(|| {
            let mut word = [0; 8];
            self.read(address, &mut word[..size]);
            u64::from_le_bytes(word)
        })
    }

    #[cold]
    fn swap_slowly(&mut self, address: u64, size: usize, value: u64) -> Option<u64> {
        if !self.allows(address, size as u64, Protection::WRITE) {
            return None;
        }
        let old = self.load_slowly(address, size);
        self.write(address, &value.to_le_bytes()[..size]);
        old
    }

    fn page(&self, address: u64) -> Page {
        match self.pages.get((address / PAGE_BYTES) as usize) {
            Some(&Page::UNMAPPED) if is_always_mapped(address) => {
                Page::new(ZERO_FRAME, Protection::READ_WRITE)
            }
            page => page.copied().unwrap_or(Page::UNMAPPED),
        }
    }

    fn set_page(&mut self, address: u64, page: Page) {
        let old = self.page(address);
        if old != page {
            self.pages[(address / PAGE_BYTES) as usize] = page;
        }
    }

    /// `None` if nothing is mapped at `address`.
    pub(crate) fn protection(&self, address: u64) -> Option<Protection> {
        let page = self.page(address);
        (page != Page::UNMAPPED).then(|| page.protection())
    }

    /// How many of `length` bytes are mapped and allow `needed`, before the first that does not.
    pub(crate) fn allowed_prefix(&self, address: u64, length: u64, needed: Protection) -> u64 {
        pieces(address..address.saturating_add(length))
            .take_while(|piece| self.protection(piece.start).is_some_and(|p| p.contains(needed)))
            .last()
            .map_or(0, |piece| piece.end - address)
    }

    pub(crate) fn allows(&self, address: u64, length: u64, needed: Protection) -> bool {
        self.allowed_prefix(address, length, needed) == length
    }

    /// Copies mapped bytes out, whatever their protection.
    pub(crate) fn read(&self, address: u64, bytes: &mut [u8]) {
        for piece in pieces(address..address + bytes.len() as u64) {
            let frame = self.frames.frame(self.page(piece.start).frame());
            bytes[relative(&piece, address)].copy_from_slice(&frame[within_page(&piece)]);
        }
    }

    /// Overwrites mapped bytes, whatever their protection.
    pub(crate) fn write(&mut self, address: u64, bytes: &[u8]) {
        for piece in pieces(address..address + bytes.len() as u64) {
            let mut page = self.page(piece.start);
            if page.frame() == ZERO_FRAME {
                page = page.changed(self.frames.allocate(), page.protection());
                self.set_page(piece.start, page);
            }
            let frame = self.frames.frame_mut(page.frame());
            frame[within_page(&piece)].copy_from_slice(&bytes[relative(&piece, address)]);
        }
    }

    /// Replaces the entry of each of `pages`, releasing the frames that are dropped.
    fn update(&mut self, pages: Range<u64>, change: impl Fn(Page) -> Page) {
        for address in pages.step_by(PAGE_BYTES as usize) {
            let old = self.page(address);
            let new = change(old);
            if new.frame() != old.frame() {
                self.frames.release(old.frame());
            }
            self.code_changed |= (old.0 | new.0) & Protection::EXECUTE.bits() != 0;
            self.set_page(address, new);
        }
    }

    /// Sets the protection of `pages`. Those that were not mapped appear, full of zeroes.
    pub(crate) fn map(&mut self, pages: Range<u64>, protection: Protection) {
        self.update(pages, |page| page.changed(page.frame(), protection));
    }

    pub(crate) fn mark_from_file(&mut self, pages: Range<u64>) {
        self.update(pages, |page| Page(page.0 | Page::FROM_FILE));
    }

    pub(crate) fn is_from_file(&self, address: u64) -> bool {
        self.page(address).0 & Page::FROM_FILE != 0
    }

    pub(crate) fn unmap(&mut self, pages: Range<u64>) {
        self.update(pages, |_| Page::UNMAPPED);
    }

    /// Moves `pages` to an unmapped range that starts at `destination`, without copying.
    pub(crate) fn move_pages(&mut self, pages: Range<u64>, destination: u64) {
        for address in pages.clone().step_by(PAGE_BYTES as usize) {
            let page = self.page(address);
            self.code_changed |= page.protection().contains(Protection::EXECUTE);
            self.set_page(address, Page::UNMAPPED);
            self.set_page(destination + (address - pages.start), page);
        }
    }
}

impl Memory for GuestMemory {
    #[inline(always)]
    fn prefetch(&self, address: u64) {
        let page = self.pages[(address / PAGE_BYTES) as usize % PAGES];
        let at = u64::from(page.frame()) * PAGE_BYTES + address % PAGE_BYTES;
        swarmsim_machine::prefetch(self.frames.bytes.as_ptr().wrapping_add(at as usize));
    }

    #[inline]
    fn load(&self, address: u64, size: u8) -> Option<u64> {
        match locate(&self.pages, address, size.into(), Protection::READ.bits()) {
            Some(at) => Some(self.word_at(at) & low_bytes(size)),
            None => self.load_slowly(address, size.into()),
        }
    }

    #[inline]
    fn can_store(&self, address: u64, size: u8) -> bool {
        locate(&self.pages, address, size.into(), Protection::WRITE.bits()).is_some()
            || self.allows(address, size.into(), Protection::WRITE)
    }

    #[inline]
    fn swap(&mut self, address: u64, size: u8, value: u64) -> Option<u64> {
        let Some(at) = locate(&self.pages, address, size.into(), Page::STORE_READY) else {
            return self.swap_slowly(address, size.into(), value);
        };
        // Rewriting a whole word avoids an unpredictable branch on the size.
        let (word, mask) = (self.word_at(at), low_bytes(size));
        self.frames.bytes[at..at + 8].copy_from_slice(&(word & !mask | value & mask).to_le_bytes());
        Some(word & mask)
    }

    fn zero(&mut self, bytes: Range<u64>) {
        for piece in pieces(bytes) {
            let frame = self.page(piece.start).frame();
            if frame == ZERO_FRAME {
                continue;
            }
            if piece.end - piece.start == PAGE_BYTES {
                self.update(piece, |page| Page::new(ZERO_FRAME, page.protection()));
            } else {
                self.frames.frame_mut(frame)[within_page(&piece)].fill(0);
            }
        }
    }
}

impl fmt::Debug for GuestMemory {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "GuestMemory({} bytes)", self.peak_bytes())
    }
}

#[inline]
fn low_bytes(size: u8) -> u64 {
    u64::MAX >> (64 - 8 * u32::from(size))
}

/// Splits `bytes` at page boundaries.
fn pieces(mut bytes: Range<u64>) -> impl Iterator<Item = Range<u64>> {
    std::iter::from_fn(move || {
        let start = bytes.start;
        bytes.start = page_start(start).saturating_add(PAGE_BYTES).min(bytes.end);
        (start < bytes.end).then_some(start..bytes.start)
    })
}

fn relative(piece: &Range<u64>, base: u64) -> Range<usize> {
    (piece.start - base) as usize..(piece.end - base) as usize
}

fn within_page(piece: &Range<u64>) -> Range<usize> {
    relative(piece, page_start(piece.start))
}
