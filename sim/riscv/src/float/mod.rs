//! The F and D extensions, bit for bit.
//!
//! The host computes the common cases (`host`), and software the rest (`soft`). No NaN that the host
//! makes ever reaches a register.

mod convert;
mod format;
mod host;
mod round;
mod soft;

use std::num::FpCategory;

pub use self::format::{Format, NAN_BOX};
use crate::hart::Hart;
use crate::isa::{Decoded, FloatOperation};

bitflags::bitflags! {
    /// The `fflags` register.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Flags: u8 {
        const INEXACT = 1;
        const UNDERFLOW = 2;
        const OVERFLOW = 4;
        const DIVIDE_BY_ZERO = 8;
        const INVALID = 16;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Rounding {
    NearestEven,
    TowardZero,
    Down,
    Up,
    NearestAway,
}

/// How one operation rounds, and where its flags accrue.
struct Environment<'a> {
    rounding: Rounding,
    flags: &'a mut Flags,
}

impl Environment<'_> {
    #[inline]
    fn raise_if(&mut self, condition: bool, flags: Flags) {
        if condition {
            *self.flags |= flags;
        }
    }
}

/// The rounding field that defers to `frm`.
const DYNAMIC: u8 = 7;

/// Carries out an addition or multiplication if it can raise no new flag, and the host rounds it rightly.
#[inline(always)]
pub fn try_plainly(step: &Decoded, hart: &mut Hart, operate: impl FnOnce([f64; 3]) -> f64) -> bool {
    let result =
        operate([step.rs1, step.rs2, step.rs3()].map(|source| f64::from_bits(hart[source])));
    let is_plain = step.rounding_field() == DYNAMIC
        && hart.rounding_mode == Rounding::NearestEven as u8
        && hart.float_flags.contains(Flags::INEXACT)
        && host::is_moderate(result);
    if is_plain {
        (hart[step.rd], hart.used_float) = (result.to_bits(), true);
    }
    is_plain
}

/// Carries out an instruction of format `F`, unless its rounding mode makes it illegal.
#[inline(never)]
pub fn execute<F: Format>(step: &Decoded, hart: &mut Hart) -> bool {
    use FloatOperation::*;
    use Rounding::*;

    let mode =
        if step.rounding_field() == DYNAMIC { hart.rounding_mode } else { step.rounding_field() };
    let Some(&rounding) = [NearestEven, TowardZero, Down, Up, NearestAway].get(usize::from(mode))
    else {
        return false;
    };
    hart.used_float = true;
    let (raw, raw_b, raw_c) = (hart[step.rs1], hart[step.rs2], hart[step.rs3()]);
    let (a, b, c) = (F::unbox(raw), F::unbox(raw_b), F::unbox(raw_c));
    let env = &mut Environment { rounding, flags: &mut hart.float_flags };

    hart[step.rd] = match step.float_operation() {
        Add => host::add(a, b, env).boxed(),
        Subtract => host::add(a, -b, env).boxed(),
        Multiply => host::multiply(a, b, env).boxed(),
        Divide => host::divide(a, b, env).boxed(),
        SquareRoot => host::square_root(a, env).boxed(),
        MultiplyAdd => host::multiply_add(a, b, c, env).boxed(),
        MultiplySubtract => host::multiply_add(a, b, -c, env).boxed(),
        NegatedMultiplySubtract => host::multiply_add(-a, b, c, env).boxed(),
        NegatedMultiplyAdd => host::multiply_add(-a, b, -c, env).boxed(),

        CopySign => a.with_sign(b.is_sign_negative()).boxed(),
        CopyNegatedSign => a.with_sign(!b.is_sign_negative()).boxed(),
        XorSign => a.with_sign(a.is_sign_negative() != b.is_sign_negative()).boxed(),
        Minimum => choose(a, b, precedes(a, b), env).boxed(),
        Maximum => choose(a, b, precedes(b, a), env).boxed(),

        Equal => {
            env.raise_if(a.is_signalling() || b.is_signalling(), Flags::INVALID);
            (a == b).into()
        }
        Less => {
            env.raise_if(a.is_nan() || b.is_nan(), Flags::INVALID);
            (a < b).into()
        }
        LessOrEqual => {
            env.raise_if(a.is_nan() || b.is_nan(), Flags::INVALID);
            (a <= b).into()
        }
        Classify => 1 << class(a),

        // Even an unsigned 32-bit result is sign-extended.
        ToI32 => convert::to_signed(a.widen(), 32, env) as u64,
        ToU32 => convert::to_unsigned(a.widen(), 32, env) as i32 as u64,
        ToI64 => convert::to_signed(a.widen(), 64, env) as u64,
        ToU64 => convert::to_unsigned(a.widen(), 64, env),
        FromI32 => convert::from_signed::<F>((raw as i32).into(), env).boxed(),
        FromU32 => convert::from_signed::<F>((raw as u32).into(), env).boxed(),
        FromI64 => convert::from_signed::<F>(raw as i64, env).boxed(),
        FromU64 => convert::from_unsigned::<F>(raw, env).boxed(),
        FromOtherFormat => convert::between::<F::Other, F>(F::Other::unbox(raw), env).boxed(),

        // Moves copy bits, and do not look at the box.
        ToBits => ((raw << (64 - F::BITS)) as i64 >> (64 - F::BITS)) as u64,
        FromBits => F::with_bits(raw).boxed(),
    };
    true
}

/// Less than, with -0 before +0.
fn precedes<F: Format>(a: F, b: F) -> bool {
    a < b || a == b && a.is_sign_negative()
}

/// The minimum or maximum, in which a number wins over a NaN.
fn choose<F: Format>(a: F, b: F, prefer_a: bool, env: &mut Environment) -> F {
    env.raise_if(a.is_signalling() || b.is_signalling(), Flags::INVALID);
    match (a.is_nan(), b.is_nan()) {
        (true, true) => F::canonical_nan(),
        (false, true) => a,
        (false, false) if prefer_a => a,
        _ => b,
    }
}

/// The bit that `fclass` sets.
fn class<F: Format>(value: F) -> u32 {
    let rank = match value.classify() {
        FpCategory::Nan => return if value.is_signalling() { 8 } else { 9 },
        FpCategory::Zero => 0,
        FpCategory::Subnormal => 1,
        FpCategory::Normal => 2,
        FpCategory::Infinite => 3,
    };
    if value.is_sign_negative() { 3 - rank } else { 4 + rank }
}
