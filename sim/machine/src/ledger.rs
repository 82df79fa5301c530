//! Accumulates the statistics, and charges each core cycle to exactly one category.

use std::cmp::Reverse;

use hashbrown::HashMap;

use crate::ids::Cycle;
use crate::stats::{AbortCause, FunctionStats, Occupancy, Stall, Stats, Work};

#[derive(Debug, Default)]
pub struct Ledger {
    pub stats: Stats,
    /// Committed and aborted work, by task function.
    functions: HashMap<u64, [Work; 2]>,
}

impl Ledger {
    /// Charges work that will not be undone, by a task's `function` or by the main thread.
    #[inline(always)]
    pub fn commit(&mut self, function: Option<u64>, work: Work) {
        self.stats.tasks.committed += work.tasks;
        self.stats.instructions.committed += work.instructions;
        self.stats.core_cycles.committed += work.cycles;
        if let Some(function) = function {
            self.functions.entry(function).or_default()[0] += work;
        }
    }

    pub fn abort(&mut self, function: u64, cause: AbortCause, work: Work) {
        self.stats.aborts[cause] += 1;
        self.waste(function, work);
    }

    pub fn waste(&mut self, function: u64, work: Work) {
        self.stats.tasks.aborted += work.tasks;
        self.stats.instructions.aborted += work.instructions;
        self.stats.core_cycles.aborted += work.cycles;
        self.functions.entry(function).or_default()[1] += work;
    }

    /// Charges cycles in which cores did nothing, because of a stall or for lack of work.
    #[inline]
    pub fn wait(&mut self, stall: Option<Stall>, cycles: Cycle) {
        match stall {
            Some(stall) => {
                self.stats.stall_cycles[stall] += cycles;
                self.stats.core_cycles.stall += cycles;
            }
            None => self.stats.core_cycles.idle += cycles,
        }
    }

    /// Samples the task queue, commit queue and send buffer of `tiles` tiles that are alike.
    #[inline]
    pub fn sample_queues(&mut self, entries: [usize; 3], tiles: u64) {
        for (queue, entries) in self.queues().into_iter().zip(entries) {
            // This holds the sum until the run ends.
            queue.mean += (entries as u64 * tiles) as f64;
            queue.max = queue.max.max(entries);
            queue.histogram[(entries * 8 / queue.capacity).min(7)] += tiles;
        }
    }

    #[inline]
    pub fn queues(&mut self) -> [&mut Occupancy; 3] {
        let queues = &mut self.stats.queues;
        [&mut queues.task_queue, &mut queues.commit_queue, &mut queues.send_buffer]
    }

    pub fn close(mut self, name_of: impl Fn(u64) -> String) -> Stats {
        for queue in self.queues() {
            queue.mean /= queue.histogram.iter().sum::<u64>().max(1) as f64;
        }
        let mut functions: Vec<_> = self.functions.into_iter().collect();
        functions.sort_by_key(|&(function, [committed, aborted])| {
            (Reverse(committed.cycles + aborted.cycles), function)
        });
        let named = |(function, [committed, aborted]): (u64, [Work; 2])| FunctionStats {
            name: name_of(function),
            committed,
            aborted,
        };
        Stats { functions: functions.into_iter().map(named).collect(), ..self.stats }
    }
}
