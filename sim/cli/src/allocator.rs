//! The system's allocator, with two changes. It asks for huge pages for large tables, which spare the
//! host's TLB on large chips. And when the host refuses memory it says so and exits, since Rust's abort
//! would look like the simulated program's own.

use std::alloc::{GlobalAlloc, Layout, System};

use crate::exit;

const HUGE_PAGE_BYTES: usize = 2 << 20;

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

/// It is only advice, and a host may decline it. Zeroed blocks are often sparse, and so get none.
#[inline]
fn with_huge_pages(block: *mut u8, bytes: usize) -> *mut u8 {
    #[cfg(target_os = "linux")]
    if bytes >= HUGE_PAGE_BYTES {
        let page = block.map_addr(|address| address & !4095);
        #[expect(unsafe_code)]
        // SAFETY: the block is `malloc`'s, and this advice changes no byte and no protection. It covers all
        // of the block's mapping, since one that had been split could no longer grow in place.
        unsafe {
            let bytes = block.addr() - page.addr() + libc::malloc_usable_size(block.cast());
            libc::madvise(page.cast(), bytes, libc::MADV_HUGEPAGE);
        }
    }
    block
}

#[expect(unsafe_code)]
// SAFETY: every call goes unchanged to the system's allocator, and `or_exit` does not unwind.
unsafe impl GlobalAlloc for Exiting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller has met the same requirements.
        with_huge_pages(or_exit(unsafe { System.alloc(layout) }), layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as for `alloc`.
        or_exit(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        // SAFETY: as for `alloc`.
        with_huge_pages(or_exit(unsafe { System.realloc(block, layout, bytes) }), bytes)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as for `alloc`.
        unsafe { System.dealloc(block, layout) }
    }
}
