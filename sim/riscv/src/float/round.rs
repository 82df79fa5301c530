//! Rounding a wide result to a format, with RISC-V's rules for overflow and underflow.

use super::{Environment, Flags, Format, Rounding};

/// Rounds `significand` × 2^`exponent`. The significand is nonzero and below 2^120.
pub fn round<F: Format>(
    negative: bool,
    significand: u128,
    exponent: i32,
    env: &mut Environment,
) -> F {
    let rounding = env.rounding;
    let top_exponent = exponent + significand.ilog2() as i32;
    // The value in units of the last place of a number whose leading bit has this exponent.
    let in_units = |leading_exponent: i32| {
        let dropped_bits = leading_exponent - F::FRACTION_BITS as i32 - exponent;
        shift_rounding(negative, significand, dropped_bits, rounding)
    };

    let leading_exponent = top_exponent.max(F::MIN_EXPONENT);
    let (units, inexact) = in_units(leading_exponent);
    env.raise_if(inexact, Flags::INEXACT);

    // Tininess is judged after rounding, as though the exponent had no lower bound.
    let carries = (in_units(top_exponent).0 >> F::PRECISION) as i32;
    env.raise_if(inexact && top_exponent + carries < F::MIN_EXPONENT, Flags::UNDERFLOW);

    // The leading bit, and any carry out of it, add to the exponent field.
    let bits = (((leading_exponent - F::MIN_EXPONENT) as u128) << F::FRACTION_BITS) + units;
    if bits < F::infinity().bits().into() {
        return F::with_bits(bits as u64).with_sign(negative);
    }
    *env.flags |= Flags::OVERFLOW | Flags::INEXACT;
    let saturates = match rounding {
        Rounding::NearestEven | Rounding::NearestAway => false,
        Rounding::TowardZero => true,
        Rounding::Down => !negative,
        Rounding::Up => negative,
    };
    if saturates { F::max_value() } else { F::infinity() }.with_sign(negative)
}

/// Divides a magnitude by 2^`bits`. Returns the rounded quotient and whether it is inexact.
fn shift_rounding(negative: bool, magnitude: u128, bits: i32, rounding: Rounding) -> (u128, bool) {
    if bits <= 0 {
        return (magnitude << -bits, false);
    }
    let bits = bits.min(127);
    let (kept, dropped, half) = (magnitude >> bits, magnitude % (1 << bits), 1 << (bits - 1));
    let increases = match rounding {
        Rounding::NearestEven => dropped > half || dropped == half && kept % 2 == 1,
        Rounding::NearestAway => dropped >= half,
        Rounding::TowardZero => false,
        Rounding::Down => dropped != 0 && negative,
        Rounding::Up => dropped != 0 && !negative,
    };
    (kept + u128::from(increases), dropped != 0)
}
