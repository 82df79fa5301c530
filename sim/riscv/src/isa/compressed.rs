//! The 16-bit encodings, each decoded as the instruction that it abbreviates.

use super::Kind::*;
use super::Register::{Ra, Sp, Zero};
use super::{Decoded, Register, field, gather, sign_extend};

pub fn decode(word: u32) -> Option<Decoded> {
    let (rd, rs2) = (Register::integer(word >> 7), Register::integer(word >> 2));
    // Three-bit fields name registers 8 to 15.
    let [high, low] = [7, 2].map(|low| Register::integer(8 + field(word, low, 3)));
    let low_float = Register::float(8 + field(word, 2, 3));

    let shift = gather(word, &[(2, 5, 0), (12, 1, 5)]);
    let small = sign_extend(shift, 6);
    let word_offset = || gather(word, &[(6, 1, 2), (10, 3, 3), (5, 1, 6)]);
    let double_offset = || gather(word, &[(10, 3, 3), (5, 2, 6)]);
    let double_pop = || gather(word, &[(5, 2, 3), (12, 1, 5), (2, 3, 6)]);
    let double_push = || gather(word, &[(10, 3, 3), (7, 3, 6)]);

    let i_type = |kind, rd, rs1, immediate| Decoded::new(kind, rd, rs1, Zero, immediate);
    let s_type = |kind, rs1, rs2, immediate| Decoded::new(kind, Zero, rs1, rs2, immediate);
    let nonzero = |immediate: i32| (immediate != 0).then_some(immediate);

    Some(match (word & 3, field(word, 13, 3)) {
        (0, 0) => {
            let offset = gather(word, &[(6, 1, 2), (5, 1, 3), (11, 2, 4), (7, 4, 6)]);
            i_type(Addi, low, Sp, nonzero(offset)?)
        }
        (0, 1) => i_type(Fld, low_float, high, double_offset()),
        (0, 2) => i_type(Lw, low, high, word_offset()),
        (0, 3) => i_type(Ld, low, high, double_offset()),
        (0, 5) => s_type(Sd, high, low_float, double_offset()),
        (0, 6) => s_type(Sw, high, low, word_offset()),
        (0, 7) => s_type(Sd, high, low, double_offset()),

        (1, 0) => i_type(Addi, rd, rd, small),
        (1, 1) if rd != Zero => i_type(Addiw, rd, rd, small),
        (1, 2) => i_type(Addi, rd, Zero, small),
        (1, 3) if rd == Sp => {
            let offset = gather(word, &[(6, 1, 4), (2, 1, 5), (5, 1, 6), (3, 2, 7), (12, 1, 9)]);
            i_type(Addi, Sp, Sp, sign_extend(nonzero(offset)?, 10))
        }
        (1, 3) => i_type(Lui, rd, Zero, nonzero(small)? << 12),
        (1, 4) => match field(word, 10, 2) {
            0 => i_type(Srli, high, high, shift),
            1 => i_type(Srai, high, high, shift),
            2 => i_type(Andi, high, high, small),
            _ => {
                let selector = gather(word, &[(5, 2, 0), (12, 1, 2)]) as usize;
                Decoded::new(*[Sub, Xor, Or, And, Subw, Addw].get(selector)?, high, high, low, 0)
            }
        },
        (1, 5) => {
            let offset = gather(word, &[(3, 3, 1), (11, 1, 4), (2, 1, 5), (7, 1, 6), (6, 1, 7)])
                + gather(word, &[(9, 2, 8), (8, 1, 10), (12, 1, 11)]);
            i_type(Jal, Zero, Zero, sign_extend(offset, 12))
        }
        (1, funct3 @ (6 | 7)) => {
            let offset = gather(word, &[(3, 2, 1), (10, 2, 3), (2, 1, 5), (5, 2, 6), (12, 1, 8)]);
            s_type(if funct3 == 6 { Beq } else { Bne }, high, Zero, sign_extend(offset, 9))
        }

        (2, 0) => i_type(Slli, rd, rd, shift),
        (2, 1) => i_type(Fld, Register::float(word >> 7), Sp, double_pop()),
        (2, 2) if rd != Zero => {
            i_type(Lw, rd, Sp, gather(word, &[(4, 3, 2), (12, 1, 5), (2, 2, 6)]))
        }
        (2, 3) if rd != Zero => i_type(Ld, rd, Sp, double_pop()),
        (2, 4) => match (field(word, 12, 1), rd, rs2) {
            (0, Zero, Zero) => return None,
            (0, _, Zero) => i_type(Jalr, Zero, rd, 0),
            (0, _, _) => i_type(Addi, rd, rs2, 0),
            (_, Zero, Zero) => Decoded::bare(Ebreak),
            (_, _, Zero) => i_type(Jalr, Ra, rd, 0),
            _ => Decoded::new(Add, rd, rd, rs2, 0),
        },
        (2, 5) => s_type(Sd, Sp, Register::float(word >> 2), double_push()),
        (2, 6) => s_type(Sw, Sp, rs2, gather(word, &[(9, 4, 2), (7, 2, 6)])),
        (2, 7) => s_type(Sd, Sp, rs2, double_push()),
        _ => return None,
    })
}
