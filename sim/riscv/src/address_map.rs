//! Where things lie in a program's address space. From the bottom: the executable, `brk` growing
//! up, `mmap` growing down, the main stack, the trampoline page, and then the machine's heap and
//! task stacks.

use std::ops::Range;

use swarmsim_machine::workload::Layout;

pub const PAGE_BYTES: u64 = 4096;

/// Where a position-independent executable is put: low, so that its addresses fit in immediates.
pub const PIE_BASE: u64 = 16 << 20;

/// Where the default [`Layout`] begins.
const HEAP_START: u64 = 24 << 30;

/// A page of code that returns from signal handlers.
pub const TRAMPOLINE: u64 = HEAP_START - 2 * PAGE_BYTES;

/// A jump here ends the running task. It is readable because unwinders inspect return addresses.
pub const TASK_RETURN: u64 = TRAMPOLINE + PAGE_BYTES / 2;

pub const MAIN_STACK: Range<u64> = TRAMPOLINE - (64 << 20)..TRAMPOLINE;

/// What the executable, `brk` and `mmap` share. The gap above it catches stack overflow.
pub const PROGRAM_AREA: Range<u64> = PAGE_BYTES..MAIN_STACK.start - (64 << 20);

/// Whether `address` is in the heap or a task stack, which need no mapping.
pub fn is_always_mapped(address: u64) -> bool {
    let layout = Layout::default();
    layout.heap.contains(&address) || layout.stack_owner(address).is_some()
}

pub fn page_start(address: u64) -> u64 {
    address & !(PAGE_BYTES - 1)
}

/// The whole pages that hold `length` bytes at `address`, unless the sum overflows.
pub fn pages_holding(address: u64, length: u64) -> Option<Range<u64>> {
    Some(page_start(address)..address.checked_add(length)?.checked_next_multiple_of(PAGE_BYTES)?)
}

pub fn encloses(outer: &Range<u64>, inner: &Range<u64>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_program_lies_below_the_default_layout() {
        assert_eq!(Layout::default().heap.start, HEAP_START);
    }
}
