//! Each task goes to the tile of a core drawn at random.
//! Hints play no part.

use rand::RngCore;
use rand_chacha::ChaCha8Rng;

use super::Placement;
use crate::geometry::Geometry;
use crate::ids::{CoreId, TileId, scale};

pub struct AtRandom(pub ChaCha8Rng);

impl Placement for AtRandom {
    fn tile(&mut self, _hint: u64, geometry: &Geometry) -> TileId {
        geometry.tile_of(CoreId::new(scale(self.0.next_u32(), geometry.core_count())))
    }
}
