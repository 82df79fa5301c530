//! The binary format, from the inside out: `bytes`; events (`encode`, `decode`) and `tables`; `frames`.
//!
//! Released traces must stay readable, so no number here may change without a new version.

pub mod bytes;
pub mod decode;
pub mod encode;
pub mod frames;
pub mod tables;
mod writer;

pub use decode::PlainAccess;
use swarmsim_machine::workload::{AccessKind, EffectKind, Query};
pub use writer::Writer;

use crate::event::Counts;

/// The first byte of an event.
mod tag {
    /// Plus the size less one.
    pub const LOAD: u8 = 0;
    pub const STORE: u8 = 8;
    pub const COMPUTE: u8 = 16;
    pub const SPAWN: u8 = 17;
    pub const FINISH: u8 = 18;
    pub const DEEPEN: u8 = 19;
    pub const UNDEEPEN: u8 = 20;
    pub const ALLOCATE: u8 = 21;
    pub const FREE: u8 = 22;
    pub const FREE_OTHER: u8 = 23;
    pub const BLOCK_SIZE: u8 = 24;
    pub const QUERY: u8 = 25;
    pub const HEARTBEAT: u8 = 26;
    pub const RUN: u8 = 27;
    pub const EFFECT: u8 = 28;
    /// Plus the size less one.
    pub const GUARD: u8 = 32;
    pub const LAST_GUARD: u8 = GUARD + 7;
    /// Added to any of the others.
    pub const HAS_PATH: u8 = 128;
}

/// The first byte of an address. Lower values name an address register.
mod mode {
    pub const STACK: u8 = 8;
    pub const ALLOCATION: u8 = 9;
    /// Added to any of the others.
    pub const PER_THREAD: u8 = 16;
    pub const SHARED_SLOTS: u8 = 32;
}

mod hint {
    pub const VALUE: u8 = 0;
    pub const ADDRESS: u8 = 1;
    pub const LINE: u8 = 2;
}

mod outcome {
    pub const CONTINUE: u8 = 0;
    pub const BEGIN_REGION: u8 = 1;
    pub const END_REGION: u8 = 2;
    pub const RESTART_LATER_TASKS: u8 = 3;
    pub const DISCARD_LATER_TASKS: u8 = 4;
    pub const EXIT: u8 = 5;
    pub const FAULT: u8 = 6;
}

// Each of these is stored as its index.
const ACCESS_KINDS: [AccessKind; 2] = [AccessKind::Load, AccessKind::Store];
const EFFECT_KINDS: [EffectKind; 4] = [
    EffectKind::SystemCall,
    EffectKind::Fault,
    EffectKind::Serialize,
    EffectKind::FloatEnvironment,
];
const QUERIES: [Query; 7] = [
    Query::Timestamp,
    Query::SuperTimestamp,
    Query::ThreadId,
    Query::ThreadCount,
    Query::TileId,
    Query::TileCount,
    Query::Timed,
];

/// The values from which an event's numbers are differences. Each record starts afresh, so that
/// replay can start at any.
#[derive(Clone, Debug, Default)]
pub struct Context {
    pub counts: Counts,
    addresses: [u64; mode::STACK as usize],
    timestamp: u64,
    hint: u64,
}

impl Context {
    #[inline]
    pub fn new(counts: Counts) -> Self {
        Self { counts, ..Self::default() }
    }
}
