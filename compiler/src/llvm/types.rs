//! Types, and their constants.

use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::{LLVMInlineAsmDialect, LLVMTypeKind as Kind};

use super::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Type(pub(super) LLVMTypeRef);

impl Type {
    fn kind(self) -> Kind {
        ffi!(LLVMGetTypeKind(self.0))
    }

    pub fn is_void(self) -> bool {
        self.kind() == Kind::LLVMVoidTypeKind
    }

    pub fn is_pointer(self) -> bool {
        self.kind() == Kind::LLVMPointerTypeKind
    }

    pub fn is_structure(self) -> bool {
        self.kind() == Kind::LLVMStructTypeKind
    }

    pub fn is_array(self) -> bool {
        self.kind() == Kind::LLVMArrayTypeKind
    }

    pub fn integer_bits(self) -> Option<u32> {
        (self.kind() == Kind::LLVMIntegerTypeKind).then(|| ffi!(LLVMGetIntTypeWidth(self.0)))
    }

    /// The width of a scalar that fits an integer register.
    pub fn register_bits(self) -> Option<u32> {
        match self.kind() {
            Kind::LLVMPointerTypeKind | Kind::LLVMDoubleTypeKind => Some(64),
            Kind::LLVMFloatTypeKind => Some(32),
            _ => self.integer_bits().filter(|&bits| bits <= 64),
        }
    }

    /// The type of a structure's field, or of any element of an array or vector.
    pub fn element(self, field: u32) -> Self {
        if self.is_structure() {
            Self(ffi!(LLVMStructGetTypeAtIndex(self.0, field)))
        } else {
            Self(ffi!(LLVMGetElementType(self.0)))
        }
    }

    pub fn array(self, length: u64) -> Self {
        Self(ffi!(LLVMArrayType2(self.0, length)))
    }

    /// The type of a function that returns this type.
    pub fn function(self, parameters: &[Self]) -> Self {
        let (start, count) = (parameters.as_ptr().cast_mut().cast(), parameters.len() as u32);
        Self(ffi!(LLVMFunctionType(self.0, start, count, 0)))
    }

    pub fn result(self) -> Self {
        Self(ffi!(LLVMGetReturnType(self.0)))
    }

    pub fn is_variadic(self) -> bool {
        ffi!(LLVMIsFunctionVarArg(self.0)) != 0
    }

    pub fn constant(self, value: i64) -> Value {
        Value(ffi!(LLVMConstInt(self.0, value as u64, 1)))
    }

    pub fn real(self, value: f64) -> Value {
        Value(ffi!(LLVMConstReal(self.0, value)))
    }

    pub fn zero(self) -> Value {
        Value(ffi!(LLVMConstNull(self.0)))
    }

    pub fn poison(self) -> Value {
        Value(ffi!(LLVMGetPoison(self.0)))
    }

    /// Inline assembly with side effects, of this function type.
    pub fn assembly(self, code: &str, constraints: &str) -> Value {
        let (text, rules) = (code.as_ptr().cast(), constraints.as_ptr().cast());
        let dialect = LLVMInlineAsmDialect::LLVMInlineAsmDialectATT;
        let lengths = (code.len(), constraints.len());
        Value(ffi!(LLVMGetInlineAsm(self.0, text, lengths.0, rules, lengths.1, 1, 0, dialect, 0)))
    }
}
