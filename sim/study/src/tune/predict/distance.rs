//! How unlike two programs are. Scales and features come from a model's own programs and no others,
//! so a program that is left out has no part in its own prediction.

use super::Example;
use super::features::Features;

/// Euclidean, in standard deviations of each chosen feature.
#[derive(Clone, Debug)]
pub struct Distance {
    deviations: Vec<(String, f64)>,
}

impl Distance {
    /// Starts from all features, and drops one at a time while that makes neighbours suit each other better.
    pub fn learn(programs: &[Example]) -> Self {
        let names = programs.iter().take(1).flat_map(|program| program.features.keys());
        let deviations = names.map(|name| (name.clone(), deviation(programs, name)));
        let mut distance = Self { deviations: deviations.filter(|it| it.1 > 1e-9).collect() };
        let mut loss = distance.loss(programs);
        while distance.deviations.len() > 1 {
            let without = |index| {
                let mut fewer = distance.clone();
                fewer.deviations.remove(index);
                (fewer.loss(programs), fewer)
            };
            let trials = (0..distance.deviations.len()).map(without);
            match trials.min_by(|left, right| left.0.total_cmp(&right.0)) {
                Some(best) if best.0 < loss => (loss, distance) = best,
                _ => break,
            }
        }
        distance
    }

    /// Its square, which ranks alike.
    pub fn between(&self, left: &Features, right: &Features) -> f64 {
        let along = |(name, deviation): &(String, f64)| {
            Some(((left.get(name)? - right.get(name)?) / deviation).powi(2))
        };
        self.deviations.iter().filter_map(along).sum()
    }

    /// How slow the programs are if each borrows the setting of its nearest neighbour, and keeps it
    /// if it helps.
    fn loss(&self, programs: &[Example]) -> f64 {
        let loss = |program: &Example| {
            let lenders = programs.iter().filter_map(|other| {
                let ratio = program.borrowing.get(&other.name)?;
                Some((self.between(&program.features, &other.features), ratio))
            });
            let nearest = lenders.min_by(|left, right| left.0.total_cmp(&right.0))?;
            Some(nearest.1.min(1.0).ln())
        };
        programs.iter().filter_map(loss).sum()
    }
}

fn deviation(programs: &[Example], feature: &str) -> f64 {
    let values: Vec<f64> =
        programs.iter().filter_map(|it| it.features.get(feature).copied()).collect();
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / values.len() as f64).sqrt()
}
