//! Hints hash to buckets, and each bucket belongs to a tile.
//! Now and then, tiles that did more than their share of the committed work give buckets away.

use std::cmp::Reverse;

use index_vec::{IndexVec, index_vec};
use rand::RngCore;
use rand_chacha::ChaCha8Rng;

use super::{Load, Placement};
use crate::config::BalancerConfig;
use crate::geometry::Geometry;
use crate::h3::H3;
use crate::ids::{CoreId, Cycle, TileId, scale};

/// Nothing moves unless some tile's load is this far from its share.
const TOLERANCE: f64 = 0.15;

/// A donor offers only this much of its excess, so that loads do not swing to and fro.
const DAMPING: f64 = 0.8;

/// A donor keeps its heaviest buckets, which would only overload another tile.
const KEPT_BUCKETS: usize = 2;

#[derive(Clone, Copy)]
struct Bucket {
    tile: TileId,
    committed: Cycle,
}

#[derive(Clone, Copy, Default)]
struct TileLoad {
    /// By tasks that no bucket placed.
    pinned: Cycle,
    spilling: Cycle,
}

pub struct Balanced {
    hash: H3<u32, 8>,
    buckets: Vec<Bucket>,
    tiles: IndexVec<TileId, TileLoad>,
    period: Cycle,
    next_balance: Cycle,
}

impl Balanced {
    pub fn new(config: &BalancerConfig, geometry: &Geometry, mut rng: ChaCha8Rng) -> Self {
        let count = config.buckets_per_tile * geometry.tile_count();
        let bucket = |index: usize| Bucket {
            tile: geometry.tile_of(CoreId::new(index * geometry.core_count() / count)),
            committed: 0,
        };
        Self {
            hash: H3::new(|| rng.next_u32()),
            buckets: (0..count).map(bucket).collect(),
            tiles: index_vec![TileLoad::default(); geometry.tile_count()],
            period: config.period,
            next_balance: config.period,
        }
    }

    fn bucket(&mut self, hint: u64) -> &mut Bucket {
        let index = scale(self.hash.hash(hint.to_le_bytes()), self.buckets.len());
        &mut self.buckets[index]
    }

    /// Each bucket's load, and each tile's. A tile's spilling is shared out in proportion.
    fn loads(&self) -> (Vec<f64>, IndexVec<TileId, f64>) {
        let mut committed: IndexVec<TileId, _> =
            self.tiles.iter().map(|tile| tile.pinned).collect();
        self.buckets.iter().for_each(|bucket| committed[bucket.tile] += bucket.committed);
        let with_spilling = |tile: TileId, cycles: Cycle| {
            cycles as f64 * (1.0 + self.tiles[tile].spilling as f64 / committed[tile].max(1) as f64)
        };
        (
            self.buckets
                .iter()
                .map(|bucket| with_spilling(bucket.tile, bucket.committed))
                .collect(),
            committed
                .iter_enumerated()
                .map(|(tile, &cycles)| with_spilling(tile, cycles))
                .collect(),
        )
    }

    /// Returns how many buckets moved.
    fn balance(&mut self, geometry: &Geometry) -> u64 {
        let (bucket_loads, tile_loads) = self.loads();
        let per_core = tile_loads.iter().sum::<f64>() / geometry.core_count() as f64;
        let share = |tile| per_core * geometry.cores_of(tile).len() as f64;
        let mut excess: IndexVec<TileId, f64> =
            tile_loads.iter_enumerated().map(|(tile, load)| load - share(tile)).collect();
        if geometry.tiles().all(|tile| excess[tile].abs() <= TOLERANCE * share(tile)) {
            return 0;
        }

        let mut heaviest_first: Vec<usize> = (0..self.buckets.len()).collect();
        heaviest_first.sort_by_key(|&index| Reverse(self.buckets[index].committed));
        let mut donors: Vec<TileId> = geometry.tiles().filter(|&tile| excess[tile] > 0.0).collect();
        donors.sort_by(|&left, &right| excess[right].total_cmp(&excess[left]));
        let mut moved = 0;
        for donor in donors {
            let mut to_give = DAMPING * excess[donor];
            let own = heaviest_first.iter().filter(|&&index| self.buckets[index].tile == donor);
            for index in own.skip(KEPT_BUCKETS).copied().collect::<Vec<_>>() {
                let load = bucket_loads[index];
                let lightest = geometry.tiles().min_by(|&a, &b| excess[a].total_cmp(&excess[b]));
                let lightest = lightest.expect("a chip has a tile");
                if to_give > 0.0 && load > 0.0 && excess[lightest] + load <= 0.0 {
                    self.buckets[index].tile = lightest;
                    excess[lightest] += load;
                    (to_give, moved) = (to_give - load, moved + 1);
                }
            }
        }
        moved
    }
}

impl Placement for Balanced {
    fn tile(&mut self, hint: u64, _geometry: &Geometry) -> TileId {
        self.bucket(hint).tile
    }

    fn charge(&mut self, load: Load, tile: TileId, cycles: Cycle) {
        match load {
            Load::Hinted(hint) => self.bucket(hint).committed += cycles,
            Load::Pinned => self.tiles[tile].pinned += cycles,
            Load::Spilling => self.tiles[tile].spilling += cycles,
        }
    }

    fn adapt(&mut self, now: Cycle, geometry: &Geometry) -> u64 {
        if now < self.next_balance {
            return 0;
        }
        let moved = self.balance(geometry);
        self.buckets.iter_mut().for_each(|bucket| bucket.committed = 0);
        self.tiles.raw.fill(TileLoad::default());
        self.next_balance = now + self.period;
        moved
    }
}
