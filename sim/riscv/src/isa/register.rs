//! Register names. Being an enum, they index a register file with no bounds check.

use bytemuck::Contiguous;

#[rustfmt::skip]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Contiguous)]
#[repr(u8)]
#[expect(dead_code, reason = "most are only made from their numbers")]
pub enum Register {
    Zero, Ra, Sp, Gp, Tp, T0, T1, T2, S0, S1, A0, A1, A2, A3, A4, A5,
    A6, A7, S2, S3, S4, S5, S6, S7, S8, S9, S10, S11, T3, T4, T5, T6,
    F0, F1, F2, F3, F4, F5, F6, F7, F8, F9, F10, F11, F12, F13, F14, F15,
    F16, F17, F18, F19, F20, F21, F22, F23, F24, F25, F26, F27, F28, F29, F30, F31,
    /// Takes the writes to `Zero`, and the results of instructions that have none.
    Sink,
    /// Holds the value that an atomic instruction loaded, until its store.
    Loaded,
}

impl Register {
    pub const COUNT: usize = Self::MAX_VALUE as usize + 1;

    /// The integer register that the low five bits of `number` name.
    #[inline]
    pub fn integer(number: u32) -> Self {
        Self::from_integer(number as u8 % 32).expect("there are 32 integer registers")
    }

    /// The floating-point register that the low five bits of `number` name.
    #[inline]
    pub fn float(number: u32) -> Self {
        Self::from_integer(32 + number as u8 % 32).expect("there are 32 floating-point registers")
    }
}
