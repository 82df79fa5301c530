//! The encodings of floating-point arithmetic.

use super::FloatOperation::*;
use super::{Decoded, Kind, Register, field};

pub fn decode(word: u32) -> Option<Decoded> {
    let format = field(word, 25, 2);
    let kind = *[Kind::Single, Kind::Double].get(format as usize)?;
    let [xd, x1] = [7, 15].map(|low| Register::integer(word >> low));
    let [fd, f1, f2] = [7, 15, 20].map(|low| Register::float(word >> low));
    let (funct3, funct5, selector) = (field(word, 12, 3), word >> 27, field(word, 20, 5));
    let none = Register::Zero;

    let with_mode = |operation, rounding, rd, rs1, rs2| {
        Decoded::new(kind, rd, rs1, rs2, Decoded::float_immediate(operation, rounding, funct5))
    };
    let rounded = |operation, rd, rs1, rs2| with_mode(operation, funct3, rd, rs1, rs2);
    let exact = |operation, rd, rs1, rs2| with_mode(operation, 0, rd, rs1, rs2);

    if word & 0x7f != 0x53 {
        let fused = [MultiplyAdd, MultiplySubtract, NegatedMultiplySubtract, NegatedMultiplyAdd];
        return Some(rounded(fused[field(word, 2, 2) as usize], fd, f1, f2));
    }
    let (funct3, selector) = (funct3 as usize, selector as usize);
    Some(match funct5 {
        0x00..=0x03 => rounded([Add, Subtract, Multiply, Divide][funct5 as usize], fd, f1, f2),
        0x04 => exact(*[CopySign, CopyNegatedSign, XorSign].get(funct3)?, fd, f1, f2),
        0x05 => exact(*[Minimum, Maximum].get(funct3)?, fd, f1, f2),
        0x08 if selector == format as usize ^ 1 => rounded(FromOtherFormat, fd, f1, none),
        0x0b if selector == 0 => rounded(SquareRoot, fd, f1, none),
        0x14 => exact(*[LessOrEqual, Less, Equal].get(funct3)?, xd, f1, f2),
        0x18 => rounded(*[ToI32, ToU32, ToI64, ToU64].get(selector)?, xd, f1, none),
        0x1a => rounded(*[FromI32, FromU32, FromI64, FromU64].get(selector)?, fd, x1, none),
        0x1c if selector == 0 => exact(*[ToBits, Classify].get(funct3)?, xd, f1, none),
        0x1e if selector == 0 && funct3 == 0 => exact(FromBits, fd, x1, none),
        _ => return None,
    })
}
