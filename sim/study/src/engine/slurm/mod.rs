//! Runs as Slurm job arrays, one run a task.
//!
//! Tasks write to the store themselves, so they carry on if the sweep is interrupted, and the next
//! sweep waits for those that are still queued instead of submitting them again.

mod batch;
mod commands;

use std::collections::{HashMap, VecDeque};
use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

pub use batch::{WORKER_COMMAND, work};

use super::Event;
use super::job::{FailureKind, Outcome};
use super::run::{Run, Runner};
use batch::Batch;
use commands::States;

/// The pause between looks at the queue grows with the sweep's age, to spare the controller.
const SHORTEST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// NFS may take a minute to show this host a file that a node wrote.
const FILE_SYSTEM_LAG: Duration = Duration::from_secs(70);
/// Long enough for a controller to restart.
const LONGEST_OUTAGE: Duration = Duration::from_secs(600);

/// The text is passed to `sbatch` as it is.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub partition: Option<String>,
    /// Of each run.
    pub time: Option<String>,
    pub memory: Option<String>,
    /// For a limit on submitted jobs that is lower than the cluster's array limit.
    pub array_size: Option<NonZeroUsize>,
    pub extra: Vec<String>,
}

/// A submitted array, and the tasks of it that are still awaited.
struct Array {
    batch: Batch,
    tasks: Vec<Task>,
    /// Whether no one else can need the batch once these tasks have ended.
    is_ours: bool,
}

struct Task {
    /// In the array.
    index: usize,
    /// Among the sweep's runs.
    run: usize,
    /// Whether it was ever seen in any state but pending.
    has_started: bool,
    /// When it was first seen to have ended.
    ended: Option<Instant>,
}

pub(super) fn run_all(
    runner: &Runner,
    options: &Options,
    runs: &[&Run],
    tell: &mut dyn FnMut(Event),
) -> Result<Vec<Outcome>> {
    let limit = commands::array_limit()?.min(options.array_size.map_or(usize::MAX, usize::from));
    let (mut arrays, unqueued) = adopt(runner, runs)?;
    if unqueued.len() < runs.len() {
        tell(Event::Note(&format!(
            "{} runs are in the queue already",
            runs.len() - unqueued.len()
        )));
    }
    let mut unsubmitted: VecDeque<&[usize]> = unqueued.chunks(limit).collect();
    let mut outcomes = vec![None; runs.len()];
    let (began, mut last_answer, mut may_submit) = (Instant::now(), Instant::now(), true);
    while !(arrays.is_empty() && unsubmitted.is_empty()) {
        while may_submit && let Some(chunk) = unsubmitted.front() {
            match submit(runner, options, runs, chunk, tell) {
                Ok(array) => {
                    arrays.push(array);
                    unsubmitted.pop_front();
                }
                // Probably a limit on submitted jobs, which an array's end will make room under.
                Err(_) if !arrays.is_empty() => may_submit = false,
                Err(error) => return Err(error),
            }
        }
        std::thread::sleep((began.elapsed() / 20).clamp(SHORTEST_PAUSE, LONGEST_PAUSE));
        let states = match commands::states(arrays.iter().map(|array| array.batch.name.as_str())) {
            Ok(states) => states,
            Err(_) if last_answer.elapsed() < LONGEST_OUTAGE => continue,
            Err(error) => return Err(error.context("lost touch with Slurm; run the sweep again")),
        };
        last_answer = Instant::now();
        for Array { batch, tasks, .. } in &mut arrays {
            tasks.retain_mut(|task| {
                let outcome = task.outcome(runner, runs[task.run], batch, &states);
                if let Some(outcome) = &outcome {
                    tell(Event::Ended { failed: outcome.is_err() });
                }
                outcomes[task.run] = outcome;
                outcomes[task.run].is_none()
            });
        }
        for array in arrays.extract_if(.., |array| array.tasks.is_empty()) {
            may_submit = true;
            if array.is_ours {
                array.batch.remove();
            }
        }
    }
    Ok(outcomes.into_iter().flatten().collect())
}

/// The arrays that already hold some of `runs`, and the runs that none holds.
fn adopt(runner: &Runner, runs: &[&Run]) -> Result<(Vec<Array>, Vec<usize>)> {
    let batches = Batch::existing(&runner.store);
    let mut unqueued: HashMap<_, _> = runs.iter().map(|run| run.identity()).zip(0..).collect();
    let states = match batches.is_empty() {
        true => States::new(),
        false => commands::states(batches.iter().map(|batch| batch.name.as_str()))?,
    };
    let mut arrays = Vec::new();
    for batch in batches {
        let is_live = |index: &usize| {
            states
                .get(&(batch.name.clone(), *index))
                .is_some_and(|state| !commands::is_final(state))
        };
        let queued = batch.runs().unwrap_or_default();
        let wanted = (0..queued.len()).filter(is_live).filter_map(|index| {
            Some(Task::new(index, unqueued.remove(&queued[index].identity())?))
        });
        let tasks: Vec<Task> = wanted.collect();
        if !tasks.is_empty() {
            arrays.push(Array { batch, tasks, is_ours: false });
        }
    }
    let mut unqueued: Vec<usize> = unqueued.into_values().collect();
    unqueued.sort_unstable();
    Ok((arrays, unqueued))
}

fn submit(
    runner: &Runner,
    options: &Options,
    runs: &[&Run],
    chunk: &[usize],
    tell: &mut dyn FnMut(Event),
) -> Result<Array> {
    let batch = Batch::create(runner, chunk.iter().map(|&run| runs[run].clone()).collect())
        .with_context(|| format!("cannot write in {}", runner.store.root.display()))?;
    let id = commands::submit(options, &batch.name, chunk.len(), &batch.folder, batch::SCRIPT)
        .inspect_err(|_| batch.remove())?;
    tell(Event::Note(&format!("submitted job {id}, an array of {}", chunk.len())));
    let tasks = chunk.iter().enumerate().map(|(index, &run)| Task::new(index, run));
    Ok(Array { batch, tasks: tasks.collect(), is_ours: true })
}

impl Task {
    fn new(index: usize, run: usize) -> Self {
        Self { index, run, has_started: false, ended: None }
    }

    /// `None` while there is reason to wait.
    fn outcome(
        &mut self,
        runner: &Runner,
        run: &Run,
        batch: &Batch,
        states: &States,
    ) -> Option<Outcome> {
        let state = states.get(&(batch.name.clone(), self.index)).map(String::as_str);
        self.has_started |= state.is_some_and(|state| state != "PENDING");
        if state.is_some_and(|state| !commands::is_final(state)) {
            return None;
        }
        if let Some(record) = runner.find(run) {
            return Some(Ok(record));
        }
        let waited = self.ended.get_or_insert_with(Instant::now).elapsed();
        let killed =
            |cause: &str| FailureKind::Killed.because(format!("{cause}{}", batch.log(self.index)));
        Some(Err(match (state, batch.failure(self.index)) {
            (None | Some("COMPLETED"), Some(failure)) => failure,
            // Slurm keeps no record of a task that is cancelled while pending.
            (None, None) if !self.has_started => killed("the job left the queue without starting"),
            (None | Some("COMPLETED"), None) if waited < FILE_SYSTEM_LAG => return None,
            (None | Some("COMPLETED"), None) => {
                killed("the job left no result that fits this host's input files")
            }
            (Some("FAILED"), _) => killed(
                "the job FAILED; its node must see the store and be able to run this swarmsim",
            ),
            (Some("TIMEOUT"), _) => killed("Slurm ended the job as TIMEOUT; raise --time"),
            (Some("OUT_OF_MEMORY"), _) => {
                killed("Slurm ended the job as OUT_OF_MEMORY; raise --memory")
            }
            (Some(state), _) => killed(&format!("Slurm ended the job as {state}")),
        }))
    }
}
