//! What one instruction can do.

use crate::llvm::{Opcode::*, Value};

/// The bits of LLVM's `memory` attribute that allow writes which a load could see.
const VISIBLE_WRITES: u64 = 0b10_00_10;

/// LLVM's `memory(inaccessiblemem: readwrite)`.
pub const NO_PROGRAM_MEMORY: u64 = 0b00_11_00;

/// LLVM's `memory(readwrite)`.
pub const ALL_MEMORY: u64 = 0b11_11_11;

/// The functions of `runtime/lists.c`. The name of the first goes on with the size of an item.
pub const APPEND: &str = "__t4_append";
pub const GATHER: &str = "__t4_gather";

/// Tags a call that appends with the number of iterations that share its bucket.
pub const BUCKET: &str = "t4.bucket";

/// Marks a load that nothing in its innermost loop can change.
pub const UNDISTURBED: &str = "t4.undisturbed";

/// The functions whose calls mark the ends of a `T4_TASK`. Each takes the task's number.
pub const TASK_BEGIN: &str = "t4.task.begin";
pub const TASK_END: &str = "t4.task.end";

pub fn calls(instruction: Value, name: &str) -> bool {
    instruction.callee().is_some_and(|callee| callee.name() == name)
}

/// Whether it appends to a list that has been privatised.
pub fn appends(instruction: Value) -> bool {
    instruction.tag(BUCKET).is_some()
}

/// Whether it only computes a value from its operands, and is defined for all of them.
pub fn is_pure(instruction: Value) -> bool {
    match instruction.opcode() {
        Some(
            LLVMAdd | LLVMSub | LLVMMul | LLVMShl | LLVMLShr | LLVMAShr | LLVMAnd | LLVMOr
            | LLVMXor | LLVMFAdd | LLVMFSub | LLVMFMul | LLVMFDiv | LLVMFNeg | LLVMICmp | LLVMFCmp
            | LLVMSelect | LLVMGetElementPtr | LLVMTrunc | LLVMZExt | LLVMSExt | LLVMFPToUI
            | LLVMFPToSI | LLVMUIToFP | LLVMSIToFP | LLVMFPTrunc | LLVMFPExt | LLVMPtrToInt
            | LLVMIntToPtr | LLVMBitCast | LLVMFreeze | LLVMExtractValue | LLVMInsertValue,
        ) => true,
        Some(LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem) => {
            instruction.operand(1).as_integer().is_some_and(|divisor| divisor > 0)
        }
        Some(LLVMCall) => instruction
            .callee()
            .is_some_and(|callee| callee.is_intrinsic() && callee.has("speculatable")),
        _ => false,
    }
}

pub fn is_plain_load(instruction: Value) -> bool {
    instruction.is(LLVMLoad) && instruction.is_plain_access()
}

pub fn is_lifetime_marker(instruction: Value) -> bool {
    instruction.calls_intrinsic("lifetime.")
}

/// Whether it must wait for everything before it in the program.
pub fn is_ordered(instruction: Value) -> bool {
    let is_control = matches!(
        instruction.opcode(),
        Some(LLVMPHI | LLVMBr | LLVMSwitch | LLVMRet | LLVMUnreachable | LLVMAlloca)
    );
    !is_control && !is_pure(instruction)
}

pub fn may_write(instruction: Value) -> bool {
    match instruction.opcode() {
        Some(LLVMLoad) => !instruction.is_plain_access(),
        Some(LLVMCall | LLVMInvoke) => {
            let memory = instruction.callee().and_then(|callee| callee.attribute("memory"));
            memory.is_none_or(|memory| memory & VISIBLE_WRITES != 0)
        }
        Some(LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem | LLVMFRem) => false,
        _ => is_ordered(instruction),
    }
}

/// The scalar type that C's aliasing rules give an access, unless that is `char`.
fn accessed_type(access: Value) -> Option<Value> {
    let scalar = *access.metadata("tbaa")?.children().get(1)?;
    match scalar.children()[..] {
        [_, parent, _] if parent.label() == "omnipotent char" => Some(scalar),
        _ => None,
    }
}

/// Whether `instruction` might change what `load` reads.
pub fn may_clobber(instruction: Value, load: Value) -> bool {
    let types = accessed_type(instruction).zip(accessed_type(load));
    // C and C++ files name one type under two roots, so both the names and the roots are compared.
    let differ = types.is_some_and(|(stored, loaded)| {
        stored.label() != loaded.label() && stored.children()[1] == loaded.children()[1]
    });
    may_write(instruction) && !(instruction.is(LLVMStore) && differ)
}

pub fn may_throw(call: Value) -> bool {
    !call.call_has("nounwind") && call.called().as_assembly().is_none()
}

/// Whether it is a `memcpy` or `memset` that may be split, and so has a length as operand 2.
pub fn is_copy_or_fill(instruction: Value) -> bool {
    instruction
        .intrinsic()
        .is_some_and(|name| name == "memcpy.p0.p0.i64" || name == "memset.p0.i64")
        && instruction.operand(3).as_integer() == Some(0)
}
