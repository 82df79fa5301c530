//! Pipelined cores. To add a model, write a file beside this one and list it in [`Pipeline`].
//!
//! A model works out when each instruction enters, executes and completes, from the blocks that the
//! thread announces. Ops still take effect in program order, so one that executes before an older one
//! takes effect with that one. Its latency counts from when it executed, which lets misses overlap.

mod in_flight;
mod out_of_order;
mod predictor;
mod ring;
mod scoreboard;
mod stream;
mod window;

use serde::{Deserialize, Serialize};

use self::out_of_order::OutOfOrder;
use self::scoreboard::Scoreboard;
pub use self::stream::Announced;
use self::stream::Stream;
use crate::config::Config;
use crate::ids::Cycle;
use crate::stats::BranchCounts;
use crate::workload::{Step, Workload};

/// The values of `core.model`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CoreModel {
    Simple,
    Scoreboard,
    OutOfOrder,
}

/// The resources that an instruction needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Arithmetic,
    Load,
    Store,
    /// A task instruction or a system call. It executes once every older instruction has its result.
    System,
}

/// When an instruction's inputs are ready.
#[derive(Clone, Copy, Debug)]
pub struct Operands {
    /// A memory instruction's address.
    first: Cycle,
    all: Cycle,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Issue {
    /// It never decreases from one instruction to the next.
    enters: Cycle,
    executes: Cycle,
}

/// The structures of one kind of core. Each instruction is issued, and completed before the next is issued.
pub trait Model {
    fn issue(&mut self, unit: Unit, operands: Operands) -> Issue;

    /// The instruction's result can be used at `ready`. A load or store holds its buffer until `released`.
    fn complete(&mut self, unit: Unit, ready: Cycle, released: Cycle);

    /// No further instruction enters before `cycle`.
    fn hold_until(&mut self, cycle: Cycle);

    /// When every instruction so far has left.
    fn drained_at(&self) -> Cycle;

    /// Forgets every instruction.
    fn clear(&mut self);
}

/// One core's pipeline.
#[derive(Debug)]
pub enum Pipeline {
    Scoreboard(Box<Stream<Scoreboard>>),
    OutOfOrder(Box<Stream<OutOfOrder>>),
}

impl Pipeline {
    /// The simple core has none.
    pub fn new(config: &Config) -> Option<Self> {
        Some(match config.core.model {
            CoreModel::Simple => return None,
            CoreModel::Scoreboard => {
                Self::Scoreboard(Stream::new(config, Scoreboard::new(&config.scoreboard)).into())
            }
            CoreModel::OutOfOrder => {
                Self::OutOfOrder(Stream::new(config, OutOfOrder::new(&config.out_of_order)).into())
            }
        })
    }

    /// The thread's last op took effect `now`, and is `done` then or later. Returns the cycle at which
    /// the op of its next `step` takes effect.
    #[inline]
    pub fn time(
        &mut self,
        [now, done]: [Cycle; 2],
        step: Step,
        blocks: &Announced,
        workload: &impl Workload,
    ) -> Cycle {
        match self {
            Self::Scoreboard(stream) => stream.time(now, done, step, blocks, workload),
            Self::OutOfOrder(stream) => stream.time(now, done, step, blocks, workload),
        }
    }

    /// The thread leaves the core. Returns how many of its instructions had entered.
    pub fn stop(&mut self, now: Cycle) -> u64 {
        match self {
            Self::Scoreboard(stream) => stream.stop(now),
            Self::OutOfOrder(stream) => stream.stop(now),
        }
    }

    pub fn branches(&self) -> BranchCounts {
        match self {
            Self::Scoreboard(stream) => stream.branches,
            Self::OutOfOrder(stream) => stream.branches,
        }
    }
}
