//! Code as a core model sees it: basic blocks, with no trace of the instruction set.

/// An index into a workload's table of blocks. It never comes to mean another block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BlockId(pub u32);

/// Straight-line code. Only its last instruction may branch, and that branch was taken if the
/// next block does not begin where this one ends.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Block {
    pub address: u64,
    pub instructions: Vec<Instruction>,
}

/// A register that carries dependences. Integer and floating-point registers share one numbering.
pub type Register = std::num::NonZeroU8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction {
    /// Its length in memory.
    pub bytes: u8,
    pub class: InstructionClass,
    pub destination: Option<Register>,
    /// For a memory instruction, the first is the address and the second the data.
    pub sources: [Option<Register>; 3],
}

/// The functional unit and latency that an instruction needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InstructionClass {
    Alu,
    Multiply,
    Divide32,
    Divide64,
    FloatAdd,
    FloatMultiply,
    FloatDivide,
    Load,
    Store,
    /// A load and a store.
    Atomic,
    Branch,
    Jump,
    IndirectJump,
    /// A task instruction or a system call.
    System,
}

/// Follows a thread's path in more detail than its steps give.
pub trait Tracer {
    /// Whether the methods do anything. If not, a workload should skip the work of calling them.
    const ENABLED: bool = true;

    /// Whether [`per_thread_access`](Self::per_thread_access) does.
    const WANTS_STRIDES: bool = Self::ENABLED;

    /// The thread runs the first instruction of `block` in this step. It has run all of the last
    /// one, unless an effect cut that short.
    fn enter_block(&mut self, block: BlockId);

    /// The load or store that ends this step goes to a per-thread slot: its address would be
    /// `stride` bytes higher for each core that the thread's number were higher. For an enqueue, it
    /// is the hint that would be.
    fn per_thread_access(&mut self, stride: i64);

    /// The same, for each tile that the tile's number were higher.
    fn per_tile_access(&mut self, _stride: i64) {}
}

/// Follows nothing, at no cost.
#[derive(Clone, Copy, Debug)]
pub struct NoTracer;

impl Tracer for NoTracer {
    const ENABLED: bool = false;

    fn enter_block(&mut self, _block: BlockId) {}

    fn per_thread_access(&mut self, _stride: i64) {}
}
