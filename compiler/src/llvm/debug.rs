//! Places in the source.

use llvm_sys::core::*;
use llvm_sys::debuginfo::*;
use llvm_sys::prelude::*;
use serde::Serialize;

use super::{Value, text};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub struct Place {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

impl Place {
    fn new(location: LLVMMetadataRef) -> Option<Self> {
        if location.is_null() || ffi!(LLVMDILocationGetLine(location)) == 0 {
            return None;
        }
        let file = ffi!(LLVMDIScopeGetFile(LLVMDILocationGetScope(location)));
        (!file.is_null()).then(|| Self {
            file: text(|length| ffi!(LLVMDIFileGetFilename(file, length))),
            line: ffi!(LLVMDILocationGetLine(location)),
            column: ffi!(LLVMDILocationGetColumn(location)),
        })
    }
}

impl Value {
    /// Where an instruction comes from, or what a metadata node says if it is a location.
    pub fn place(self) -> Option<Place> {
        if self.opcode().is_some() {
            return Place::new(ffi!(LLVMInstructionGetDebugLoc(self.0)));
        }
        let node = ffi!(LLVMValueAsMetadata(self.0));
        // Rust's enumeration lacks some kinds of node, but a loop's holds only tuples and locations.
        matches!(ffi!(LLVMGetMetadataKind(node)), LLVMMetadataKind::LLVMDILocationMetadataKind)
            .then(|| Place::new(node))?
    }

    pub fn copy_place(self, from: Self) {
        ffi!(LLVMInstructionSetDebugLoc(self.0, LLVMInstructionGetDebugLoc(from.0)));
    }
}
