//! Threaded dispatch: each kind of step has a handler, which ends by calling the next step's.
//!
//! An optimised build turns those calls into jumps, one a step, and keeps every argument in a host
//! register. Nothing depends on that, as a chain returns once it has used its fuel.

use bytemuck::Contiguous;
use swarmsim_machine::workload::{AccessKind, Admission, Op};

use super::execute::{Flow, ask_for, execute};
use super::mode::Mode;
use crate::code::{Code, RESOLVE};
use crate::hart::Hart;
use crate::isa::{Decoded, Kind};

/// Bounds the depth of the host's stack if the calls remain calls.
const MOST_FUEL: u32 = if cfg!(debug_assertions) { 32 } else { 1024 };

/// Why a chain ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The hart asks for the chain's op.
    Request,
    /// It used its fuel, or went as far as its mode goes.
    Rest,
    /// The last step was a taken branch that is not yet linked.
    Link,
    Resolve,
    Print,
}

/// What few handlers need, kept out of the host's registers.
struct Chain<'a, M> {
    code: &'a Code,
    all_steps: &'a [Decoded],
    /// The fuel left is the excess of the steps left over this, so straight-line code counts its
    /// instructions for nothing.
    floor: isize,
    op: &'a mut Op,
    stop: Stop,
    mode: M,
}

/// The steps run from the one to take to the end of the code cache. It returns the fuel left: calls that
/// return more than one word are not reliably made jumps.
type Handler<M> = fn(&mut Hart, &[Decoded], &mut Chain<'_, M>) -> isize;

/// Runs `hart` on, from the given `instructions` of its step, until it must stop, or it jumps having
/// reached `limit`. Returns how many more it ran, and leaves any request in `op`.
#[inline(always)]
pub fn run(
    hart: &mut Hart,
    code: &Code,
    mut mode: impl Mode,
    [instructions, limit]: [u32; 2],
    op: &mut Op,
) -> (Stop, u32) {
    let fuel = limit.saturating_sub(instructions).min(MOST_FUEL);
    mode.start_chain(instructions, fuel);
    let mut chain = Chain { code, all_steps: &code.steps, floor: 0, op, stop: Stop::Request, mode };
    let left = enter(hart, hart.next, fuel as isize, &mut chain);
    (chain.stop, (fuel as isize - left) as u32)
}

#[inline(always)]
fn enter<M: Mode>(hart: &mut Hart, index: u32, fuel: isize, chain: &mut Chain<'_, M>) -> isize {
    let kind = chain.all_steps[index as usize].kind;
    let steps = &chain.all_steps[index as usize..];
    chain.floor = steps.len() as isize - fuel;
    handler::<M>(kind)(hart, steps, chain)
}

#[inline(never)]
fn handle<M: Mode, const KIND: u8>(
    hart: &mut Hart,
    steps: &[Decoded],
    chain: &mut Chain<'_, M>,
) -> isize {
    let kind = Kind::from_integer(KIND).expect("the table holds only kinds");
    // One test serves for this step and the next.
    assert!(steps.len() > usize::from(kind.may_fall_through()));
    let (step, rest) = (&steps[0], &steps[1..]);
    if !kind.is_instruction() {
        chain.floor -= 1;
    }
    // Closures, so that only the paths that need these work them out.
    let (floor, all_steps) = (&chain.floor, &chain.all_steps);
    let fuel = || rest.len() as isize - floor;
    let index = || all_steps.len() - steps.len();

    let mut stop = |hart: &mut Hart, next: usize, stop| {
        (hart.next, chain.stop) = (next as u32, stop);
        fuel()
    };
    let target = match execute(kind, step, (index, fuel), hart, chain.code, &mut chain.mode) {
        Flow::Next if M::STOPS_AFTER_STEP => return stop(hart, index() + 1, Stop::Rest),
        Flow::Next => return handler::<M>(rest[0].kind)(hart, rest, chain),
        Flow::Taken if step.immediate as u32 == RESOLVE => {
            return stop(hart, index() + 1, Stop::Link);
        }
        Flow::Taken => step.immediate as u32,
        Flow::Jump(target) => target,
        Flow::Resolve => return stop(hart, index(), Stop::Resolve),
        Flow::Print => return stop(hart, index() + 1, Stop::Print),
        Flow::Instead(kind) => return handler::<M>(kind)(hart, steps, chain),
        Flow::Declined(AccessKind::Load, address, size) => {
            return admit::<M, false>(hart, steps, chain, address, size);
        }
        Flow::Declined(AccessKind::Store, address, size) => {
            return admit::<M, true>(hart, steps, chain, address, size);
        }
        Flow::Request(op) => {
            *chain.op = op;
            // A finishing task stays where it is, to finish after any effect.
            return stop(hart, index() + usize::from(kind != Kind::Finish), Stop::Request);
        }
    };
    if fuel() <= 0 || !chain.mode.jump(target, fuel()) {
        return stop(hart, target as usize, Stop::Rest);
    }
    enter(hart, target, fuel(), chain)
}

/// Takes an access's step again if the mode admits it, and otherwise asks the machine.
#[inline(never)]
fn admit<M: Mode, const IS_STORE: bool>(
    hart: &mut Hart,
    steps: &[Decoded],
    chain: &mut Chain<'_, M>,
    address: u64,
    size: u8,
) -> isize {
    let kind = if IS_STORE { AccessKind::Store } else { AccessKind::Load };
    match chain.mode.admit(kind, address, size) {
        Admission::Granted => handler::<M>(steps[0].kind)(hart, steps, chain),
        Admission::GrantedFirst => mark(hart, steps, chain),
        Admission::Refused => {
            *chain.op = ask_for(&steps[0], (kind, address, size), hart);
            hart.next = (chain.all_steps.len() - steps.len() + 1) as u32;
            steps.len() as isize - 1 - chain.floor
        }
    }
}

#[inline(never)]
fn mark<M: Mode>(hart: &mut Hart, steps: &[Decoded], chain: &mut Chain<'_, M>) -> isize {
    hart.mark((chain.all_steps.len() - steps.len()) as u32);
    handler::<M>(steps[0].kind)(hart, steps, chain)
}

#[inline(always)]
fn handler<M: Mode>(kind: Kind) -> Handler<M> {
    /// The handlers of the kinds numbered ten times each of these, and of the nine after each.
    macro_rules! tens {
        ($($ten:literal)*) => { [$(tens!(@ $ten: 0 1 2 3 4 5 6 7 8 9)),*] };
        (@ $ten:literal: $($unit:literal)*) => {
            [$(handle::<M, { ($ten * 10 + $unit) % (Kind::MAX_VALUE + 1) }> as Handler<M>),*]
        };
    }
    let table: &[[Handler<M>; 10]; Kind::MAX_VALUE as usize / 10 + 1] =
        &const { tens!(0 1 2 3 4 5 6 7 8) };
    table.as_flattened()[kind as usize]
}
