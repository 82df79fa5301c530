//! `ose`: begin with the baseline's variants in one option. Keep the fastest few, combine each
//! pair of them, and repeat until that gains nothing.

use itertools::Itertools;

use super::{Search, Setting, Step, refinement};

/// How many settings are kept from one round to the next.
const KEPT: usize = 12;

pub fn search(search: &mut Search) -> Step {
    let mut settings = Vec::new();
    for (option, dimension) in search.dimensions.iter().enumerate() {
        let base = search.baseline();
        settings.extend(dimension.probes.iter().map(|level| search.moved(&base, option, *level)));
    }
    search.costs(&settings)?;
    loop {
        let ranked = search.history.iter().sorted_by(|left, right| left.1.total_cmp(right.1));
        // Settings of equal cost are nearly always one program, and would crowd out the others.
        let kept = ranked.dedup_by(|left, right| left.1 == right.1).take(KEPT).map(|it| it.0);
        let pairs = kept.collect_vec().into_iter().tuple_combinations();
        let combined: Vec<Setting> =
            pairs.map(|(faster, slower)| combine(faster, slower)).collect();
        let before = search.best().1;
        search.costs(&combined)?;
        if search.best().1 >= before * (1.0 - search.rules.least_gain / 100.0) {
            return refinement::refine(search);
        }
    }
}

/// Changes whatever either changes. If both change an option, `faster` has its way.
fn combine(faster: &Setting, slower: &Setting) -> Setting {
    faster
        .iter()
        .zip(slower)
        .map(|(&ours, &theirs)| if ours == 0 { theirs } else { ours })
        .collect()
}
