//! The ways to run a thread. They differ in where a chain stops, and in who performs accesses.

use swarmsim_machine::workload::{AccessKind, Admission, Repeats};

use crate::memory::CommonAccess;

/// `fuel` is what the chain will have left after the instruction. An access that a mode does not
/// perform is asked of the machine.
pub trait Mode {
    const STOPS_AFTER_STEP: bool = false;

    /// The chain has jumped to the step at `target`. Returns whether it may go on.
    #[inline(always)]
    fn jump(&mut self, _target: u32, _fuel: isize) -> bool {
        !Self::STOPS_AFTER_STEP
    }

    /// A chain starts with `fuel`, when its step has run `instructions`.
    #[inline(always)]
    fn start_chain(&mut self, _instructions: u32, _fuel: u32) {}

    #[inline(always)]
    fn load<const SIZE: usize>(&mut self, _address: u64, _fuel: impl Fn() -> isize) -> Option<u64> {
        None
    }

    #[inline(always)]
    fn store<const SIZE: usize>(
        &mut self,
        _address: u64,
        _value: u64,
        _fuel: impl Fn() -> isize,
    ) -> Option<()> {
        None
    }

    /// Readies the mode, if it can, to perform an access that it has just declined.
    #[inline(always)]
    fn admit(&mut self, _kind: AccessKind, _address: u64, _size: u8) -> Admission {
        Admission::Refused
    }
}

/// Follows nothing.
impl Mode for () {}

/// Takes a single step, and asks for every access.
pub struct Stepwise;

impl Mode for Stepwise {
    const STOPS_AFTER_STEP: bool = true;
}

/// Asks for every access, and notes each jump.
#[derive(Debug, Default)]
pub struct Followed {
    first_fuel: u32,
    count: usize,
    /// Each one's target, and the instructions that the chain had run.
    jumps: [(u32, u32); 16],
}

impl Followed {
    #[inline(always)]
    pub fn jumps(&self) -> &[(u32, u32)] {
        &self.jumps[..self.count]
    }
}

impl Mode for &mut Followed {
    #[inline(always)]
    fn start_chain(&mut self, _instructions: u32, fuel: u32) {
        (self.first_fuel, self.count) = (fuel, 0);
    }

    #[inline(always)]
    fn jump(&mut self, target: u32, fuel: isize) -> bool {
        let Some(jump) = self.jumps.get_mut(self.count) else { return false };
        *jump = (target, self.first_fuel.wrapping_sub(fuel as u32));
        self.count += 1;
        true
    }
}

/// Untimed: performs all accesses but the uncommon ones, such as those that fault.
impl Mode for CommonAccess<'_> {
    #[inline(always)]
    fn load<const SIZE: usize>(&mut self, address: u64, _fuel: impl Fn() -> isize) -> Option<u64> {
        self.try_load::<SIZE>(address)
    }

    #[inline(always)]
    fn store<const SIZE: usize>(
        &mut self,
        address: u64,
        value: u64,
        _fuel: impl Fn() -> isize,
    ) -> Option<()> {
        self.try_swap::<SIZE>(address, value).map(drop)
    }
}

/// Timed: performs the accesses that hit in the core's L1.
pub struct Repeating<'a, Jumps> {
    /// The mode that follows jumps, if any does.
    jumps: Jumps,
    memory: CommonAccess<'a>,
    repeats: &'a mut Repeats,
    /// The instructions that the step will have run when the chain has no fuel left.
    instructions_at_empty: u32,
}

impl<'a, Jumps> Repeating<'a, Jumps> {
    #[inline(always)]
    pub fn new(memory: CommonAccess<'a>, repeats: &'a mut Repeats, jumps: Jumps) -> Self {
        Self { jumps, memory, repeats, instructions_at_empty: 0 }
    }

    #[inline(always)]
    fn instructions(&self, fuel: isize) -> u32 {
        self.instructions_at_empty.wrapping_sub(fuel as u32)
    }
}

impl<Jumps: Mode> Mode for Repeating<'_, Jumps> {
    #[inline(always)]
    fn start_chain(&mut self, instructions: u32, fuel: u32) {
        self.instructions_at_empty = instructions + fuel;
        self.jumps.start_chain(instructions, fuel);
    }

    #[inline(always)]
    fn jump(&mut self, target: u32, fuel: isize) -> bool {
        self.jumps.jump(target, fuel)
    }

    #[inline(always)]
    fn load<const SIZE: usize>(&mut self, address: u64, fuel: impl Fn() -> isize) -> Option<u64> {
        let permit = self.repeats.permit(AccessKind::Load, address, SIZE as u8)?;
        let value = self.memory.load_in::<SIZE>(permit.token, address);
        self.repeats.record(permit, [value; 2], self.instructions(fuel()));
        Some(value)
    }

    #[inline(always)]
    fn store<const SIZE: usize>(
        &mut self,
        address: u64,
        value: u64,
        fuel: impl Fn() -> isize,
    ) -> Option<()> {
        let permit = self.repeats.permit(AccessKind::Store, address, SIZE as u8)?;
        let old_value = self.memory.swap_in::<SIZE>(permit.token, address, value);
        self.repeats.record(permit, [value, old_value], self.instructions(fuel()));
        Some(())
    }

    #[inline(always)]
    fn admit(&mut self, kind: AccessKind, address: u64, size: u8) -> Admission {
        self.repeats.admit(kind, address, size, || self.memory.locate_line(address, kind))
    }
}
