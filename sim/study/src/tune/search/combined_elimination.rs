//! `ce`: measure every remaining option, then go through the improvements from the greatest down,
//! and make each that is still an improvement. Repeat until there is none.

use super::{Search, Step, refinement};

pub fn search(search: &mut Search) -> Step {
    let (mut setting, mut remaining) = (search.baseline(), search.options());
    loop {
        let promising = search.improvements(&setting, &remaining)?;
        if promising.is_empty() {
            return refinement::refine(search);
        }
        for change in promising {
            if !search.try_moves(&setting, &[(change.option, change.level)])?.is_empty() {
                setting = search.moved(&setting, change.option, change.level);
                remaining.retain(|option| *option != change.option);
            }
        }
    }
}
