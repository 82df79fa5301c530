//! Which bytes of each line an execution touched, and with which instructions.

use hashbrown::HashMap;
use swarmsim_abi::LINE_BYTES;

/// Clearing a table takes time for all of its capacity.
const KEPT_CAPACITY: usize = 256;

/// The bytes of one line that one instruction has read, or written.
#[derive(Clone, Copy, Debug)]
pub struct Touch {
    pub line: u64,
    /// A bit for each byte.
    pub bytes: u64,
    pub writes: bool,
    pub instruction: Option<u64>,
    /// Of its first access.
    size: u8,
}

impl Touch {
    /// The parts of an access in each of its one or two lines.
    #[inline]
    pub fn of_access(
        address: u64,
        size: u8,
        writes: bool,
        instruction: Option<u64>,
    ) -> impl Iterator<Item = Self> {
        let line = address - address % LINE_BYTES;
        let bytes = ((1u128 << size) - 1) << (address % LINE_BYTES);
        [(line, bytes as u64), (line.wrapping_add(LINE_BYTES), (bytes >> LINE_BYTES) as u64)]
            .into_iter()
            .filter(|&(_, bytes)| bytes != 0)
            .map(move |(line, bytes)| Self { line, bytes, writes, instruction, size })
    }

    /// Whether the hardware, which tracks whole lines, sees a conflict.
    pub fn shares_line(&self, other: &Self) -> bool {
        self.line == other.line && (self.writes || other.writes)
    }

    pub fn shares_bytes(&self, other: &Self) -> bool {
        self.shares_line(other) && self.bytes & other.bytes != 0
    }

    /// The address and size of its first access, or of the first that overlaps `other`.
    pub fn example(&self, other: &Self) -> (u64, u8) {
        let wanted = if self.shares_bytes(other) { other.bytes } else { u64::MAX };
        let mut left = self.bytes;
        loop {
            let first = left.trailing_zeros();
            let size = (left >> first).trailing_ones().min(self.size.into());
            let access = ((1 << size) - 1) << first;
            if access & wanted != 0 {
                return (self.line + u64::from(first), size as u8);
            }
            left &= !access;
        }
    }
}

#[derive(Debug, Default)]
pub struct Touches {
    /// In the order of their first accesses.
    list: Vec<Touch>,
    positions: HashMap<(u64, bool, Option<u64>), usize>,
}

impl Touches {
    #[inline]
    pub fn add(&mut self, touch: Touch) {
        let key = (touch.line, touch.writes, touch.instruction);
        let position = *self.positions.entry(key).or_insert_with(|| {
            self.list.push(touch);
            self.list.len() - 1
        });
        self.list[position].bytes |= touch.bytes;
    }

    pub fn on_line(&self, line: u64) -> Vec<Touch> {
        self.list.iter().filter(|touch| touch.line == line).copied().collect()
    }

    pub fn clear(&mut self) {
        self.list.clear();
        self.list.shrink_to(KEPT_CAPACITY);
        self.positions.clear();
        self.positions.shrink_to(KEPT_CAPACITY);
    }
}
