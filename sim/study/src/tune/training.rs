//! Makes a model of tuned programs, and tests it by leaving out each in turn.

use std::collections::BTreeMap;

use anyhow::Result;
use itertools::Itertools;

use super::predict::features::rounded;
use super::predict::{Example, Model};
use super::recommendation::recommend;
use super::search::Setting;
use super::space::Changes;
use super::{Tuned, Tuner};
use crate::geometric_mean;

/// The ways of choosing a setting that are compared. The first is where the predictors start, and
/// the upper limit is the best that any other program's setting achieves.
pub const WAYS: [&str; 5] = ["profile_alone", "nearest", "per_option", "upper_limit", "searched"];

/// Speedups over the untuned build, for each of [`WAYS`].
#[derive(Debug)]
pub struct LeftOut {
    pub name: String,
    /// Of the setting as it is. One that fails or reaches the cutoff counts as the cutoff.
    pub training: [f64; WAYS.len()],
    /// Of what `tune` would recommend: the best of that setting, the start and the baseline.
    pub reference: [f64; WAYS.len()],
}

impl Tuned<'_> {
    /// For each setting, its training cycles over the untuned build's.
    fn ratios(&mut self, settings: &[Setting]) -> Result<Vec<f64>> {
        let (untuned, cutoff) = (self.subject.training.untuned.stats.cycles, self.subject.cutoff());
        let costs = self.subject.costs(settings)?;
        Ok(costs.iter().map(|cost| cost.min(cutoff as f64) / untuned as f64).collect())
    }

    /// Each level's RIP, from every pair of evaluations that differ in it alone. A profile changes
    /// what the other options do, so only those count that agree with the best on using one.
    fn mean_rips(&self) -> BTreeMap<String, f64> {
        let (subject, best) = (&self.subject, &self.best().setting);
        let cost =
            |it: &Setting| Some(subject.evaluations.get(it)?.cost.min(subject.cutoff() as f64));
        let is_like =
            |it: &&Setting| subject.space.profile_switch().is_none_or(|at| it[at] == best[at]);
        let mut ratios = BTreeMap::<String, Vec<f64>>::new();
        for setting in subject.evaluations.keys().filter(is_like) {
            let changed = setting.iter().positions(|level| *level != 0);
            for (option, (name, level)) in changed.zip(subject.space.chosen(setting)) {
                let mut without = setting.clone();
                without[option] = 0;
                if let Some((after, before)) = cost(setting).zip(cost(&without)) {
                    ratios
                        .entry(format!("{name}={}", level.label))
                        .or_default()
                        .push(after / before);
                }
            }
        }
        let rip = |ratios: Vec<f64>| rounded((geometric_mean(ratios.into_iter()) - 1.0) * 100.0);
        ratios.into_iter().map(|(key, it)| (key, rip(it))).filter(|(_, rip)| *rip != 0.0).collect()
    }

    fn example(&mut self) -> Result<Example> {
        Ok(Example {
            name: self.subject.workload.name.clone(),
            features: self.subject.start()?.features,
            best: self.subject.space.changes(&self.best().setting),
            rips: self.mean_rips(),
            borrowing: Default::default(),
        })
    }
}

impl Tuner<'_> {
    /// Adds `programs` to `model`, in place of any of the same names.
    pub fn train(&self, mut model: Model, programs: &mut [Tuned]) -> Result<Model> {
        for program in &*programs {
            model = model.without(&program.subject.workload.name);
        }
        let first = model.programs.len();
        for program in &mut *programs {
            model.programs.push(program.example()?);
        }
        for (index, program) in (first..).zip(programs) {
            let name = &program.subject.workload.name;
            self.announce(&format!("{name}: the other programs' settings"));
            let (others, start) = (model.without(name).programs, program.subject.start()?);
            let settings = others.iter().map(|other| program.subject.adapt(&other.best, &start));
            let (settings, own) = (Vec::from_iter(settings), program.ratios(&[start.setting])?[0]);
            let ratios = program.ratios(&settings)?.into_iter().map(|ratio| rounded(ratio / own));
            model.programs[index].borrowing =
                others.into_iter().map(|it| it.name).zip(ratios).collect();
        }
        Ok(model)
    }

    /// `model` has been trained on `program`.
    pub fn leave_out(&self, model: &Model, program: &mut Tuned) -> Result<LeftOut> {
        let name = program.subject.workload.name.clone();
        self.announce(&format!("{name}: predicted from the other programs"));
        let (rest, start) = (model.without(&name), program.subject.start()?);
        let adapt = |changes: &Changes| program.subject.adapt(changes, &start);
        let tried: [Vec<Setting>; WAYS.len()] = [
            vec![start.setting.clone()],
            vec![adapt(&rest.nearest(&start.features))],
            vec![adapt(&rest.per_option(&start.features))],
            rest.programs.iter().map(|other| adapt(&other.best)).collect(),
            vec![program.best().setting.clone()],
        ];
        let always = [program.subject.space.baseline(), start.setting];
        program.ratios(&always)?;
        let mut row = LeftOut { name, training: [1.0; WAYS.len()], reference: [1.0; WAYS.len()] };
        for (way, settings) in tried.iter().enumerate() {
            let least = program.ratios(settings)?.into_iter().reduce(f64::min);
            row.training[way] = least.map_or(1.0, f64::recip);
            let subject = &program.subject;
            let best = recommend(subject, &[&always, &settings[..]].concat(), self.is_wary)?;
            if let Ok(cycles) = subject.reference_cycles(&subject.choice(best.setting.as_ref())?)? {
                row.reference[way] = subject.reference.untuned.stats.cycles as f64 / cycles as f64;
            }
        }
        Ok(row)
    }
}
