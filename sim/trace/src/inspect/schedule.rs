//! The ideal machine: unlimited cores, one instruction a cycle, and no cost for anything else.
//!
//! A task starts once it has been spawned, every value that it reads has been written, and it is
//! within the window. The schedule is worked out for all windows at once, in program order.

use std::collections::VecDeque;

pub const WINDOWS: [Option<usize>; 3] = [None, Some(1024), Some(64)];

/// A point in a node, which is a task or a stretch of the main thread.
#[derive(Clone, Copy, Debug)]
pub struct Moment {
    /// Nodes are numbered in program order.
    pub node: u64,
    /// For each window.
    pub times: [u64; WINDOWS.len()],
}

impl Moment {
    pub fn after(self, instructions: u64) -> Self {
        Self { times: self.times.map(|time| time + instructions), ..self }
    }

    /// For each window the later time; and the node that is later with no window, or else `other`'s.
    pub fn latest(self, other: Self) -> Self {
        Self {
            node: if self.times[0] > other.times[0] { self.node } else { other.node },
            times: std::array::from_fn(|window| self.times[window].max(other.times[window])),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Edge {
    Spawn,
    Data,
    Serial,
}

/// What a node has been found to wait for so far.
#[derive(Clone, Copy, Debug)]
pub struct Wait {
    pub until: Moment,
    pub edge: Edge,
    /// Of the load, for data.
    pub instruction: Option<u64>,
    pub address: Option<u64>,
}

impl Wait {
    pub fn new(edge: Edge, until: Moment) -> Self {
        Self { until, edge, instruction: None, address: None }
    }

    /// Of two equal reasons, the one found first is kept.
    pub fn and(self, other: Self) -> Self {
        let reason = if other.until.times[0] > self.until.times[0] { other } else { self };
        Self { until: other.until.latest(self.until), ..reason }
    }
}

#[derive(Debug, Default)]
pub struct Schedule {
    /// When all nodes so far have finished.
    pub end: Option<Moment>,
    /// For each window, what `end` was after each of the nodes in it.
    recent_ends: [VecDeque<u64>; WINDOWS.len()],
}

impl Schedule {
    /// Returns the node's start.
    pub fn place(&mut self, node: u64, wait: Option<Wait>, instructions: u64) -> Moment {
        let mut start = Moment { node, times: wait.map_or([0; _], |wait| wait.until.times) };
        for (index, ends) in self.recent_ends.iter_mut().enumerate() {
            if Some(ends.len()) == WINDOWS[index] {
                start.times[index] = start.times[index].max(ends.pop_front().unwrap_or(0));
            }
        }
        let finish = start.after(instructions);
        let end = *self.end.insert(self.end.map_or(finish, |end| end.latest(finish)));
        for (index, ends) in self.recent_ends.iter_mut().enumerate() {
            ends.extend(WINDOWS[index].map(|_| end.times[index]));
        }
        start
    }
}
