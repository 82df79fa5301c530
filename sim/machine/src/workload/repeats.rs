//! Repeated accesses, which a thread may perform by itself while it runs ahead.
//!
//! An L1 hit that needs no conflict check, on the most recently used line of its set, takes no time and
//! changes no cache. The core holds a *permit* for such a line. If the line is taken away before the cycle
//! of an access that used the permit, the machine undoes the stores from there on, and has the workload
//! [rewind](super::Workload::rewind) the thread.

use swarmsim_abi::LINE_BYTES;

use super::{AccessKind, Layout, Memory, Op, Step};
use crate::ids::{Line, set_bits};

const PERMITS: usize = 64;
const MOST_REPEATS: usize = 64;

/// An access that was performed ahead of its cycle.
#[derive(Clone, Copy, Debug)]
pub struct Repeat {
    pub address: u64,
    /// What it read or wrote.
    pub value: u64,
    /// What a store overwrote.
    pub old_value: u64,
    /// The instructions of its step, up to and including its own.
    pub instructions: u32,
    pub size: u8,
    pub kind: AccessKind,
}

impl Repeat {
    pub(crate) fn op(&self) -> Op {
        let &Self { address, size, value, .. } = self;
        match self.kind {
            AccessKind::Load => Op::Load { address, size },
            AccessKind::Store => Op::Store { address, size, value },
        }
    }
}

/// What an L1 allows of a line that has just been accessed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Permit {
    pub stores: bool,
    /// Its accesses are checked for conflicts, and its stores logged.
    pub tracked: bool,
    /// Loads need no check even for an earlier task.
    pub quiet: bool,
}

/// One core's permits, and the accesses of its current step that used them. Each mask has a bit for
/// each of `lines`, and pairs are indexed by [`AccessKind`].
#[derive(Debug)]
#[repr(C, align(64))]
pub struct Repeats {
    permitted: [u64; 2],
    tracked: u64,
    /// Those that this step has loaded from.
    loaded: u64,
    /// Those that the running task's signatures hold.
    recorded: [u64; 2],
    /// Lines of one L1 set share a permit.
    index_mask: u8,
    count: u8,
    /// Zero until the step is opened.
    room: u8,
    tracked_counts: [u8; 2],
    /// How many of a step's stores to tracked lines need nothing from the machine.
    pub(crate) free_stores: u8,
    quiet: u64,
    lines: [u32; PERMITS],
    repeats: [Repeat; MOST_REPEATS],
}

impl Repeats {
    pub(crate) fn new(l1_sets: usize) -> Self {
        let kind = AccessKind::Load;
        let unused = Repeat { address: 0, value: 0, old_value: 0, instructions: 0, size: 0, kind };
        Self {
            permitted: [0; 2],
            tracked: 0,
            loaded: 0,
            recorded: [0; 2],
            index_mask: ((1 << l1_sets.trailing_zeros()).min(PERMITS) - 1) as u8,
            count: 0,
            room: 0,
            tracked_counts: [0; 2],
            free_stores: 0,
            quiet: 0,
            lines: [0; PERMITS],
            repeats: [unused; MOST_REPEATS],
        }
    }

    /// Whether the thread may perform this access, of 1, 2, 4 or 8 bytes, given [room](Self::has_room).
    #[inline(always)]
    pub fn permits(&self, kind: AccessKind, address: u64, size: u8) -> bool {
        let index = self.index((address / LINE_BYTES) as u32);
        let is_aligned_in_line = u64::from(self.lines[index]) * LINE_BYTES
            == address & (!(LINE_BYTES - 1) | (u64::from(size) - 1));
        let mut permitted = self.permitted[kind as usize];
        if kind == AccessKind::Store && self.tracked_stores() >= self.free_stores {
            permitted &= !self.tracked;
        }
        is_aligned_in_line && permitted >> index & 1 == 1
    }

    #[inline(always)]
    pub fn has_room(&self) -> bool {
        self.count < self.room
    }

    /// Makes room for the step's first repeat, and returns false if it has had one. The workload must
    /// then remember the thread's state.
    #[inline(always)]
    pub fn open(&mut self) -> bool {
        std::mem::replace(&mut self.room, MOST_REPEATS as u8) == 0
    }

    /// The thread has performed a permitted access, for which there was room.
    #[inline(always)]
    pub fn record(&mut self, repeat: Repeat) {
        let index = self.index((repeat.address / LINE_BYTES) as u32);
        self.tracked_counts[repeat.kind as usize] += (self.tracked >> index & 1) as u8;
        self.loaded |= u64::from(repeat.kind == AccessKind::Load) << index;
        self.repeats[usize::from(self.count) % MOST_REPEATS] = repeat;
        self.count += 1;
    }

    /// Whether the thread may perform `op`, given room.
    #[inline(always)]
    pub fn permits_op(&self, op: Op) -> bool {
        let (kind, address, size) = match op {
            Op::Load { address, size } => (AccessKind::Load, address, size),
            Op::Store { address, size, .. } => (AccessKind::Store, address, size),
            _ => return false,
        };
        size.is_power_of_two() && self.permits(kind, address, size)
    }

    /// Performs and records the permitted op that ends `step` if it can, and returns its reply.
    #[inline(always)]
    pub fn perform(&mut self, step: Step, memory: &mut impl Memory) -> Option<u64> {
        let Step { instructions, op } = step;
        let (kind, address, size, value, old_value) = match op {
            _ if !self.has_room() => return None,
            Op::Load { address, size } => {
                (AccessKind::Load, address, size, memory.load(address, size)?, 0)
            }
            Op::Store { address, size, value } => {
                (AccessKind::Store, address, size, value, memory.swap(address, size, value)?)
            }
            _ => return None,
        };
        self.record(Repeat { address, value, old_value, instructions, size, kind });
        Some(if kind == AccessKind::Load { value } else { 0 })
    }
}

/// The machine's side.
impl Repeats {
    #[inline(always)]
    pub(crate) fn is_open(&self) -> bool {
        self.room != 0
    }

    #[inline(always)]
    pub(crate) fn performed(&self) -> &[Repeat] {
        &self.repeats[..self.count.into()]
    }

    #[inline(always)]
    pub(crate) fn tracked_accesses(&self) -> u8 {
        self.tracked_counts[0] + self.tracked_counts[1]
    }

    #[inline(always)]
    pub(crate) fn tracked_stores(&self) -> u8 {
        self.tracked_counts[AccessKind::Store as usize]
    }

    #[inline(always)]
    pub(crate) fn is_tracked(&self, repeat: &Repeat) -> bool {
        self.tracked >> self.index((repeat.address / LINE_BYTES) as u32) & 1 == 1
    }

    /// Forgets all but the first `count` repeats.
    pub(crate) fn truncate(&mut self, count: usize) {
        (self.count, self.loaded, self.tracked_counts) = (0, 0, [0; 2]);
        (0..count).for_each(|index| self.record(self.repeats[index]));
    }

    #[inline(always)]
    pub(crate) fn close(&mut self) {
        (self.count, self.room, self.loaded, self.tracked_counts) = (0, 0, 0, [0; 2]);
    }

    /// Whether this step has loaded from a line that the task's read set should hold, and does not.
    #[inline(always)]
    pub(crate) fn has_unrecorded_loads(&self) -> bool {
        self.unrecorded_loads() != 0
    }

    #[inline(always)]
    pub(crate) fn unrecorded_lines(&self) -> impl Iterator<Item = Line> {
        set_bits(self.unrecorded_loads()).map(|index| Line(self.lines[index % PERMITS]))
    }

    #[inline(always)]
    pub(crate) fn note_loads_recorded(&mut self) {
        self.recorded[AccessKind::Load as usize] |= self.loaded;
    }

    /// Notes that the task's signature is to hold a line that has a permit. Returns false if it did.
    #[inline(always)]
    pub(crate) fn note_recorded(&mut self, line: Line, kind: AccessKind) -> bool {
        let bit = 1 << self.index(line.0);
        let recorded = &mut self.recorded[kind as usize];
        std::mem::replace(recorded, *recorded | bit) & bit == 0
    }

    /// The core has accessed `line`, which is now its set's most recently used.
    #[inline(always)]
    pub(crate) fn grant(&mut self, line: Line, permit: Permit) {
        let index = self.index(line.0);
        let set = |mask: u64, value: bool| mask & !(1 << index) | u64::from(value) << index;
        let is_new = std::mem::replace(&mut self.lines[index], line.0) != line.0;
        self.recorded = self.recorded.map(|recorded| recorded & !(u64::from(is_new) << index));
        // Only a near line's number gives its address.
        let loads = u64::from(line.0) < Layout::NEAR_LIMIT / LINE_BYTES;
        let [to_load, to_store] = self.permitted;
        // A load leaves a line's permit to store as it was.
        let to_store = to_store & !(u64::from(is_new) << index);
        self.permitted =
            [set(to_load, loads), to_store | u64::from(loads & permit.stores) << index];
        (self.tracked, self.quiet) =
            (set(self.tracked, permit.tracked), set(self.quiet, permit.quiet));
    }

    /// The L1 is giving up the line, or its right to write it. Returns whether this step may have used it.
    #[inline(always)]
    pub(crate) fn revoke(&mut self, line: Line) -> bool {
        let index = self.index(line.0);
        if self.lines[index] != line.0 {
            return false;
        }
        self.permitted = self.permitted.map(|permitted| permitted & !(1 << index));
        self.count > 0
    }

    /// A task's first store to a line must be recorded at its own cycle, so it needs the machine.
    #[inline(always)]
    pub(crate) fn start_task(&mut self, is_speculative: bool) {
        self.permitted[AccessKind::Store as usize] &= !self.tracked;
        (self.recorded, self.free_stores) = ([0; 2], if is_speculative { 0 } else { u8::MAX });
    }

    /// No line counts as checked any more.
    #[inline(always)]
    pub(crate) fn revoke_checked(&mut self) {
        self.permitted[AccessKind::Load as usize] &= !self.tracked | self.quiet;
    }

    #[inline]
    pub(crate) fn revoke_all(&mut self) {
        self.permitted = [0; 2];
    }

    #[inline(always)]
    fn unrecorded_loads(&self) -> u64 {
        self.loaded & self.tracked & !self.recorded[AccessKind::Load as usize]
    }

    #[inline(always)]
    fn index(&self, line: u32) -> usize {
        usize::from(line as u8 & self.index_mask) % PERMITS
    }
}
