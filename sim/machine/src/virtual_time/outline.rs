//! The outermost levels of a domain's time, in a form that settles most comparisons at one look.

use std::cmp::Ordering;
use std::hint::select_unpredictable;

use wide::i32x8;

const LEVELS: usize = 8;
const SERIAL_BITS: u32 = 38;

/// Stands for a level that does not fit, and for all within it.
const UNKNOWN: u64 = u64::MAX;
const UNKNOWN_TIMESTAMP: u64 = UNKNOWN >> SERIAL_BITS;

/// For each enclosing domain, outermost first, its creator's timestamp above its serial; then zeroes.
#[derive(Clone, Copy, Debug)]
pub struct Outline([u64; LEVELS]);

impl Outline {
    pub const ROOT: Self = Self([0; LEVELS]);

    /// That of a subdomain. Its `serial` is its own, and not zero.
    #[inline]
    pub fn deepen(mut self, depth: u64, timestamp: u64, serial: u64) -> Self {
        if let Some(levels @ [0, ..]) = self.0.get_mut(depth as usize..) {
            if timestamp < UNKNOWN_TIMESTAMP && serial >> SERIAL_BITS == 0 {
                levels[0] = timestamp << SERIAL_BITS | serial;
            } else {
                levels.fill(UNKNOWN);
            }
        }
        self
    }

    /// Orders two timestamps, each in its own domain, if the timestamps differ where the domains part.
    #[inline(always)]
    pub fn compare(times: [(&Self, u64); 2]) -> Option<Ordering> {
        let [left, right] = times.map(|(outline, _)| bytemuck::cast::<_, [i32x8; 2]>(outline.0));
        let same = |half: usize| left[half].simd_eq(right[half]).to_bitmask();
        let level = (same(0) | same(1) << 8).trailing_ones() as usize / 2;
        if level >= LEVELS {
            return None;
        }
        let [left, right] = times.map(|(outline, own)| {
            select_unpredictable(outline.0[level] == 0, own, outline.0[level] >> SERIAL_BITS)
        });
        // An unknown timestamp may be small, under a large serial.
        (left != right && left != UNKNOWN_TIMESTAMP && right != UNKNOWN_TIMESTAMP)
            .then(|| left.cmp(&right))
    }
}
