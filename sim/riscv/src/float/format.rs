//! What single and double precision have in common.

/// The upper bits of a register that holds a single.
pub const NAN_BOX: u64 = 0xffff_ffff << 32;

pub trait Format: num_traits::Float {
    type Other: Format;

    const BITS: u32;
    /// The bits in a significand, counting the implicit one.
    const PRECISION: u32;

    const FRACTION_BITS: u32 = Self::PRECISION - 1;
    const SIGN_BIT: u64 = 1 << (Self::BITS - 1);
    const QUIET_BIT: u64 = 1 << (Self::FRACTION_BITS - 1);
    /// The exponent of the smallest normal number.
    const MIN_EXPONENT: i32 = 2 - (1 << (Self::BITS - Self::PRECISION - 1));

    fn bits(self) -> u64;

    /// The number in the low bits of `bits`.
    fn with_bits(bits: u64) -> Self;

    /// Exact, but for the payload of a NaN.
    fn widen(self) -> f64;

    /// Rounds to the nearest, as the host does.
    fn narrow(value: f64) -> Self;

    /// The value of a register. A single that is not properly boxed is a NaN.
    #[inline]
    fn unbox(register: u64) -> Self {
        let is_boxed = Self::BITS == 64 || register >= NAN_BOX;
        if is_boxed { Self::with_bits(register) } else { Self::canonical_nan() }
    }

    #[inline]
    fn boxed(self) -> u64 {
        if Self::BITS == 64 { self.bits() } else { self.bits() | NAN_BOX }
    }

    #[inline]
    fn canonical_nan() -> Self {
        Self::with_bits(Self::infinity().bits() | Self::QUIET_BIT)
    }

    #[inline]
    fn is_signalling(self) -> bool {
        self.is_nan() && self.bits() & Self::QUIET_BIT == 0
    }

    #[inline]
    fn with_sign(self, negative: bool) -> Self {
        Self::with_bits(self.bits() & !Self::SIGN_BIT | if negative { Self::SIGN_BIT } else { 0 })
    }
}

impl Format for f32 {
    type Other = f64;

    const BITS: u32 = 32;
    const PRECISION: u32 = Self::MANTISSA_DIGITS;

    #[inline]
    fn bits(self) -> u64 {
        self.to_bits().into()
    }

    #[inline]
    fn with_bits(bits: u64) -> Self {
        Self::from_bits(bits as u32)
    }

    #[inline]
    fn widen(self) -> f64 {
        self.into()
    }

    #[inline]
    fn narrow(value: f64) -> Self {
        value as Self
    }
}

impl Format for f64 {
    type Other = f32;

    const BITS: u32 = 64;
    const PRECISION: u32 = Self::MANTISSA_DIGITS;

    #[inline]
    fn bits(self) -> u64 {
        self.to_bits()
    }

    #[inline]
    fn with_bits(bits: u64) -> Self {
        Self::from_bits(bits)
    }

    #[inline]
    fn widen(self) -> f64 {
        self
    }

    #[inline]
    fn narrow(value: f64) -> Self {
        value
    }
}
