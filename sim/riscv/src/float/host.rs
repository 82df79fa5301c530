//! Arithmetic on the host's floating-point unit.
//!
//! It serves when rounding to nearest-even, well away from overflow and underflow. The only flag that
//! can then arise is inexact, which the operation's exact rounding error reveals.

use super::{Environment, Flags, Format, Rounding, soft};

impl Environment<'_> {
    #[inline(always)]
    fn rounds_as_host(&self) -> bool {
        self.rounding == Rounding::NearestEven
    }

    /// The flag is sticky, so the test is skipped once it is set.
    #[inline(always)]
    fn note_inexact(&mut self, is_inexact: impl FnOnce() -> bool) {
        if !self.flags.contains(Flags::INEXACT) {
            self.raise_if(is_inexact(), Flags::INEXACT);
        }
    }
}

/// So far from overflow that finding the error of a sum cannot overflow.
#[inline(always)]
fn is_bounded<F: Format>(value: F) -> bool {
    value.abs() < F::max_value() / F::narrow(8.0)
}

/// Bounded, and so far from underflow that the error of a product of this size is representable.
#[inline(always)]
pub fn is_moderate<F: Format>(value: F) -> bool {
    let least = F::with_bits(u64::from(F::PRECISION + 3) << F::FRACTION_BITS);
    value.abs() >= least && is_bounded(value)
}

/// What rounding took from `sum`, exactly (Dekker's Fast2Sum).
#[inline(always)]
fn sum_error<F: Format>(a: F, b: F, sum: F) -> F {
    let (large, small) = if a.abs() >= b.abs() { (a, b) } else { (b, a) };
    small - (sum - large)
}

#[inline(always)]
pub fn add<F: Format>(a: F, b: F, env: &mut Environment) -> F {
    let sum = a + b;
    // A sum that is tiny is exact, so it cannot underflow.
    if !(env.rounds_as_host() && sum.is_finite()) {
        return soft::add(a, b, env);
    }
    env.note_inexact(|| !sum_error(a, b, sum).is_zero());
    sum
}

#[inline(always)]
pub fn multiply<F: Format>(a: F, b: F, env: &mut Environment) -> F {
    let product = a * b;
    if env.rounds_as_host() && is_moderate(product) {
        env.note_inexact(|| !a.mul_add(b, -product).is_zero());
    } else if !is_exactly_zero(a, b, product) {
        return soft::multiply(a, b, env);
    }
    product
}

#[inline(always)]
fn is_exactly_zero<F: Format>(a: F, b: F, product: F) -> bool {
    product.is_zero() && (a.is_zero() || b.is_zero())
}

#[inline(always)]
pub fn divide<F: Format>(a: F, b: F, env: &mut Environment) -> F {
    let quotient = a / b;
    if env.rounds_as_host() && is_moderate(quotient) && is_moderate(a) {
        env.note_inexact(|| !quotient.mul_add(b, -a).is_zero());
    } else if !(a.is_zero() && quotient.is_zero()) {
        return soft::divide(a, b, env);
    }
    quotient
}

#[inline(always)]
pub fn square_root<F: Format>(a: F, env: &mut Environment) -> F {
    if !(env.rounds_as_host() && a > F::zero() && is_moderate(a)) {
        return soft::square_root(a, env);
    }
    let root = a.sqrt();
    env.note_inexact(|| !root.mul_add(root, -a).is_zero());
    root
}

#[inline(always)]
pub fn multiply_add<F: Format>(a: F, b: F, c: F, env: &mut Environment) -> F {
    let result = a.mul_add(b, c);
    if env.rounds_as_host() && env.flags.contains(Flags::INEXACT) && is_moderate(result) {
        return result;
    }
    let product = a * b;
    let product_is_tame = is_moderate(product) || is_exactly_zero(a, b, product);
    if !(env.rounds_as_host() && product_is_tame && is_bounded(c)) {
        return soft::multiply_add(a, b, c, env);
    }
    // The result is exact if result - c = a × b. Each side is a rounded value plus its error, and
    // that form is unique. As with a sum, a tiny result is exact.
    env.note_inexact(|| {
        result - c != product || sum_error(result, -c, product) != a.mul_add(b, -product)
    });
    result
}
