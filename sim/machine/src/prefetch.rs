//! A hint to the host's caches. A core's next access is known many events before it is performed.

/// Starts loading the host cache line that holds `item`.
#[inline(always)]
pub fn prefetch<T>(item: *const T) {
    prefetch_lines::<1>(item);
}

/// Starts loading that line and the next few.
#[inline(always)]
pub fn prefetch_lines<const LINES: usize>(item: *const impl Sized) {
    #[cfg(target_arch = "x86_64")]
    for line in 0..LINES {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        let address = item.cast::<i8>().wrapping_add(64 * line);
        #[expect(unsafe_code)]
        // SAFETY: every x86-64 has SSE, and a prefetch neither reads nor faults.
        unsafe {
            _mm_prefetch::<_MM_HINT_T0>(address);
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = item;
}
