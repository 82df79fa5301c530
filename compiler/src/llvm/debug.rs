//! Places in the source.

use std::ptr::null_mut;

use hashbrown::HashMap;
use llvm_sys::core::*;
use llvm_sys::debuginfo::*;
use llvm_sys::prelude::*;
use serde::Serialize;

use super::{Function, Module, NO_NAME, Value, text};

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

    /// An instruction's place, and then those of the calls that it was inlined through.
    pub fn places(self) -> impl Iterator<Item = Place> {
        let present = |location: LLVMMetadataRef| (!location.is_null()).then_some(location);
        let first = present(ffi!(LLVMInstructionGetDebugLoc(self.0)));
        let outer = move |&location: &_| present(ffi!(LLVMDILocationGetInlinedAt(location)));
        std::iter::successors(first, outer).filter_map(Place::new)
    }

    /// Zeroes if an instruction has no place.
    pub fn line_and_column(self) -> (u32, u32) {
        ffi!((LLVMGetDebugLocLine(self.0), LLVMGetDebugLocColumn(self.0)))
    }

    pub fn copy_place(self, from: Self) {
        ffi!(LLVMInstructionSetDebugLoc(self.0, LLVMInstructionGetDebugLoc(from.0)));
    }
}

/// `location`, as if the function that it is in had been inlined at `site`.
fn inlined(
    context: LLVMContextRef,
    location: LLVMMetadataRef,
    site: LLVMMetadataRef,
    known: &mut HashMap<LLVMMetadataRef, LLVMMetadataRef>,
) -> LLVMMetadataRef {
    if location.is_null() {
        return site;
    } else if let Some(&found) = known.get(&location) {
        return found;
    }
    let outer = inlined(context, ffi!(LLVMDILocationGetInlinedAt(location)), site, known);
    let (line, column) = ffi!((LLVMDILocationGetLine(location), LLVMDILocationGetColumn(location)));
    let scope = ffi!(LLVMDILocationGetScope(location));
    let new = ffi!(LLVMDIBuilderCreateDebugLocation(context, line, column, scope, outer));
    known.insert(location, new);
    new
}

impl Module {
    pub fn strip_line_tables(self) {
        ffi!(LLVMStripModuleDebugInfo(self.0));
    }

    /// Gives line tables to `functions`, which were made from pieces of others, by describing those
    /// pieces as inlined.
    pub fn describe(self, functions: &[Function]) {
        const NAME: &str = "<tasks>";
        let (context, builder) = (self.context(), ffi!(LLVMCreateDIBuilder(self.0)));
        let file =
            ffi!(LLVMDIBuilderCreateFile(builder, NAME.as_ptr().cast(), NAME.len(), NO_NAME, 0));
        let language = LLVMDWARFSourceLanguage::LLVMDWARFSourceLanguageC;
        let kind = LLVMDWARFEmissionKind::LLVMDWARFEmissionKindLineTablesOnly;
        ffi!(LLVMDIBuilderCreateCompileUnit(
            builder, language, file, NO_NAME, 0, 1, NO_NAME, 0, 0, NO_NAME, 0, kind, 0, 0, 0,
            NO_NAME, 0, NO_NAME, 0
        ));
        let ty = ffi!(LLVMDIBuilderCreateSubroutineType(builder, file, null_mut(), 0, 0));
        for function in functions {
            let name = function.name();
            let (text, length) = (name.as_ptr().cast(), name.len());
            let scope = ffi!(LLVMDIBuilderCreateFunction(
                builder, file, text, length, text, length, file, 0, ty, 1, 1, 0, 0, 1
            ));
            ffi!(LLVMSetSubprogram(function.0, scope));
            let site = ffi!(LLVMDIBuilderCreateDebugLocation(context, 0, 0, scope, null_mut()));
            let mut known = HashMap::new();
            for instruction in function.instructions() {
                let old = ffi!(LLVMInstructionGetDebugLoc(instruction.0));
                let new = inlined(context, old, site, &mut known);
                ffi!(LLVMInstructionSetDebugLoc(instruction.0, new));
            }
        }
        ffi!(LLVMDIBuilderFinalize(builder));
        ffi!(LLVMDisposeDIBuilder(builder));
    }
}
