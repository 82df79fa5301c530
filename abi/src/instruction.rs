//! The task instructions, all in RISC-V's custom-0 opcode.
//!
//! **Enqueue** is S-type: `funct3` is the number of arguments (0 to 5), `rs1` the function, `rs2`
//! the hint, and the immediate the flags. The timestamp is in `a0` and the arguments in `a1` to
//! `a5`, which is where the task receives them. A task ends by returning.
//!
//! **Every other instruction** is R-type, with `funct3` = [`SERVICE_FUNCT3`] and a [`Service`] in
//! `funct7`.

/// The custom-0 major opcode.
pub const OPCODE: u32 = 0x0b;

/// Set in an enqueue's immediate: the flags are in `a6` instead.
pub const FLAGS_IN_REGISTER: u32 = 1 << 10;

/// The `funct3` of every instruction but enqueue.
pub const SERVICE_FUNCT3: u32 = 7;

/// What an instruction other than enqueue asks for. Operands that are not named are ignored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Service {
    /// Runs the enqueued tasks and continues when none is left. Not allowed in a task.
    Run,
    /// Ends the running task, as returning does.
    Finish,
    /// Opens a subdomain for timestamps up to `rs1`.
    Deepen,
    /// Sends later enqueues to the task's own domain again.
    Undeepen,
    /// Continues only once the task is irrevocable.
    Serialize,
    /// Serialises, then discards every task that has not committed.
    DiscardLaterTasks,
    /// Serialises, then starts the clock.
    RegionBegin,
    /// Serialises, then stops the clock.
    RegionEnd,
    /// Counts one unit of progress, if the task commits.
    Heartbeat,
    /// `rd` = `rs1` zeroed bytes aligned to `rs2` (a power of two, or 0), or null.
    Allocate,
    /// Frees the block at `rs1` when the task commits.
    Free,
    /// `rd` = the usable size of the block at `rs1`.
    BlockSize,
    /// `rd` = the task's timestamp; 0 while deepened, all ones outside tasks.
    Timestamp,
    /// `rd` = the timestamp of the target domain's creator; all ones in the root domain.
    SuperTimestamp,
    /// `rd` = the number of this core.
    ThreadId,
    /// `rd` = the number of cores.
    ThreadCount,
    /// `rd` = the number of this tile.
    TileId,
    /// `rd` = the number of tiles.
    TileCount,
    /// Prints the `rs2` bytes at `rs1` to standard output at once, even speculatively.
    Print,
    /// Serialises, then moves the floating-point flags of committed tasks into this task's.
    TakeFloatFlags,
    /// `rd` = 1 while the clock is running, and otherwise 0.
    Timed,
}

impl Service {
    /// Every service, indexed by its `funct7`.
    pub const ALL: [Self; 21] = [
        Self::Run,
        Self::Finish,
        Self::Deepen,
        Self::Undeepen,
        Self::Serialize,
        Self::DiscardLaterTasks,
        Self::RegionBegin,
        Self::RegionEnd,
        Self::Heartbeat,
        Self::Allocate,
        Self::Free,
        Self::BlockSize,
        Self::Timestamp,
        Self::SuperTimestamp,
        Self::ThreadId,
        Self::ThreadCount,
        Self::TileId,
        Self::TileCount,
        Self::Print,
        Self::TakeFloatFlags,
        Self::Timed,
    ];
}

#[cfg(test)]
mod tests {
    use super::Service;

    #[test]
    fn services_are_listed_by_funct7() {
        for (funct7, service) in Service::ALL.into_iter().enumerate() {
            assert_eq!(service as usize, funct7);
        }
    }
}
