//! Arithmetic in software, for any operands and rounding mode.
//!
//! Operations are done in quadruple precision, where nothing overflows or underflows. The result is
//! truncated, with its last bit set if it is inexact, which makes rounding it again harmless.

use rustc_apfloat::ieee::{Double, Quad};
use rustc_apfloat::{Float, FloatConvert, Round, Status, StatusAnd};

use super::round::round;
use super::{Environment, Flags, Format, Rounding};

#[cold]
pub fn add<F: Format>(a: F, b: F, env: &mut Environment) -> F {
    let rounding = env.rounding;
    compute([a, b], env, |[a, b]| sum(a, b, rounding))
}

#[cold]
pub fn multiply<F: Format>(a: F, b: F, env: &mut Environment) -> F {
    compute([a, b], env, |[a, b]| a * b)
}

#[cold]
pub fn divide<F: Format>(a: F, b: F, env: &mut Environment) -> F {
    compute([a, b], env, |[a, b]| a.div_r(b, Round::TowardZero))
}

#[cold]
pub fn multiply_add<F: Format>(a: F, b: F, c: F, env: &mut Environment) -> F {
    // Infinity times zero is invalid even if the addend is a quiet NaN.
    if a.is_infinite() && b.is_zero() || a.is_zero() && b.is_infinite() {
        return invalid(env);
    }
    let rounding = env.rounding;
    // The product has at most 106 bits, so it is exact.
    compute([a, b, c], env, |[a, b, c]| sum((a * b).value, c, rounding))
}

#[cold]
pub fn convert<From: Format, To: Format>(value: From, env: &mut Environment) -> To {
    compute([value], env, |[value]| Status::OK.and(value))
}

#[cold]
pub fn square_root<F: Format>(a: F, env: &mut Environment) -> F {
    if a < F::zero() {
        return invalid(env);
    }
    if a.is_zero() || !a.is_finite() {
        return convert(a, env);
    }
    // Scale the significand up, leaving an even exponent, so that the root has bits to spare.
    let (significand, exponent) = parts(widen(a));
    let scale = 12 + (exponent & 1);
    let square = significand << scale;
    let root = square.isqrt();
    round(false, root | u128::from(root * root != square), (exponent - scale) / 2, env)
}

fn invalid<F: Format>(env: &mut Environment) -> F {
    *env.flags |= Flags::INVALID;
    F::canonical_nan()
}

fn sum(a: Quad, b: Quad, rounding: Rounding) -> StatusAnd<Quad> {
    let sum = a.add_r(b, Round::TowardZero);
    // Opposites cancel to -0 when rounding down.
    if sum.value.is_zero() && rounding == Rounding::Down {
        return a.add_r(b, Round::TowardNegative);
    }
    sum
}

fn widen<F: Format>(value: F) -> Quad {
    Double::from_bits(value.widen().to_bits().into()).convert(&mut false).value
}

/// The integer significand and the exponent of a normal number's magnitude.
fn parts(value: Quad) -> (u128, i32) {
    const FRACTION_BITS: i32 = Quad::PRECISION as i32 - 1;
    let implicit_bit = 1 << FRACTION_BITS;
    (value.to_bits() & (implicit_bit - 1) | implicit_bit, value.ilogb() - FRACTION_BITS)
}

fn compute<From: Format, To: Format, const N: usize>(
    operands: [From; N],
    env: &mut Environment,
    operation: impl FnOnce([Quad; N]) -> StatusAnd<Quad>,
) -> To {
    if operands.iter().any(|operand| operand.is_nan()) {
        env.raise_if(operands.iter().any(|operand| operand.is_signalling()), Flags::INVALID);
        return To::canonical_nan();
    }
    let StatusAnd { status, value } = operation(operands.map(widen));
    env.raise_if(status.contains(Status::DIV_BY_ZERO), Flags::DIVIDE_BY_ZERO);
    if value.is_nan() {
        invalid(env)
    } else if value.is_infinite() {
        To::infinity().with_sign(value.is_negative())
    } else if value.is_zero() {
        To::zero().with_sign(value.is_negative())
    } else {
        let (significand, exponent) = parts(value);
        let sticky = u128::from(status.contains(Status::INEXACT));
        round(value.is_negative(), significand | sticky, exponent, env)
    }
}
