//! Static RV64GC Linux programs as workloads.
//!
//! [`Program::load`] maps an executable into guest memory. Its instructions are decoded (`isa`) once,
//! into a cache (`code`) that one `interpreter` runs for every thread. Whatever cannot be undone,
//! such as a system call (`linux`), waits in `effect` until the thread is irrevocable.

mod address_map;
mod code;
mod effect;
mod elf;
mod float;
mod hart;
mod interpreter;
mod isa;
mod linux;
mod memory;
mod options;
mod program;
mod symbols;
mod tracing;

pub use elf::{LoadError, is_elf};
pub use memory::GuestMemory;
pub use options::{Capture, ProgramOptions, Streams};
pub use program::Program;
