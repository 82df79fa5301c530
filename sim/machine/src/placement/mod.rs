//! Which tile a new task is sent to. To add a policy, write a file beside this one and list it below.

mod balanced;
mod hint;
mod random;
mod striped;

use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use crate::config::Config;
use crate::geometry::Geometry;
use crate::ids::{Cycle, TileId};
use crate::workload::EnqueueFlags;

pub trait Placement {
    /// Not consulted for `NOHASH` tasks, or for those that a requeuer restores.
    fn tile(&mut self, hint: u64, geometry: &Geometry) -> TileId;

    /// A core of `tile` has spent `cycles` on work that will not be undone.
    fn charge(&mut self, _load: Load, _tile: TileId, _cycles: Cycle) {}

    /// Called every GVT period. Returns how many groups of hints it has given to another tile.
    fn adapt(&mut self, _now: Cycle, _geometry: &Geometry) -> u64 {
        0
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Load {
    /// A task that the policy placed, with its hint.
    Hinted(u64),
    /// A task that chose its own tile.
    Pinned,
    Spilling,
}

impl Load {
    #[inline]
    pub fn of(hint: u64, flags: EnqueueFlags) -> Self {
        if flags.contains(EnqueueFlags::NOHASH) { Self::Pinned } else { Self::Hinted(hint) }
    }
}

/// The values of `dispatch.placement`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PlacementPolicy {
    Hint,
    Random,
    Balanced,
    Striped,
}

pub fn build(config: &Config, geometry: &Geometry, rng: ChaCha8Rng) -> Box<dyn Placement> {
    match config.dispatch.placement {
        PlacementPolicy::Hint => Box::new(hint::ByHint::new(rng)),
        PlacementPolicy::Random => Box::new(random::AtRandom(rng)),
        PlacementPolicy::Striped => Box::new(striped::Striped),
        PlacementPolicy::Balanced => {
            Box::new(balanced::Balanced::new(&config.balancer, geometry, rng))
        }
    }
}
