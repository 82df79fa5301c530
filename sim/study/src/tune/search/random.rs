//! `random`: sample settings uniformly until the budget is spent.

use indexmap::IndexSet;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{Search, Setting, Step};

/// With no budget, it takes as many samples as this many rounds of elimination would.
const ROUNDS: usize = 4;
/// So many repeats in a row mean that the space is all but used up.
const MOST_REPEATS: usize = 10_000;

pub fn search(search: &mut Search) -> Step {
    let probes: usize = search.dimensions.iter().map(|dimension| dimension.probes.len()).sum();
    let budget = search.rules.budget.unwrap_or(ROUNDS * probes);
    let mut random = ChaCha8Rng::seed_from_u64(search.rules.seed);
    let (mut settings, mut repeats) = (IndexSet::from([search.baseline()]), 0);
    while settings.len() < budget && repeats < MOST_REPEATS {
        let levels = search.dimensions.iter().map(|it| random.random_range(0..it.levels));
        let setting: Setting = levels.collect();
        repeats = if settings.insert(search.simplified(&setting)) { 0 } else { repeats + 1 };
    }
    search.costs(&Vec::from_iter(settings)).map(drop)
}
