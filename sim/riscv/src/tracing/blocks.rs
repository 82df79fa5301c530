//! Basic blocks, as core models and traces see them.
//!
//! A block depends only on the code at its address, and not on what happened to be decoded first.

use hashbrown::HashMap;
use swarmsim_machine::workload::{self, Block, BlockId, Instruction, InstructionClass};

use crate::code::fetch;
use crate::isa::{self, Csr, Decoded, FloatOperation, Kind, Register};
use crate::memory::GuestMemory;

const LONGEST_BLOCK: usize = 128;

#[derive(Debug, Default)]
pub struct Blocks {
    blocks: Vec<Block>,
    /// Lets a block keep its id when the code cache is emptied.
    latest_at: HashMap<u64, BlockId>,
}

impl Blocks {
    #[inline]
    pub fn get(&self, id: BlockId) -> &Block {
        &self.blocks[id.0 as usize]
    }

    /// The block that starts at `address`.
    #[cold]
    pub fn describe(&mut self, memory: &GuestMemory, address: u64) -> BlockId {
        let block = Block { address, instructions: instructions_from(memory, address) };
        if let Some(&id) = self.latest_at.get(&address).filter(|&&id| *self.get(id) == block) {
            return id;
        }
        let id = BlockId(self.blocks.len() as u32);
        self.blocks.push(block);
        self.latest_at.insert(address, id);
        id
    }
}

fn instructions_from(memory: &GuestMemory, mut address: u64) -> Vec<Instruction> {
    use InstructionClass::{Branch, IndirectJump, Jump, System};

    let mut instructions = Vec::new();
    loop {
        // What cannot be fetched is shown as the illegal all-zero instruction, which ends the block.
        let instruction = describe(fetch(memory, address, &(0..u64::MAX)).unwrap_or(0));
        instructions.push(instruction);
        address += u64::from(instruction.bytes);
        let ends_block = matches!(instruction.class, Branch | Jump | IndirectJump | System);
        if ends_block || instructions.len() == LONGEST_BLOCK {
            return instructions;
        }
    }
}

fn describe(word: u32) -> Instruction {
    let decoded = isa::decode(word);
    let (destination, sources) = match decoded.kind {
        Kind::Ecall => (Register::A0, [Register::A7, Register::A0, Register::A1]),
        Kind::Enqueue => (decoded.rd, [decoded.rs1, decoded.rs2, Register::A0]),
        Kind::Single | Kind::Double if is_fused(decoded.float_operation()) => {
            (decoded.rd, [decoded.rs1, decoded.rs2, decoded.rs3()])
        }
        _ => (decoded.rd, [decoded.rs1, decoded.rs2, Register::Zero]),
    };
    Instruction {
        bytes: isa::length(word) as u8,
        class: class(decoded),
        destination: number(destination),
        sources: sources.map(number),
    }
}

/// `x1` to `x31` are 1 to 31, and `f0` to `f31` are 32 to 63.
fn number(register: Register) -> Option<workload::Register> {
    workload::Register::new(register as u8).filter(|_| register != Register::Sink)
}

fn is_fused(operation: FloatOperation) -> bool {
    use FloatOperation::*;
    matches!(
        operation,
        MultiplyAdd | MultiplySubtract | NegatedMultiplySubtract | NegatedMultiplyAdd
    )
}

fn class(decoded: Decoded) -> InstructionClass {
    use Kind::*;
    match decoded.kind {
        Mul | Mulh | Mulhsu | Mulhu | Mulw => InstructionClass::Multiply,
        Divw | Divuw | Remw | Remuw => InstructionClass::Divide32,
        Div | Divu | Rem | Remu => InstructionClass::Divide64,
        Lb | Lh | Lw | Ld | Lbu | Lhu | Lwu | Flw | Fld | LoadReserved => InstructionClass::Load,
        Sb | Sh | Sw | Sd | StoreConditional => InstructionClass::Store,
        AtomicLoad => InstructionClass::Atomic,
        Jal => InstructionClass::Jump,
        Jalr => InstructionClass::IndirectJump,
        Single | Double => float_class(decoded.float_operation()),
        Csrrw | Csrrs | Csrrc if decoded.csr() == Some(Csr::Counter) => InstructionClass::System,
        Ecall | Ebreak | FenceI | Illegal | Enqueue | Service => InstructionClass::System,
        kind if kind.is_branch() => InstructionClass::Branch,
        _ => InstructionClass::Alu,
    }
}

fn float_class(operation: FloatOperation) -> InstructionClass {
    use FloatOperation::*;
    match operation {
        Divide | SquareRoot => InstructionClass::FloatDivide,
        CopySign | CopyNegatedSign | XorSign | Classify | ToBits | FromBits => {
            InstructionClass::Alu
        }
        _ if operation == Multiply || is_fused(operation) => InstructionClass::FloatMultiply,
        _ => InstructionClass::FloatAdd,
    }
}
