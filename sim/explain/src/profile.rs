//! Where a run's cycles went, as plain data. It is identical for identical inputs.

use serde::{Deserialize, Serialize};
use swarmsim_machine::Cycle;
use swarmsim_machine::stats::{AbortCause, CoreCycles, Exception};
use swarmsim_machine::workload::SourceLocation;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    pub cores: usize,
    pub cycles: Cycle,
    /// Most cycles first. They sum to `core_cycles.aborted`, and their aborts to `tasks.aborted`.
    pub blame: Vec<Blame>,
    /// Most cycles first.
    pub hot_spots: Vec<HotSpot>,
    /// Most cycles first.
    #[serde(default)]
    pub families: Vec<Family>,
    /// What t4cc knows the program's source by, if it parallelised the program.
    #[serde(default)]
    pub source: Option<String>,
    /// All but the last are equally long.
    pub intervals: Vec<Interval>,
    pub tiles: Vec<Load>,
}

/// The work that was wasted for one reason.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Blame {
    pub cause: Cause,
    /// The earlier task, if the cause is a conflict.
    pub aborter: Option<Party>,
    /// The task that aborted first. It is absent where too many rare reasons are lumped together.
    pub victim: Option<Party>,
    pub wasted: Waste,
    /// The part of `wasted` in the victims' children, and in the tasks that used their data.
    pub knock_on: Waste,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// The two tasks touched the same byte.
    TrueSharing,
    /// They touched the same line, but no byte in common.
    FalseSharing,
    /// The victim's Bloom filter matched a line that it had not touched.
    BloomFalsePositive,
    /// The victim had to wait until it was irrevocable.
    Exception(Exception),
    /// Any other cause, such as a full queue.
    #[serde(untagged)]
    Machine(AbortCause),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Waste {
    pub aborts: u64,
    pub cycles: Cycle,
}

impl std::ops::AddAssign for Waste {
    fn add_assign(&mut self, other: Self) {
        self.aborts += other.aborts;
        self.cycles += other.cycles;
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Party {
    /// The task's function.
    pub task: String,
    /// Of the access, or of the instruction that raised the exception.
    pub location: Option<SourceLocation>,
    pub access: Option<Access>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Access {
    pub writes: bool,
    pub data: Data,
    /// From one of the conflicts: the one that cost more than all the others, if there is one.
    pub example: Bytes,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Data {
    Unknown,
    Variable(String),
    /// A heap block, named by the call that allocated it or, failing that, by the task.
    Block {
        location: Option<SourceLocation>,
        /// The call of the function that holds `location`.
        caller: Option<SourceLocation>,
        task: Option<String>,
    },
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Bytes {
    pub address: u64,
    /// From the start of the variable or block, or the address if there is none.
    pub offset: u64,
    pub size: u8,
}

/// The time that cores spent on one source line, whether their tasks committed or not.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HotSpot {
    pub task: String,
    pub location: Option<SourceLocation>,
    pub cycles: Cycle,
    /// The part of `cycles` spent waiting for memory, a rollback or the task unit.
    pub waiting: Cycle,
}

/// The committed tasks of one function, together with all that ran in their subdomains.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Family {
    pub task: String,
    /// Those of `tasks` that ran this function.
    pub own_tasks: u64,
    /// Of those. In a loop it is half the typical number of iterations.
    pub mean_timestamp: u64,
    pub tasks: u64,
    pub cycles: Cycle,
    /// Their part of the run's time. Each stretch is shared among the tasks that commit at its end.
    pub elapsed: Cycle,
    /// Aborted, knock-on included, because such a task or its subdomain conflicted with an earlier
    /// task of the same domain or that task's subdomain. Conflicts inside a subdomain do not count.
    pub conflict_cycles: Cycle,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Interval {
    pub start: Cycle,
    pub end: Cycle,
    #[serde(flatten)]
    pub load: Load,
}

/// What the chip did in one interval, or one tile in the whole run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Load {
    /// A tile's `idle` includes its stalls.
    pub core_cycles: CoreCycles,
    pub commits: u64,
    pub aborts: u64,
    /// The mean entries in use in a tile.
    pub task_queue: f64,
    pub commit_queue: f64,
    pub send_buffer: f64,
}
