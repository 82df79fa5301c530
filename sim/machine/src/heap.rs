//! The allocator behind `malloc`. It lives in the simulator, so its metadata causes no conflicts
//! and no wild store can reach it. Memory that it holds free is always zero.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use swarmsim_abi::LINE_BYTES;

use crate::ids::CoreId;

const GRANULE: u64 = 16;
const PAGE: u64 = 4096;

/// Blocks up to this size come from per-core pools, and larger ones are runs of pages.
const LARGEST_POOLED: u64 = 2048;

#[derive(Clone, Copy, Debug, Default)]
struct Page {
    /// The size, in granules, of each block that starts in this page.
    granules: u32,
    /// The core whose pool the blocks return to.
    owner: u16,
}

/// Offsets here are from the start of the heap.
#[derive(Debug)]
pub struct Heap {
    base: u64,
    pages: Vec<Page>,
    /// A bit for each granule at which a live block starts.
    live: Vec<u64>,
    /// Free blocks, by core and by size in granules.
    pools: Vec<Vec<Vec<u64>>>,
    free_runs: FreeRuns,
}

impl Heap {
    pub fn new(range: Range<u64>, cores: usize) -> Self {
        let mut free_runs = FreeRuns::default();
        free_runs.give(0..range.end - range.start);
        Self {
            base: range.start,
            pages: Vec::new(),
            live: Vec::new(),
            pools: vec![Vec::new(); cores],
            free_runs,
        }
    }

    /// A block for `core`. With `whole_lines` it shares no cache line with another.
    pub fn allocate(
        &mut self,
        core: CoreId,
        bytes: u64,
        alignment: u64,
        whole_lines: bool,
    ) -> Option<u64> {
        let alignment = alignment
            .max(if whole_lines { LINE_BYTES } else { GRANULE })
            .checked_next_power_of_two()?;
        let bytes = bytes.max(1).checked_next_multiple_of(alignment.min(PAGE))?;
        let offset = if bytes <= LARGEST_POOLED {
            self.take_pooled(core, bytes)?
        } else {
            let bytes = bytes.checked_next_multiple_of(PAGE)?;
            self.take_pages(
                bytes,
                alignment,
                Page { granules: u32::try_from(bytes / GRANULE).ok()?, owner: 0 },
                1,
            )?
        };
        let granule = (offset / GRANULE) as usize;
        self.live[granule / 64] |= 1 << (granule % 64);
        Some(self.base + offset)
    }

    /// The live block that starts at `address`.
    pub fn block(&self, address: u64) -> Option<Range<u64>> {
        let offset = address.checked_sub(self.base).filter(|offset| offset % GRANULE == 0)?;
        let granule = (offset / GRANULE) as usize;
        let is_live = self.live.get(granule / 64)? >> (granule % 64) & 1 == 1;
        is_live.then(|| {
            address..address + u64::from(self.pages[(offset / PAGE) as usize].granules) * GRANULE
        })
    }

    /// Ends the life of the block at `address`, which is not reused until it is recycled.
    pub fn retire(&mut self, address: u64) -> Option<Range<u64>> {
        let block = self.block(address)?;
        let granule = ((address - self.base) / GRANULE) as usize;
        self.live[granule / 64] &= !(1 << (granule % 64));
        Some(block)
    }

    /// Makes a retired block, now zero again, available.
    pub fn recycle(&mut self, block: Range<u64>) {
        let (offset, bytes) = (block.start - self.base, block.end - block.start);
        if bytes <= LARGEST_POOLED {
            let page = self.pages[(offset / PAGE) as usize];
            self.pools[usize::from(page.owner)][page.granules as usize].push(offset);
        } else {
            self.free_runs.give(offset..offset + bytes);
        }
    }

    fn take_pooled(&mut self, core: CoreId, bytes: u64) -> Option<u64> {
        let granules = (bytes / GRANULE) as usize;
        if self.pools[core.index()].len() <= granules {
            self.pools[core.index()].resize_with(granules + 1, Vec::new);
        }
        if self.pools[core.index()][granules].is_empty() {
            let pages = (8 * bytes).div_ceil(PAGE);
            let first = self.take_pages(
                pages * PAGE,
                PAGE,
                Page { granules: granules as u32, owner: core.raw() },
                pages,
            )?;
            let blocks = (0..pages * PAGE / bytes).rev().map(|index| first + index * bytes);
            self.pools[core.index()][granules].extend(blocks);
        }
        self.pools[core.index()][granules].pop()
    }

    /// Takes `bytes` of pages, and describes the first `described` of them as `page`.
    fn take_pages(
        &mut self,
        bytes: u64,
        alignment: u64,
        page: Page,
        described: u64,
    ) -> Option<u64> {
        let slack = alignment.saturating_sub(PAGE);
        let run = self.free_runs.take(bytes.checked_add(slack)?)?;
        let offset = (self.base + run.start).next_multiple_of(alignment) - self.base;
        self.free_runs.give(run.start..offset);
        self.free_runs.give(offset + bytes..run.end);

        let (first, end) = ((offset / PAGE) as usize, (offset / PAGE + described) as usize);
        if self.pages.len() < end {
            self.pages.resize(end, Page::default());
            self.live.resize(end * (PAGE / GRANULE / 64) as usize, 0);
        }
        self.pages[first..end].fill(page);
        Some(offset)
    }
}

/// Unused address ranges, merged with their neighbours and handed out best fit first.
#[derive(Debug, Default)]
struct FreeRuns {
    end_by_start: BTreeMap<u64, u64>,
    by_length: BTreeSet<(u64, u64)>,
}

impl FreeRuns {
    /// Removes the shortest run of at least `bytes`.
    fn take(&mut self, bytes: u64) -> Option<Range<u64>> {
        let &(_, start) = self.by_length.range((bytes, 0)..).next()?;
        self.remove(start)
    }

    fn give(&mut self, mut run: Range<u64>) {
        if run.is_empty() {
            return;
        }
        if let Some(next) = self.remove(run.end) {
            run.end = next.end;
        }
        if let Some((&start, &end)) = self.end_by_start.range(..run.start).next_back()
            && end == run.start
        {
            self.remove(start);
            run.start = start;
        }
        self.end_by_start.insert(run.start, run.end);
        self.by_length.insert((run.end - run.start, run.start));
    }

    fn remove(&mut self, start: u64) -> Option<Range<u64>> {
        let end = self.end_by_start.remove(&start)?;
        self.by_length.remove(&(end - start, start));
        Some(start..end)
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn live_blocks_are_aligned_large_enough_and_disjoint() {
        let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(5);
        let mut heap = Heap::new(0x1000..0x1000_0000, 3);
        let mut live: Vec<Range<u64>> = Vec::new();
        for _ in 0..5000 {
            if live.len() > 200 {
                let block = live.swap_remove(rng.random_range(0..live.len()));
                assert_eq!(heap.retire(block.start), Some(block.clone()));
                assert_eq!(heap.retire(block.start), None, "a double free is seen");
                heap.recycle(block);
            }
            let magnitude = rng.random_range(0..18);
            let (bytes, alignment) =
                (rng.random_range(0..1 << magnitude), 1 << rng.random_range(0..16));
            let whole_lines = rng.random();
            let address = heap
                .allocate(CoreId::new(rng.random_range(0..3)), bytes, alignment, whole_lines)
                .unwrap();
            let block = heap.block(address).unwrap();
            assert!(address.is_multiple_of(alignment.max(16)) && block.end - address >= bytes);
            assert!(!whole_lines || (block.start | block.end).is_multiple_of(64));
            assert!(live.iter().all(|other| other.end <= block.start || block.end <= other.start));
            live.push(block);
        }
    }

    #[test]
    fn freed_runs_merge_and_impossible_requests_fail() {
        let core = CoreId::new(0);
        let mut heap = Heap::new(0x1000..0x5000, 1);
        let blocks = [(); 4].map(|()| heap.allocate(core, 4096, 0, false).unwrap());
        for (bytes, alignment) in [(1, 0), (u64::MAX, 0), (8, u64::MAX), (8, 1 << 63)] {
            assert_eq!(heap.allocate(core, bytes, alignment, false), None);
        }
        for index in [0, 2, 3, 1] {
            let block = heap.retire(blocks[index]).unwrap();
            heap.recycle(block);
        }
        assert_eq!(heap.allocate(core, 0x4000, 0, false), Some(0x1000));
    }
}
