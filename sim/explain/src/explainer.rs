//! The observer. There is one type for every option, since the machine is compiled anew for each.

use hashbrown::HashMap;
use swarmsim_abi::SOURCE_SYMBOL;
use swarmsim_machine::observer::{Culprit, Detail, Duty, Observation, Observer, TaskSerial};
use swarmsim_machine::stats::AbortCause;
use swarmsim_machine::workload::Workload;
use swarmsim_machine::{Config, Cycle, Outcome, RunError, RunOptions, simulate_observed};

use crate::activity::Activity;
use crate::blame::Blamer;
use crate::execution::{Execution, Fate, Queues, Stretch};
use crate::families::Families;
use crate::hot_spots::HotSpots;
use crate::names::Names;
use crate::profile::Profile;
use crate::timeline::{Timeline, TimelineRecorder, Window};

#[derive(Clone, Copy, Debug, Default)]
pub struct Wanted {
    pub profile: bool,
    pub timeline: Option<Window>,
}

#[derive(Debug)]
pub struct Explanation {
    pub outcome: Outcome,
    pub profile: Option<Profile>,
    pub timeline: Option<Timeline>,
}

impl From<Outcome> for Explanation {
    fn from(outcome: Outcome) -> Self {
        Self { outcome, profile: None, timeline: None }
    }
}

/// As [`simulate`](swarmsim_machine::simulate), and with the same outcome.
pub fn explain<W: Workload>(
    config: &Config,
    options: &RunOptions<'_>,
    workload: &mut W,
    wanted: Wanted,
) -> Result<Explanation, RunError> {
    config.validate()?;
    let profiler = || Profiler {
        blamer: Blamer::new(config.cores, workload.layout(), workload.variables()),
        hot_spots: HotSpots::new(config.cores),
        families: Families::default(),
        activity: Activity::new(config),
    };
    let mut explainer = Explainer {
        running: vec![None; config.cores],
        speculative: HashMap::new(),
        culprit: None,
        profiler: wanted.profile.then(profiler),
        timeline: wanted.timeline.map(|window| TimelineRecorder::new(config, window)),
    };
    // Steps of one instruction give each its own cycles, and change no statistic.
    let run_ahead = if wanted.profile && W::KNOWS_INSTRUCTIONS { 1 } else { options.run_ahead };
    let options = RunOptions { run_ahead, ..*options };
    let outcome = simulate_observed(config, &options, workload, &mut explainer)?;

    let (stats, mut names) = (&outcome.stats, Names::new(workload));
    let profile = explainer.profiler.map(|Profiler { blamer, hot_spots, families, activity }| {
        let (intervals, tiles) = activity.finish(stats);
        let (blame, hot_spots) = (blamer.finish(&mut names), hot_spots.finish(&mut names));
        let (cores, cycles) = (stats.cores, stats.cycles);
        let families = families.finish(cycles, &mut names);
        let mut variables = workload.variables().into_iter();
        let source = variables.find_map(|it| Some(it.name.strip_prefix(SOURCE_SYMBOL)?.to_owned()));
        Profile { cores, cycles, blame, hot_spots, families, source, intervals, tiles }
    });
    let timeline = explainer.timeline.map(|timeline| timeline.finish(stats.cycles, &mut names));
    Ok(Explanation { outcome, profile, timeline })
}

struct Profiler {
    blamer: Blamer,
    hot_spots: HotSpots,
    families: Families,
    activity: Activity,
}

struct Explainer {
    /// By core.
    running: Vec<Option<Execution>>,
    /// Those that are running too.
    speculative: HashMap<TaskSerial, Execution>,
    culprit: Option<Culprit>,
    profiler: Option<Profiler>,
    timeline: Option<TimelineRecorder>,
}

impl Explainer {
    fn leave_core(&mut self, core: usize, now: Cycle) -> Option<Execution> {
        if let Some(profiler) = &mut self.profiler {
            profiler.hot_spots.stop(core, now);
        }
        self.running[core].take()
    }

    /// A speculative execution meets its fate.
    fn decide(&mut self, task: TaskSerial, fate: Fate, cycles: Cycle, now: Cycle) -> Execution {
        let execution = self.speculative.remove(&task).expect("only a started task has a fate");
        let Execution { core, start, end, .. } = execution;
        if end.is_none() {
            self.leave_core(core, now);
        }
        let end = end.unwrap_or(now);
        self.record(Stretch { core, start, end, cycles, fate, execution: Some(execution) }, now);
        execution
    }

    fn abort(&mut self, task: TaskSerial, cause: AbortCause, cycles: Cycle, now: Cycle) {
        let victim = self.decide(task, Fate::Aborted(cause), cycles, now);
        let culprit = self.culprit.filter(|_| has_culprit(cause));
        let aborter = match culprit {
            Some(Culprit::Access { core, .. }) => self.running[core].as_ref(),
            _ => None,
        };
        if let Some(profiler) = &mut self.profiler {
            profiler.families.abort(task, cycles, culprit);
            profiler.blamer.abort(&victim, cause, cycles, culprit, aborter);
        }
        if let Some(timeline) = &mut self.timeline {
            timeline.abort(&victim, cause, culprit, aborter, now);
        }
    }

    fn charge(&mut self, core: usize, duty: Duty, cycles: Cycle, now: Cycle) {
        let execution = self.leave_core(core, now);
        let fate = match duty {
            Duty::Main => Fate::Main,
            Duty::Irrevocable { truncated: false, .. } => Fate::Committed,
            Duty::Irrevocable { truncated: true, .. } => Fate::Unfinished,
            Duty::Flush => Fate::Flush,
            Duty::Spill => Fate::Spill,
            Duty::Requeue => Fate::Requeue,
        };
        let start = execution.map_or(now - cycles, |execution| execution.start);
        let mut stretch = Stretch { core, start, end: now, cycles, fate, execution };
        match (duty, &mut self.profiler) {
            (Duty::Main, Some(profiler)) => profiler.families.skip_main_thread(cycles, now),
            (Duty::Irrevocable { spilling, truncated: false }, Some(profiler)) => {
                profiler.families.finish_irrevocable(core, cycles - spilling);
            }
            _ => {}
        }
        match (duty, &mut self.profiler) {
            (Duty::Flush, Some(profiler)) => profiler.blamer.flush(core, cycles),
            (Duty::Irrevocable { spilling: spilling @ 1.., .. }, Some(profiler)) => {
                let spill = Stretch { cycles: spilling, fate: Fate::Spill, ..stretch };
                profiler.activity.record(&spill, now);
                stretch.cycles -= spilling;
            }
            _ => {}
        }
        self.record(stretch, now);
    }

    fn record(&mut self, stretch: Stretch, now: Cycle) {
        if let Some(profiler) = &mut self.profiler {
            profiler.activity.record(&stretch, now);
        }
        if let Some(timeline) = &mut self.timeline {
            timeline.record(stretch, now);
        }
    }
}

fn has_culprit(cause: AbortCause) -> bool {
    use AbortCause::*;
    matches!(
        cause,
        ReadAfterWrite
            | WriteAfterRead
            | WriteAfterWrite
            | FalsePositive
            | Cascade
            | Parent
            | Exception
    )
}

impl Observer for Explainer {
    const WANTS_DETAILS: bool = true;

    #[inline(never)]
    fn observe(&mut self, now: Cycle, observation: Observation<'_>) {
        if let Some(profiler) = &mut self.profiler {
            profiler.blamer.observe(&observation);
            profiler.families.observe(now, &observation);
        }
        match observation {
            Observation::Started { core, task, time, function, .. } => {
                let (timestamp, depth) = (time.timestamp, time.depth());
                let execution =
                    Execution { task, function, timestamp, depth, core, start: now, end: None };
                self.running[core] = Some(execution);
                self.speculative.insert(task, execution);
            }
            Observation::Promoted { core, .. } => {
                if let Some(execution) = self.running[core] {
                    self.speculative.remove(&execution.task);
                }
            }
            Observation::Spawned { core, child, .. } => {
                if let (Some(timeline), Some(parent)) = (&mut self.timeline, &self.running[core]) {
                    timeline.spawn(parent, child, now);
                }
            }
            Observation::Finished { core } => {
                if let Some(execution) = self.leave_core(core, now) {
                    self.speculative
                        .insert(execution.task, Execution { end: Some(now), ..execution });
                }
            }
            Observation::Committed { task, cycles } => {
                self.decide(task, Fate::Committed, cycles, now);
            }
            Observation::Aborted { task, cause, cycles } => self.abort(task, cause, cycles, now),
            _ => {}
        }
    }

    #[inline(never)]
    fn note(&mut self, now: Cycle, detail: Detail) {
        let (profiler, timeline) = (self.profiler.as_mut(), self.timeline.as_mut());
        match detail {
            Detail::Stepping { core, start, first, last, op } => {
                if let Some(profiler) = profiler {
                    let function = self.running[core].map(|execution| execution.function);
                    profiler.hot_spots.step(core, (function, first), now..start);
                    profiler.blamer.step(core, last, op);
                }
            }
            Detail::Blaming(culprit) => self.culprit = Some(culprit),
            Detail::AbortEnded { task } => {
                if let Some(profiler) = profiler {
                    profiler.blamer.end_abort(task);
                    profiler.families.end_abort(task);
                }
                if let Some(timeline) = timeline {
                    timeline.end_abort(task);
                }
            }
            Detail::Charged { core, duty, cycles } => self.charge(core, duty, cycles, now),
            Detail::Allocated { address, bytes, site, function } => {
                if let Some(profiler) = profiler {
                    profiler.blamer.memory.allocate(address, bytes, site, function);
                }
            }
            Detail::Queues { tile, task_queue, commit_queue, send_buffer } => {
                let [task_queue, commit_queue, send_buffer] =
                    [task_queue, commit_queue, send_buffer].map(|entries| entries as u64);
                let queues = Queues { task_queue, commit_queue, send_buffer };
                if let Some(profiler) = profiler {
                    profiler.activity.sample_queues(tile, queues, now);
                }
                if let Some(timeline) = timeline {
                    timeline.sample_queues(queues);
                }
            }
            Detail::Sampled { gvt, stall_cycles } => {
                if let Some(profiler) = profiler {
                    profiler.activity.sample_stalls(stall_cycles, now);
                }
                if let Some(timeline) = timeline {
                    timeline.end_sample(gvt, now);
                }
            }
        }
    }
}
