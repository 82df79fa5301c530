//! From the addresses of a recorded run to places that replay can bind anew.

use std::collections::BTreeMap;

use swarmsim_abi::LINE_BYTES;
use swarmsim_machine::workload::Layout;

use crate::event::{Address, GRANULE, Hint, Place, Stride};

#[derive(Clone, Copy, Debug, Default)]
struct Allocation {
    number: u32,
    granules: u32,
}

#[derive(Debug)]
pub struct Places {
    layout: Layout,
    /// The live blocks that were allocated in the timed region, by first granule.
    live: BTreeMap<u32, Allocation>,
    /// The block that was last allocated or accessed.
    recent: (u32, Allocation),
}

impl Places {
    pub fn new(layout: Layout) -> Self {
        Self { layout, live: BTreeMap::new(), recent: Default::default() }
    }

    fn granule(&self, address: u64) -> Option<u32> {
        let heap = &self.layout.heap;
        heap.contains(&address).then(|| ((address - heap.start) / GRANULE).try_into().ok())?
    }

    pub fn allocated(&mut self, number: u32, address: u64, bytes: u64) {
        if let Some(first) = self.granule(address) {
            self.recent = (first, Allocation { number, granules: granules(bytes) });
            self.live.insert(first, self.recent.1);
        }
    }

    /// The program has learnt that it may use `bytes` of the block, which can be more than it asked for.
    pub fn measured(&mut self, address: u64, bytes: u64) {
        if let Some(block) = self.granule(address).and_then(|first| self.live.get_mut(&first)) {
            block.granules = block.granules.max(granules(bytes));
        }
    }

    /// Returns the block's number, if it has one.
    pub fn freed(&mut self, address: u64) -> Option<u32> {
        self.recent = Default::default();
        Some(self.live.remove(&self.granule(address)?)?.number)
    }

    #[inline]
    pub fn is_on_stack(&self, address: u64) -> bool {
        self.layout.stack(0).contains(&address)
    }

    #[inline]
    pub fn of_access(&mut self, address: u64) -> Place {
        if self.is_on_stack(address) {
            return Place::Stack(self.layout.stack(0).end - address);
        }
        self.in_allocation(address, address).unwrap_or(Place::Absolute(address))
    }

    /// A number that happens to point into a block, or at its cache line, is taken to mean it.
    pub fn of_hint(&mut self, hint: u64, stride: Option<Stride>) -> Hint {
        let place = self.of_access(hint);
        if place == Place::Absolute(hint) {
            let line = hint.checked_mul(LINE_BYTES);
            let in_block = line.and_then(|line| self.in_allocation(line, line + (LINE_BYTES - 1)));
            if let Some(place) = in_block {
                let in_bytes =
                    |it: Stride| Stride::new(it.bytes.wrapping_mul(LINE_BYTES as i64), it.cores);
                return Hint::Line(Address { place, stride: stride.and_then(in_bytes) });
            } else if stride.is_none() {
                return Hint::Value(hint);
            }
        }
        Hint::Address(Address { place, stride })
    }

    /// The first byte from `low` to `high` of a block that has one. The recent block is preferred.
    #[inline]
    fn in_allocation(&mut self, low: u64, high: u64) -> Option<Place> {
        let (lowest, highest) = (self.granule(low)?, self.granule(high)?);
        let overlaps = |(first, block): &(u32, Allocation)| {
            *first <= highest && u64::from(lowest) < u64::from(*first) + u64::from(block.granules)
        };
        if !overlaps(&self.recent) {
            let (&first, &block) = self.live.range(..=highest).next_back()?;
            self.recent = Some((first, block)).filter(overlaps)?;
        }
        let (first, Allocation { number, .. }) = self.recent;
        let start = self.layout.heap.start + u64::from(first) * GRANULE;
        Some(Place::Allocation { number, offset: low.saturating_sub(start) })
    }
}

fn granules(bytes: u64) -> u32 {
    bytes.max(1).div_ceil(GRANULE).try_into().unwrap_or(u32::MAX)
}
