//! When the host refuses memory, Rust aborts, which looks like the simulated program's own `abort`.
//! This allocator says what happened, and exits as for any other failure of the simulator.

use std::alloc::{GlobalAlloc, Layout, System};

use crate::exit;

struct Exiting;

#[global_allocator]
static ALLOCATOR: Exiting = Exiting;

#[inline]
fn or_exit(block: *mut u8) -> *mut u8 {
    if block.is_null() {
        exit::tell(
            "swarmsim: error: the host is out of memory; raise its limit (ulimit -v), or use \
             fewer cores or a smaller input",
        );
        std::process::exit(exit::SIMULATOR_FAILURE.into());
    }
    block
}

#[expect(unsafe_code)]
// SAFETY: every call goes unchanged to the system's allocator, and `or_exit` does not unwind.
unsafe impl GlobalAlloc for Exiting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller has met the same requirements.
        or_exit(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as for `alloc`.
        or_exit(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        // SAFETY: as for `alloc`.
        or_exit(unsafe { System.realloc(block, layout, bytes) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as for `alloc`.
        unsafe { System.dealloc(block, layout) }
    }
}
