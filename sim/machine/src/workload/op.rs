//! What a thread can ask of the machine.

use std::ops::Range;

use super::{AccessKind, Memory};

/// A stretch of private work and the request that ends it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    /// Instructions run, counting the one that makes the request. It is 0 for the second request
    /// of one instruction, such as the store of an atomic add.
    pub instructions: u32,
    pub op: Op,
}

impl Step {
    /// The two as one, once this one's op has been dealt with.
    #[inline(always)]
    pub fn then(self, next: Self) -> Self {
        Self { instructions: self.instructions + next.instructions, op: next.op }
    }
}

/// A request that must take its place in global cycle order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    /// Nothing: the thread only waits for simulated time to catch up.
    Pause,
    /// Reads 1 to 8 bytes, at any alignment. The reply is their little-endian value.
    Load { address: u64, size: u8 },
    /// Writes the low 1 to 8 bytes of `value`, at any alignment.
    Store { address: u64, size: u8, value: u64 },
    /// Creates the task that [`Workload::child`](super::Workload::child) describes.
    Enqueue,
    /// Ends the task. `flags` are sticky status bits that count only if it commits.
    Finish { flags: u8 },
    /// The task has read what an earlier one has yet to write. It leaves its core as if it had finished,
    /// and that store will abort it. Should none come, it runs again irrevocably. A thread that is not
    /// speculative just goes on.
    Wait,
    /// Sends later enqueues to a new subdomain, unless their timestamp exceeds `max_timestamp`.
    Deepen { max_timestamp: u64 },
    /// Sends later enqueues to the task's own domain again.
    Undeepen,
    /// Allocates zeroed memory. `alignment` is a power of two, or 0. The reply is 0 on failure.
    Allocate { bytes: u64, alignment: u64 },
    /// Frees a block when the task commits. Address 0 is ignored.
    Free { address: u64 },
    /// The reply is the usable size of the block at `address`, or 0 if there is none.
    BlockSize { address: u64 },
    /// The reply is the answer.
    Query(Query),
    /// Counts one unit of progress, if the task commits.
    Heartbeat,
    /// Main thread only: runs the enqueued tasks, and continues when none is left.
    RunTasks,
    /// Something that cannot be undone. A speculative task is rolled back, to rerun once it is
    /// irrevocable; then the machine calls [`Workload::perform_effect`](super::Workload::perform_effect).
    Effect(EffectKind),
}

/// A question about the running task or the machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Query {
    /// 0 while deepened, and `u64::MAX` outside tasks.
    Timestamp,
    /// The timestamp of the target domain's creator, or `u64::MAX` in the root domain.
    SuperTimestamp,
    ThreadId,
    ThreadCount,
    TileId,
    TileCount,
    /// 1 while the clock is running, and otherwise 0.
    Timed,
}

/// Why a thread must be irrevocable to go on. Statistics count waits by it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EffectKind {
    SystemCall,
    Fault,
    /// The program asked, or reached a region marker.
    Serialize,
    /// It changed the rounding mode, or needs the committed floating-point flags.
    FloatEnvironment,
}

/// What the machine does after an effect.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EffectOutcome {
    Continue,
    /// Starts the clock. Ignored if it is running, or if the region is not `Marked`.
    BeginRegion,
    /// Stops the clock. Ignored if it is stopped, or if the region is not `Marked`.
    EndRegion,
    /// Aborts every speculative task, since state that they all began with has changed.
    RestartLaterTasks,
    /// Discards every task that has not committed, this one's children included.
    DiscardLaterTasks,
    /// The program ends with this status.
    Exit(u8),
    /// The program dies.
    Fault(Fault),
    /// The workload cannot go on, through no fault of the program; the message says why.
    Failure(String),
}

/// The death of a program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// The Linux signal that would have killed it.
    pub signal: u8,
    pub cause: String,
}

impl Fault {
    pub const ILLEGAL_INSTRUCTION: u8 = 4;
    pub const ABORT: u8 = 6;
    pub const SEGMENTATION: u8 = 11;

    /// A load or store that memory refused.
    pub fn bad_access(kind: AccessKind, address: u64) -> Self {
        let verb = match kind {
            AccessKind::Load => "load from",
            AccessKind::Store => "store to",
        };
        Self { signal: Self::SEGMENTATION, cause: format!("invalid {verb} address {address:#x}") }
    }
}

/// What an effect may ask of the machine.
pub trait EffectPort {
    /// Must precede any direct read (`Load`), or any write, unmapping or change of protection
    /// (`Store`), of `bytes`. It rolls back the speculative tasks that conflict, in `memory`.
    fn claim(&mut self, memory: &mut dyn Memory, bytes: Range<u64>, kind: AccessKind);

    /// Cycles since the program began, taking one for each untimed instruction.
    fn cycles(&self) -> u64;
}
