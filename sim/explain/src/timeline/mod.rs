//! What each core did in a window of cycles.

mod perfetto;

use std::ops::Range;
use std::str::FromStr;

use hashbrown::HashMap;
use swarmsim_machine::observer::{Culprit, TaskSerial, tiles_of_cores};
use swarmsim_machine::stats::AbortCause;
use swarmsim_machine::workload::Workload;
use swarmsim_machine::{Config, Cycle};

use crate::execution::{Execution, Fate, Queues, Stretch};
use crate::names::Names;

/// A window ends early once it holds this many stretches, spawns or samples. The first is for one
/// with no end, and opens in seconds; the second is near the most that a browser can open.
const DEFAULT_CAPACITY: usize = 50_000;
const LARGEST_CAPACITY: usize = 500_000;

/// Written `FROM..TO`, in cycles; either may be left out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Window {
    pub from: Cycle,
    pub to: Option<Cycle>,
}

impl FromStr for Window {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const FORM: &str = "expected cycles as FROM..TO, such as 5000..20000, 5000.. or ..20000";
        let cycle = |text: &str| match text.trim() {
            "" => Ok(None),
            // The summary prints cycles with commas.
            digits => digits.replace([',', '_'], "").parse().map(Some).map_err(|_| FORM),
        };
        let (from, to) = text.split_once("..").ok_or(FORM)?;
        let window = Self { from: cycle(from)?.unwrap_or(0), to: cycle(to)? };
        if window.to.is_some_and(|to| to <= window.from) {
            return Err("the window must end after it starts");
        }
        Ok(window)
    }
}

/// The cycle of an execution that ends at `cycle`. Arrows start at such points.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Point {
    pub core: usize,
    pub cycle: Cycle,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Slice {
    pub stretch: Stretch,
    pub spawned: Option<Point>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Abort {
    pub cycle: Cycle,
    pub cause: AbortCause,
    pub victim: Execution,
    pub victim_end: Option<Point>,
    pub culprit: Option<Point>,
    /// The address of the line in conflict.
    pub line: Option<u64>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Sample {
    pub cycle: Cycle,
    pub gvt: u64,
    pub total: Queues,
    pub fullest: Queues,
}

#[derive(Debug)]
pub struct Timeline {
    /// What it covers. This is empty if the run ended before the window began.
    pub cycles: Range<Cycle>,
    /// Whether it filled up before the end of the window, and of the run.
    pub is_cut_short: bool,
    pub(crate) tile_of_core: Vec<usize>,
    /// Clipped to `cycles`, and in order of their starts.
    pub(crate) slices: Vec<Slice>,
    pub(crate) aborts: Vec<Abort>,
    pub(crate) samples: Vec<Sample>,
    pub(crate) functions: HashMap<u64, String>,
}

#[derive(Debug)]
pub struct TimelineRecorder {
    timeline: Timeline,
    capacity: usize,
    spawns: HashMap<TaskSerial, Point>,
    /// Where each task that may yet abort others ended.
    aborting: HashMap<TaskSerial, Point>,
    sample: Sample,
}

impl TimelineRecorder {
    pub fn new(config: &Config, window: Window) -> Self {
        Self {
            timeline: Timeline {
                cycles: window.from..window.to.unwrap_or(Cycle::MAX),
                is_cut_short: false,
                tile_of_core: tiles_of_cores(config),
                slices: Vec::new(),
                aborts: Vec::new(),
                samples: Vec::new(),
                functions: HashMap::new(),
            },
            capacity: if window.to.is_some() { LARGEST_CAPACITY } else { DEFAULT_CAPACITY },
            spawns: HashMap::new(),
            aborting: HashMap::new(),
            sample: Sample::default(),
        }
    }

    /// Whether the window holds `now`, having first been ended if it is full.
    fn is_open(&mut self, now: Cycle) -> bool {
        let Timeline { cycles, is_cut_short, slices, samples, .. } = &mut self.timeline;
        let held = slices.len().max(samples.len()).max(self.spawns.len());
        if held >= self.capacity && now + 1 < cycles.end {
            (cycles.end, *is_cut_short) = (now + 1, true);
        }
        cycles.contains(&now)
    }

    fn point(&self, execution: &Execution, cycle: Cycle) -> Option<Point> {
        (cycle > execution.start.max(self.timeline.cycles.start))
            .then_some(Point { core: execution.core, cycle })
    }

    pub fn record(&mut self, stretch: Stretch, now: Cycle) {
        self.is_open(now);
        let Timeline { cycles, slices, .. } = &mut self.timeline;
        if stretch.start.max(cycles.start) < stretch.end.min(cycles.end) {
            let spawned = stretch.execution.and_then(|own| self.spawns.get(&own.task)).copied();
            slices.push(Slice { stretch, spawned });
        }
    }

    pub fn spawn(&mut self, parent: &Execution, child: TaskSerial, now: Cycle) {
        if self.is_open(now)
            && let Some(point) = self.point(parent, now)
        {
            self.spawns.insert(child, point);
        }
    }

    pub fn abort(
        &mut self,
        victim: &Execution,
        cause: AbortCause,
        culprit: Option<Culprit>,
        aborter: Option<&Execution>,
        now: Cycle,
    ) {
        if !self.is_open(now) {
            return;
        }
        let (culprit, line) = match culprit {
            Some(Culprit::Access { line, .. }) => {
                (aborter.and_then(|aborter| self.point(aborter, now)), Some(line))
            }
            Some(Culprit::Rollback(task) | Culprit::Parent(task)) => {
                (self.aborting.get(&task).copied(), None)
            }
            Some(Culprit::Exception(_)) | None => (None, None),
        };
        let victim_end = self.point(victim, victim.end.unwrap_or(now));
        self.aborting.extend(victim_end.map(|point| (victim.task, point)));
        let abort = Abort { cycle: now, cause, victim: *victim, victim_end, culprit, line };
        self.timeline.aborts.push(abort);
    }

    pub fn end_abort(&mut self, task: TaskSerial) {
        self.aborting.remove(&task);
    }

    pub fn sample_queues(&mut self, queues: Queues) {
        self.sample.total = self.sample.total.plus(queues);
        self.sample.fullest = self.sample.fullest.combine(queues, u64::max);
    }

    pub fn end_sample(&mut self, gvt: u64, now: Cycle) {
        let sample = Sample { cycle: now, gvt, ..std::mem::take(&mut self.sample) };
        if self.is_open(now) {
            self.timeline.samples.push(sample);
        }
    }

    pub fn finish(self, run_cycles: Cycle, names: &mut Names<'_, impl Workload>) -> Timeline {
        let mut timeline = self.timeline;
        timeline.is_cut_short &= timeline.cycles.end < run_cycles;
        let Timeline { cycles, slices, aborts, functions, .. } = &mut timeline;
        cycles.end = cycles.end.min(run_cycles).max(cycles.start);
        for Slice { stretch, .. } in slices.iter_mut() {
            stretch.start = stretch.start.max(cycles.start);
            stretch.end = stretch.end.min(cycles.end);
        }
        slices.sort_by_key(|slice| (slice.stretch.start, slice.stretch.core));
        let executions = slices.iter().filter_map(|slice| slice.stretch.execution);
        for Execution { function, .. } in executions.chain(aborts.iter().map(|abort| abort.victim))
        {
            functions.entry(function).or_insert_with(|| names.task(Some(function)));
        }
        timeline
    }
}

impl Fate {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Committed | Self::Unfinished => "committed",
            Self::Aborted(_) | Self::Flush => "aborted",
            Self::Main => "main thread",
            Self::Spill | Self::Requeue => "spill",
        }
    }
}
