//! One workload as an objective: from settings to jobs, and from their outcomes to cycles.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use indexmap::IndexMap;
use toml::Value;

use super::Tuner;
use super::predict::features::{Features, features};
use super::search::Setting;
use super::space::{Changes, Effect, Space};
use crate::engine::{Job, Outcome, Program, Record};
use crate::files::write_whole;
use crate::sweep::{Comparison, Flag, Input, Workload, complete};

const UNTUNED: &str = "untuned";

/// What a setting comes to.
#[derive(Clone, Debug, Default)]
pub struct Choice {
    /// They follow the workload's own.
    pub flags: Vec<String>,
    pub machine: BTreeMap<String, Value>,
}

/// The runs that tuning must beat, on one input.
#[derive(Debug)]
pub struct Baselines {
    comparison: Comparison,
    pub untuned: Arc<Record>,
    pub serial: Option<Arc<Record>>,
}

/// A setting's run on the training input.
#[derive(Clone, Debug)]
pub struct Evaluation {
    /// The cutoff for a run that reached it, and infinite for any other that is flagged.
    pub cost: f64,
    pub flag: Option<Flag>,
    /// Settings that make the same program share its folder.
    pub record: Option<Arc<Record>>,
}

/// Where prediction begins: with the profile if that helps, which it does more often than anything
/// else, and can be known from one run. What is left to gain shows in the features of that run.
#[derive(Debug)]
pub struct Start {
    pub setting: Setting,
    pub features: Features,
}

#[derive(Debug)]
pub struct Subject<'a> {
    tuner: &'a Tuner<'a>,
    pub workload: &'a Workload,
    pub space: Space,
    pub training: Baselines,
    pub reference: Baselines,
    /// In the store, so that searches with other output folders share their builds.
    profile: Option<PathBuf>,
    /// Whether the sources can be compiled once, and only linked for each setting.
    can_relink: bool,
    pub evaluations: IndexMap<Setting, Evaluation>,
}

impl<'a> Subject<'a> {
    /// The inner error says why the workload cannot be tuned.
    pub fn new(tuner: &'a Tuner, workload: &'a Workload) -> Result<Result<Self, Flag>> {
        let [training, reference] =
            [Input::Training, Input::Reference].map(|input| baselines(tuner, workload, input));
        let (training, reference) = match (training?, reference?) {
            (Ok(training), Ok(reference)) => (training, reference),
            (Err(flag), _) | (_, Err(flag)) => return Ok(Err(flag)),
        };
        let space = tuner.space_of(workload)?;
        let (mut relinked, mut profiled) =
            (training.comparison.job.clone(), training.comparison.job.clone());
        if let Program::Source(build) = &mut relinked.program {
            build.link_flags = Some(Vec::new());
        }
        profiled.conditions.profile = space.profile_switch().is_some();
        let [relinked, profiled] = tuner.evaluate_array([relinked, profiled])?;
        let can_relink = relinked.is_ok_and(|record| record.folder == training.untuned.folder);
        let profile = match complete(&profiled) {
            Ok(record) => space.profile_switch().map(|_| tuner.engine.profile_of(record)),
            Err(flag) => return Ok(Err(flag)),
        };
        let evaluations = IndexMap::new();
        Ok(Ok(Self {
            tuner,
            workload,
            space,
            training,
            reference,
            profile,
            can_relink,
            evaluations,
        }))
    }

    /// The cycles after which a training run is stopped.
    pub fn cutoff(&self) -> u64 {
        let cutoff = (self.training.untuned.stats.cycles as f64 * self.tuner.cutoff).ceil() as u64;
        self.training.comparison.job.conditions.max_cycles.map_or(cutoff, |most| most.min(cutoff))
    }

    /// Of each setting, on the training input.
    pub fn costs(&mut self, settings: &[Setting]) -> Result<Vec<f64>> {
        let jobs: Vec<Result<Job, Flag>> =
            settings.iter().map(|it| self.training_job(it)).collect();
        let runnable: Vec<Job> = jobs.iter().flatten().cloned().collect();
        let mut outcomes = self.tuner.evaluate(&runnable)?.into_iter();
        for (setting, job) in settings.iter().zip(jobs) {
            let outcome = job.map(|_| outcomes.next().expect("every job has an outcome"));
            let record = outcome.iter().flatten().next().cloned();
            let cycles = outcome.and_then(|outcome| self.training.judge(&outcome));
            let is_cut_off = record.as_ref().is_some_and(|record| record.stats.truncated);
            let evaluation = Evaluation {
                cost: match cycles {
                    Ok(cycles) => cycles as f64,
                    Err(_) if is_cut_off => self.cutoff() as f64,
                    Err(_) => f64::INFINITY,
                },
                flag: cycles.err(),
                record,
            };
            self.evaluations.insert(setting.clone(), evaluation);
        }
        Ok(settings.iter().map(|setting| self.evaluations[setting].cost).collect())
    }

    pub fn start(&mut self) -> Result<Start> {
        let (untuned, mut setting) = (self.training.untuned.clone(), self.space.baseline());
        let mut record = untuned.clone();
        if let Some(switch) = self.space.profile_switch() {
            setting[switch] = 1;
            let most = untuned.stats.cycles as f64 * (1.0 - self.tuner.rules.least_gain / 100.0);
            let helps = self.costs(std::slice::from_ref(&setting))?[0] < most;
            match self.evaluations[&setting].record.clone().filter(|_| helps) {
                Some(guided) => record = guided,
                None => setting[switch] = 0,
            }
        }
        let serial = self.training.serial.as_ref().unwrap_or(&untuned);
        Ok(Start { setting, features: features(&record.stats, &untuned.stats, &serial.stats) })
    }

    /// Another program's `changes`, with the profile if it helps this one or if any of them needs it.
    pub fn adapt(&self, changes: &Changes, start: &Start) -> Setting {
        let mut setting = self.space.setting(changes);
        if let Some(switch) = self.space.profile_switch() {
            let mut options = self.space.dimensions().into_iter().zip(&setting);
            let is_needed = options.any(|(option, level)| option.needs.is_some() && *level != 0);
            setting[switch] = start.setting[switch].max(is_needed.into());
        }
        setting
    }

    /// A setting's training cycles on another chip, over serial code's there, unless either fails.
    pub fn over_serial_on(&self, cores: usize, setting: &Setting) -> Result<Option<f64>> {
        let comparison = &self.training.comparison;
        let (Ok(mut job), Some(serial)) = (self.training_job(setting), comparison.serial.clone())
        else {
            return Ok(None);
        };
        job.conditions.max_cycles = serial.conditions.max_cycles;
        let mut jobs = [job, serial];
        jobs.iter_mut().for_each(|job| job.conditions.machine.cores = cores);
        let [run, serial] = self.tuner.evaluate_array(jobs)?;
        Ok(comparison.speedup(&run, &serial, "serial").ok().map(f64::recip))
    }

    fn training_job(&self, setting: &Setting) -> Result<Job, Flag> {
        let (mut choice, link_flags) = self.split_choice(setting, self.profile.as_deref());
        if !self.can_relink {
            choice.flags.extend_from_slice(&link_flags);
        }
        let mut job = self.training.job(&choice)?;
        if let (Program::Source(build), true) = (&mut job.program, self.can_relink) {
            build.link_flags = Some(link_flags);
        }
        job.conditions.max_cycles = Some(self.cutoff());
        Ok(job)
    }

    /// With t4cc's own flags apart.
    fn split_choice(&self, setting: &Setting, profile: Option<&Path>) -> (Choice, Vec<String>) {
        let (mut choice, mut link_flags) = (Choice::default(), Vec::new());
        for (_, level) in self.space.chosen(setting) {
            match &level.effect {
                Effect::Flags(flags) => choice.flags.extend_from_slice(flags),
                Effect::LinkFlags(flags) => link_flags.extend_from_slice(flags),
                Effect::Machine(key, value) => {
                    _ = choice.machine.insert(key.clone(), value.clone())
                }
                Effect::UseProfile => link_flags
                    .extend(profile.map(|path| format!("-fprofile-use={}", path.display()))),
            }
        }
        (choice, link_flags)
    }

    /// For the user to keep: any profile is copied to the output folder, and named by its full path.
    /// With no setting, it is serial code.
    pub fn choice(&self, setting: Option<&Setting>) -> Result<Choice> {
        let Some(setting) = setting else {
            return Ok(Choice { flags: vec!["-fno-t4".to_owned()], ..Choice::default() });
        };
        let is_used = self.space.profile_switch().is_some_and(|switch| setting[switch] != 0);
        let profile = self.profile.as_ref().filter(|_| is_used).map(|it| self.keep_profile(it));
        let (mut choice, link_flags) = self.split_choice(setting, profile.transpose()?.as_deref());
        choice.flags.extend(link_flags);
        Ok(choice)
    }

    /// Its name follows its contents, so that no later tuning changes what these flags build.
    fn keep_profile(&self, stored: &Path) -> Result<PathBuf> {
        let contents =
            std::fs::read(stored).with_context(|| format!("cannot read {}", stored.display()))?;
        let name = self
            .workload
            .name
            .chars()
            .take(40)
            .map(|it| if it.is_alphanumeric() { it } else { '-' });
        let name =
            format!("{}-{}.json", String::from_iter(name), &blake3::hash(&contents).to_hex()[..8]);
        let folder = self.tuner.output.canonicalize()?.join("profiles");
        std::fs::create_dir_all(&folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
        write_whole(&folder.join(&name), contents).and(Ok(folder.join(name)))
    }

    /// Builds as the user will, in one step.
    pub fn reference_cycles(&self, choice: &Choice) -> Result<Result<u64, Flag>> {
        Ok(match self.reference.job(choice) {
            Ok(job) => self.reference.judge(&self.tuner.evaluate_array([job])?[0]),
            Err(flag) => Err(flag),
        })
    }

    /// Whether `-fno-t4` is in the spirit of the space, and would make the workload its own baseline.
    pub fn can_be_serial(&self) -> bool {
        self.space.is_of_compiler()
            && self.workload.baseline.is_none()
            && self.training.serial.is_some()
    }
}

fn baselines(tuner: &Tuner, workload: &Workload, input: Input) -> Result<Result<Baselines, Flag>> {
    let comparison = tuner.sweep.comparison(workload, &tuner.setup, input)?;
    let jobs: Vec<Job> =
        [comparison.job.clone()].into_iter().chain(comparison.serial.clone()).collect();
    let mut outcomes = tuner.evaluate(&jobs)?;
    let serial = outcomes.drain(1..).find(|serial| comparison.is_serial(serial));
    let untuned = outcomes.remove(0);
    // Settings are held to the untuned output, so that must be right.
    let verdict = comparison.speedup(&untuned, serial.as_ref().unwrap_or(&untuned), "serial");
    Ok(verdict.map(|_| Baselines {
        comparison,
        untuned: untuned.expect("it has a speedup"),
        serial: serial.and_then(Result::ok),
    }))
}

impl Baselines {
    fn job(&self, choice: &Choice) -> Result<Job, Flag> {
        let mut job = self.comparison.job.clone();
        if let Program::Source(build) = &mut job.program {
            build.flags.extend_from_slice(&choice.flags);
        }
        let machine = &mut job.conditions.machine;
        let result = choice
            .machine
            .iter()
            .try_for_each(|(key, value)| machine.set_value(key, value.clone()));
        match result.and_then(|()| machine.validate()) {
            Ok(()) => Ok(job),
            Err(error) => Err(Flag { status: "no such machine", problem: error.to_string() }),
        }
    }

    fn judge(&self, outcome: &Outcome) -> Result<u64, Flag> {
        self.comparison.speedup(outcome, &Ok(self.untuned.clone()), UNTUNED)?;
        Ok(complete(outcome)?.stats.cycles)
    }
}
