//! Global variables.

use llvm_sys::LLVMLinkage::{LLVMInternalLinkage, LLVMPrivateLinkage};
use llvm_sys::core::*;

use super::module::c_string;
use super::{Value, text};

impl Value {
    pub fn is_variable(self) -> bool {
        self.is_a(LLVMIsAGlobalVariable)
    }

    /// Whether it is a global variable that the program writes, and whose place nothing fixes.
    pub fn is_movable_variable(self) -> bool {
        self.is_variable()
            && matches!(ffi!(LLVMGetLinkage(self.0)), LLVMInternalLinkage | LLVMPrivateLinkage)
            && ffi!(LLVMIsGlobalConstant(self.0) == 0 && LLVMIsThreadLocal(self.0) == 0)
            && ffi!(LLVMGetSection(self.0).as_ref()).is_none_or(|&first| first == 0)
    }

    pub fn name(self) -> String {
        text(|length| ffi!(LLVMGetValueName2(self.0, length)))
    }

    pub fn initializer(self) -> Option<Self> {
        self.is_variable().then(|| Self::new(ffi!(LLVMGetInitializer(self.0))))?
    }

    pub fn set_initializer(self, contents: Self) {
        ffi!(LLVMSetInitializer(self.0, contents.0));
    }

    pub fn place_in(self, section: &str, alignment: u64) {
        ffi!(LLVMSetSection(self.0, c_string(section).as_ptr()));
        ffi!(LLVMSetAlignment(self.0, alignment as u32));
    }
}
