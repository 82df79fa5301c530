//! Small types for the things that the machine counts and indexes.

/// A point in simulated time, or a span of it.
pub type Cycle = u64;

pub const MAX_CORES: usize = 1024;

/// Bounds the host memory that the chip's commit queues take, even when they are idealised.
pub const MAX_COMMIT_ENTRIES: usize = 1 << 20;

index_vec::define_index_type! {
    pub struct CoreId = u16;
    DISABLE_MAX_INDEX_CHECK = cfg!(not(debug_assertions));
}

index_vec::define_index_type! {
    /// A tile, or more generally a router of the mesh.
    pub struct TileId = u16;
    DISABLE_MAX_INDEX_CHECK = cfg!(not(debug_assertions));
}

index_vec::define_index_type! {
    /// A commit-queue entry, numbered across the chip.
    pub struct EntryId = u32;
    DISABLE_MAX_INDEX_CHECK = cfg!(not(debug_assertions));
}

/// A cache line, as numbered by [`LineMap`](crate::caches::LineMap).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Line(pub u32);

/// The positions of the set bits of `mask`, lowest first.
#[inline]
pub fn set_bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        bit
    })
}

/// Maps a uniform 32-bit value to a uniform one below `bound`, without a division.
#[inline]
pub fn scale(uniform: u32, bound: usize) -> usize {
    ((u64::from(uniform) * bound as u64) >> 32) as usize
}
