//! Conversions between integers and the two formats.

use super::round::round;
use super::{Environment, Flags, Format, Rounding, soft};

/// A NaN, or a value out of range, is invalid and gives the nearest bound; a NaN counts as large.
#[inline]
pub fn to_signed(value: f64, bits: u32, env: &mut Environment) -> i64 {
    let (min, max) = (i64::MIN >> (64 - bits), i64::MAX >> (64 - bits));
    match integral(value, min as f64, -(min as f64), env) {
        Some(integral) => integral as i64,
        None if value < 0.0 => min,
        None => max,
    }
}

/// As [`to_signed`].
#[inline]
pub fn to_unsigned(value: f64, bits: u32, env: &mut Environment) -> u64 {
    match integral(value, 0.0, (1u128 << bits) as f64, env) {
        Some(integral) => integral as u64,
        None if value < 0.0 => 0,
        None => u64::MAX >> (64 - bits),
    }
}

/// Rounds to a whole number, which must be at least `start` and below `end`.
#[inline]
fn integral(value: f64, start: f64, end: f64, env: &mut Environment) -> Option<f64> {
    let rounded = match env.rounding {
        // C's casts come here, and on baseline x86-64 `trunc` is a library call.
        Rounding::TowardZero if value.abs() < i64::MAX as f64 => value as i64 as f64,
        Rounding::TowardZero => value,
        Rounding::NearestEven => value.round_ties_even(),
        Rounding::Down => value.floor(),
        Rounding::Up => value.ceil(),
        Rounding::NearestAway => value.round(),
    };
    let fits = (start..end).contains(&rounded);
    env.raise_if(!fits, Flags::INVALID);
    env.raise_if(fits && rounded != value, Flags::INEXACT);
    fits.then_some(rounded)
}

#[inline]
pub fn from_signed<F: Format>(value: i64, env: &mut Environment) -> F {
    from_magnitude(value < 0, value.unsigned_abs(), env)
}

#[inline]
pub fn from_unsigned<F: Format>(value: u64, env: &mut Environment) -> F {
    from_magnitude(false, value, env)
}

#[inline]
fn from_magnitude<F: Format>(negative: bool, magnitude: u64, env: &mut Environment) -> F {
    if magnitude >> F::PRECISION == 0 {
        F::narrow(magnitude as i64 as f64).with_sign(negative)
    } else {
        round(negative, magnitude.into(), 0, env)
    }
}

#[inline]
pub fn between<From: Format, To: Format>(value: From, env: &mut Environment) -> To {
    let converted = To::narrow(value.widen());
    if converted.widen() != value.widen() {
        let is_in_range = converted.is_finite() && converted.abs() > To::min_positive_value();
        if !(is_in_range && env.rounding == Rounding::NearestEven) {
            return soft::convert(value, env);
        }
        *env.flags |= Flags::INEXACT;
    }
    converted
}
