//! A whole program in LLVM's form.

use std::ffi::{CStr, CString, c_char};
use std::ptr::null_mut;
use std::sync::Once;

use llvm_sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyModule};
use llvm_sys::bit_reader::LLVMParseBitcodeInContext2;
use llvm_sys::bit_writer::LLVMWriteBitcodeToMemoryBuffer;
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::target::*;
use llvm_sys::target_machine::*;
use llvm_sys::transforms::pass_builder::*;

use super::{Function, Type, Value, list};

#[derive(Clone, Copy, Debug)]
pub struct Module(pub(super) LLVMModuleRef);

/// A module and its context, which are freed together.
#[derive(Debug)]
pub struct OwnedModule(pub Module);

impl OwnedModule {
    /// `bitcode` must have been written by LLVM itself.
    pub fn parse(bitcode: &[u8]) -> Option<Self> {
        let context = ffi!(LLVMContextCreate());
        let (start, length) = (bitcode.as_ptr().cast(), bitcode.len());
        let buffer = ffi!(LLVMCreateMemoryBufferWithMemoryRange(start, length, super::NO_NAME, 0));
        let mut module = null_mut();
        let failed = ffi!(LLVMParseBitcodeInContext2(context, buffer, &mut module)) != 0;
        ffi!(LLVMDisposeMemoryBuffer(buffer));
        (!failed).then(|| Self(Module(module)))
    }
}

impl Drop for OwnedModule {
    fn drop(&mut self) {
        ffi!(LLVMContextDispose(self.0.context()));
    }
}

fn take_message(message: *mut c_char) -> String {
    let text = ffi!(CStr::from_ptr(message)).to_string_lossy().into_owned();
    ffi!(LLVMDisposeMessage(message));
    text
}

pub(super) fn c_string(text: &str) -> CString {
    CString::new(text).expect("names hold no null bytes")
}

impl Module {
    pub(super) fn context(self) -> LLVMContextRef {
        ffi!(LLVMGetModuleContext(self.0))
    }

    pub fn bitcode(self) -> Vec<u8> {
        let buffer = ffi!(LLVMWriteBitcodeToMemoryBuffer(self.0));
        let (start, length) = ffi!((LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer)));
        let bytes = ffi!(std::slice::from_raw_parts(start.cast(), length)).to_vec();
        ffi!(LLVMDisposeMemoryBuffer(buffer));
        bytes
    }

    pub fn text(self) -> String {
        take_message(ffi!(LLVMPrintModuleToString(self.0)))
    }

    pub fn verify(self) -> Result<(), String> {
        let (action, mut message) = (LLVMVerifierFailureAction::LLVMReturnStatusAction, null_mut());
        let failed = ffi!(LLVMVerifyModule(self.0, action, &mut message)) != 0;
        let message = take_message(message);
        if failed { Err(message) } else { Ok(()) }
    }

    /// What tells passes the costs of instructions. Each function names its own processor.
    fn target_machine(self) -> LLVMTargetMachineRef {
        static REGISTER: Once = Once::new();
        REGISTER.call_once(|| {
            ffi!(LLVMInitializeRISCVTargetInfo());
            ffi!(LLVMInitializeRISCVTarget());
            ffi!(LLVMInitializeRISCVTargetMC());
        });
        let (triple, mut target) = (c"riscv64-unknown-linux-gnu".as_ptr(), null_mut());
        let failed = ffi!(LLVMGetTargetFromTriple(triple, &mut target, null_mut())) != 0;
        assert!(!failed, "RISC-V has just been registered");
        let options = ffi!(LLVMCreateTargetMachineOptions());
        ffi!(LLVMTargetMachineOptionsSetFeatures(options, c"+m,+a,+f,+d,+c".as_ptr()));
        let machine = ffi!(LLVMCreateTargetMachineWithOptions(target, triple, options));
        ffi!(LLVMDisposeTargetMachineOptions(options));
        machine
    }

    /// Runs stock passes, named as for `opt -passes`.
    pub fn run_passes(self, passes: &str) {
        let (passes, options) = (c_string(passes), ffi!(LLVMCreatePassBuilderOptions()));
        let machine = self.target_machine();
        let error = ffi!(LLVMRunPasses(self.0, passes.as_ptr(), machine, options));
        ffi!(LLVMDisposeTargetMachine(machine));
        ffi!(LLVMDisposePassBuilderOptions(options));
        assert!(error.is_null(), "LLVM does not know the passes {passes:?}");
    }

    /// The functions that have bodies.
    pub fn definitions(self) -> Vec<Function> {
        let mut all = list(ffi!(LLVMGetFirstFunction(self.0)), LLVMGetNextFunction, Function);
        all.retain(|function| function.is_defined());
        all
    }

    pub fn function(self, name: &str) -> Option<Function> {
        let function = ffi!(LLVMGetNamedFunction(self.0, c_string(name).as_ptr()));
        (!function.is_null()).then_some(Function(function))
    }

    /// Adds a function with no body. LLVM changes the name if it is taken.
    pub fn add_function(self, name: &str, signature: Type) -> Function {
        Function(ffi!(LLVMAddFunction(self.0, c_string(name).as_ptr(), signature.0)))
    }

    pub fn declare(self, name: &str, signature: Type) -> Function {
        self.function(name).unwrap_or_else(|| self.add_function(name, signature))
    }

    pub fn global(self, name: &str) -> Option<Value> {
        Value::new(ffi!(LLVMGetNamedGlobal(self.0, c_string(name).as_ptr())))
    }

    pub fn variables(self) -> Vec<Value> {
        list(ffi!(LLVMGetFirstGlobal(self.0)), LLVMGetNextGlobal, Value)
    }

    /// Adds assembly outside any function.
    pub fn add_assembly(self, text: &str) {
        ffi!(LLVMAppendModuleInlineAsm(self.0, text.as_ptr().cast(), text.len()));
    }

    pub fn declare_global(self, name: &str, contents: Type) -> Value {
        let add = || Value(ffi!(LLVMAddGlobal(self.0, contents.0, c_string(name).as_ptr())));
        self.global(name).unwrap_or_else(add)
    }

    /// Adds a constant made of `fields`, and returns its address.
    pub fn add_constant(self, fields: &[Value]) -> Value {
        let (start, count) = (fields.as_ptr().cast_mut().cast(), fields.len() as u32);
        let contents = ffi!(LLVMConstStructInContext(self.context(), start, count, 0));
        let global = ffi!(LLVMAddGlobal(self.0, LLVMTypeOf(contents), super::NO_NAME));
        ffi!(LLVMSetInitializer(global, contents));
        ffi!(LLVMSetGlobalConstant(global, 1));
        ffi!(LLVMSetLinkage(global, llvm_sys::LLVMLinkage::LLVMPrivateLinkage));
        Value(global)
    }

    pub fn erase_global(self, global: Value) {
        ffi!(LLVMDeleteGlobal(global.0));
    }

    pub fn size_of(self, of: Type) -> u64 {
        ffi!(LLVMABISizeOfType(LLVMGetModuleDataLayout(self.0), of.0))
    }

    pub fn alignment_of(self, of: Type) -> u64 {
        ffi!(LLVMABIAlignmentOfType(LLVMGetModuleDataLayout(self.0), of.0)).into()
    }

    pub fn field_offset(self, structure: Type, field: u32) -> u64 {
        ffi!(LLVMOffsetOfElement(LLVMGetModuleDataLayout(self.0), structure.0, field))
    }

    pub fn void(self) -> Type {
        Type(ffi!(LLVMVoidTypeInContext(self.context())))
    }

    pub fn integer(self, bits: u32) -> Type {
        Type(ffi!(LLVMIntTypeInContext(self.context(), bits)))
    }

    pub fn pointer(self) -> Type {
        Type(ffi!(LLVMPointerTypeInContext(self.context(), 0)))
    }

    pub fn structure(self, fields: &[Type]) -> Type {
        let (start, count) = (fields.as_ptr().cast_mut().cast(), fields.len() as u32);
        Type(ffi!(LLVMStructTypeInContext(self.context(), start, count, 0)))
    }

    /// A 64-bit constant.
    pub fn word(self, value: u64) -> Value {
        self.integer(64).constant(value as i64)
    }

    pub fn truth(self, value: bool) -> Value {
        self.integer(1).constant(value.into())
    }
}
