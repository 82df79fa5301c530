//! How cores are grouped into tiles, and where tiles and memory controllers sit on the mesh.

use std::ops::Range;

use index_vec::IndexVec;

use crate::config::Config;
use crate::ids::{CoreId, TileId};

#[derive(Clone, Debug)]
pub struct Geometry {
    tile_of: IndexVec<CoreId, TileId>,
    cores_of: IndexVec<TileId, Range<usize>>,
    /// Routers form a full grid; the last row may have some with no tile.
    pub width: usize,
    pub height: usize,
}

impl Geometry {
    pub fn new(config: &Config) -> Self {
        let cores = config.cores;
        let tiles = cores.div_ceil(config.cores_per_tile);
        let first_core = |tile: usize| (tile * cores).div_ceil(tiles);
        let cores_of: IndexVec<TileId, _> =
            (0..tiles).map(|tile| first_core(tile)..first_core(tile + 1)).collect();
        let tile_of = cores_of
            .iter_enumerated()
            .flat_map(|(tile, cores)| cores.clone().map(move |_| tile))
            .collect();
        let width = (tiles - 1).isqrt() + 1;
        Self { tile_of, cores_of, width, height: tiles.div_ceil(width) }
    }

    #[inline]
    pub fn core_count(&self) -> usize {
        self.tile_of.len()
    }

    #[inline]
    pub fn tile_count(&self) -> usize {
        self.cores_of.len()
    }

    #[inline]
    pub fn tiles(&self) -> impl Iterator<Item = TileId> + use<> {
        (0..self.tile_count()).map(TileId::new)
    }

    #[inline]
    pub fn tile_of(&self, core: CoreId) -> TileId {
        self.tile_of[core]
    }

    #[inline]
    pub fn cores_of(&self, tile: TileId) -> impl ExactSizeIterator<Item = CoreId> + use<> {
        self.core_range(tile).map(CoreId::new)
    }

    #[inline]
    pub fn core_range(&self, tile: TileId) -> Range<usize> {
        self.cores_of[tile].clone()
    }

    #[inline]
    pub fn first_core(&self, tile: TileId) -> CoreId {
        CoreId::new(self.cores_of[tile].start)
    }

    /// The routers of `count` memory controllers, evenly spaced clockwise around the edge.
    pub fn controllers(&self, count: usize) -> Vec<TileId> {
        let (width, height) = (self.width, self.height);
        let mut edge: Vec<usize> = (0..width).collect();
        if height > 1 {
            edge.extend((1..height).map(|y| y * width + width - 1));
            edge.extend((0..width - 1).rev().map(|x| (height - 1) * width + x));
            edge.extend((1..height - 1).rev().map(|y| y * width));
        }
        (0..count)
            .map(|index| TileId::new(edge[(2 * index + 1) * edge.len() / (2 * count)]))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn geometry(cores: usize) -> Geometry {
        Geometry::new(&Config { cores, ..Config::default() })
    }

    #[test]
    fn cores_spread_evenly_over_the_fewest_tiles() {
        let sizes = |cores| {
            let chip = geometry(cores);
            chip.tiles().map(|tile| chip.cores_of(tile).len()).collect::<Vec<_>>()
        };
        assert_eq!(sizes(1), [1]);
        assert_eq!(sizes(5), [3, 2]);
        assert_eq!(sizes(36), [4; 9]);
    }

    #[test]
    fn four_controllers_take_one_side_each() {
        assert_eq!(geometry(64).controllers(4), [1, 7, 14, 8].map(TileId::new));
        assert_eq!(geometry(1).controllers(1), [TileId::new(0)]);
    }
}
