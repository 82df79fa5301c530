//! The search algorithms. They see only numbered options and costs, and each is one function of a [`Search`].
//!
//! The papers have switches that start on. Here an option starts at level 0, its default, and to
//! "turn it off" is to move it to whichever other level is best.

pub mod batch_elimination;
pub mod combined_elimination;
pub mod exhaustive;
pub mod exploration;
pub mod iterative_elimination;
pub mod random;
mod refinement;
pub mod statistical_selection;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

/// A level for each option.
pub type Setting = Vec<usize>;
/// Gives the cost of each setting, which is infinite if it fails. It may work on them all at once.
pub type Objective<'a> = dyn FnMut(&[Setting]) -> anyhow::Result<Vec<f64>> + 'a;
pub type Algorithm = fn(&mut Search) -> Step;
pub type Step<T = ()> = Result<T, Stop>;

/// How far it is from the baseline.
pub fn count_changes(setting: &Setting) -> usize {
    setting.iter().filter(|level| **level != 0).count()
}

#[derive(Debug)]
pub enum Stop {
    BudgetSpent,
    Failed(anyhow::Error),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dimension {
    pub levels: usize,
    /// The levels to try first: all but 0, unless this is a long range, whose levels are in order.
    pub probes: Vec<usize>,
    /// A switch that must be at level 1 for this option to matter.
    pub needs: Option<usize>,
}

#[derive(Clone, Copy, Debug)]
pub struct Rules {
    /// The most settings to evaluate, the baseline among them.
    pub budget: Option<usize>,
    /// In percent. A smaller improvement is taken for chance, and not built on.
    pub least_gain: f64,
    pub seed: u64,
}

/// A move of one option, and its relative improvement percentage. Negative is faster.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Change {
    pub option: usize,
    pub level: usize,
    pub rip: f64,
}

pub struct Search<'a, 'b> {
    dimensions: &'a [Dimension],
    objective: &'a mut Objective<'b>,
    rules: Rules,
    /// Every setting evaluated, in order. The baseline is first.
    pub history: IndexMap<Setting, f64>,
    /// By option and level, as first measured.
    pub rips: BTreeMap<(usize, usize), f64>,
}

impl std::fmt::Debug for Search<'_, '_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Search").field("history", &self.history).finish_non_exhaustive()
    }
}

impl<'a, 'b> Search<'a, 'b> {
    pub fn new(
        dimensions: &'a [Dimension],
        objective: &'a mut Objective<'b>,
        rules: Rules,
    ) -> Self {
        Self { dimensions, objective, rules, history: IndexMap::new(), rips: BTreeMap::new() }
    }

    /// Returns whether `steps` came to their end within the budget.
    pub fn run(&mut self, steps: impl FnOnce(&mut Self) -> Step) -> anyhow::Result<bool> {
        match self.cost(&self.baseline()).and_then(|_| steps(self)) {
            Ok(()) => Ok(true),
            Err(Stop::BudgetSpent) => Ok(false),
            Err(Stop::Failed(error)) => Err(error),
        }
    }

    /// The cheapest so far; of equals, the nearest to the baseline.
    pub fn best(&self) -> (Setting, f64) {
        let best = self.history.iter().min_by(|(left, left_cost), (right, right_cost)| {
            left_cost.total_cmp(right_cost).then(count_changes(left).cmp(&count_changes(right)))
        });
        best.map(|(setting, cost)| (setting.clone(), *cost)).expect("the baseline comes first")
    }

    /// Measures each RIP that the algorithm had no use for.
    pub fn complete_rips(&mut self) -> Step {
        let is_missing = |option: &usize| self.rips.keys().all(|known| known.0 != *option);
        let missing = self.options().into_iter().filter(is_missing);
        let by_need = missing.into_group_map_by(|option| self.dimensions[*option].needs);
        for (need, options) in by_need.into_iter().sorted() {
            let mut base = self.baseline();
            need.into_iter().for_each(|switch| base[switch] = 1);
            self.improvements(&base, &options)?;
        }
        Ok(())
    }

    /// A setting is evaluated, and counted, only once.
    pub fn costs(&mut self, settings: &[Setting]) -> Step<Vec<f64>> {
        let settings: Vec<Setting> = settings.iter().map(|it| self.simplified(it)).collect();
        let new: IndexSet<&Setting> =
            settings.iter().filter(|setting| !self.history.contains_key(*setting)).collect();
        let left = self.rules.budget.map_or(usize::MAX, |budget| budget - self.history.len());
        let allowed: Vec<Setting> = new.into_iter().take(left).cloned().collect();
        if !allowed.is_empty() {
            let costs = (self.objective)(&allowed).map_err(Stop::Failed)?;
            self.history.extend(allowed.into_iter().zip(costs));
        }
        settings.iter().map(|it| self.history.get(it).copied().ok_or(Stop::BudgetSpent)).collect()
    }

    fn cost(&mut self, setting: &Setting) -> Step<f64> {
        Ok(self.costs(std::slice::from_ref(setting))?[0])
    }

    /// With each option that cannot matter at its default.
    fn simplified(&self, setting: &Setting) -> Setting {
        let level = |option| if self.matters(option, setting) { setting[option] } else { 0 };
        (0..setting.len()).map(level).collect()
    }

    fn matters(&self, option: usize, setting: &Setting) -> bool {
        self.dimensions[option].needs.is_none_or(|switch| setting[switch] != 0)
    }

    fn baseline(&self) -> Setting {
        vec![0; self.dimensions.len()]
    }

    fn options(&self) -> Vec<usize> {
        (0..self.dimensions.len()).collect()
    }

    /// Probes `options` one at a time from `base`. Gives the best change of each, if it is an
    /// improvement, with the greatest first.
    fn improvements(&mut self, base: &Setting, options: &[usize]) -> Step<Vec<Change>> {
        let (live, dormant): (Vec<usize>, _) =
            options.iter().partition(|it| self.matters(**it, base));
        // A switch that is no help alone may help with one of the options that need it.
        for options in [live, dormant] {
            let probes =
                |option: usize| self.dimensions[option].probes.iter().map(move |it| (option, *it));
            let moves: Vec<(usize, usize)> = options.into_iter().flat_map(probes).collect();
            let changes = self.try_moves(base, &moves)?;
            if !changes.is_empty() {
                return Ok(changes.into_iter().unique_by(|change| change.option).collect());
            }
        }
        Ok(Vec::new())
    }

    /// Those of the moves, each an option and a level, that improve on `base`, the greatest first.
    fn try_moves(&mut self, base: &Setting, moves: &[(usize, usize)]) -> Step<Vec<Change>> {
        let before = self.cost(base)?;
        let variants: Vec<Setting> =
            moves.iter().map(|&(option, level)| self.moved(base, option, level)).collect();
        // What a budget allowed before it ran out is worth recording.
        let outcome = self.costs(&variants);
        let mut changes = Vec::new();
        for (&(option, level), variant) in moves.iter().zip(&variants) {
            if let Some(after) = self.history.get(variant) {
                let rip = (after - before) / before * 100.0;
                if self.matters(option, base) {
                    self.rips.entry((option, level)).or_insert(rip);
                }
                changes.push(Change { option, level, rip });
            }
        }
        changes.retain(|change| change.rip < -self.rules.least_gain);
        changes.sort_by(|left, right| left.rip.total_cmp(&right.rip));
        outcome.and(Ok(changes))
    }

    /// With the switch that the option needs, too.
    fn moved(&self, base: &Setting, option: usize, level: usize) -> Setting {
        let mut setting = base.clone();
        setting[option] = level;
        self.dimensions[option].needs.into_iter().for_each(|switch| setting[switch] = 1);
        setting
    }
}
