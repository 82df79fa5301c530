//! Eight line numbers that one vector compare searches.

use bytemuck::{Pod, Zeroable};
use wide::i32x8;

use crate::ids::Line;

/// Holds the complement of each line's number, so that zero is no line.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct TagRow([u32; TagRow::WAYS]);

impl TagRow {
    pub const WAYS: usize = 8;

    /// A bit for each way that holds `line`, or is empty if that is `None`.
    #[inline(always)]
    pub fn holding(&self, line: Option<Line>) -> u32 {
        let tags: i32x8 = bytemuck::cast(self.0);
        tags.simd_eq(i32x8::splat(tag(line) as i32)).to_bitmask()
    }

    #[inline(always)]
    pub fn get(&self, way: usize) -> Option<Line> {
        let tag = self.0[way % Self::WAYS];
        (tag != 0).then_some(Line(!tag))
    }

    #[inline(always)]
    pub fn set(&mut self, way: usize, line: Option<Line>) {
        self.0[way % Self::WAYS] = tag(line);
    }
}

#[inline(always)]
fn tag(line: Option<Line>) -> u32 {
    line.map_or(0, |line| !line.0)
}
