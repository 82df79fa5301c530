//! The contract between programs and the machine, stated once for the simulator, the compiler and
//! the C headers.

mod flags;
pub mod instruction;
pub mod note;

pub use flags::EnqueueFlags;

/// Conflicts are detected, and caches filled, in lines of this many bytes.
pub const LINE_BYTES: u64 = 64;

/// A task carries at most this many 64-bit arguments besides its timestamp.
pub const MAX_TASK_ARGUMENTS: usize = 5;

/// The headers and the compiler keep to this fan-out, which no preset serialises.
pub const MAX_CHILDREN: usize = 8;

/// t4cc leaves a symbol whose name is this, and then a fingerprint of the source. The simulator
/// copies the fingerprint to a profile, by which t4cc knows that the profile fits.
pub const SOURCE_SYMBOL: &str = "__t4_source_";
