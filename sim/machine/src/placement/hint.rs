//! Tasks with the same hint go to the same tile, chosen by an H3 hash.
//! A tile gets a share of the hints in proportion to its cores.

use rand::RngCore;
use rand_chacha::ChaCha8Rng;

use super::Placement;
use crate::geometry::Geometry;
use crate::h3::H3;
use crate::ids::{CoreId, TileId, scale};

pub struct ByHint(H3<u32, 8>);

impl ByHint {
    pub fn new(mut rng: ChaCha8Rng) -> Self {
        Self(H3::new(|| rng.next_u32()))
    }
}

impl Placement for ByHint {
    fn tile(&mut self, hint: u64, geometry: &Geometry) -> TileId {
        geometry.tile_of(CoreId::new(scale(self.0.hash(hint.to_le_bytes()), geometry.core_count())))
    }
}
