//! Writing instructions. Operations on constants fold at once.

use llvm_sys::core::*;
use llvm_sys::prelude::*;

use super::{Block, Function, Module, NO_NAME, Opcode, Predicate, Type, Value};

#[derive(Debug)]
pub struct Builder {
    raw: LLVMBuilderRef,
    pub module: Module,
}

impl Drop for Builder {
    fn drop(&mut self) {
        ffi!(LLVMDisposeBuilder(self.raw));
    }
}

fn raw_list(values: &[Value]) -> (*mut LLVMValueRef, u32) {
    (values.as_ptr().cast_mut().cast(), values.len() as u32)
}

impl Builder {
    pub fn at_end(block: Block) -> Self {
        let module = block.function().module();
        let builder = Self { raw: ffi!(LLVMCreateBuilderInContext(module.context())), module };
        builder.move_to(block);
        builder
    }

    /// What it writes takes the instruction's place in the source.
    pub fn before(instruction: Value) -> Self {
        let builder = Self::at_end(instruction.parent());
        ffi!(LLVMPositionBuilderBefore(builder.raw, instruction.0));
        builder
    }

    pub fn move_to(&self, block: Block) {
        ffi!(LLVMPositionBuilderAtEnd(self.raw, block.0));
    }

    pub fn block(&self) -> Block {
        Block(ffi!(LLVMGetInsertBlock(self.raw)))
    }

    /// Adds an empty block to the function.
    pub fn new_block(&self) -> Block {
        self.block().function().add_block()
    }

    /// Writes a copy of an instruction, with the same operands.
    pub fn copy(&self, instruction: Value) -> Value {
        let copy = ffi!(LLVMInstructionClone(instruction.0));
        ffi!(LLVMInsertIntoBuilder(self.raw, copy));
        Value(copy)
    }

    /// Moves an instruction here.
    pub fn take(&self, instruction: Value) {
        ffi!(LLVMInstructionRemoveFromParent(instruction.0));
        ffi!(LLVMInsertIntoBuilder(self.raw, instruction.0));
    }

    pub fn word(&self, value: u64) -> Value {
        self.module.word(value)
    }

    pub fn binary(&self, opcode: Opcode, left: Value, right: Value) -> Value {
        Value(ffi!(LLVMBuildBinOp(self.raw, opcode, left.0, right.0, NO_NAME)))
    }

    pub fn add(&self, left: Value, right: Value) -> Value {
        self.binary(Opcode::LLVMAdd, left, right)
    }

    pub fn sub(&self, left: Value, right: Value) -> Value {
        self.binary(Opcode::LLVMSub, left, right)
    }

    pub fn mul(&self, left: Value, right: Value) -> Value {
        self.binary(Opcode::LLVMMul, left, right)
    }

    pub fn and(&self, left: Value, right: Value) -> Value {
        self.binary(Opcode::LLVMAnd, left, right)
    }

    pub fn compare(&self, predicate: Predicate, left: Value, right: Value) -> Value {
        Value(ffi!(LLVMBuildICmp(self.raw, predicate, left.0, right.0, NO_NAME)))
    }

    pub fn is_zero(&self, value: Value) -> Value {
        self.compare(Predicate::LLVMIntEQ, value, value.ty().zero())
    }

    pub fn select(&self, condition: Value, yes: Value, no: Value) -> Value {
        Value(ffi!(LLVMBuildSelect(self.raw, condition.0, yes.0, no.0, NO_NAME)))
    }

    /// Makes any undefined bits of `value` merely arbitrary.
    pub fn freeze(&self, value: Value) -> Value {
        match value.as_integer() {
            Some(_) => value,
            None => self.instruction_for(value),
        }
    }

    /// An instruction that yields `value`, even if that is a constant.
    pub fn instruction_for(&self, value: Value) -> Value {
        Value(ffi!(LLVMBuildFreeze(self.raw, value.0, NO_NAME)))
    }

    fn cast(&self, opcode: Opcode, value: Value, to: Type) -> Value {
        Value(ffi!(LLVMBuildCast(self.raw, opcode, value.0, to.0, NO_NAME)))
    }

    /// Truncates or extends an integer.
    pub fn resize(&self, value: Value, to: Type, signed: bool) -> Value {
        Value(ffi!(LLVMBuildIntCast2(self.raw, value.0, to.0, signed.into(), NO_NAME)))
    }

    /// The bits of a scalar that fits a register, as an integer of the same width.
    pub fn bits(&self, value: Value) -> Value {
        let to = self.module.integer(value.ty().register_bits().expect("it fits a register"));
        let opcode =
            if value.ty().is_pointer() { Opcode::LLVMPtrToInt } else { Opcode::LLVMBitCast };
        self.cast(opcode, value, to)
    }

    /// The bits of a scalar, extended with zeroes to 64.
    pub fn pack(&self, value: Value) -> Value {
        self.resize(self.bits(value), self.module.integer(64), false)
    }

    /// The scalar in the low bits of `word`.
    pub fn unpack(&self, word: Value, to: Type) -> Value {
        let width = self.module.integer(to.register_bits().expect("it fits a register"));
        let opcode = if to.is_pointer() { Opcode::LLVMIntToPtr } else { Opcode::LLVMBitCast };
        self.cast(opcode, self.resize(word, width, false), to)
    }

    /// `pointer` plus `bytes`, which may leave its object.
    pub fn advance(&self, pointer: Value, mut bytes: Value) -> Value {
        let byte = self.module.integer(8).0;
        Value(ffi!(LLVMBuildGEP2(self.raw, byte, pointer.0, &mut bytes.0, 1, NO_NAME)))
    }

    pub fn offset(&self, pointer: Value, bytes: u64) -> Value {
        self.advance(pointer, self.word(bytes))
    }

    pub fn alloca(&self, of: Type) -> Value {
        Value(ffi!(LLVMBuildAlloca(self.raw, of.0, NO_NAME)))
    }

    pub fn load(&self, of: Type, address: Value) -> Value {
        Value(ffi!(LLVMBuildLoad2(self.raw, of.0, address.0, NO_NAME)))
    }

    pub fn store(&self, value: Value, address: Value) -> Value {
        Value(ffi!(LLVMBuildStore(self.raw, value.0, address.0)))
    }

    pub fn extract(&self, structure: Value, field: u32) -> Value {
        Value(ffi!(LLVMBuildExtractValue(self.raw, structure.0, field, NO_NAME)))
    }

    pub fn insert(&self, structure: Value, field: u32, value: Value) -> Value {
        Value(ffi!(LLVMBuildInsertValue(self.raw, structure.0, value.0, field, NO_NAME)))
    }

    pub fn phi(&self, of: Type, incoming: &[(Value, Block)]) -> Value {
        let phi = Value(ffi!(LLVMBuildPhi(self.raw, of.0, NO_NAME)));
        incoming.iter().for_each(|&(value, block)| phi.add_incoming(value, block));
        phi
    }

    pub fn call_value(&self, signature: Type, callee: Value, arguments: &[Value]) -> Value {
        let (start, count) = raw_list(arguments);
        Value(ffi!(LLVMBuildCall2(self.raw, signature.0, callee.0, start, count, NO_NAME)))
    }

    pub fn call(&self, callee: Function, arguments: &[Value]) -> Value {
        let call = self.call_value(callee.signature(), callee.value(), arguments);
        ffi!(LLVMSetInstructionCallConv(call.0, LLVMGetFunctionCallConv(callee.0)));
        call
    }

    /// Calls a function by name, declaring it if need be.
    pub fn call_named(&self, name: &str, result: Type, arguments: &[Value]) -> Value {
        let parameters: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
        self.call(self.module.declare(name, result.function(&parameters)), arguments)
    }

    pub fn invoke(
        &self,
        signature: Type,
        callee: Value,
        arguments: &[Value],
        [normal, unwind]: [Block; 2],
    ) -> Value {
        let ((start, count), raw, ty) = (raw_list(arguments), self.raw, signature.0);
        Value(ffi!(LLVMBuildInvoke2(raw, ty, callee.0, start, count, normal.0, unwind.0, NO_NAME)))
    }

    /// Yields the exception and the selector of the clause that matched.
    pub fn landing_pad(&self, personality: Value, clauses: &[Value]) -> Value {
        let of = self.module.structure(&[self.module.pointer(), self.module.integer(32)]);
        let pad = ffi!(LLVMBuildLandingPad(self.raw, of.0, personality.0, 0, NO_NAME));
        clauses.iter().for_each(|clause| ffi!(LLVMAddClause(pad, clause.0)));
        Value(pad)
    }

    pub fn jump(&self, to: Block) {
        ffi!(LLVMBuildBr(self.raw, to.0));
    }

    pub fn branch(&self, condition: Value, yes: Block, no: Block) {
        ffi!(LLVMBuildCondBr(self.raw, condition.0, yes.0, no.0));
    }

    /// Writes a block, which `write` must end, to run if `condition` holds, and goes on in another.
    pub fn leave_if(&self, condition: Value, write: impl FnOnce()) {
        let (yes, no) = (self.new_block(), self.new_block());
        self.branch(condition, yes, no);
        self.move_to(yes);
        write();
        self.move_to(no);
    }

    /// Writes code to run only if `condition` holds, and goes on in a new block.
    pub fn only_if(&self, condition: Value, write: impl FnOnce()) {
        let (yes, after) = (self.new_block(), self.new_block());
        self.branch(condition, yes, after);
        self.move_to(yes);
        write();
        self.jump(after);
        self.move_to(after);
    }

    /// Returns `value`, or nothing if its type is void.
    pub fn ret(&self, value: Value) {
        if value.ty().is_void() {
            self.ret_void();
        } else {
            ffi!(LLVMBuildRet(self.raw, value.0));
        }
    }

    pub fn ret_void(&self) {
        ffi!(LLVMBuildRetVoid(self.raw));
    }

    /// Returns zero, or nothing, as the function's type requires.
    pub fn ret_zero(&self) {
        match self.block().function().signature().result() {
            result if result.is_void() => self.ret_void(),
            result => self.ret(result.zero()),
        }
    }

    pub fn unreachable(&self) {
        ffi!(LLVMBuildUnreachable(self.raw));
    }
}
