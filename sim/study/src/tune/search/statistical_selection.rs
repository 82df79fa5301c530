//! `ss`: run the rows of an orthogonal array, fix the options whose main effects are large, and
//! repeat on the rest.
//!
//! The array has two levels, so an option's other levels take turns to challenge its present one.

use std::collections::VecDeque;

use super::{Search, Setting, Step, refinement};

/// An effect is large if it is this much of the largest.
const LARGE: f64 = 0.5;

pub fn search(search: &mut Search) -> Step {
    let mut setting = search.baseline();
    let challengers = search.dimensions.iter().map(|it| VecDeque::from(it.probes.clone()));
    let mut open: Vec<(usize, VecDeque<usize>)> = challengers.enumerate().collect();
    while !open.is_empty() {
        let moves: Vec<_> = open.iter().map(|(option, levels)| (*option, levels[0])).collect();
        let effects = main_effects(search, &setting, &moves)?;
        let largest = effects.iter().fold(0.0, |most, effect| effect.abs().max(most));
        let least = search.rules.least_gain / 100.0 + f64::EPSILON.sqrt();
        for ((option, levels), effect) in open.iter_mut().zip(effects) {
            if largest <= least || effect.abs() >= LARGE * largest {
                let level = levels.pop_front().filter(|_| effect < -least);
                setting[*option] = level.unwrap_or(setting[*option]);
            }
        }
        open.retain(|(_, levels)| !levels.is_empty());
    }
    search.cost(&setting)?;
    refinement::refine(search)
}

/// For each move, the mean logarithm of the cost with it, less that without it.
fn main_effects(search: &mut Search, base: &Setting, moves: &[(usize, usize)]) -> Step<Vec<f64>> {
    // Sylvester's array: any two columns hold each pair of values equally often.
    let is_made = |row: usize, column: usize| (row & (column + 1)).count_ones() % 2 == 1;
    let rows = (moves.len() + 1).next_power_of_two();
    let setting_of = |row| {
        let mut setting = base.clone();
        let made = moves.iter().enumerate().filter(|(column, _)| is_made(row, *column));
        made.for_each(|(_, &(option, level))| setting[option] = level);
        setting
    };
    let costs = search.costs(&Vec::from_iter((0..rows).map(setting_of)))?;
    let of_failure = 2.0 * costs.iter().copied().filter(|it| it.is_finite()).fold(1.0, f64::max);
    let effect = |column| {
        let signed = costs.iter().enumerate().map(|(row, cost)| {
            cost.min(of_failure).ln() * if is_made(row, column) { 1.0 } else { -1.0 }
        });
        signed.sum::<f64>() / (rows / 2) as f64
    };
    Ok((0..moves.len()).map(effect).collect())
}
