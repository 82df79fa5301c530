//! A run beside its baselines, and the rules for when their ratio is a speedup.

use super::measures::measures;
use crate::engine::{FailureKind, Job, Outcome, Record};
use crate::table::{OK, ONE_CORE, SERIAL, column};

#[derive(Clone, Debug)]
pub struct Comparison {
    pub job: Job,
    /// Serial code on the same chip.
    pub serial: Option<Job>,
    /// Otherwise it is the `-fno-t4` build, which is serial only if the source has no tasks.
    pub(super) serial_is_named: bool,
    /// Whether the answer must be the baseline's.
    pub checks_output: bool,
}

/// Why a run has no speedup.
#[derive(Clone, Debug)]
pub struct Flag {
    pub status: &'static str,
    pub problem: String,
}

impl Comparison {
    /// The run, the same on one core, and the serial baseline if there is one.
    pub fn jobs(&self) -> impl Iterator<Item = Job> {
        let mut one_core = self.job.clone();
        one_core.conditions.machine.cores = 1;
        [self.job.clone(), one_core].into_iter().chain(self.serial.clone())
    }

    /// Takes the outcomes of [`jobs`](Self::jobs), and gives the row's cells after its axes.
    pub(super) fn judge(
        &self,
        outcomes: &mut impl Iterator<Item = Outcome>,
    ) -> Vec<(String, String)> {
        let mut next = || outcomes.next().expect("every job has an outcome");
        let (run, one_core) = (next(), next());
        let serial = self.serial.as_ref().map(|_| next());
        let serial = serial.filter(|serial| self.is_serial(serial));

        let (name, baseline) =
            serial.as_ref().map_or((ONE_CORE, &one_core), |serial| (SERIAL, serial));
        let verdict = self.speedup(&run, baseline, name);
        let speedup = |baseline: &Outcome| {
            let speedup = verdict.as_ref().ok().and(self.speedup(&run, baseline, name).ok());
            speedup.map(format_ratio).unwrap_or_default()
        };
        let cycles = |outcome: &Outcome| {
            complete(outcome).map(|record| record.stats.cycles.to_string()).unwrap_or_default()
        };
        let (record, flag) = (run.as_deref().ok(), verdict.as_ref().err());
        let verdicts = [
            (column::CYCLES, record.map(|it| it.stats.cycles.to_string()).unwrap_or_default()),
            (column::SPEEDUP, speedup(baseline)),
            (column::BASELINE, name.to_owned()),
            (column::STATUS, flag.map_or(OK, |flag| flag.status).to_owned()),
            (column::SERIAL_CYCLES, serial.as_ref().map(cycles).unwrap_or_default()),
            (column::OVER_SERIAL, serial.as_ref().map(speedup).unwrap_or_default()),
            (column::ONE_CORE_CYCLES, cycles(&one_core)),
            (column::OVER_ONE_CORE, speedup(&one_core)),
        ];
        let notes = [
            (column::PROBLEM, flag.map(|flag| flag.problem.clone()).unwrap_or_default()),
            (column::RECORD, record.map(|it| it.folder.display().to_string()).unwrap_or_default()),
        ];
        let owned = |(name, value): (&str, String)| (name.to_owned(), value);
        let measures = measures(record.map(|record| &record.stats));
        verdicts.map(owned).into_iter().chain(measures).chain(notes.map(owned)).collect()
    }

    /// Whether the outcome of [`serial`](Self::serial) is that of serial code.
    pub(crate) fn is_serial(&self, serial: &Outcome) -> bool {
        self.serial_is_named || !serial.as_ref().is_ok_and(|it| it.stats.tasks.committed > 0)
    }

    /// `name` says what the baseline is.
    pub(crate) fn speedup(
        &self,
        run: &Outcome,
        baseline: &Outcome,
        name: &str,
    ) -> Result<f64, Flag> {
        let run = complete(run)?;
        let baseline = complete(baseline).map_err(|Flag { status, problem }| Flag {
            status: "no baseline",
            problem: format!("its {name} baseline is marked \"{status}\": {problem}"),
        })?;
        let answers = run.answer.as_ref().zip(baseline.answer.as_ref());
        if self.checks_output && answers.is_some_and(|(ours, theirs)| ours != theirs) {
            let (ours, theirs) = (run.folder.display(), baseline.folder.display());
            let problem = format!(
                "its output is not the {name} baseline's; in the store, compare {ours} with {theirs}"
            );
            return Err(Flag { status: "output differs", problem });
        }
        Ok(baseline.stats.cycles as f64 / run.stats.cycles as f64)
    }
}

pub(crate) fn complete(outcome: &Outcome) -> Result<&Record, Flag> {
    let flag = |status, problem: &str| Err(Flag { status, problem: problem.to_owned() });
    match outcome {
        Ok(record) if record.stats.truncated => flag("truncated", "it reached max_cycles"),
        Ok(record) if record.stats.cycles == 0 => {
            flag("nothing timed", "its timed region is empty")
        }
        Ok(record) => Ok(record),
        Err(failure) => {
            let status = match failure.kind {
                FailureKind::Build => "build failed",
                FailureKind::Run => "failed",
                FailureKind::TimedOut => "timed out",
                FailureKind::Killed => "killed",
            };
            flag(status, &failure.message)
        }
    }
}

/// To at least seven figures, however small.
fn format_ratio(ratio: f64) -> String {
    let decimals = 6 + (-ratio.log10()).ceil().max(0.0) as usize;
    format!("{ratio:.decimals$}")
}
