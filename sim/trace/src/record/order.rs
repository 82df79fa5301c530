//! Which of the tasks that have been recorded must come before the running one in any replay.
//!
//! Tasks run in virtual-time order, and a domain's tasks straight after its creator. So the earlier
//! ones that are unordered with the running task form one range of turns in each domain around it.

use std::ops::Range;

#[derive(Debug)]
struct Level {
    timestamp: u64,
    /// From the first task of this timestamp, up to the running task or the one that encloses it.
    unordered: Range<u32>,
}

/// Tasks have turns from 1, in the order in which they run.
#[derive(Debug, Default)]
pub struct Order {
    turn: u32,
    /// The last turn before the main thread's latest `run`.
    settled: u32,
    /// From the root domain inwards.
    levels: Vec<Level>,
}

impl Order {
    pub fn turn(&self) -> u32 {
        self.turn
    }

    pub fn start_run(&mut self) {
        self.settled = self.turn;
        self.levels.clear();
    }

    pub fn start_task(&mut self, depth: usize, timestamp: u64) {
        self.turn += 1;
        let tied = self.levels.get(depth).filter(|level| level.timestamp == timestamp);
        let first = tied.map_or(self.turn, |level| level.unordered.start);
        self.levels.truncate(depth);
        self.levels.push(Level { timestamp, unordered: first..self.turn });
    }

    /// Whether that task is earlier than the running one in virtual time, and yet may run beside it.
    pub fn must_precede(&self, turn: u32) -> bool {
        let inner = self.levels.partition_point(|level| level.unordered.end <= turn);
        self.settled < turn
            && self.levels.get(inner).is_some_and(|level| turn < level.unordered.start)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tasks_of_one_timestamp_are_unordered_with_all_that_they_enclose() {
        let mut order = Order::default();
        order.start_task(0, 1);
        order.start_run();
        // Turns 2 to 8.
        for (depth, timestamp) in [(0, 1), (0, 2), (1, 0), (0, 2), (1, 0), (1, 3), (1, 3)] {
            order.start_task(depth, timestamp);
        }
        let earlier: Vec<u32> = (0..=8).filter(|&turn| order.must_precede(turn)).collect();
        assert_eq!(earlier, [2, 5, 6]);
    }
}
