//! Makes a model of tuned programs, and tests it by leaving out each in turn.

use anyhow::Result;

use super::predict::features::rounded;
use super::predict::{Example, Model};
use super::search::Setting;
use super::{Tuned, Tuner};

/// The ways of choosing a setting that are compared. The upper limit is the best that any other
/// program's setting achieves.
pub const WAYS: [&str; 4] = ["nearest", "per_option", "upper_limit", "searched"];

/// Speedups over the untuned build, for each of [`WAYS`].
#[derive(Debug)]
pub struct LeftOut {
    pub name: String,
    /// Of the setting as it is. One that fails or reaches the cutoff counts as the cutoff.
    pub training: [f64; WAYS.len()],
    /// Of what `tune` would recommend: the setting if it helped in training, or else the default.
    pub reference: [f64; WAYS.len()],
}

impl Tuned<'_> {
    /// For each setting, its training cycles over the untuned build's.
    fn ratios(&mut self, settings: &[Setting]) -> Result<Vec<f64>> {
        let (untuned, cutoff) = (self.subject.training.untuned.stats.cycles, self.subject.cutoff());
        let costs = self.subject.costs(settings)?;
        Ok(costs.iter().map(|cost| cost.min(cutoff as f64) / untuned as f64).collect())
    }

    fn example(&self, cutoff: f64) -> Example {
        let space = &self.subject.space;
        let rip = |(&(option, level), rip): (&(usize, usize), &f64)| {
            let option = &space.options[option];
            let key = format!("{}={}", option.name, option.levels[level - 1].label);
            (key, rounded(rip.min((cutoff - 1.0) * 100.0)))
        };
        Example {
            name: self.subject.workload.name.clone(),
            features: self.features(),
            best: space.changes(&self.best().setting),
            rips: self.rips.iter().map(rip).filter(|(_, rip)| *rip != 0.0).collect(),
            borrowing: Default::default(),
        }
    }
}

impl Tuner<'_> {
    /// Adds `programs` to `model`, in place of any of the same names.
    pub fn train(&self, mut model: Model, programs: &mut [Tuned]) -> Result<Model> {
        for program in &*programs {
            model = model.without(&program.subject.workload.name);
        }
        let first = model.programs.len();
        model.programs.extend(programs.iter().map(|program| program.example(self.cutoff)));
        for (index, program) in (first..).zip(programs) {
            let name = &program.subject.workload.name;
            self.announce(&format!("{name}: the other programs' settings"));
            let others = model.without(name).programs;
            let settings = others.iter().map(|other| program.subject.space.setting(&other.best));
            let ratios = program.ratios(&Vec::from_iter(settings))?.into_iter().map(rounded);
            model.programs[index].borrowing =
                others.into_iter().map(|it| it.name).zip(ratios).collect();
        }
        Ok(model)
    }

    /// `model` has been trained on `program`.
    pub fn leave_out(&self, model: &Model, program: &mut Tuned) -> Result<LeftOut> {
        let (name, features) = (program.subject.workload.name.clone(), program.features());
        self.announce(&format!("{name}: predicted from the other programs"));
        let (rest, space) = (model.without(&name), program.subject.space.clone());
        let borrowed: Vec<Setting> =
            rest.programs.iter().map(|it| space.setting(&it.best)).collect();
        let ranked = program.ratios(&borrowed)?.into_iter().zip(borrowed);
        let upper_limit = ranked.min_by(|left, right| left.0.total_cmp(&right.0)).map(|it| it.1);
        let settings = [
            space.setting(&rest.nearest(&features)),
            space.setting(&rest.per_option(&features)),
            upper_limit.unwrap_or_else(|| space.setting(&Default::default())),
            program.best().setting.clone(),
        ];
        let mut row = LeftOut { name, training: [1.0; WAYS.len()], reference: [1.0; WAYS.len()] };
        for (way, ratio) in program.ratios(&settings)?.into_iter().enumerate() {
            row.training[way] = ratio.recip();
            let subject = &program.subject;
            if ratio < 1.0
                && let Ok(cycles) = subject.reference_cycles(&subject.choice(&settings[way])?)?
            {
                row.reference[way] = subject.reference.untuned.stats.cycles as f64 / cycles as f64;
            }
        }
        Ok(row)
    }
}
