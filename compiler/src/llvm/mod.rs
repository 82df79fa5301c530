//! The part of LLVM's C interface that the passes use, and the crate's only unsafe code.
//!
//! Values, blocks and types are handles that can be copied freely. The one rule for their users is
//! not to touch a handle after erasing it or dropping its [`Module`]. None leaves this crate.
#![expect(unsafe_code, reason = "LLVM is a C++ library")]

/// Calls LLVM.
macro_rules! ffi {
    ($call:expr) => {
        // SAFETY: every handle came from LLVM and is alive (see above), every pointer is paired
        // with its own length, and LLVM copies what it keeps.
        unsafe { $call }
    };
}

mod builder;
mod debug;
mod function;
mod module;
mod types;
mod value;
mod variable;

pub use builder::Builder;
pub use debug::Place;
pub use function::{Block, Function};
pub use llvm_sys::{LLVMIntPredicate as Predicate, LLVMOpcode as Opcode};
pub use module::{Module, OwnedModule};
pub use types::Type;
pub use value::Value;

use std::ffi::c_char;

const NO_NAME: *const c_char = c"".as_ptr();

/// Copies the text that `read` finds, given a place for its length.
fn text<Length: Default + TryInto<usize>>(
    read: impl FnOnce(&mut Length) -> *const c_char,
) -> String {
    let mut length = Length::default();
    let start = read(&mut length);
    match length.try_into() {
        Ok(length) if !start.is_null() => {
            String::from_utf8_lossy(ffi!(std::slice::from_raw_parts(start.cast(), length))).into()
        }
        _ => String::new(),
    }
}

/// Collects one of LLVM's linked lists, so that the caller may edit it while looping.
fn list<Raw, Handle>(
    first: *mut Raw,
    next: unsafe extern "C" fn(*mut Raw) -> *mut Raw,
    wrap: fn(*mut Raw) -> Handle,
) -> Vec<Handle> {
    let present = |raw: *mut Raw| (!raw.is_null()).then_some(raw);
    std::iter::successors(present(first), |&raw| present(ffi!(next(raw)))).map(wrap).collect()
}
