//! Prediction without search: a model is a list of tuned programs, and a new one takes after those
//! that it resembles.

mod distance;
pub mod features;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::space::Changes;
use crate::files::read_text;
use distance::Distance;
use features::Features;

const SHIPPED: &str = include_str!("../../../model.json");
/// A level that is expected to gain less than this is not worth its risk.
const LEAST_GAIN: f64 = 0.01;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Model {
    pub programs: Vec<Example>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Example {
    pub name: String,
    pub features: Features,
    pub best: Changes,
    /// By `option=level`: the mean of those measured, with the profile as `best` has it. Those of 0
    /// are left out.
    pub rips: BTreeMap<String, f64>,
    /// This program's cycles with each other program's best setting, over those that it starts with.
    pub borrowing: BTreeMap<String, f64>,
}

impl Model {
    pub fn shipped() -> Result<Self> {
        serde_json::from_str(SHIPPED).context("the built-in model is damaged")
    }

    pub fn read(path: &Path) -> Result<Self> {
        let model: Self = serde_json::from_str(&read_text(path, 64)?)
            .with_context(|| format!("{} is not a model that --train wrote", path.display()))?;
        ensure!(!model.programs.is_empty(), "{} has no programs", path.display());
        Ok(model)
    }

    /// With no trace of the program `name`.
    pub fn without(&self, name: &str) -> Self {
        let mut programs = self.programs.clone();
        programs.retain(|program| program.name != name);
        programs.iter_mut().for_each(|program| _ = program.borrowing.remove(name));
        Self { programs }
    }

    /// The best setting of the nearest program.
    pub fn nearest(&self, features: &Features) -> Changes {
        self.neighbours(features).first().map(|program| program.best.clone()).unwrap_or_default()
    }

    /// Gives each option the level that has done most for the model's programs, the nearer the
    /// weightier, if it is in the best setting of any and has helped them on the whole.
    pub fn per_option(&self, features: &Features) -> Changes {
        let voters = self.neighbours(features);
        let all_weight: f64 = (1..=voters.len()).map(|rank| 1.0 / rank as f64).sum();
        let effect = |(option, level): (&String, &String)| {
            let key = format!("{option}={level}");
            let weighted = voters.iter().zip(1..).map(|(voter, rank)| {
                (voter.rips.get(&key).unwrap_or(&0.0) / 100.0).ln_1p() / f64::from(rank)
            });
            (weighted.sum::<f64>() / all_weight, option.clone(), level.clone())
        };
        let effects = voters.iter().flat_map(|voter| &voter.best).map(effect);
        // The strongest level of an option comes last, and so stays.
        let helpful = effects
            .filter(|it| it.0 < -LEAST_GAIN)
            .sorted_by(|left, right| right.0.total_cmp(&left.0));
        let mut changes = Changes::new();
        changes.extend(helpful.map(|(_, option, level)| (option, level)));
        changes
    }

    /// The nearest first.
    fn neighbours(&self, features: &Features) -> Vec<&Example> {
        let distance = Distance::learn(&self.programs);
        let to = |program: &Example| distance.between(features, &program.features);
        self.programs.iter().sorted_by(|left, right| to(left).total_cmp(&to(right))).collect()
    }
}
