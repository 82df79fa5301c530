//! The ways to run a thread. They differ in where a chain stops, and in who performs accesses.

use swarmsim_machine::workload::{AccessKind, Layout, Repeat, Repeats};

use crate::memory::CommonAccess;

/// What became of a load or store.
pub enum Attempt {
    /// With the value, if it is a load.
    Performed(u64),
    /// It must be asked of the machine.
    Declined,
    /// It can be tried again if the mode can [make room](Mode::make_room).
    NoRoom,
}

/// `fuel` is what the chain will have left after the instruction.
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
    fn load<const SIZE: usize>(&mut self, _address: u64, _fuel: impl Fn() -> isize) -> Attempt {
        Attempt::Declined
    }

    #[inline(always)]
    fn store<const SIZE: usize>(
        &mut self,
        _address: u64,
        _value: u64,
        _fuel: impl Fn() -> isize,
    ) -> Attempt {
        Attempt::Declined
    }

    /// If it does, the hart must be able to come back to where it is.
    #[inline(always)]
    fn make_room(&mut self) -> bool {
        false
    }
}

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
    fn load<const SIZE: usize>(&mut self, address: u64, _fuel: impl Fn() -> isize) -> Attempt {
        self.try_load::<SIZE>(address).map_or(Attempt::Declined, Attempt::Performed)
    }

    #[inline(always)]
    fn store<const SIZE: usize>(
        &mut self,
        address: u64,
        value: u64,
        _fuel: impl Fn() -> isize,
    ) -> Attempt {
        self.try_swap::<SIZE>(address, value).map_or(Attempt::Declined, Attempt::Performed)
    }
}

/// Timed: performs the accesses that the core has permits for.
pub struct Repeating<'a> {
    memory: CommonAccess<'a>,
    repeats: &'a mut Repeats,
    /// The instructions that the step will have run when the chain has no fuel left.
    instructions_at_empty: u32,
}

impl<'a> Repeating<'a> {
    #[inline(always)]
    pub fn new(memory: CommonAccess<'a>, repeats: &'a mut Repeats) -> Self {
        Self { memory, repeats, instructions_at_empty: 0 }
    }

    /// `perform` gives the value that the access reads or writes, and the one that was there.
    #[inline(always)]
    fn attempt(
        &mut self,
        (kind, address, size): (AccessKind, u64, usize),
        fuel: impl Fn() -> isize,
        perform: impl FnOnce(&mut CommonAccess<'a>) -> Option<[u64; 2]>,
    ) -> Attempt {
        let size = size as u8;
        if !self.repeats.permits(kind, address, size) {
            return Attempt::Declined;
        }
        if !self.repeats.has_room() {
            return Attempt::NoRoom;
        }
        let Some([value, old_value]) = perform(&mut self.memory) else { return Attempt::Declined };
        let instructions = self.instructions_at_empty.wrapping_sub(fuel() as u32);
        self.repeats.record(Repeat { address, value, old_value, instructions, size, kind });
        Attempt::Performed(value)
    }
}

impl Mode for Repeating<'_> {
    #[inline(always)]
    fn start_chain(&mut self, instructions: u32, fuel: u32) {
        self.instructions_at_empty = instructions + fuel;
    }

    #[inline(always)]
    fn load<const SIZE: usize>(&mut self, address: u64, fuel: impl Fn() -> isize) -> Attempt {
        self.attempt((AccessKind::Load, address, SIZE), fuel, |memory| {
            Some([memory.try_load::<SIZE>(aligned::<SIZE>(address))?; 2])
        })
    }

    #[inline(always)]
    fn store<const SIZE: usize>(
        &mut self,
        address: u64,
        value: u64,
        fuel: impl Fn() -> isize,
    ) -> Attempt {
        self.attempt((AccessKind::Store, address, SIZE), fuel, |memory| {
            Some([value, memory.try_swap::<SIZE>(aligned::<SIZE>(address), value)?])
        })
    }

    #[inline(always)]
    fn make_room(&mut self) -> bool {
        self.repeats.open()
    }
}

/// Changes no address that has a permit, but shows the compiler that it cannot straddle a page.
#[inline(always)]
fn aligned<const SIZE: usize>(address: u64) -> u64 {
    address & (Layout::NEAR_LIMIT - SIZE as u64)
}
