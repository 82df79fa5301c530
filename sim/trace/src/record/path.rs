//! Collects the blocks of code that a thread runs through.

use swarmsim_machine::workload::{BlockId, Tracer};

use crate::binary::bytes::Put;

#[derive(Debug, Default)]
pub struct PathTracer {
    /// The encoded numbers of the blocks entered since the last event.
    pub path: Vec<u8>,
    /// Of the access or the hint that ends this step.
    pub stride: i64,
    pub is_per_tile: bool,
    /// The workload's blocks, in the order of first use, which gives them their numbers.
    pub used: Vec<BlockId>,
    numbers: Vec<Option<u32>>,
}

impl Tracer for PathTracer {
    #[inline]
    fn enter_block(&mut self, block: BlockId) {
        let index = block.0 as usize;
        if self.numbers.len() <= index {
            self.numbers.resize(index + 1, None);
        }
        let number = *self.numbers[index].get_or_insert_with(|| {
            self.used.push(block);
            self.used.len() as u32 - 1
        });
        self.path.put_number(number.into());
    }

    fn per_thread_access(&mut self, stride: i64) {
        (self.stride, self.is_per_tile) = (stride, false);
    }

    fn per_tile_access(&mut self, stride: i64) {
        (self.stride, self.is_per_tile) = (stride, true);
    }
}
