//! What a run measured, as plain data. Everything outside [`Stats::host`] is deterministic, and
//! everything but `instructions.untimed` covers the timed region only.

use enum_map::{Enum, EnumMap};
use serde::{Deserialize, Serialize};

use crate::ids::Cycle;
use crate::workload::EffectKind;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stats {
    pub cores: usize,
    pub tiles: usize,
    pub cycles: Cycle,
    /// The cycle limit stopped the run, so its figures describe only a prefix of the program.
    pub truncated: bool,
    /// How many times the clock was started.
    pub regions: u64,
    pub heartbeats: u64,
    pub tasks: TaskCounts,
    pub instructions: InstructionCounts,
    /// Sums to cores × cycles.
    pub core_cycles: CoreCycles,
    /// Sums to `core_cycles.stall`.
    pub stall_cycles: EnumMap<Stall, Cycle>,
    /// Sums to `tasks.aborted`.
    pub aborts: EnumMap<AbortCause, u64>,
    /// Each is also an abort caused by an exception, but for `cannot_speculate`.
    pub irrevocability_waits: EnumMap<Exception, u64>,
    /// The simple core has no predictor, and counts none.
    #[serde(default)]
    pub branches: BranchCounts,
    /// Buckets of hints that the load balancer gave to another tile.
    #[serde(default)]
    pub buckets_moved: u64,
    pub queues: QueueStats,
    pub checks: CheckCounts,
    pub caches: CacheStats,
    /// Messages between different tiles.
    pub traffic: EnumMap<Message, Traffic>,
    /// Most cycles first.
    pub functions: Vec<FunctionStats>,
    pub host: HostStats,
}

/// Executions of the program's tasks; spillers and requeuers are not counted.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TaskCounts {
    pub committed: u64,
    pub aborted: u64,
    /// Those of the committed that were irrevocable when they ended.
    pub irrevocable: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct InstructionCounts {
    /// Includes the code outside tasks.
    pub committed: u64,
    pub aborted: u64,
    /// Charged to spillers and requeuers.
    pub spill: u64,
    pub untimed: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CoreCycles {
    pub committed: Cycle,
    pub aborted: Cycle,
    pub spill: Cycle,
    pub stall: Cycle,
    pub idle: Cycle,
}

/// Of committed and aborted work alike.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct BranchCounts {
    pub conditional: u64,
    pub mispredicted: u64,
}

/// Why a core with work in sight could not get on with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Enum, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stall {
    CommitQueueFull,
    SendBufferFull,
    /// A requeuer had no room for its tasks.
    TaskQueueFull,
    Throttled,
    SameHint,
    /// The waiting tasks were `CANTSPEC`, and not yet the earliest.
    CannotSpeculate,
}

/// What first aborted an execution.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Enum, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AbortCause {
    /// It read a line that an earlier task then wrote.
    ReadAfterWrite,
    /// It wrote a line that an earlier task then read.
    WriteAfterRead,
    /// It wrote a line that an earlier task then wrote.
    WriteAfterWrite,
    /// Its Bloom filter matched a line that it never touched.
    FalsePositive,
    /// It used a line that an aborted task had written or, with non-selective aborts, was just later.
    Cascade,
    /// Its parent aborted.
    Parent,
    /// An earlier task needed its commit-queue entry.
    CommitQueueFull,
    /// An earlier task needed its core.
    CoresFull,
    /// A spiller needed its core.
    TaskQueueFull,
    /// It did something that only an irrevocable task may; see [`Exception`].
    Exception,
    /// An earlier task's system call, free or change of rounding mode invalidated it.
    Effect,
    /// The clock stopped, or an earlier task discarded it.
    Discarded,
}

/// Why a speculative task had to wait until it was irrevocable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Enum, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Exception {
    SystemCall,
    /// A bad access, instruction or enqueue.
    Fault,
    Serialize,
    FloatEnvironment,
    TooManyChildren,
    LogFull,
    LargeAllocation,
    CannotSpeculate,
}

impl From<EffectKind> for Exception {
    fn from(kind: EffectKind) -> Self {
        match kind {
            EffectKind::SystemCall => Self::SystemCall,
            EffectKind::Fault => Self::Fault,
            EffectKind::Serialize => Self::Serialize,
            EffectKind::FloatEnvironment => Self::FloatEnvironment,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct QueueStats {
    pub task_queue: Occupancy,
    pub commit_queue: Occupancy,
    pub send_buffer: Occupancy,
    /// Arrivals that a task queue refused.
    pub nacks: u64,
    pub spillers: u64,
    /// Tasks and requeuers that spillers moved to memory.
    pub spilled: u64,
    /// Those that requeuers brought back.
    pub refilled: u64,
    /// Children of irrevocable tasks that went straight to memory.
    pub overflowed: u64,
}

/// One tile's occupancy, sampled on every tile whenever GVT is.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Occupancy {
    /// Of the largest tile.
    pub capacity: usize,
    pub mean: f64,
    pub max: usize,
    /// Samples in each eighth of the capacity; a full queue counts in the last.
    pub histogram: [u64; 8],
}

/// Where the conflict checks of tasks' accesses ended.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CheckCounts {
    /// The L1 made a check unnecessary.
    pub filtered: u64,
    pub tile: u64,
    pub global: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CacheStats {
    pub l1: HitCounts,
    pub l2: HitCounts,
    pub l3: HitCounts,
}

/// An access that goes on to the next level, if only for permission or a check, is a miss.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct HitCounts {
    pub hits: u64,
    pub misses: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Enum, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Message {
    GetShared,
    GetExclusive,
    PutClean,
    PutDirty,
    Invalidate,
    Downgrade,
    /// A conflict check sent to a tile that keeps whatever copy it has.
    Check,
    Data,
    Acknowledge,
    /// Requests to memory controllers, and their answers.
    Memory,
    Enqueue,
    /// An enqueue's ACK or NACK.
    EnqueueReply,
    Untie,
    Abort,
    AbortReply,
    Lvt,
    Gvt,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Traffic {
    pub messages: u64,
    pub flits: u64,
    pub flit_hops: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FunctionStats {
    pub name: String,
    pub committed: Work,
    pub aborted: Work,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Work {
    pub tasks: u64,
    pub instructions: u64,
    pub cycles: Cycle,
}

impl std::ops::AddAssign for Work {
    fn add_assign(&mut self, other: Self) {
        self.tasks += other.tasks;
        self.instructions += other.instructions;
        self.cycles += other.cycles;
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct HostStats {
    /// Spent on the timed region.
    pub seconds: f64,
    /// The host files that a program read, for whoever ran it to fill in.
    pub files_read: Vec<String>,
    /// Those that it tried to open and did not find.
    pub files_missing: Vec<String>,
}
