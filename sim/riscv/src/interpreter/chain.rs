//! Threaded dispatch: each kind of step has a handler, which ends by calling the next step's.
//!
//! An optimised build turns those calls into jumps, one a step, and keeps every argument in a host
//! register. Nothing depends on that, as a chain returns once it has used its fuel.

use bytemuck::Contiguous;

use super::execute::{Flow, execute};
use crate::code::{Code, RESOLVE};
use crate::hart::Hart;
use crate::isa::{Decoded, Kind};
use crate::memory::GuestMemory;

/// Stops at every load and store.
pub const TIMED: u8 = 0;
/// Performs its own loads and stores.
pub const UNTIMED: u8 = 1;
/// As `TIMED`, but takes a single step.
pub const STEPWISE: u8 = 2;
/// As `TIMED`, but also stops after each branch or jump.
pub const BLOCKWISE: u8 = 3;

/// Bounds the depth of the host's stack if the calls remain calls.
pub const MOST_FUEL: u32 = if cfg!(debug_assertions) { 32 } else { 1024 };

/// Why a chain ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The hart has a request for the machine.
    Request,
    /// It used its fuel, or took its single step.
    Rest,
    /// The last step was a taken branch that is not yet linked.
    Link,
    Resolve,
    Print,
}

/// `steps` runs from the step to take to the end of the code cache. The fuel left is the excess of
/// its length over `floor`, so straight-line code counts its instructions for nothing.
type Handler = fn(&mut Hart, &[Decoded], isize, &Code, &mut GuestMemory) -> (Stop, isize);

/// Runs `hart` until it must stop, or it jumps having run `fuel` instructions. Returns how many.
#[inline(always)]
pub fn run<const MODE: u8>(
    hart: &mut Hart,
    code: &Code,
    memory: &mut GuestMemory,
    fuel: u32,
) -> (Stop, u32) {
    let (stop, left) = enter::<MODE>(hart, hart.next, fuel as isize, code, memory);
    (stop, (fuel as isize - left) as u32)
}

#[inline(always)]
fn enter<const MODE: u8>(
    hart: &mut Hart,
    index: u32,
    fuel: isize,
    code: &Code,
    memory: &mut GuestMemory,
) -> (Stop, isize) {
    let kind = code.steps[index as usize].kind;
    let steps = &code.steps[index as usize..];
    handler::<MODE>(kind)(hart, steps, steps.len() as isize - fuel, code, memory)
}

#[inline(never)]
fn handle<const MODE: u8, const KIND: u8>(
    hart: &mut Hart,
    steps: &[Decoded],
    floor: isize,
    code: &Code,
    memory: &mut GuestMemory,
) -> (Stop, isize) {
    let kind = Kind::from_integer(KIND).expect("the table holds only kinds");
    // One test serves for this step and the next.
    assert!(steps.len() > usize::from(kind.may_fall_through()));
    let (step, rest) = (&steps[0], &steps[1..]);
    let floor = floor - isize::from(!kind.is_instruction());
    let fuel = rest.len() as isize - floor;
    let index = code.steps.len() - steps.len();

    let stop = |hart: &mut Hart, next: usize, stop| {
        hart.next = next as u32;
        (stop, fuel)
    };
    let target = match execute(kind, MODE == UNTIMED, step, index, hart, code, memory) {
        Flow::Next if MODE == STEPWISE => return stop(hart, index + 1, Stop::Rest),
        Flow::Next if MODE == BLOCKWISE && kind.is_branch() => {
            return stop(hart, index + 1, Stop::Rest);
        }
        Flow::Next => return handler::<MODE>(rest[0].kind)(hart, rest, floor, code, memory),
        Flow::Taken if step.immediate as u32 == RESOLVE => {
            return stop(hart, index + 1, Stop::Link);
        }
        Flow::Taken => step.immediate as u32,
        Flow::Jump(target) => target,
        Flow::Resolve => return stop(hart, index, Stop::Resolve),
        Flow::Print => return stop(hart, index + 1, Stop::Print),
        Flow::Uncommon => return handle::<TIMED, KIND>(hart, steps, floor, code, memory),
        Flow::Request(op) => {
            hart.request = op;
            // A finishing task stays where it is, to finish after any effect.
            return stop(hart, index + usize::from(kind != Kind::Finish), Stop::Request);
        }
    };
    if MODE == STEPWISE || MODE == BLOCKWISE || fuel <= 0 {
        return stop(hart, target as usize, Stop::Rest);
    }
    enter::<MODE>(hart, target, fuel, code, memory)
}

#[inline(always)]
fn handler<const MODE: u8>(kind: Kind) -> Handler {
    /// The handlers of the kinds numbered ten times each of these, and of the nine after each.
    macro_rules! tens {
        ($($ten:literal)*) => { [$(tens!(@ $ten: 0 1 2 3 4 5 6 7 8 9)),*] };
        (@ $ten:literal: $($unit:literal)*) => {
            [$(handle::<MODE, { ($ten * 10 + $unit) % (Kind::MAX_VALUE + 1) }> as Handler),*]
        };
    }
    let table: &[[Handler; 10]; Kind::MAX_VALUE as usize / 10 + 1] =
        &const { tens!(0 1 2 3 4 5 6 7 8) };
    table.as_flattened()[kind as usize]
}
