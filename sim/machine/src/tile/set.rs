//! A set of tiles.

use crate::ids::{MAX_CORES, TileId, set_bits};

#[derive(Clone, Copy, Debug, Default)]
pub struct TileSet {
    /// A bit for each of the words that has ever had a tile.
    used_words: u64,
    words: [u64; MAX_CORES / 64],
}

impl TileSet {
    #[inline(always)]
    pub fn insert(&mut self, tile: TileId) {
        let word = tile.index() % MAX_CORES / 64;
        self.used_words |= 1 << word;
        self.words[word] |= 1 << (tile.index() % 64);
    }

    #[inline]
    pub fn remove(&mut self, tile: TileId) {
        self.words[tile.index() / 64] &= !(1 << (tile.index() % 64));
    }

    /// In order.
    #[inline(always)]
    pub fn tiles(self) -> impl Iterator<Item = TileId> {
        set_bits(self.used_words).flat_map(move |word| {
            set_bits(self.words[word]).map(move |bit| TileId::new(word * 64 + bit))
        })
    }
}
