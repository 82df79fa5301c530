//! `be`: measure every option once, and make all the improvements together.
//! It is blind to how they interact.

use super::{Search, Step, refinement};

pub fn search(search: &mut Search) -> Step {
    let mut setting = search.baseline();
    // An option that needs another can be measured only once that one is on.
    let (first, second): (Vec<_>, Vec<_>) =
        search.options().into_iter().partition(|option| search.matters(*option, &setting));
    for options in [first, second] {
        for change in search.improvements(&setting, &options)? {
            setting = search.moved(&setting, change.option, change.level);
        }
        search.cost(&setting)?;
    }
    refinement::refine(search)
}
