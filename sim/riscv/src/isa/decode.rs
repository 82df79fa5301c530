//! The 32-bit encodings, other than floating-point arithmetic.

use swarmsim_abi::MAX_TASK_ARGUMENTS;
use swarmsim_abi::instruction::{OPCODE as CUSTOM_0, SERVICE_FUNCT3, Service};

use super::Kind::{self, *};
use super::Register::Zero;
use super::{AtomicOperation, Csr, Decoded, Register};
use super::{compressed, decode_float, field, gather, sign_extend};

/// The bytes in the instruction whose low bits are those of `word`.
#[inline]
pub fn length(word: u32) -> u64 {
    if word & 3 == 3 { 4 } else { 2 }
}

pub fn decode(word: u32) -> Decoded {
    let decoded = if length(word) == 2 { compressed::decode(word) } else { decode_full(word) };
    decoded.unwrap_or(Decoded::ILLEGAL)
}

fn decode_full(word: u32) -> Option<Decoded> {
    let [rd, rs1, rs2] = [7, 15, 20].map(|low| Register::integer(word >> low));
    let (funct3, funct7) = (field(word, 12, 3), word >> 25);
    let store_offset = sign_extend(gather(word, &[(7, 5, 0), (25, 7, 5)]), 12);

    let r_type = |kind| Decoded::new(kind, rd, rs1, rs2, 0);
    let i_type = |kind| Decoded::new(kind, rd, rs1, Zero, word as i32 >> 20);
    let shift = |kind| Decoded::new(kind, rd, rs1, Zero, field(word, 20, 6) as i32);
    let s_type = |kind| Decoded::new(kind, Zero, rs1, rs2, store_offset);
    let u_type = |kind| Decoded::new(kind, rd, Zero, Zero, word as i32 & !0xfff);

    Some(match word & 0x7f {
        0x37 => u_type(Lui),
        0x17 => u_type(Auipc),
        0x6f => {
            let offset = gather(word, &[(21, 10, 1), (20, 1, 11), (12, 8, 12), (31, 1, 20)]);
            Decoded::new(Jal, rd, Zero, Zero, sign_extend(offset, 21))
        }
        0x67 if funct3 == 0 => i_type(Jalr),
        0x63 => {
            let kinds =
                [Some(Beq), Some(Bne), None, None, Some(Blt), Some(Bge), Some(Bltu), Some(Bgeu)];
            let offset = gather(word, &[(8, 4, 1), (25, 6, 5), (7, 1, 11), (31, 1, 12)]);
            Decoded::new(kinds[funct3 as usize]?, Zero, rs1, rs2, sign_extend(offset, 13))
        }
        0x03 => i_type(*[Lb, Lh, Lw, Ld, Lbu, Lhu, Lwu].get(funct3 as usize)?),
        0x23 => s_type(*[Sb, Sh, Sw, Sd].get(funct3 as usize)?),
        0x07 if funct3 == 2 => Decoded { rd: Register::float(word >> 7), ..i_type(Flw) },
        0x07 if funct3 == 3 => Decoded { rd: Register::float(word >> 7), ..i_type(Fld) },
        0x27 if funct3 == 2 => Decoded { rs2: Register::float(word >> 20), ..s_type(Sw) },
        0x27 if funct3 == 3 => Decoded { rs2: Register::float(word >> 20), ..s_type(Sd) },
        0x13 => match (funct3, word >> 26) {
            (0, _) => i_type(Addi),
            (2, _) => i_type(Slti),
            (3, _) => i_type(Sltiu),
            (4, _) => i_type(Xori),
            (6, _) => i_type(Ori),
            (7, _) => i_type(Andi),
            (1, 0x00) => shift(Slli),
            (5, 0x00) => shift(Srli),
            (5, 0x10) => shift(Srai),
            _ => return None,
        },
        0x1b => match (funct3, funct7) {
            (0, _) => i_type(Addiw),
            (1, 0x00) => shift(Slliw),
            (5, 0x00) => shift(Srliw),
            (5, 0x20) => shift(Sraiw),
            _ => return None,
        },
        0x33 => r_type(match (funct3, funct7) {
            (_, 0x00) => [Add, Sll, Slt, Sltu, Xor, Srl, Or, And][funct3 as usize],
            (_, 0x01) => [Mul, Mulh, Mulhsu, Mulhu, Div, Divu, Rem, Remu][funct3 as usize],
            (0, 0x20) => Sub,
            (5, 0x20) => Sra,
            _ => return None,
        }),
        0x3b => r_type(match (funct3, funct7) {
            (0, 0x00) => Addw,
            (1, 0x00) => Sllw,
            (5, 0x00) => Srlw,
            (0, 0x20) => Subw,
            (5, 0x20) => Sraw,
            (0, 0x01) => Mulw,
            (4..=7, 0x01) => [Divw, Divuw, Remw, Remuw][funct3 as usize - 4],
            _ => return None,
        }),
        // Each thread's accesses take effect in program order, so a fence has nothing to do.
        0x0f if funct3 == 0 => Decoded::bare(Addi),
        0x0f if funct3 == 1 => Decoded::bare(FenceI),
        0x2f => atomic(word, r_type(AtomicLoad))?,
        0x73 if word == 0x0000_0073 => Decoded::bare(Ecall),
        0x73 if word == 0x0010_0073 => Decoded::bare(Ebreak),
        0x73 => csr_access(word, rd, rs1)?,
        0x43 | 0x47 | 0x4b | 0x4f | 0x53 => decode_float::decode(word)?,
        CUSTOM_0 if funct3 == SERVICE_FUNCT3 => service(funct7, r_type(Kind::Service))?,
        CUSTOM_0 if funct3 as usize <= MAX_TASK_ARGUMENTS => {
            Decoded { immediate: store_offset & 0xfff | (funct3 as i32) << 12, ..s_type(Enqueue) }
        }
        _ => return None,
    })
}

fn atomic(word: u32, operands: Decoded) -> Option<Decoded> {
    let size = match field(word, 12, 3) {
        2 => 4,
        3 => 8,
        _ => return None,
    };
    let (kind, operation) = match word >> 27 {
        0x00 => (AtomicLoad, AtomicOperation::Add),
        0x01 => (AtomicLoad, AtomicOperation::Swap),
        0x02 if operands.rs2 == Zero => (LoadReserved, AtomicOperation::Swap),
        0x03 => (StoreConditional, AtomicOperation::Swap),
        0x04 => (AtomicLoad, AtomicOperation::Xor),
        0x08 => (AtomicLoad, AtomicOperation::Or),
        0x0c => (AtomicLoad, AtomicOperation::And),
        0x10 => (AtomicLoad, AtomicOperation::Min),
        0x14 => (AtomicLoad, AtomicOperation::Max),
        0x18 => (AtomicLoad, AtomicOperation::MinUnsigned),
        0x1c => (AtomicLoad, AtomicOperation::MaxUnsigned),
        _ => return None,
    };
    Some(Decoded { kind, immediate: Decoded::atomic_immediate(operation, size), ..operands })
}

fn csr_access(word: u32, rd: Register, rs1: Register) -> Option<Decoded> {
    let kind = [None, Some(Csrrw), Some(Csrrs), Some(Csrrc)][field(word, 12, 2) as usize]?;
    let decoded = if field(word, 14, 1) == 0 {
        Decoded::new(kind, rd, rs1, Zero, gather(word, &[(20, 12, 0)]))
    } else {
        Decoded::new(kind, rd, Zero, Zero, gather(word, &[(20, 12, 0), (15, 5, 12)]))
    };
    let writes = kind == Csrrw || rs1 != Zero;
    (decoded.csr()? != Csr::Counter || !writes).then_some(decoded)
}

/// Drops the operands that the service ignores, so that they carry no dependence.
fn service(number: u32, operands: Decoded) -> Option<Decoded> {
    let Decoded { kind, rd, rs1, rs2, .. } = operands;
    let (rd, rs1, rs2) = match Service::ALL.get(number as usize)? {
        Service::Allocate => (rd, rs1, rs2),
        Service::BlockSize => (rd, rs1, Zero),
        Service::Print => (Zero, rs1, rs2),
        Service::Deepen | Service::Free => (Zero, rs1, Zero),
        Service::Timestamp
        | Service::SuperTimestamp
        | Service::ThreadId
        | Service::ThreadCount
        | Service::TileId
        | Service::TileCount
        | Service::Timed => (rd, Zero, Zero),
        _ => (Zero, Zero, Zero),
    };
    Some(Decoded::new(kind, rd, rs1, rs2, number as i32))
}
