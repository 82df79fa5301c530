//! L1 hits, which a thread may perform by itself while it runs ahead.
//!
//! A hit that needs no conflict check takes no time, and no other core can see what it does to the cache.
//! If the line is taken away before the cycle of such a *repeat*, the machine undoes the repeats from there
//! on, and has the workload [rewind](super::Workload::rewind) the thread.

use swarmsim_abi::LINE_BYTES;

use super::{AccessKind, Layout, Memory, Op, Step};
use crate::caches::{L1Cache, Permits, Standing};
use crate::config::CacheConfig;
use crate::ids::{Line, set_bits};

const MOST_REPEATS: usize = 64;

/// An access that was performed ahead of its cycle.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Repeat {
    pub address: u64,
    /// What it read or wrote.
    pub value: u64,
    pub(crate) old_value: u64,
    /// The cycles from the start of its step. Until a pipeline has timed it, they are the step's
    /// instructions up to and including its own.
    pub(crate) delay: u32,
    pub size: u8,
    pub kind: AccessKind,
    pub(crate) tracked: bool,
}

impl Repeat {
    #[inline(always)]
    pub(crate) fn op(&self) -> Op {
        let &Self { address, size, value, .. } = self;
        match self.kind {
            AccessKind::Load => Op::Load { address, size },
            AccessKind::Store => Op::Store { address, size, value },
        }
    }

    #[inline(always)]
    pub(crate) fn line(&self) -> Line {
        Line((self.address / LINE_BYTES) as u32)
    }
}

/// Leave to repeat one access.
#[derive(Clone, Copy, Debug)]
pub struct Permit {
    kind: AccessKind,
    address: u64,
    size: u8,
    tracked: bool,
    /// What the workload gave when it asked to [admit](Repeats::admit) such an access to the line.
    pub token: u32,
}

/// The answer to a thread that has no permit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Admission {
    Refused,
    Granted,
    /// The access will be its step's first repeat, so the workload must remember the thread as it is.
    GrantedFirst,
}

/// One core's L1, and the hits of its current step.
#[derive(Debug)]
#[repr(C, align(64))]
pub struct Repeats {
    /// Counts are as wide as the host reads them, or it could not forward them from its stores.
    count: u32,
    /// Zero until the step has been granted its first repeat.
    room: u32,
    /// By [`AccessKind`].
    tracked_counts: [u32; 2],
    /// How many of a step's stores to tracked lines need nothing from the machine.
    pub(crate) free_stores: u32,
    /// A bit for each repeat that is a load which its task's read set has yet to hold.
    unrecorded: u64,
    /// A bit for each permit that this step has taken for a line.
    renewed: u64,
    /// A bit for each repeat that has changed the order of its set.
    reordered: u64,
    /// Where the running task's stack begins. The main thread has none, and no tracked accesses.
    stack: Option<u64>,
    pub(crate) l1: L1Cache,
    pub(crate) permits: Permits,
    /// For each repeat that is `reordered`, how many lines of the set had been used more recently.
    ranks: [u8; MOST_REPEATS],
    repeats: [Repeat; MOST_REPEATS],
}

impl Repeats {
    pub(crate) fn new(l1: &CacheConfig) -> std::io::Result<Self> {
        let (kind, tracked) = (AccessKind::Load, false);
        let (address, value, old_value, delay, size) = Default::default();
        let unused = Repeat { address, value, old_value, delay, size, kind, tracked };
        Ok(Self {
            count: 0,
            room: 0,
            reordered: 0,
            ranks: [0; MOST_REPEATS],
            tracked_counts: [0; 2],
            free_stores: 0,
            permits: Permits::new(l1.sets_per_core()),
            unrecorded: 0,
            renewed: 0,
            stack: None,
            l1: L1Cache::new(l1)?,
            repeats: [unused; MOST_REPEATS],
        })
    }

    /// Performs the op that ends `step` if it is a hit, and returns its reply. It first calls `remember`
    /// if that is the step's first repeat, to which a rewind may come back.
    #[inline(always)]
    pub fn perform(
        &mut self,
        step: Step,
        memory: &mut impl Memory,
        remember: impl FnOnce(),
    ) -> Option<u64> {
        match step.op {
            Op::Load { address, size } => {
                let permit = self.obtain((AccessKind::Load, address, size), memory, remember)?;
                let value = memory.load(address, size)?;
                self.record(permit, [value; 2], step.instructions);
                Some(value)
            }
            Op::Store { address, size, value } => {
                let permit = self.obtain((AccessKind::Store, address, size), memory, remember)?;
                self.record(permit, [value, memory.swap(address, size, value)?], step.instructions);
                Some(0)
            }
            _ => None,
        }
    }

    #[inline(always)]
    fn obtain(
        &mut self,
        (kind, address, size): (AccessKind, u64, u8),
        memory: &impl Memory,
        remember: impl FnOnce(),
    ) -> Option<Permit> {
        if !size.is_power_of_two() {
            return None;
        }
        if let Some(permit) = self.permit(kind, address, size) {
            return Some(permit);
        }
        let is_allowed = || match kind {
            AccessKind::Load => memory.load(address, size).is_some(),
            AccessKind::Store => memory.can_store(address, size),
        };
        match self.admit(kind, address, size, || is_allowed().then_some(0)) {
            Admission::Refused => return None,
            Admission::Granted => {}
            Admission::GrantedFirst => remember(),
        }
        self.permit(kind, address, size)
    }

    /// The parts of [`perform`](Self::perform), for a workload with a quicker way to its memory.
    /// Given a permit, the thread performs its access of 1, 2, 4 or 8 bytes, and [records](Self::record) it.
    #[inline(always)]
    pub fn permit(&self, kind: AccessKind, address: u64, size: u8) -> Option<Permit> {
        let permit = self.permits.find(kind, address, size)?;
        (self.count < self.room && self.affords(kind, permit.tracked)).then_some(Permit {
            kind,
            address,
            size,
            tracked: permit.tracked,
            token: permit.token,
        })
    }

    /// Gives the access a permit if it is a hit, and if `token` finds that memory allows its kind on its
    /// line. The thread must then perform it.
    #[inline(always)]
    pub fn admit(
        &mut self,
        kind: AccessKind,
        address: u64,
        size: u8,
        token: impl FnOnce() -> Option<u32>,
    ) -> Admission {
        let (count, line) = (self.count as usize, Line((address / LINE_BYTES) as u32));
        if count >= MOST_REPEATS || address & !(Layout::NEAR_LIMIT - u64::from(size)) != 0 {
            return Admission::Refused;
        }
        let Standing { was_made, is_hit, mut tracked } = self.permits.standing(kind, line);
        // But for a task's stack, a first store to a line must be seen in its own cycle.
        if kind == AccessKind::Store && !was_made && !self.is_on_stack(address) {
            return Admission::Refused;
        }
        let mut slot = None;
        if !is_hit {
            tracked = self.stack.is_some() && !self.is_on_stack(address);
            slot = self.l1.find_hit(line, kind, tracked);
        }
        if !(is_hit || slot.is_some()) || !self.affords(kind, tracked) {
            return Admission::Refused;
        }
        let Some(token) = token() else { return Admission::Refused };
        if let Some(slot) = slot {
            self.ranks[count] = self.l1.touch(slot);
            self.reordered |= 1 << count;
            self.renewed |= 1 << self.permits.index(line);
        }
        self.unrecorded |= u64::from(tracked & !was_made) << count;
        self.permits.grant(kind, line, tracked, Some(token));
        self.room = MOST_REPEATS as u32;
        if count == 0 { Admission::GrantedFirst } else { Admission::Granted }
    }

    /// `values` are what the access read or wrote, and what a store overwrote. `instructions` are those
    /// of the step, up to and including its own.
    #[inline(always)]
    pub fn record(&mut self, permit: Permit, [value, old_value]: [u64; 2], instructions: u32) {
        let Permit { kind, address, size, tracked, .. } = permit;
        let repeat = &mut self.repeats[self.count as usize % MOST_REPEATS];
        *repeat = Repeat { address, value, delay: instructions, size, kind, tracked, ..*repeat };
        if kind == AccessKind::Store {
            repeat.old_value = old_value;
        }
        self.count += 1;
        self.tracked_counts[kind as usize] += u32::from(tracked);
    }

    #[inline(always)]
    fn is_on_stack(&self, address: u64) -> bool {
        self.stack.is_some_and(|bottom| address.wrapping_sub(bottom) < Layout::STACK_BYTES)
    }

    /// A tracked store's log entry must fit the line that the log is at.
    #[inline(always)]
    fn affords(&self, kind: AccessKind, tracked: bool) -> bool {
        kind == AccessKind::Load || self.tracked_stores() + u32::from(tracked) <= self.free_stores
    }
}

/// The machine's side.
impl Repeats {
    /// What every step uses.
    #[inline(always)]
    pub(crate) fn prefetch(&self) {
        crate::prefetch_lines::<3>(self);
        crate::prefetch(&self.repeats);
    }

    #[inline(always)]
    pub(crate) fn performed(&self) -> &[Repeat] {
        &self.repeats[..(self.count as usize).min(MOST_REPEATS)]
    }

    #[inline(always)]
    pub(crate) fn performed_mut(&mut self) -> &mut [Repeat] {
        &mut self.repeats[..self.count as usize]
    }

    #[inline(always)]
    pub(crate) fn tracked_accesses(&self) -> u32 {
        self.tracked_counts[0] + self.tracked_counts[1]
    }

    #[inline(always)]
    pub(crate) fn tracked_stores(&self) -> u32 {
        self.tracked_counts[AccessKind::Store as usize]
    }

    /// Takes back all but the first `count` repeats. Their stores are the caller's to undo.
    pub(crate) fn truncate(&mut self, count: usize) {
        while self.count as usize > count {
            self.count -= 1;
            let repeat = &self.repeats[self.count as usize];
            if self.reordered >> self.count & 1 == 1 {
                self.l1.untouch(repeat.line(), self.ranks[self.count as usize]);
            }
            self.tracked_counts[repeat.kind as usize] -= u32::from(repeat.tracked);
            self.unrecorded &= !(1 << self.count);
            // The permits may now forget the lines that the other repeats have used.
            self.renewed = u64::MAX;
            self.permits.revoke_all();
        }
    }

    #[inline(always)]
    pub(crate) fn close(&mut self) {
        (self.count, self.room, self.tracked_counts) = (0, 0, [0; 2]);
        (self.unrecorded, self.renewed, self.reordered) = (0, 0, 0);
    }

    /// The loads that the task's read set should come to hold, and does not.
    #[inline(always)]
    pub(crate) fn unrecorded_loads(&self) -> impl Iterator<Item = &Repeat> {
        set_bits(self.unrecorded).map(|index| &self.repeats[index % MOST_REPEATS])
    }

    /// The first of those has been recorded.
    #[inline(always)]
    pub(crate) fn note_load_recorded(&mut self) {
        self.unrecorded &= self.unrecorded.wrapping_sub(1);
    }

    /// The L1 is giving up the line, or its right to write it. Returns whether this step may have used it.
    #[inline(always)]
    pub(crate) fn revoke(&mut self, line: Line) -> bool {
        (self.permits.revoke(line) | (self.renewed >> self.permits.index(line) & 1 == 1))
            & (self.count > 0)
    }

    /// A task is starting, with its stack at `bottom`. If it `is_earlier` than the core's last one, no line
    /// has been checked for it.
    #[inline(always)]
    pub(crate) fn start_task(&mut self, bottom: u64, is_speculative: bool, is_earlier: bool) {
        self.l1.uncheck_if(is_earlier);
        self.permits.restamp(!is_earlier);
        (self.stack, self.free_stores) = (Some(bottom), if is_speculative { 0 } else { u32::MAX });
    }

    /// The core forgets its last task's time, against which its L1 was checked.
    pub(crate) fn start_main(&mut self) {
        self.start_task(0, false, true);
        self.stack = None;
    }
}
