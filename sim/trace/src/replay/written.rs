//! Which bytes have been written: all that a guard needs to know of memory.

use std::ops::Range;

use swarmsim_machine::workload::Layout;

/// The bytes that one page of bits stands for.
const PAGE_SPAN: u64 = 1 << 16;

type Page = [u8; (PAGE_SPAN / 8) as usize];

/// A bit for each byte below [`Layout::NEAR_LIMIT`].
#[derive(Debug)]
pub struct Written {
    pages: Vec<Option<Box<Page>>>,
}

impl Written {
    pub fn new() -> Self {
        Self { pages: vec![None; (Layout::NEAR_LIMIT / PAGE_SPAN) as usize] }
    }

    pub fn contains(&self, address: u64) -> bool {
        let page = self.pages.get((address / PAGE_SPAN) as usize).and_then(Option::as_ref);
        page.is_some_and(|page| page[(address % PAGE_SPAN / 8) as usize] >> (address % 8) & 1 == 1)
    }

    /// Sets the access's bits to the low ones of `bits`, and returns the old ones.
    #[inline]
    pub fn swap(&mut self, address: u64, size: u8, bits: u8) -> u8 {
        let shift = (address % 8) as u8;
        if shift + size > 8 {
            return self.swap_in_two_words(address, size, bits);
        }
        let Some(page) = self.pages.get_mut((address / PAGE_SPAN) as usize) else { return 0 };
        let word = &mut page.get_or_insert_with(new_page)[(address % PAGE_SPAN / 8) as usize];
        let (old, mask) = (*word, u8::MAX >> (8 - size) << shift);
        *word = old & !mask | bits << shift & mask;
        (old & mask) >> shift
    }

    #[cold]
    fn swap_in_two_words(&mut self, address: u64, size: u8, bits: u8) -> u8 {
        let first = 8 - (address % 8) as u8;
        let second = self.swap(address + u64::from(first), size - first, bits >> first);
        self.swap(address, first, bits) | second << first
    }

    /// Both ends are aligned to words.
    pub fn clear(&mut self, bytes: Range<u64>) {
        for number in bytes.start / PAGE_SPAN..bytes.end.div_ceil(PAGE_SPAN) {
            if let Some(Some(page)) = self.pages.get_mut(number as usize) {
                let index =
                    |at: u64| at.saturating_sub(number * PAGE_SPAN).min(PAGE_SPAN) as usize / 8;
                page[index(bytes.start)..index(bytes.end)].fill(0);
            }
        }
    }
}

#[cold]
fn new_page() -> Box<Page> {
    Box::new([0; _])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_store_across_pages_can_be_undone_or_cleared() {
        let (mut written, start) = (Written::new(), PAGE_SPAN - 3);
        let bits = |written: &Written| [0, 2, 3, 4, 5].map(|at| written.contains(start + at));
        written.swap(PAGE_SPAN, 1, u8::MAX);
        let old = written.swap(start, 5, u8::MAX);
        assert_eq!((old, bits(&written)), (0b1000, [true, true, true, true, false]));
        written.swap(start, 5, old);
        assert_eq!(bits(&written), [false, false, true, false, false]);
        written.clear(PAGE_SPAN - 16..PAGE_SPAN + 16);
        assert_eq!(bits(&written), [false; 5]);
    }
}
