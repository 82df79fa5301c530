//! Instructions, parameters and constants.

use std::ptr::null_mut;

use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::{LLVMAttributeFunctionIndex, LLVMFastMathAllowReassoc};

use super::function::{attribute_kind, enum_attribute, string_attribute};
use super::{Block, Function, Opcode, Predicate, Type, list, text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(transparent)]
pub struct Value(pub(super) LLVMValueRef);

impl Value {
    pub(super) fn new(raw: LLVMValueRef) -> Option<Self> {
        (!raw.is_null()).then_some(Self(raw))
    }

    pub(super) fn is_a(self, test: unsafe extern "C" fn(LLVMValueRef) -> LLVMValueRef) -> bool {
        !ffi!(test(self.0)).is_null()
    }

    pub(super) fn context(self) -> LLVMContextRef {
        ffi!(LLVMGetTypeContext(self.ty().0))
    }

    pub fn ty(self) -> Type {
        Type(ffi!(LLVMTypeOf(self.0)))
    }

    /// `None` for anything but an instruction.
    pub fn opcode(self) -> Option<Opcode> {
        self.is_a(LLVMIsAInstruction).then(|| ffi!(LLVMGetInstructionOpcode(self.0)))
    }

    pub fn is(self, opcode: Opcode) -> bool {
        self.opcode() == Some(opcode)
    }

    pub fn is_phi(self) -> bool {
        self.is(Opcode::LLVMPHI)
    }

    /// Whether it belongs to one function, as instructions and parameters do.
    pub fn is_local(self) -> bool {
        self.is_a(LLVMIsAInstruction) || self.is_a(LLVMIsAArgument)
    }

    pub fn is_parameter(self) -> bool {
        self.is_a(LLVMIsAArgument)
    }

    pub fn is_parameter_with(self, attribute: &str) -> bool {
        let Some(function) =
            self.is_parameter().then(|| Function(ffi!(LLVMGetParamParent(self.0))))
        else {
            return false;
        };
        let position = function.parameters().iter().position(|&it| it == self);
        position.is_some_and(|position| function.parameter_has(position, attribute))
    }

    pub fn is_block_address(self) -> bool {
        self.is_a(LLVMIsABlockAddress)
    }

    pub fn as_block(self) -> Option<Block> {
        self.is_a(LLVMIsABasicBlock).then(|| Block(ffi!(LLVMValueAsBasicBlock(self.0))))
    }

    pub fn as_function(self) -> Option<Function> {
        self.is_a(LLVMIsAFunction).then_some(Function(self.0))
    }

    /// The signed value of an integer constant of up to 64 bits.
    pub fn as_integer(self) -> Option<i64> {
        (self.is_a(LLVMIsAConstantInt) && self.ty().register_bits().is_some())
            .then(|| ffi!(LLVMConstIntGetSExtValue(self.0)))
    }

    /// The text of inline assembly.
    pub fn as_assembly(self) -> Option<String> {
        self.is_a(LLVMIsAInlineAsm)
            .then(|| text(|length| ffi!(LLVMGetInlineAsmAsmString(self.0, length))))
    }

    /// The text of a constant string, with its final null.
    pub fn as_string(self) -> Option<String> {
        (self.is_a(LLVMIsAConstantDataArray) && ffi!(LLVMIsConstantString(self.0)) != 0)
            .then(|| text(|length| ffi!(LLVMGetAsString(self.0, length))))
    }

    pub fn users(self) -> Vec<Self> {
        list(ffi!(LLVMGetFirstUse(self.0)), LLVMGetNextUse, |used| Self(ffi!(LLVMGetUser(used))))
    }

    pub fn is_used(self) -> bool {
        !ffi!(LLVMGetFirstUse(self.0)).is_null()
    }

    pub fn replace_with(self, other: Self) {
        ffi!(LLVMReplaceAllUsesWith(self.0, other.0));
    }

    pub fn operand(self, index: usize) -> Self {
        Self(ffi!(LLVMGetOperand(self.0, index as u32)))
    }

    pub fn operands(self) -> Vec<Self> {
        (0..ffi!(LLVMGetNumOperands(self.0)) as usize).map(|index| self.operand(index)).collect()
    }

    pub fn set_operand(self, index: usize, value: Self) {
        ffi!(LLVMSetOperand(self.0, index as u32, value.0));
    }

    pub fn replace_operand(self, old: Self, new: Self) {
        for (index, operand) in self.operands().into_iter().enumerate() {
            if operand == old {
                self.set_operand(index, new);
            }
        }
    }

    /// The block of an instruction.
    pub fn block(self) -> Option<Block> {
        self.is_a(LLVMIsAInstruction).then(|| Block(ffi!(LLVMGetInstructionParent(self.0))))
    }

    /// The block of what is known to be an instruction.
    pub fn parent(self) -> Block {
        self.block().expect("it is an instruction")
    }

    /// The instruction after one that is not a terminator.
    pub fn next(self) -> Self {
        Self::new(ffi!(LLVMGetNextInstruction(self.0))).expect("blocks end in terminators")
    }

    pub fn previous(self) -> Option<Self> {
        Self::new(ffi!(LLVMGetPreviousInstruction(self.0)))
    }

    /// Deletes an instruction. Whatever still uses it gets poison.
    pub fn erase(self) {
        if !self.ty().is_void() {
            self.replace_with(self.ty().poison());
        }
        ffi!(LLVMInstructionEraseFromParent(self.0));
    }

    pub fn incoming(self) -> Vec<(Self, Block)> {
        let entry = |index| {
            ffi!((
                Self(LLVMGetIncomingValue(self.0, index)),
                Block(LLVMGetIncomingBlock(self.0, index))
            ))
        };
        (0..ffi!(LLVMCountIncoming(self.0))).map(entry).collect()
    }

    pub fn incoming_from(self, block: Block) -> Self {
        let entry = self.incoming().into_iter().find(|&(_, from)| from == block);
        entry.expect("a phi has a value for each predecessor").0
    }

    pub fn add_incoming(self, mut value: Self, mut block: Block) {
        ffi!(LLVMAddIncoming(self.0, &mut value.0, &mut block.0, 1));
    }

    pub fn predicate(self) -> Predicate {
        ffi!(LLVMGetICmpPredicate(self.0))
    }

    /// The condition of a two-way branch.
    pub fn condition(self) -> Option<Self> {
        (self.is(Opcode::LLVMBr) && ffi!(LLVMIsConditional(self.0)) != 0).then(|| self.operand(0))
    }

    pub fn allocated_type(self) -> Type {
        Type(ffi!(LLVMGetAllocatedType(self.0)))
    }

    pub fn alignment(self) -> u64 {
        ffi!(LLVMGetAlignment(self.0)).into()
    }

    /// The type that a `getelementptr` indexes.
    pub fn indexed_type(self) -> Type {
        Type(ffi!(LLVMGetGEPSourceElementType(self.0)))
    }

    /// Whether a load or store is neither volatile nor atomic.
    pub fn is_plain_access(self) -> bool {
        ffi!(LLVMGetVolatile(self.0)) == 0
            && ffi!(LLVMGetOrdering(self.0))
                == llvm_sys::LLVMAtomicOrdering::LLVMAtomicOrderingNotAtomic
    }

    pub fn is_disjoint_or(self) -> bool {
        self.is(Opcode::LLVMOr) && ffi!(LLVMGetIsDisjoint(self.0)) != 0
    }

    /// Whether an addition promises to stay in the range of signed, or else unsigned, numbers.
    pub fn never_wraps(self, signed: bool) -> bool {
        self.is(Opcode::LLVMAdd)
            && ffi!(if signed { LLVMGetNSW(self.0) } else { LLVMGetNUW(self.0) }) != 0
    }

    pub fn may_reassociate(self) -> bool {
        ffi!(LLVMCanValueUseFastMathFlags(self.0)) != 0
            && ffi!(LLVMGetFastMathFlags(self.0)) & LLVMFastMathAllowReassoc != 0
    }

    /// Withdraws any promise that arithmetic does not overflow or meet an infinity.
    pub fn allow_overflow(self) {
        if matches!(self.opcode(), Some(Opcode::LLVMAdd | Opcode::LLVMSub | Opcode::LLVMMul)) {
            ffi!(LLVMSetNSW(self.0, 0));
            ffi!(LLVMSetNUW(self.0, 0));
        } else if ffi!(LLVMCanValueUseFastMathFlags(self.0)) != 0 {
            let flags = ffi!(LLVMGetFastMathFlags(self.0)) & !llvm_sys::LLVMFastMathNoInfs;
            ffi!(LLVMSetFastMathFlags(self.0, flags));
        }
    }

    /// A landing pad's catch clauses, and its filters, which are arrays.
    pub fn clauses(self) -> Vec<Self> {
        self.operands()
    }

    pub fn is_call(self) -> bool {
        matches!(self.opcode(), Some(Opcode::LLVMCall | Opcode::LLVMInvoke))
    }

    pub fn called(self) -> Self {
        Self(ffi!(LLVMGetCalledValue(self.0)))
    }

    pub fn set_called(self, callee: Function) {
        self.set_operand(self.operands().len() - 1, callee.value());
    }

    pub fn called_type(self) -> Type {
        Type(ffi!(LLVMGetCalledFunctionType(self.0)))
    }

    /// The function that this instruction calls directly, with the right signature.
    pub fn callee(self) -> Option<Function> {
        let callee = self.is_call().then(|| self.called().as_function())??;
        (callee.signature() == self.called_type()).then_some(callee)
    }

    /// The name of the intrinsic that this instruction calls, after `llvm.`.
    pub fn intrinsic(self) -> Option<String> {
        let callee = self.callee().filter(|callee| callee.is_intrinsic())?;
        Some(callee.name().split_off("llvm.".len()))
    }

    pub fn calls_intrinsic(self, prefix: &str) -> bool {
        self.intrinsic().is_some_and(|name| name.starts_with(prefix))
    }

    pub fn arguments(self) -> Vec<Self> {
        (0..ffi!(LLVMGetNumArgOperands(self.0)) as usize).map(|index| self.operand(index)).collect()
    }

    pub fn is_must_tail(self) -> bool {
        self.is(Opcode::LLVMCall)
            && ffi!(LLVMGetTailCallKind(self.0))
                == llvm_sys::LLVMTailCallKind::LLVMTailCallKindMustTail
    }

    /// Whether a call, or its callee, has an attribute such as `nounwind`.
    pub fn call_has(self, attribute: &str) -> bool {
        let (index, kind) = (LLVMAttributeFunctionIndex, attribute_kind(attribute));
        !ffi!(LLVMGetCallSiteEnumAttribute(self.0, index, kind)).is_null()
            || self.called().as_function().is_some_and(|callee| callee.has(attribute))
    }

    /// The same, for an attribute of its result.
    pub fn result_has(self, attribute: &str) -> bool {
        let (index, kind) = (llvm_sys::LLVMAttributeReturnIndex, attribute_kind(attribute));
        let of_callee = |callee: Function| ffi!(LLVMGetEnumAttributeAtIndex(callee.0, index, kind));
        !ffi!(LLVMGetCallSiteEnumAttribute(self.0, index, kind)).is_null()
            || self.callee().is_some_and(|callee| !of_callee(callee).is_null())
    }

    pub fn add_to_call(self, attribute: &str, value: u64) {
        let attribute = enum_attribute(self.context(), attribute, value);
        ffi!(LLVMAddCallSiteAttribute(self.0, LLVMAttributeFunctionIndex, attribute));
    }

    /// A note that a pass left on a call. Copies of the call keep it.
    pub fn tag(self, key: &str) -> Option<String> {
        let (index, name, length) = (LLVMAttributeFunctionIndex, key.as_ptr(), key.len() as u32);
        let find = || ffi!(LLVMGetCallSiteStringAttribute(self.0, index, name.cast(), length));
        let tag = self.is_call().then(find).filter(|tag| !tag.is_null())?;
        Some(text(|length| ffi!(LLVMGetStringAttributeValue(tag, length))))
    }

    pub fn set_tag(self, key: &str, value: &str) {
        let attribute = string_attribute(self.context(), key, value);
        ffi!(LLVMAddCallSiteAttribute(self.0, LLVMAttributeFunctionIndex, attribute));
    }

    /// Makes a call pass its arguments and result as `model` does.
    pub fn copy_convention(self, model: Self) {
        ffi!(LLVMSetInstructionCallConv(self.0, LLVMGetInstructionCallConv(model.0)));
        for index in 0..=model.arguments().len() as u32 {
            for name in ["signext", "zeroext", "byval", "sret", "inreg", "nest", "elementtype"] {
                let kind = attribute_kind(name);
                let attribute = ffi!(LLVMGetCallSiteEnumAttribute(model.0, index, kind));
                if !attribute.is_null() {
                    ffi!(LLVMAddCallSiteAttribute(self.0, index, attribute));
                }
            }
        }
    }

    fn metadata_kind(self, name: &str) -> u32 {
        ffi!(LLVMGetMDKindIDInContext(self.context(), name.as_ptr().cast(), name.len() as u32))
    }

    pub fn metadata(self, name: &str) -> Option<Self> {
        self.opcode()?;
        Self::new(ffi!(LLVMGetMetadata(self.0, self.metadata_kind(name))))
    }

    /// Attaches empty metadata.
    pub fn mark(self, name: &str) {
        let context = self.context();
        let node = ffi!(LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, null_mut(), 0)));
        ffi!(LLVMSetMetadata(self.0, self.metadata_kind(name), node));
    }

    pub fn remove_metadata(self, name: &str) {
        ffi!(LLVMSetMetadata(self.0, self.metadata_kind(name), null_mut()));
    }

    /// The children of a metadata node.
    pub fn children(self) -> Vec<Self> {
        if !self.is_a(LLVMIsAMDNode) {
            return Vec::new();
        }
        let mut children = vec![null_mut(); ffi!(LLVMGetMDNodeNumOperands(self.0)) as usize];
        ffi!(LLVMGetMDNodeOperands(self.0, children.as_mut_ptr()));
        children.into_iter().filter_map(Self::new).collect()
    }

    /// The string that begins a metadata node, or nothing.
    pub fn label(self) -> String {
        let read = |first: &Self| text(|length| ffi!(LLVMGetMDString(first.0, length)));
        self.children().first().map(read).unwrap_or_default()
    }
}
