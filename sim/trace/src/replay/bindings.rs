//! From a trace's places to the addresses of this run.
//!
//! A block is where its latest `Allocate` put it. A task that runs before that, speculatively, uses a
//! stand-in address that is the block's alone. The real program would have read a stale pointer there,
//! and the trace has that load too, so the same conflict aborts the task.
//!
//! A binding ends when the allocator hands its address out again, after a free or an abort. So two
//! blocks never share an address, and there are no more bindings than the heap has had blocks at once.

use swarmsim_abi::LINE_BYTES;

use crate::event::{Address, GRANULE, Hint, MOST_CORES, Place, Stride};
use crate::footprint::FreeSpace;

const STAND_IN_BYTES: u64 = 256;
const EXTRA_SLOTS_BYTES: u64 = 1 << 30;

#[derive(Debug)]
pub struct Bindings {
    space: FreeSpace,
    recorded_cores: usize,
    /// The tile of each core that has asked for it.
    tiles: Vec<Option<usize>>,
    granule_by_number: PagedMap,
    number_by_granule: PagedMap,
    /// For each thread, a digest of the blocks that its latest step has used ahead of time.
    early_uses: Vec<u64>,
    /// The threads that may have so used a block that has since moved.
    pub misled: Vec<usize>,
}

#[inline(always)]
pub fn digest(number: u32) -> u64 {
    1 << (number % 64)
}

impl Bindings {
    pub fn new(space: FreeSpace, recorded_cores: usize) -> Self {
        let (granule_by_number, number_by_granule, early_uses, misled) = Default::default();
        Self {
            space,
            recorded_cores,
            tiles: vec![None; MOST_CORES as usize],
            granule_by_number,
            number_by_granule,
            early_uses,
            misled,
        }
    }

    pub fn prepare(&mut self, threads: usize) {
        self.early_uses = vec![0; threads];
    }

    pub fn note_tile(&mut self, core: usize, tile: usize) {
        self.tiles[core] = Some(tile);
    }

    #[inline(always)]
    pub fn note_early_uses(&mut self, thread: usize, digests: u64) {
        self.early_uses[thread] = digests;
    }

    /// `address` is 0 if the allocation failed.
    pub fn bind(&mut self, number: u32, address: u64) {
        let granule = address
            .checked_sub(self.space.layout.heap.start)
            .map(|offset| (offset / GRANULE) as u32);
        let mut moved = digest(number);
        if let Some(left) = self.granule_by_number.replace(number, granule) {
            self.number_by_granule.replace(left, None);
        }
        if let Some(displaced) =
            granule.and_then(|granule| self.number_by_granule.replace(granule, Some(number)))
        {
            self.granule_by_number.replace(displaced, None);
            moved |= digest(displaced);
        }
        for (thread, uses) in
            self.early_uses.iter_mut().enumerate().filter(|(_, uses)| **uses & moved != 0)
        {
            self.misled.push(thread);
            *uses = 0;
        }
    }

    #[inline]
    pub fn block(&self, number: u32) -> Option<u64> {
        Some(
            self.space.layout.heap.start + u64::from(self.granule_by_number.get(number)?) * GRANULE,
        )
    }

    #[inline(always)]
    pub fn address(&self, Address { place, stride }: Address, core: usize) -> u64 {
        let address = match place {
            Place::Absolute(address) => address,
            Place::Stack(depth) => self.space.layout.stack(core).end - depth,
            Place::Allocation { number, offset } => {
                let stand_in = || self.space.stand_ins + u64::from(number) * STAND_IN_BYTES;
                self.block(number).unwrap_or_else(stand_in) + offset
            }
        };
        stride.map_or(address, |stride| self.slot(address, stride, core))
    }

    /// Which of the slots is the core's.
    fn slot_number(&self, stride: Stride, core: usize) -> usize {
        let tile = self.tiles[core].filter(|_| stride.cores.get() > 1);
        tile.unwrap_or(core / usize::from(stride.cores.get()))
    }

    /// The program made slots only for the cores or tiles that it saw. Each further group of as many
    /// gets a copy of them.
    fn slot(&self, first_slot: u64, stride: Stride, core: usize) -> u64 {
        let (number, count) = (
            self.slot_number(stride, core),
            self.recorded_cores.div_ceil(stride.cores.get().into()),
        );
        let (group, member) = (number / count, number % count);
        let slot = first_slot.wrapping_add_signed(stride.bytes.wrapping_mul(member as i64));
        if group == 0 {
            return slot;
        }
        self.space.extra_slots + group as u64 * EXTRA_SLOTS_BYTES + slot % EXTRA_SLOTS_BYTES
    }

    #[inline(always)]
    pub fn hint(&self, hint: Hint, core: usize) -> u64 {
        // A hint names no memory, so it needs no copy on further cores.
        let moved = |Address { place, stride }| {
            let offset = stride
                .map_or(0, |it: Stride| it.bytes.wrapping_mul(self.slot_number(it, core) as i64));
            self.address(place.into(), core).wrapping_add_signed(offset)
        };
        match hint {
            Hint::Value(value) => value,
            Hint::Address(address) => moved(address),
            Hint::Line(address) => moved(address) / LINE_BYTES,
        }
    }
}

const PAGE_ENTRIES: usize = 256;
const ABSENT: u32 = u32::MAX;

/// A map for keys that come in runs. It needs no hashing, and gives back pages that empty.
#[derive(Debug, Default)]
struct PagedMap {
    pages: Vec<Option<Box<Page>>>,
}

#[derive(Debug)]
struct Page {
    values: [u32; PAGE_ENTRIES],
    present: usize,
}

impl PagedMap {
    #[inline]
    fn get(&self, key: u32) -> Option<u32> {
        let page = self.pages.get(key as usize / PAGE_ENTRIES)?.as_ref()?;
        Some(page.values[key as usize % PAGE_ENTRIES]).filter(|&value| value != ABSENT)
    }

    fn replace(&mut self, key: u32, value: Option<u32>) -> Option<u32> {
        let (old, index) = (self.get(key), key as usize / PAGE_ENTRIES);
        if self.pages.len() <= index {
            self.pages.resize_with(index + 1, || None);
        }
        let page = self.pages[index]
            .get_or_insert_with(|| Box::new(Page { values: [ABSENT; PAGE_ENTRIES], present: 0 }));
        page.values[key as usize % PAGE_ENTRIES] = value.unwrap_or(ABSENT);
        page.present = page.present + usize::from(value.is_some()) - usize::from(old.is_some());
        if page.present == 0 {
            self.pages[index] = None;
        }
        old
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::footprint::Footprint;

    fn bindings(recorded_cores: usize) -> (Bindings, u64) {
        let space = Footprint::default().free_space().unwrap();
        let heap = space.layout.heap.start;
        (Bindings::new(space, recorded_cores), heap)
    }

    #[test]
    fn a_block_loses_its_address_to_the_next_that_gets_it() {
        let (mut bindings, heap) = bindings(1);
        bindings.bind(0, heap);
        bindings.bind(0, heap);
        bindings.bind(1, heap + 64);
        assert_eq!([0, 1].map(|number| bindings.block(number)), [Some(heap), Some(heap + 64)]);
        bindings.bind(1, heap);
        bindings.bind(2, heap + 64);
        assert_eq!(
            [0, 1, 2].map(|number| bindings.block(number)),
            [None, Some(heap), Some(heap + 64)]
        );
    }

    #[test]
    fn blocks_that_reuse_an_address_take_no_more_memory() {
        let (mut bindings, heap) = bindings(1);
        (0..100_000).for_each(|number| bindings.bind(number, heap));
        assert_eq!(bindings.granule_by_number.pages.iter().flatten().count(), 1);
    }

    #[test]
    fn cores_beyond_those_recorded_get_slots_outside_the_array() {
        let (bindings, _) = bindings(2);
        let stride = Stride::new(64, std::num::NonZeroU8::MIN);
        let slot = |core| bindings.address(Address { place: Place::Absolute(4096), stride }, core);
        assert_eq!([slot(0), slot(1)], [4096, 4160]);
        assert!(slot(2) > 1 << 40 && slot(3) == slot(2) + 64 && slot(4) > slot(3));
    }
}
