//! The decoded form of an instruction.

use bytemuck::Contiguous;
use swarmsim_abi::instruction::Service;

use super::Register;

/// An instruction in eight bytes. Sources that it lacks are `Zero`, and a missing `rd` is `Sink`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decoded {
    pub kind: Kind,
    pub rd: Register,
    pub rs1: Register,
    pub rs2: Register,
    /// The immediate, unless the kind says otherwise.
    pub immediate: i32,
}

#[rustfmt::skip]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Contiguous)]
#[repr(u8)]
pub enum Kind {
    Lui, Auipc,
    Addi, Slti, Sltiu, Xori, Ori, Andi, Slli, Srli, Srai,
    Add, Sub, Sll, Slt, Sltu, Xor, Srl, Sra, Or, And,
    Addiw, Slliw, Srliw, Sraiw, Addw, Subw, Sllw, Srlw, Sraw,
    Mul, Mulh, Mulhsu, Mulhu, Div, Divu, Rem, Remu, Mulw, Divw, Divuw, Remw, Remuw,
    Lb, Lh, Lw, Ld, Lbu, Lhu, Lwu, Flw, Fld,
    Sb, Sh, Sw, Sd,
    // In the code cache, the immediate of a branch or `Jal` is the index of its target.
    Beq, Bne, Blt, Bge, Bltu, Bgeu, Jal, Jalr,
    // The immediate holds an `AtomicOperation` and the width.
    LoadReserved, StoreConditional, AtomicLoad,
    // The immediate holds a `FloatOperation`, the rounding mode and `rs3`.
    Single, Double,
    // The code cache gives the commonest of those a kind of their own.
    AddDouble, SubtractDouble, MultiplyDouble, MultiplyAddDouble, NegatedMultiplySubtractDouble,
    // The immediate holds the CSR's number, then the operand of the immediate forms.
    Csrrw, Csrrs, Csrrc,
    Ecall, Ebreak, FenceI, Illegal,
    /// The immediate holds the flags, then the number of arguments.
    Enqueue,
    /// The immediate is the service's number.
    Service,

    // The rest are not instructions, but steps that the code cache adds.
    /// The second half of an atomic memory operation.
    AtomicStore,
    /// The second half of the print service.
    Print,
    /// Continues at another index, as a branch does.
    Goto,
    /// Continues at the thread's `target` address.
    Resolve,
    /// Ends the task.
    Finish,
}

impl Kind {
    #[inline]
    pub fn is_instruction(self) -> bool {
        (self as u8) < Self::AtomicStore as u8
    }

    /// If so, the code cache holds a step after it.
    #[inline]
    pub fn may_fall_through(self) -> bool {
        !matches!(self, Self::Jal | Self::Jalr | Self::Goto | Self::Resolve | Self::Finish)
    }

    pub fn is_branch(self) -> bool {
        (Self::Beq as u8..=Self::Bgeu as u8).contains(&(self as u8))
    }
}

#[rustfmt::skip]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Contiguous)]
#[repr(u8)]
pub enum AtomicOperation { Swap, Add, Xor, And, Or, Min, Max, MinUnsigned, MaxUnsigned }

#[rustfmt::skip]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Contiguous)]
#[repr(u8)]
pub enum FloatOperation {
    Add, Subtract, Multiply, Divide, SquareRoot,
    MultiplyAdd, MultiplySubtract, NegatedMultiplySubtract, NegatedMultiplyAdd,
    CopySign, CopyNegatedSign, XorSign, Minimum, Maximum,
    Equal, Less, LessOrEqual, Classify,
    ToI32, ToU32, ToI64, ToU64, FromI32, FromU32, FromI64, FromU64, FromOtherFormat,
    ToBits, FromBits,
}

/// The control and status registers of user mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Csr {
    FloatFlags,
    RoundingMode,
    FloatControl,
    /// `cycle`, `time` or `instret`.
    Counter,
}

impl Decoded {
    pub const ILLEGAL: Self = Self::bare(Kind::Illegal);

    /// An instruction with no operands.
    pub const fn bare(kind: Kind) -> Self {
        Self { kind, rd: Register::Sink, rs1: Register::Zero, rs2: Register::Zero, immediate: 0 }
    }

    pub fn new(kind: Kind, rd: Register, rs1: Register, rs2: Register, immediate: i32) -> Self {
        let rd = if rd == Register::Zero { Register::Sink } else { rd };
        Self { kind, rd, rs1, rs2, immediate }
    }

    /// The step that follows this one within the same instruction.
    pub fn second_half(self) -> Option<Self> {
        match self.kind {
            Kind::AtomicLoad => Some(Self { kind: Kind::AtomicStore, ..self }),
            Kind::Service if self.service() == Service::Print => {
                Some(Self { kind: Kind::Print, ..self })
            }
            _ => None,
        }
    }

    pub fn atomic_immediate(operation: AtomicOperation, size: u8) -> i32 {
        i32::from_le_bytes([operation as u8, size, 0, 0])
    }

    pub fn atomic_operation(self) -> AtomicOperation {
        AtomicOperation::from_integer(self.immediate as u8).expect("the decoder packed it")
    }

    #[inline]
    pub fn atomic_size(self) -> u8 {
        (self.immediate >> 8) as u8
    }

    pub fn float_immediate(operation: FloatOperation, rounding: u32, rs3: u32) -> i32 {
        i32::from_le_bytes([operation as u8, rounding as u8, rs3 as u8, 0])
    }

    #[inline]
    pub fn float_operation(self) -> FloatOperation {
        FloatOperation::from_integer(self.immediate as u8).expect("the decoder packed it")
    }

    /// The `rm` field, which is 0 for operations that have none.
    #[inline]
    pub fn rounding_field(self) -> u8 {
        (self.immediate >> 8) as u8
    }

    #[inline]
    pub fn rs3(self) -> Register {
        Register::float(self.immediate as u32 >> 16)
    }

    pub fn csr(self) -> Option<Csr> {
        match self.immediate & 0xfff {
            0x001 => Some(Csr::FloatFlags),
            0x002 => Some(Csr::RoundingMode),
            0x003 => Some(Csr::FloatControl),
            0xc00..=0xc02 => Some(Csr::Counter),
            _ => None,
        }
    }

    /// What lies above the 12-bit field: a CSR instruction's operand, or an enqueue's arity.
    #[inline]
    pub fn small_operand(self) -> u8 {
        (self.immediate >> 12) as u8
    }

    #[inline]
    pub fn service(self) -> Service {
        Service::ALL[self.immediate as usize]
    }
}
