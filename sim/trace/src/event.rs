//! What a trace says, whatever its format.
//!
//! A trace is a list of records, each a list of events. A record is one task, or the main thread up
//! to its next `Run`. Tasks and allocations are numbered in the order in which they are created.

use std::num::NonZeroU8;

use swarmsim_abi::LINE_BYTES;
use swarmsim_machine::workload::{
    AccessKind, Block, EffectKind, EffectOutcome, EnqueueFlags, Layout, Query, TimedRegion,
};

pub const MOST_CORES: u64 = Layout::ALL_STACKS_BYTES / Layout::STACK_BYTES;

pub const WORD_BYTES: u64 = 8;

/// Allocated blocks start at multiples of this. Counting in it keeps maps of millions of them small.
pub const GRANULE: u64 = 16;

/// Of one event.
pub const MOST_INSTRUCTIONS: u64 = 1 << 40;

/// Bounds an offset into an allocation, and the length of a claim.
pub const LONGEST_SPAN: u64 = Layout::NEAR_LIMIT;

/// Whose events a record holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    Main,
    Task(u32),
}

/// How many tasks and allocations have been created, and so the numbers of the next ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub tasks: u32,
    pub allocations: u32,
}

/// Private work, and the action that ends it.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    /// Counts the action's own instruction, if it has one.
    pub instructions: u64,
    pub action: Action,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// Nothing but the instructions.
    Compute,
    Access {
        kind: AccessKind,
        size: u8,
        address: Address,
        /// For a load: the task stops here for as long as nothing has been stored at the address.
        is_guard: bool,
    },
    Spawn(Spawn),
    Finish,
    Deepen {
        max_timestamp: u64,
    },
    Undeepen,
    Allocate {
        bytes: u64,
        alignment: u64,
    },
    /// `None` is null, or a block from outside the timed region.
    Free(Option<u32>),
    /// Asks for the size of a block, which does not affect the cost.
    BlockSize,
    Query(Query),
    Heartbeat,
    Run,
    Effect(Box<Effect>),
}

impl Action {
    pub fn ends_program(&self) -> bool {
        matches!(self, Self::Effect(effect)
            if matches!(effect.outcome, EffectOutcome::Exit(_) | EffectOutcome::Fault(_)))
    }

    pub fn ends_record(&self) -> bool {
        matches!(self, Self::Finish | Self::Run) || self.ends_program()
    }

    /// The block on whose address its op depends.
    #[inline(always)]
    pub fn allocation(&self) -> Option<u32> {
        match *self {
            Self::Access { address, .. }
            | Self::Spawn(Spawn { hint: Hint::Address(address) | Hint::Line(address), .. }) => {
                address.place.allocation()
            }
            Self::Free(number) => number,
            _ => None,
        }
    }

    /// Calls `visit` with each address that the action names.
    pub fn visit_addresses(&mut self, mut visit: impl FnMut(&mut Address)) {
        match self {
            Self::Access { address, .. }
            | Self::Spawn(Spawn { hint: Hint::Address(address) | Hint::Line(address), .. }) => {
                visit(address)
            }
            Self::Effect(effect) => {
                effect.claims.iter_mut().for_each(|claim| visit(&mut claim.address))
            }
            _ => {}
        }
    }
}

/// An address in terms that still hold when the task runs on another core, at another time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address {
    pub place: Place,
    /// Only for a per-thread or per-tile slot.
    pub stride: Option<Stride>,
}

/// Each core has a slot of its own, `bytes` above the last one's. If `cores` is more than 1, each tile has,
/// and that was their size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stride {
    pub bytes: i64,
    pub cores: NonZeroU8,
}

impl Stride {
    pub fn new(bytes: i64, cores: NonZeroU8) -> Option<Self> {
        (bytes != 0).then_some(Self { bytes, cores })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Absolute(u64),
    /// This many bytes below the top of the running task's stack.
    Stack(u64),
    /// In a block that was allocated in the timed region.
    Allocation {
        number: u32,
        offset: u64,
    },
}

impl From<Place> for Address {
    fn from(place: Place) -> Self {
        Self { place, stride: None }
    }
}

impl Place {
    #[inline(always)]
    pub fn allocation(self) -> Option<u32> {
        if let Self::Allocation { number, .. } = self { Some(number) } else { None }
    }

    #[inline(always)]
    pub fn is_valid(self) -> bool {
        match self {
            Self::Absolute(_) => true,
            Self::Stack(depth) => (1..=Layout::STACK_BYTES).contains(&depth),
            Self::Allocation { offset, .. } => offset <= LONGEST_SPAN,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spawn {
    /// An index into [`Tables::functions`].
    pub function: u32,
    pub timestamp: u64,
    pub hint: Hint,
    pub flags: EnqueueFlags,
    pub argument_count: u8,
}

/// With either flag, a task's own hint is ignored.
pub const IGNORES_HINT: EnqueueFlags = EnqueueFlags::NOHINT.union(EnqueueFlags::SAMEHINT);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hint {
    Value(u64),
    Address(Address),
    /// The number of the address's cache line.
    Line(Address),
}

impl Hint {
    /// That of the hint's own value.
    #[inline(always)]
    pub fn stride(self) -> Option<Stride> {
        match self {
            Self::Value(_) => None,
            Self::Address(address) => address.stride,
            Self::Line(Address { stride, .. }) => {
                stride.and_then(|it| Stride::new(it.bytes / LINE_BYTES as i64, it.cores))
            }
        }
    }
}

/// Something that only an irrevocable thread may do.
#[derive(Clone, Debug, PartialEq)]
pub struct Effect {
    pub kind: EffectKind,
    pub claims: Vec<Claim>,
    /// Never a `Failure`.
    pub outcome: EffectOutcome,
}

impl Effect {
    pub fn action(kind: EffectKind, claims: Vec<Claim>, outcome: EffectOutcome) -> Action {
        Action::Effect(Box::new(Self { kind, claims, outcome }))
    }
}

/// Bytes that an effect reads or writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Claim {
    pub kind: AccessKind,
    pub address: Address,
    pub bytes: u64,
}

/// Everything but the records.
#[derive(Clone, Debug, PartialEq)]
pub struct Tables {
    /// The thread count that the program saw.
    pub cores: usize,
    pub region: TimedRegion,
    pub functions: Vec<String>,
    pub blocks: Vec<Block>,
}
