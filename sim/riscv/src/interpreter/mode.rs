//! The ways to run a thread. They differ in where a chain stops, and in who performs accesses.

use swarmsim_machine::workload::{AccessKind, Op, Repeats, Step};

use crate::hart::Hart;
use crate::memory::{CommonAccess, GuestMemory};

/// `fuel` is what the chain will have left after the instruction. An access that a mode does not
/// perform is asked of the machine.
pub trait Mode {
    const STOPS_AFTER_STEP: bool = false;

    /// Whether [`repeat`](Self::repeat) is worth a try.
    const REPEATS: bool = false;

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

    /// A slower second chance for the access that the hart is asking for. Returns its reply.
    #[inline(always)]
    fn repeat(&mut self, _access: Op, _hart: &mut Hart, _fuel: isize) -> Option<u64> {
        None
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
    memory: &'a mut GuestMemory,
    repeats: &'a mut Repeats,
    /// The instructions that the step will have run when the chain has no fuel left.
    instructions_at_empty: u32,
}

impl<'a, Jumps> Repeating<'a, Jumps> {
    #[inline(always)]
    pub fn new(memory: &'a mut GuestMemory, repeats: &'a mut Repeats, jumps: Jumps) -> Self {
        Self { jumps, memory, repeats, instructions_at_empty: 0 }
    }

    #[inline(always)]
    fn instructions(&self, fuel: isize) -> u32 {
        self.instructions_at_empty.wrapping_sub(fuel as u32)
    }
}

impl<Jumps: Mode> Mode for Repeating<'_, Jumps> {
    const REPEATS: bool = true;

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
        let value = self.memory.common_access().try_load::<SIZE>(aligned::<SIZE>(address))?;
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
        let old_value =
            self.memory.common_access().try_swap::<SIZE>(aligned::<SIZE>(address), value)?;
        self.repeats.record(permit, [value, old_value], self.instructions(fuel()));
        Some(())
    }

    #[inline(always)]
    fn repeat(&mut self, op: Op, hart: &mut Hart, fuel: isize) -> Option<u64> {
        let step = Step { instructions: self.instructions(fuel), op };
        let reply = self.repeats.perform(step, self.memory)?;
        if self.repeats.has_just_begun() {
            hart.mark();
        }
        Some(reply)
    }
}

/// Changes no address that has a permit, but shows the compiler that it cannot straddle a page.
#[inline(always)]
fn aligned<const SIZE: usize>(address: u64) -> u64 {
    address & !(SIZE as u64 - 1)
}
