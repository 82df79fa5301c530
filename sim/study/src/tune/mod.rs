//! Autotuning. `docs/sweeps.md` is the user's view.
//!
//! A [`space::Space`] says what may change, a [`Subject`] measures a workload on the sweep engine,
//! and an algorithm of [`search`], or a [`predict::Model`], chooses what to measure.

pub mod output;
pub mod predict;
mod recommendation;
pub mod search;
pub mod space;
mod subject;
pub mod training;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use itertools::Itertools;

pub use subject::{Choice, Subject};

use crate::engine::{Engine, Event, Job, Outcome, Program};
use crate::sweep::{Flag, Input, Setup, Sweep, Workload};
use predict::Model;
use predict::features::Features;
use recommendation::recommend;
use search::{Algorithm, Rules, Search, Setting, exhaustive};
use space::{Changes, Space};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, ValueEnum)]
pub enum Method {
    /// Exhaustive search, of a small space
    Es,
    /// Batch elimination: one round, blind to interactions
    Be,
    /// Iterative elimination: one change a round
    Ie,
    /// Combined elimination: every change that still helps, each round
    Ce,
    /// Optimisation-space exploration: combines the fastest settings
    Ose,
    /// Statistical selection, by orthogonal arrays
    Ss,
    /// Random settings, until the budget is spent
    Random,
    /// No search: the best setting of the model's most similar program
    Nearest,
    /// No search: each option as it suited the model's most similar programs
    PerOption,
}

enum Procedure {
    Search(Algorithm),
    Predict(fn(&Model, &Features) -> Changes),
}

impl Method {
    pub fn name(self) -> String {
        self.to_possible_value().expect("none is skipped").get_name().to_owned()
    }

    pub fn is_search(self) -> bool {
        matches!(self.procedure(), Procedure::Search(_))
    }

    fn procedure(self) -> Procedure {
        Procedure::Search(match self {
            Self::Es => exhaustive::search,
            Self::Be => search::batch_elimination::search,
            Self::Ie => search::iterative_elimination::search,
            Self::Ce => search::combined_elimination::search,
            Self::Ose => search::exploration::search,
            Self::Ss => search::statistical_selection::search,
            Self::Random => search::random::search,
            Self::Nearest => return Procedure::Predict(Model::nearest),
            Self::PerOption => return Procedure::Predict(Model::per_option),
        })
    }
}

pub struct Tuner<'a> {
    pub sweep: &'a Sweep,
    pub setup: Setup,
    pub engine: &'a Engine,
    pub space: Space,
    pub methods: Vec<Method>,
    pub rules: Rules,
    /// A training run is stopped after this many times the untuned cycles.
    pub cutoff: f64,
    /// Otherwise the fastest setting is recommended, whatever its work and its speed on a small chip.
    pub is_wary: bool,
    pub model: Model,
    /// It exists by the time that tuning starts.
    pub output: PathBuf,
    pub tell: &'a dyn Fn(Event),
}

impl std::fmt::Debug for Tuner<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Tuner").field("methods", &self.methods).finish_non_exhaustive()
    }
}

/// What one method made of one workload.
#[derive(Debug)]
pub struct Trial {
    pub method: Method,
    /// The settings that it evaluated, in order.
    pub history: Vec<Setting>,
    /// Otherwise the budget stopped it.
    pub is_finished: bool,
    /// The one that is recommended. If `choice` is serial code instead, this is the baseline.
    pub setting: Setting,
    pub changes: Changes,
    pub choice: Choice,
    pub training_cycles: u64,
    pub reference_cycles: u64,
    /// Why the choice failed on the reference input, which leaves the workload untuned.
    pub flag: Option<Flag>,
}

#[derive(Debug)]
pub struct Tuned<'a> {
    pub subject: Subject<'a>,
    pub trials: Vec<Trial>,
    /// By option and level.
    pub rips: BTreeMap<(usize, usize), f64>,
}

impl Tuned<'_> {
    /// The reference input has no say.
    pub fn best(&self) -> &Trial {
        self.trials.iter().min_by_key(|trial| trial.training_cycles).expect("there is a method")
    }
}

impl<'a> Tuner<'a> {
    /// Finds every mistake that can be found without building or running anything.
    pub fn check(&self) -> Result<()> {
        self.setup.machine.validate()?;
        for workload in &self.sweep.workloads {
            self.sweep.comparison(workload, &self.setup, Input::Reference)?;
            let (name, space) = (&workload.name, self.space_of(workload)?);
            ensure!(
                !space.options.is_empty(),
                "no option can change `{name}`; if it is not compiled, give a --space of machine keys"
            );
            let settings = exhaustive::count_settings(&space.dimensions());
            let most = self.rules.budget.unwrap_or(exhaustive::MOST_SETTINGS);
            ensure!(
                !self.methods.contains(&Method::Es) || settings <= most as f64,
                "`es` cannot finish: the space has {settings:.0} settings, and the budget is {most}; \
                 give a smaller --space, a larger --budget or another algorithm"
            );
        }
        Ok(())
    }

    fn space_of(&self, workload: &Workload) -> Result<Space> {
        let job = self.sweep.comparison(workload, &self.setup, Input::Training)?.job;
        let cflags = match &job.program {
            Program::Source(build) => Some(build.flags.as_slice()),
            Program::File(_) => None,
        };
        self.space.narrowed(cflags, &self.setup.machine)
    }

    fn evaluate(&self, jobs: &[Job]) -> Result<Vec<Outcome>> {
        self.engine.evaluate(jobs, &mut |event| (self.tell)(event))
    }

    fn evaluate_array<const N: usize>(&self, jobs: [Job; N]) -> Result<[Outcome; N]> {
        self.evaluate(&jobs)?.try_into().ok().context("a job had no outcome")
    }

    fn announce(&self, activity: &str) {
        (self.tell)(Event::Activity(activity));
    }

    /// The inner error says why the workload cannot be tuned.
    pub fn tune(&'a self, workload: &'a Workload) -> Result<Result<Tuned<'a>, Flag>> {
        self.announce(&format!("{}: baselines", workload.name));
        let mut tuned = match Subject::new(self, workload)? {
            Ok(subject) => Tuned { subject, trials: Vec::new(), rips: BTreeMap::new() },
            Err(flag) => return Ok(Err(flag)),
        };
        for method in self.methods.iter().unique() {
            let trial = self.try_method(*method, &mut tuned)?;
            tuned.trials.push(trial);
        }
        Ok(Ok(tuned))
    }

    fn try_method(&self, method: Method, tuned: &mut Tuned) -> Result<Trial> {
        let subject = &mut tuned.subject;
        let predicted = match method.procedure() {
            Procedure::Search(_) => Vec::new(),
            Procedure::Predict(predict) => {
                let start = subject.start()?;
                let guess = subject.adapt(&predict(&self.model, &start.features), &start);
                vec![start.setting, guess]
            }
        };
        let (space, title) =
            (subject.space.clone(), format!("{}, {}", subject.workload.name, method.name()));
        let (untuned, mut fewest, mut count) =
            (subject.training.untuned.stats.cycles as f64, f64::INFINITY, 0);
        let mut objective = |settings: &[Setting]| {
            count += settings.len();
            let gain = (untuned / fewest).max(1.0);
            self.announce(&format!("{title}: {gain:.2}× so far, evaluating up to setting {count}"));
            let costs = subject.costs(settings)?;
            fewest = costs.iter().copied().fold(fewest, f64::min);
            Ok(costs)
        };
        let dimensions = space.dimensions();
        let mut search = Search::new(&dimensions, &mut objective, self.rules);
        let is_finished = match method.procedure() {
            Procedure::Search(algorithm) => search.run(algorithm)?,
            Procedure::Predict(_) => search.run(|search| search.costs(&predicted).map(drop))?,
        };
        let history: Vec<Setting> = search.history.keys().cloned().collect();
        if method.is_search() {
            search.run(Search::complete_rips)?;
        }
        for (key, rip) in search.rips {
            tuned.rips.entry(key).or_insert(rip);
        }

        self.announce(&format!("{title}: checking the best"));
        let best = recommend(subject, &history, self.is_wary)?;
        let choice = subject.choice(best.setting.as_ref())?;
        let changes = match &best.setting {
            Some(setting) => space.changes(setting),
            None => [("t4".to_owned(), "off".to_owned())].into(),
        };
        let mut trial = Trial {
            method,
            setting: best.setting.unwrap_or_else(|| space.baseline()),
            history,
            is_finished,
            changes,
            choice,
            training_cycles: best.cycles,
            reference_cycles: subject.reference.untuned.stats.cycles,
            flag: None,
        };
        match subject.reference_cycles(&trial.choice)? {
            Ok(cycles) => trial.reference_cycles = cycles,
            Err(Flag { status, problem }) => {
                let problem = format!("with {}, {problem}", space::describe(&trial.changes));
                trial.flag = Some(Flag { status, problem });
                (trial.choice, trial.changes) = Default::default();
                (trial.setting, trial.training_cycles) = (space.baseline(), untuned as u64);
            }
        }
        Ok(trial)
    }
}
