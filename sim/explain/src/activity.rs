//! What the cores and queues did, by interval of time and by tile.

use std::ops::Range;

use swarmsim_machine::observer::tiles_of_cores;
use swarmsim_machine::stats::CoreCycles;
use swarmsim_machine::{Config, Cycle, Stats};

use crate::execution::{Fate, Queues, Stretch};
use crate::profile::{Interval, Load};

/// When a run outgrows this many intervals, they merge in pairs.
const MOST_INTERVALS: u64 = 256;

#[derive(Clone, Debug, Default)]
struct Tally {
    cycles: CoreCycles,
    commits: u64,
    aborts: u64,
    /// Summed over the samples, each of which is of one tile.
    queues: Queues,
    samples: u64,
}

impl Tally {
    fn merge(mut self, other: &Self) -> Self {
        self.cycles.committed += other.cycles.committed;
        self.cycles.aborted += other.cycles.aborted;
        self.cycles.spill += other.cycles.spill;
        self.cycles.stall += other.cycles.stall;
        self.commits += other.commits;
        self.aborts += other.aborts;
        self.sample(other.queues, other.samples);
        self
    }

    fn sample(&mut self, queues: Queues, samples: u64) {
        self.queues = self.queues.plus(queues);
        self.samples += samples;
    }

    fn count(&mut self, fate: Fate) {
        self.commits += u64::from(fate == Fate::Committed);
        self.aborts += u64::from(matches!(fate, Fate::Aborted(_)));
    }

    fn cycles_of(&mut self, fate: Fate) -> &mut Cycle {
        match fate {
            Fate::Committed | Fate::Unfinished | Fate::Main => &mut self.cycles.committed,
            Fate::Aborted(_) | Fate::Flush => &mut self.cycles.aborted,
            Fate::Spill | Fate::Requeue => &mut self.cycles.spill,
        }
    }

    fn load(self, core_cycles: Cycle) -> Load {
        let CoreCycles { committed, aborted, spill, stall, .. } = self.cycles;
        let idle = core_cycles.saturating_sub(committed + aborted + spill + stall);
        let mean = |entries: u64| entries as f64 / self.samples.max(1) as f64;
        Load {
            core_cycles: CoreCycles { idle, ..self.cycles },
            commits: self.commits,
            aborts: self.aborts,
            task_queue: mean(self.queues.task_queue),
            commit_queue: mean(self.queues.commit_queue),
            send_buffer: mean(self.queues.send_buffer),
        }
    }
}

#[derive(Debug)]
pub struct Activity {
    tile_of_core: Vec<usize>,
    tiles: Vec<Tally>,
    /// Each holds what happens after its start, up to and including its end.
    intervals: Vec<Tally>,
    interval_cycles: Cycle,
    /// When stalls were last sampled, and their total then.
    last_stalls: (Cycle, Cycle),
}

impl Activity {
    pub fn new(config: &Config) -> Self {
        let tile_of_core = tiles_of_cores(config);
        Self {
            tiles: vec![Tally::default(); tile_of_core.last().map_or(0, |last| last + 1)],
            tile_of_core,
            intervals: Vec::new(),
            interval_cycles: config.speculation.gvt_period,
            last_stalls: (0, 0),
        }
    }

    /// The stretch's fate was decided `now`.
    pub fn record(&mut self, stretch: &Stretch, now: Cycle) {
        let &Stretch { core, start, end, cycles, fate, .. } = stretch;
        let tile = &mut self.tiles[self.tile_of_core[core]];
        tile.count(fate);
        *tile.cycles_of(fate) += cycles;
        self.interval(now).count(fate);
        self.spread(cycles, start..end, |tally| tally.cycles_of(fate));
    }

    pub fn sample_queues(&mut self, tile: usize, queues: Queues, now: Cycle) {
        self.tiles[tile].sample(queues, 1);
        self.interval(now).sample(queues, 1);
    }

    pub fn sample_stalls(&mut self, total: Cycle, now: Cycle) {
        let (then, before) = std::mem::replace(&mut self.last_stalls, (now, total));
        self.spread(total - before, then..now, |tally| &mut tally.cycles.stall);
    }

    pub fn finish(mut self, stats: &Stats) -> (Vec<Interval>, Vec<Load>) {
        self.sample_stalls(stats.core_cycles.stall, stats.cycles);
        let interval = |(tally, index): (Tally, u64)| {
            let start = index * self.interval_cycles;
            let end = stats.cycles.min(start + self.interval_cycles);
            Interval { start, end, load: tally.load((end - start) * stats.cores as u64) }
        };
        let tile = |(tile, tally): (usize, Tally)| {
            let cores = self.tile_of_core.iter().filter(|&&other| other == tile).count();
            tally.load(stats.cycles * cores as u64)
        };
        (
            self.intervals.into_iter().zip(0..).map(interval).collect(),
            self.tiles.into_iter().enumerate().map(tile).collect(),
        )
    }

    fn interval(&mut self, now: Cycle) -> &mut Tally {
        while now > MOST_INTERVALS * self.interval_cycles {
            let merge = |pair: &[Tally]| pair.iter().fold(Tally::default(), Tally::merge);
            self.intervals = self.intervals.chunks(2).map(merge).collect();
            self.interval_cycles *= 2;
        }
        let index = (now.saturating_sub(1) / self.interval_cycles) as usize;
        if self.intervals.len() <= index {
            self.intervals.resize(index + 1, Tally::default());
        }
        &mut self.intervals[index]
    }

    /// Shares `cycles` evenly over `time`, losing none to rounding.
    fn spread(
        &mut self,
        mut cycles: Cycle,
        mut time: Range<Cycle>,
        account: impl Fn(&mut Tally) -> &mut Cycle,
    ) {
        self.interval(time.end);
        loop {
            let boundary = (time.start + 1).next_multiple_of(self.interval_cycles);
            if boundary >= time.end {
                return *account(self.interval(time.end)) += cycles;
            }
            let (part, whole) = (boundary - time.start, time.end - time.start);
            let share = (u128::from(cycles) * u128::from(part) / u128::from(whole)) as Cycle;
            *account(self.interval(boundary)) += share;
            (cycles, time.start) = (cycles - share, boundary);
        }
    }
}
