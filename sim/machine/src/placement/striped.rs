//! Runs of consecutive hints go to the same tile, and the runs go round the tiles in turn.
//! Neighbouring data then shares an L2. It is the shortest example of a policy that uses hints.

use super::Placement;
use crate::geometry::Geometry;
use crate::ids::TileId;

/// With cache lines for hints, a stripe is a 4 KB page.
const STRIPE_HINTS: u64 = 64;

pub struct Striped;

impl Placement for Striped {
    fn tile(&mut self, hint: u64, geometry: &Geometry) -> TileId {
        TileId::new((hint / STRIPE_HINTS % geometry.tile_count() as u64) as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Config;

    #[test]
    fn stripes_go_round_the_tiles() {
        let geometry = Geometry::new(&Config { cores: 12, ..Config::default() });
        let tiles = [0, 63, 64, 128, 192].map(|hint| Striped.tile(hint, &geometry));
        assert_eq!(tiles, [0, 0, 1, 2, 0].map(TileId::new));
    }
}
