//! Turns jobs into outcomes, doing only the builds and runs that the store lacks.

mod build;
mod child;
mod digest;
mod job;
mod one_off;
mod private_folder;
mod run;
pub mod slurm;
mod store;

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use crossbeam::channel;
use indexmap::IndexSet;

pub use build::is_source;
pub use job::{Build, Conditions, Failure, FailureKind, Job, Outcome, Place, Program, Record};
pub use one_off::compile_once;
pub use run::is_executable;

use build::Builder;
use run::{Run, Runner};
use store::Store;

#[derive(Clone, Debug)]
pub struct Settings {
    pub store: PathBuf,
    /// The `swarmsim` binary. The compilers are looked for beside it, then on `PATH`.
    pub simulator: PathBuf,
    /// How many builds or runs this host does at once.
    pub jobs: NonZeroUsize,
    /// Of each run, in elapsed time.
    pub timeout: Option<Duration>,
    /// Runs go to the cluster. Builds stay on this host.
    pub slurm: Option<slurm::Options>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Building,
    Simulating,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event<'a> {
    /// Identical work is counted once.
    Began {
        stage: Stage,
        to_do: usize,
        stored: usize,
    },
    /// One build or run has ended.
    Ended {
        failed: bool,
    },
    Note(&'a str),
    /// What the work that follows is for, if the engine's user says.
    Activity(&'a str),
}

#[derive(Debug)]
pub struct Engine {
    runner: Runner,
    builder: Builder,
    jobs: NonZeroUsize,
    slurm: Option<slurm::Options>,
}

impl Engine {
    pub fn new(settings: Settings) -> Result<Self> {
        let Settings { store, simulator, jobs, timeout, slurm } = settings;
        let builder = Builder::beside(&simulator);
        let runner = Runner { store: Store::at(&store)?, simulator, timeout };
        Ok(Self { runner, builder, jobs, slurm })
    }

    /// Whether [`evaluate`](Self::evaluate) would have nothing to do for `job`. It writes nothing.
    pub fn is_stored(&self, job: &Job) -> bool {
        let input = match &job.program {
            Program::File(path) => Some(path.clone()),
            Program::Source(build) => self.builder.find(&self.runner.store, build).ok().flatten(),
        };
        let run =
            input.and_then(|input| self.runner.plan(&input, &job.place, &job.conditions).ok());
        run.is_some_and(|run| self.runner.find(&run).is_some())
    }

    /// What t4cc prints when given only `option`.
    pub fn ask_compiler(&self, option: &str) -> Result<Vec<u8>> {
        self.builder.ask(option)
    }

    /// Where the profile is, if the run's conditions asked for one.
    pub fn profile_of(&self, record: &Record) -> PathBuf {
        self.runner.store.root.join(&record.folder).join(run::PROFILE)
    }

    /// One outcome for each job, in order. Jobs whose programs come out the same share a run.
    ///
    /// An error is something that no job could get past, such as a missing compiler or scheduler.
    pub fn evaluate(&self, jobs: &[Job], tell: &mut dyn FnMut(Event)) -> Result<Vec<Outcome>> {
        self.runner.store.prepare()?;
        let programs = self.build_all(jobs, tell)?;

        let (mut runs, mut known) = (Vec::new(), HashMap::new());
        let mut index_of_run = |job: &Job| {
            let input = match &job.program {
                Program::File(path) => path,
                Program::Source(build) => programs[build].as_ref().map_err(Failure::clone)?,
            };
            let run = self.runner.plan(input, &job.place, &job.conditions);
            let run = run.map_err(|error| FailureKind::Run.because(error))?;
            Ok(*known.entry(run.identity()).or_insert_with(|| {
                runs.push(run);
                runs.len() - 1
            }))
        };
        let indices: Vec<Result<usize, Failure>> = jobs.iter().map(&mut index_of_run).collect();
        let outcomes = self.run_all(&runs, tell)?;
        Ok(indices.into_iter().map(|index| outcomes[index?].clone()).collect())
    }

    fn build_all<'a>(
        &self,
        jobs: &'a [Job],
        tell: &mut dyn FnMut(Event),
    ) -> Result<HashMap<&'a Build, Result<PathBuf, Failure>>> {
        let builds = jobs.iter().filter_map(|job| match &job.program {
            Program::Source(build) => Some(build),
            Program::File(_) => None,
        });
        let (store, mut programs, mut missing) = (&self.runner.store, HashMap::new(), Vec::new());
        for build in builds.collect::<IndexSet<_>>() {
            match self.builder.find(store, build)? {
                Some(program) => _ = programs.insert(build, Ok(program)),
                None => missing.push(build),
            }
        }
        tell(Event::Began { stage: Stage::Building, to_do: missing.len(), stored: programs.len() });
        let built = self.in_parallel(&missing, tell, |build| {
            self.builder.build(store, build).map_err(|error| FailureKind::Build.because(error))
        })?;
        programs.extend(missing.into_iter().zip(built));
        Ok(programs)
    }

    fn run_all(&self, runs: &[Run], tell: &mut dyn FnMut(Event)) -> Result<Vec<Outcome>> {
        let stored: Vec<_> = runs.iter().map(|run| self.runner.find(run)).collect();
        let missing = runs.iter().zip(&stored).filter(|(_, record)| record.is_none());
        let missing: Vec<&Run> = missing.map(|(run, _)| run).collect();
        let to_do = missing.len();
        tell(Event::Began { stage: Stage::Simulating, to_do, stored: runs.len() - to_do });
        let fresh = match &self.slurm {
            Some(options) if to_do > 0 => slurm::run_all(&self.runner, options, &missing, tell)?,
            // A sweep that shares the store may have done the run in the meantime.
            _ => self.in_parallel(&missing, tell, |run| self.runner.find_or_simulate(run))?,
        };
        let mut fresh = fresh.into_iter();
        Ok(stored
            .into_iter()
            .filter_map(|record| record.map(Ok).or_else(|| fresh.next()))
            .collect())
    }

    fn in_parallel<Item: Sync, Done: Send>(
        &self,
        items: &[Item],
        tell: &mut dyn FnMut(Event),
        work: impl Fn(&Item) -> Result<Done, Failure> + Sync,
    ) -> Result<Vec<Result<Done, Failure>>> {
        let waiting = crossbeam::queue::SegQueue::new();
        items.iter().enumerate().for_each(|item| waiting.push(item));
        let (sender, finished) = channel::unbounded();
        let mut results = Vec::new();
        std::thread::scope(|scope| {
            for sender in std::iter::repeat_n(sender, self.jobs.get().min(items.len())) {
                let (waiting, work) = (&waiting, &work);
                scope.spawn(move || {
                    while let Some((index, item)) = waiting.pop()
                        && sender.send((index, work(item))).is_ok()
                    {}
                });
            }
            for (index, result) in finished {
                tell(Event::Ended { failed: result.is_err() });
                if result.is_err() {
                    // Leaving closes the channel, which stops the workers.
                    self.runner.store.check_room()?;
                }
                results.push((index, result));
            }
            anyhow::Ok(())
        })?;
        results.sort_by_key(|(index, _)| *index);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    }
}
