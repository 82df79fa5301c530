//! Which tile a new task is sent to. To add a policy, write a file beside this one and list it below.

mod hint;
mod random;

use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use crate::geometry::Geometry;
use crate::ids::TileId;

/// Not consulted for `NOHASH` tasks, or for those that a requeuer restores.
pub trait Placement {
    fn tile(&mut self, hint: u64, geometry: &Geometry) -> TileId;
}

/// The values of `dispatch.placement`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PlacementPolicy {
    Hint,
    Random,
}

impl PlacementPolicy {
    pub(crate) fn build(self, rng: ChaCha8Rng) -> Box<dyn Placement> {
        match self {
            Self::Hint => Box::new(hint::ByHint::new(rng)),
            Self::Random => Box::new(random::AtRandom(rng)),
        }
    }
}
