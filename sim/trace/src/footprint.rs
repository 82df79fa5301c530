//! The addresses that a trace names, coarsely, so that replay can put its own memory elsewhere.

use std::ops::Range;

use hashbrown::HashSet;
use swarmsim_machine::workload::Layout;

use crate::error::TraceError;
use crate::event::{Address, Place};

const GIGABYTE: u64 = 1 << 30;
const NEAR_GIGABYTES: u64 = Layout::NEAR_LIMIT / GIGABYTE;
const STACK_GIGABYTES: u64 = Layout::ALL_STACKS_BYTES / GIGABYTE;
const HEAP_GIGABYTES: Range<u64> = 8..33;

/// All memory is cut into zones of this size, of which replay needs one to itself.
const ZONE_BYTES: u64 = 1 << 42;

#[derive(Debug, Default)]
pub struct Footprint {
    /// A bit for each gigabyte below [`Layout::NEAR_LIMIT`].
    near: u64,
    far_zones: HashSet<u32>,
}

/// Memory that the trace does not name.
#[derive(Clone, Debug)]
pub struct FreeSpace {
    pub layout: Layout,
    /// A terabyte in which to stand in for blocks that are not allocated yet.
    pub stand_ins: u64,
    /// A gigabyte for each core, for the per-thread slots that the recorded program lacked.
    pub extra_slots: u64,
}

impl Footprint {
    #[inline]
    pub fn add(&mut self, address: Address, bytes: u64, cores: usize) {
        let Place::Absolute(first_slot) = address.place else { return };
        let stride = address.stride.map_or(0, |stride| stride.bytes);
        let last_slot = first_slot.saturating_add_signed(stride.saturating_mul(cores as i64 - 1));
        let low = first_slot.min(last_slot);
        let high = first_slot.max(last_slot).saturating_add(bytes.saturating_sub(1));
        if low < Layout::NEAR_LIMIT {
            self.near |= bits(low / GIGABYTE..NEAR_GIGABYTES.min(high / GIGABYTE + 1));
        }
        if high >= ZONE_BYTES {
            self.far_zones.extend([low, high].map(|end| (end / ZONE_BYTES) as u32));
        }
    }

    /// Prefers near memory for the stacks and the heap, since it is simulated faster.
    pub fn free_space(&self) -> Result<FreeSpace, TraceError> {
        let zone =
            (1..u64::MAX / ZONE_BYTES).find(|&zone| !self.far_zones.contains(&(zone as u32)));
        let zone = ZONE_BYTES * zone.ok_or(TraceError::Corrupt("it leaves no room for stacks"))?;

        let mut taken = self.near | 1;
        let mut take = |gigabytes: u64| {
            let mut runs = (gigabytes..=NEAR_GIGABYTES).rev().map(|end| end - gigabytes..end);
            let run = runs.find(|run| taken & bits(run.clone()) == 0)?;
            taken |= bits(run.clone());
            Some(run.start * GIGABYTE..run.end * GIGABYTE)
        };
        let stacks = take(STACK_GIGABYTES).map_or(zone + Layout::NEAR_LIMIT, |run| run.start);
        let far_heap = zone..zone + (HEAP_GIGABYTES.end - 1) * GIGABYTE;
        let heap = HEAP_GIGABYTES.rev().find_map(take).unwrap_or(far_heap);
        Ok(FreeSpace {
            layout: Layout { heap, stacks },
            stand_ins: zone + ZONE_BYTES / 4,
            extra_slots: zone + ZONE_BYTES / 2,
        })
    }
}

/// The range must not be empty.
#[inline]
fn bits(range: Range<u64>) -> u64 {
    (u64::MAX << range.start) & (u64::MAX >> (64 - range.end))
}
