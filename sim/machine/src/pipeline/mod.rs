//! Pipelined cores. To add a model, write a file beside this one and list it in [`AnyStream`].
//!
//! A model works out when each instruction enters, executes and completes, from the blocks that the
//! thread announces. Ops still take effect in program order, so one that executes before an older one
//! takes effect with that one. Its latency counts from when it executed, which lets misses overlap.

mod history;
mod in_flight;
mod out_of_order;
mod predictor;
mod ring;
mod scoreboard;
mod stream;
mod trail;
mod window;

use serde::{Deserialize, Serialize};

pub use self::history::Pipeline;
use self::out_of_order::OutOfOrder;
use self::scoreboard::Scoreboard;
use self::stream::{Stream, Stretch};
use self::trail::Trail;
use crate::config::Config;
use crate::ids::Cycle;
use crate::workload::Workload;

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

/// The instructions in flight in one core, of whichever model.
#[derive(Clone, Debug)]
#[expect(clippy::large_enum_variant, reason = "a chip's cores are all of one model")]
enum AnyStream {
    Scoreboard(Stream<Scoreboard>),
    OutOfOrder(Stream<OutOfOrder>),
}

impl AnyStream {
    /// The simple core has none.
    fn new(config: &Config) -> Option<Self> {
        Some(match config.core.model {
            CoreModel::Simple => return None,
            CoreModel::Scoreboard => {
                Self::Scoreboard(Stream::new(config, Scoreboard::new(&config.scoreboard)))
            }
            CoreModel::OutOfOrder => {
                Self::OutOfOrder(Stream::new(config, OutOfOrder::new(&config.out_of_order)))
            }
        })
    }

    #[inline(always)]
    fn time(&mut self, stretch: Stretch, trail: &mut Trail, workload: &impl Workload) -> Cycle {
        match self {
            Self::Scoreboard(stream) => stream.time(stretch, trail, workload),
            Self::OutOfOrder(stream) => stream.time(stretch, trail, workload),
        }
    }

    fn left_in_block(&self, workload: &impl Workload) -> usize {
        match self {
            Self::Scoreboard(stream) => stream.left_in_block(workload),
            Self::OutOfOrder(stream) => stream.left_in_block(workload),
        }
    }

    #[inline]
    fn empty(&mut self, now: Cycle) {
        match self {
            Self::Scoreboard(stream) => stream.empty(now),
            Self::OutOfOrder(stream) => stream.empty(now),
        }
    }
}
