//! `ie`: measure every remaining option, make the one greatest improvement, and repeat until
//! there is none.

use super::{Search, Step, refinement};

pub fn search(search: &mut Search) -> Step {
    let (mut setting, mut remaining) = (search.baseline(), search.options());
    while let Some(change) = search.improvements(&setting, &remaining)?.first() {
        setting = search.moved(&setting, change.option, change.level);
        remaining.retain(|option| *option != change.option);
    }
    refinement::refine(search)
}
