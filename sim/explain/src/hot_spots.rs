//! Charges each cycle in which a core runs a program's instruction to that instruction.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use hashbrown::HashMap;
use swarmsim_machine::Cycle;
use swarmsim_machine::workload::Workload;

use crate::names::Names;
use crate::profile::HotSpot;

/// A task function, unless it is the main thread, and an instruction, if the workload has any.
type Spot = (Option<u64>, Option<u64>);

/// A step is announced before its cycles pass, and an abort may cut them short.
#[derive(Clone, Debug)]
struct Step {
    spot: Spot,
    /// It starts when the previous step's op is done.
    wait: Range<Cycle>,
    awaited: Spot,
}

#[derive(Clone, Copy, Debug, Default)]
struct Time {
    running: Cycle,
    waiting: Cycle,
}

#[derive(Debug)]
pub struct HotSpots {
    /// By core.
    steps: Vec<Option<Step>>,
    times: HashMap<Spot, Time>,
}

impl HotSpots {
    pub fn new(cores: usize) -> Self {
        Self { steps: vec![None; cores], times: HashMap::new() }
    }

    #[inline]
    pub fn step(&mut self, core: usize, spot: Spot, wait: Range<Cycle>) {
        let awaited = self.stop(core, wait.start).unwrap_or(spot);
        // The end of a task has no instruction of its own.
        let spot = (spot.0, spot.1.or(awaited.1));
        self.steps[core] = Some(Step { spot, wait, awaited });
    }

    /// Returns where the core was.
    #[inline]
    pub fn stop(&mut self, core: usize, now: Cycle) -> Option<Spot> {
        let Step { spot, wait, awaited } = self.steps[core].take()?;
        let started = now.min(wait.end);
        if started > wait.start {
            self.times.entry(awaited).or_default().waiting += started - wait.start;
        }
        if now > started {
            self.times.entry(spot).or_default().running += now - started;
        }
        Some(spot)
    }

    pub fn finish(self, names: &mut Names<'_, impl Workload>) -> Vec<HotSpot> {
        let mut by_line = BTreeMap::<_, Time>::new();
        for ((function, instruction), time) in self.times {
            let mut location = names.location(instruction);
            // Without lines, the instructions of a function count together.
            if let Some(location) = location.as_mut().filter(|location| location.file.is_none())
                && let Some(offset) = location.function.rfind("+0x")
            {
                location.function.truncate(offset);
            }
            let total = by_line.entry((names.task(function), location)).or_default();
            total.running += time.running;
            total.waiting += time.waiting;
        }
        let spot = |((task, location), Time { running, waiting })| HotSpot {
            task,
            location,
            cycles: running + waiting,
            waiting,
        };
        let mut spots: Vec<_> = by_line.into_iter().map(spot).collect();
        spots.sort_by_key(|spot| Reverse(spot.cycles));
        spots
    }
}
