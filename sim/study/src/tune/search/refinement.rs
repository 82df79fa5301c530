//! The last step of the algorithms that probe only a few levels of a long range: look between
//! those levels, in strides that halve.

use super::{Search, Step};

pub fn refine(search: &mut Search) -> Step {
    for (option, dimension) in search.dimensions.iter().enumerate() {
        let (mut setting, _) = search.best();
        if dimension.probes.len() + 1 == dimension.levels || setting[option] == 0 {
            continue;
        }
        let level = setting[option];
        let around =
            dimension.probes.windows(2).filter(|pair| (pair[0]..=pair[1]).contains(&level));
        let mut stride = around.map(|pair| pair[1] - pair[0]).max().unwrap_or(0);
        while stride > 1 {
            stride = stride.div_ceil(2);
            let levels = [setting[option].saturating_sub(stride), setting[option] + stride];
            let inside = levels.into_iter().filter(|level| (1..dimension.levels).contains(level));
            let moves: Vec<_> = inside.map(|level| (option, level)).collect();
            if let Some(change) = search.try_moves(&setting, &moves)?.first() {
                setting[option] = change.level;
            }
        }
    }
    Ok(())
}
