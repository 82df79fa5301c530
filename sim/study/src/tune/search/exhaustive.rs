//! `es`: try every combination.

use itertools::Itertools;

use super::{Dimension, Search, Setting, Step};

/// How many settings it takes on, unless a budget allows more.
pub const MOST_SETTINGS: usize = 4096;

/// In floating point, as it may be vast.
pub fn count_settings(dimensions: &[Dimension]) -> f64 {
    dimensions.iter().map(|dimension| dimension.levels as f64).product()
}

pub fn search(search: &mut Search) -> Step {
    let levels = search.dimensions.iter().map(|dimension| 0..dimension.levels);
    for batch in &levels.multi_cartesian_product().chunks(MOST_SETTINGS) {
        search.costs(&batch.collect::<Vec<Setting>>())?;
    }
    Ok(())
}
