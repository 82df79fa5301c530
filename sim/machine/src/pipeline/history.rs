//! Times a thread's steps, and takes it back to a repeat that has turned out not to be a hit.
//!
//! A pipeline is too large to copy at every step. So it is copied now and then, and a rewind times
//! again what has run since. A short task needs no copy, as it began with an empty pipeline.

use super::AnyStream;
use super::stream::{Awaited, Stretch};
use super::trail::{Extent, Trail};
use crate::config::Config;
use crate::ids::Cycle;
use crate::stats::BranchCounts;
use crate::workload::{Repeat, Step, Tracer, Workload};

/// A copy is made after this many instructions, or stretches.
const LONGEST_HISTORY: usize = if cfg!(test) { 16 } else { 256 };

/// One core's pipeline.
#[derive(Debug)]
#[repr(C)]
pub struct Pipeline {
    /// The stretches since the copy, each with where the trail was at its end.
    history: Vec<(Stretch, Extent)>,
    /// Where the last step's begin.
    step: usize,
    /// Where the trail was at the copy, if the thread has needed one.
    copied_at: Option<Extent>,
    trail: Trail,
    stream: AnyStream,
    copy: AnyStream,
}

impl Pipeline {
    /// The simple core has none.
    pub fn new(config: &Config) -> Option<Box<Self>> {
        let (stream, trail) = (AnyStream::new(config)?, Trail::new());
        let copy = stream.clone();
        Some(Box::new(Self { history: Vec::new(), step: 0, copied_at: None, trail, stream, copy }))
    }

    /// The thread is about to take a step, and must announce its blocks to what this returns.
    #[inline(always)]
    pub fn begin_step(&mut self, now: Cycle) -> &mut (impl Tracer + use<>) {
        if self.trail.instructions().max(self.history.len()) > LONGEST_HISTORY {
            self.make_copy(now);
        }
        self.step = self.history.len();
        &mut self.trail
    }

    #[inline(never)]
    fn make_copy(&mut self, now: Cycle) {
        self.history.clear();
        self.trail.forget_entered(now);
        self.copy.clone_from(&self.stream);
        self.copied_at = Some(self.trail.extent());
    }

    /// The thread's last op took effect `now`, and is `done` then or later. Gives each of the step's
    /// `repeats` its delay from now, and returns the cycle at which the step's own op takes effect.
    #[inline(always)]
    pub fn time(
        &mut self,
        [now, done]: [Cycle; 2],
        repeats: &mut [Repeat],
        step: Step,
        workload: &impl Workload,
    ) -> Cycle {
        let (mut answer, mut timed) = ([now, done], 0);
        for repeat in repeats {
            let instructions = repeat.delay - std::mem::replace(&mut timed, repeat.delay);
            let stretch = Stretch { answer, instructions, then: Awaited::after(repeat.op()) };
            answer = [self.time_stretch(stretch, workload); 2];
            repeat.delay = u32::try_from(answer[0] - now).unwrap_or(u32::MAX);
        }
        let (instructions, then) = (step.instructions - timed, Awaited::after(step.op));
        let due = self.time_stretch(Stretch { answer, instructions, then }, workload);
        self.trail.drop_untaken_blocks();
        due
    }

    #[inline(never)]
    fn time_stretch(&mut self, stretch: Stretch, workload: &impl Workload) -> Cycle {
        let due = self.stream.time(stretch, &mut self.trail, workload);
        self.history.push((stretch, self.trail.extent()));
        due
    }

    /// Ends the last step at the repeat that follows the `kept` ones. Returns how many instructions are
    /// then left of the last block.
    pub fn rewind(&mut self, kept: usize, workload: &impl Workload) -> usize {
        match self.copied_at {
            Some(_) => self.stream.clone_from(&self.copy),
            None => self.stream.empty(0),
        }
        self.trail.go_back(self.copied_at.unwrap_or_default());
        let again: Vec<_> = self.history.drain(..).take(self.step + kept + 1).collect();
        for (stretch, _) in again {
            self.time_stretch(stretch, workload);
        }
        self.trail.drop_untaken_blocks();
        self.stream.left_in_block(workload)
    }

    /// The same for a task that is about to [`stop`](Self::stop), which is much cheaper.
    pub fn abandon(&mut self, kept: usize) {
        self.trail.go_back(self.history[self.step + kept].1);
        self.stream.empty(0);
    }

    /// The thread leaves the core. Returns how many of its instructions had entered.
    pub fn stop(&mut self, now: Cycle) -> u64 {
        self.stream.empty(now);
        self.history.clear();
        self.copied_at = None;
        self.trail.end(now)
    }

    pub fn branches(&self) -> BranchCounts {
        self.trail.branches
    }
}
