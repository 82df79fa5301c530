//! Functions, their attributes and their blocks.

use std::ptr::null_mut;

use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::{LLVMAttributeFunctionIndex as WHOLE, LLVMLinkage};

use super::{Module, NO_NAME, Type, Value, list, text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Function(pub(super) LLVMValueRef);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Block(pub(super) LLVMBasicBlockRef);

pub(super) fn attribute_kind(name: &str) -> u32 {
    ffi!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()))
}

pub(super) fn enum_attribute(context: LLVMContextRef, name: &str, value: u64) -> LLVMAttributeRef {
    ffi!(LLVMCreateEnumAttribute(context, attribute_kind(name), value))
}

pub(super) fn string_attribute(
    context: LLVMContextRef,
    key: &str,
    value: &str,
) -> LLVMAttributeRef {
    let (key, value) = ((key.as_ptr(), key.len() as u32), (value.as_ptr(), value.len() as u32));
    ffi!(LLVMCreateStringAttribute(context, key.0.cast(), key.1, value.0.cast(), value.1))
}

impl Function {
    pub fn value(self) -> Value {
        Value(self.0)
    }

    pub fn module(self) -> Module {
        Module(ffi!(LLVMGetGlobalParent(self.0)))
    }

    pub fn name(self) -> String {
        self.value().name()
    }

    pub fn rename(self, name: &str) {
        ffi!(LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()));
    }

    pub fn signature(self) -> Type {
        Type(ffi!(LLVMGlobalGetValueType(self.0)))
    }

    pub fn is_defined(self) -> bool {
        ffi!(LLVMIsDeclaration(self.0)) == 0
    }

    pub fn is_intrinsic(self) -> bool {
        ffi!(LLVMGetIntrinsicID(self.0)) != 0
    }

    pub fn set_internal(self, internal: bool) {
        let linkage = match internal {
            true => LLVMLinkage::LLVMInternalLinkage,
            false => LLVMLinkage::LLVMExternalLinkage,
        };
        ffi!(LLVMSetLinkage(self.0, linkage));
    }

    /// Allows it to share its address with another function.
    pub fn set_address_insignificant(self) {
        ffi!(LLVMSetUnnamedAddress(self.0, llvm_sys::LLVMUnnamedAddr::LLVMGlobalUnnamedAddr));
    }

    /// Adds an internal function for the same target, named after this one.
    pub fn sibling(self, suffix: &str, signature: Type) -> Self {
        let sibling = self.module().add_function(&format!("{}.{suffix}", self.name()), signature);
        sibling.set_internal(true);
        let mut all = vec![null_mut(); ffi!(LLVMGetAttributeCountAtIndex(self.0, WHOLE)) as usize];
        ffi!(LLVMGetAttributesAtIndex(self.0, WHOLE, all.as_mut_ptr()));
        for attribute in all {
            let is_inherited = if ffi!(LLVMIsStringAttribute(attribute)) != 0 {
                let key = text(|length| ffi!(LLVMGetStringAttributeKind(attribute, length)));
                !key.starts_with("t4") && key != "alloc-family"
            } else {
                let kinds = ["uwtable", "strictfp", "null_pointer_is_valid"].map(attribute_kind);
                kinds.contains(&ffi!(LLVMGetEnumAttributeKind(attribute)))
            };
            if is_inherited {
                ffi!(LLVMAddAttributeAtIndex(sibling.0, WHOLE, attribute));
            }
        }
        sibling
    }

    pub fn parameter(self, index: usize) -> Value {
        Value(ffi!(LLVMGetParam(self.0, index as u32)))
    }

    pub fn parameters(self) -> Vec<Value> {
        list(ffi!(LLVMGetFirstParam(self.0)), LLVMGetNextParam, Value)
    }

    pub fn parameter_has(self, index: usize, attribute: &str) -> bool {
        let (index, kind) = (index as u32 + 1, attribute_kind(attribute));
        !ffi!(LLVMGetEnumAttributeAtIndex(self.0, index, kind)).is_null()
    }

    pub fn blocks(self) -> Vec<Block> {
        list(ffi!(LLVMGetFirstBasicBlock(self.0)), LLVMGetNextBasicBlock, Block)
    }

    pub fn instructions(self) -> impl Iterator<Item = Value> {
        self.blocks().into_iter().flat_map(Block::instructions)
    }

    pub fn entry(self) -> Block {
        Block(ffi!(LLVMGetEntryBasicBlock(self.0)))
    }

    pub fn add_block(self) -> Block {
        Block(ffi!(LLVMAppendBasicBlockInContext(self.value().context(), self.0, NO_NAME)))
    }

    /// The number in an attribute such as `memory`; 0 for one that has none.
    pub fn attribute(self, name: &str) -> Option<u64> {
        let attribute = ffi!(LLVMGetEnumAttributeAtIndex(self.0, WHOLE, attribute_kind(name)));
        (!attribute.is_null()).then(|| ffi!(LLVMGetEnumAttributeValue(attribute)))
    }

    pub fn has(self, attribute: &str) -> bool {
        self.attribute(attribute).is_some()
    }

    pub fn add(self, attribute: &str) {
        self.set_attribute(attribute, 0);
    }

    pub fn set_attribute(self, attribute: &str, value: u64) {
        let attribute = enum_attribute(self.value().context(), attribute, value);
        ffi!(LLVMAddAttributeAtIndex(self.0, WHOLE, attribute));
    }

    /// Promises that so many bytes can be read at a parameter, which begins a cache line.
    pub fn promise_readable(self, index: u32, bytes: u64) {
        for (name, value) in [("dereferenceable", bytes), ("align", swarmsim_abi::LINE_BYTES)] {
            let attribute = enum_attribute(self.value().context(), name, value);
            ffi!(LLVMAddAttributeAtIndex(self.0, index + 1, attribute));
        }
    }

    pub fn remove(self, attribute: &str) {
        ffi!(LLVMRemoveEnumAttributeAtIndex(self.0, WHOLE, attribute_kind(attribute)));
    }

    /// The text of a string attribute.
    pub fn tag(self, key: &str) -> Option<String> {
        let (name, length) = (key.as_ptr().cast(), key.len() as u32);
        let tag = ffi!(LLVMGetStringAttributeAtIndex(self.0, WHOLE, name, length));
        (!tag.is_null()).then(|| text(|length| ffi!(LLVMGetStringAttributeValue(tag, length))))
    }

    pub fn set_tag(self, key: &str, value: &str) {
        let attribute = string_attribute(self.value().context(), key, value);
        ffi!(LLVMAddAttributeAtIndex(self.0, WHOLE, attribute));
    }

    pub fn set_personality(self, personality: Value) {
        ffi!(LLVMSetPersonalityFn(self.0, personality.0));
    }
}

impl Block {
    pub fn value(self) -> Value {
        Value(ffi!(LLVMBasicBlockAsValue(self.0)))
    }

    pub fn function(self) -> Function {
        Function(ffi!(LLVMGetBasicBlockParent(self.0)))
    }

    pub fn instructions(self) -> Vec<Value> {
        list(ffi!(LLVMGetFirstInstruction(self.0)), LLVMGetNextInstruction, Value)
    }

    fn walk(self) -> impl Iterator<Item = Value> {
        let first = Value::new(ffi!(LLVMGetFirstInstruction(self.0)));
        std::iter::successors(first, |at| Value::new(ffi!(LLVMGetNextInstruction(at.0))))
    }

    pub fn phis(self) -> Vec<Value> {
        self.walk().take_while(|instruction| instruction.is_phi()).collect()
    }

    /// The first instruction after the phis.
    pub fn start(self) -> Value {
        self.walk().find(|instruction| !instruction.is_phi()).expect("blocks end in terminators")
    }

    pub fn terminator(self) -> Value {
        Value::new(ffi!(LLVMGetBasicBlockTerminator(self.0))).expect("blocks end in terminators")
    }

    /// One for each edge.
    pub fn successors(self) -> Vec<Self> {
        let terminator = self.terminator().0;
        let count = ffi!(LLVMGetNumSuccessors(terminator));
        (0..count).map(|index| Self(ffi!(LLVMGetSuccessor(terminator, index)))).collect()
    }

    /// One for each edge.
    pub fn predecessors(self) -> Vec<Self> {
        self.value().users().into_iter().filter_map(Value::block).collect()
    }

    /// Adds an empty block in front of this one.
    pub fn add_before(self) -> Self {
        Self(ffi!(LLVMInsertBasicBlockInContext(self.value().context(), self.0, NO_NAME)))
    }

    /// Deletes a block that nothing refers to.
    pub fn erase(self) {
        ffi!(LLVMDeleteBasicBlock(self.0));
    }
}
