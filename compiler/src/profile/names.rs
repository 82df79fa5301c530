//! How a profile and the compiler name the same things. Loops are known by their places in the
//! source, so a profile stays good whatever options either build is given.

use std::path::Path;

use indexmap::IndexSet;
use swarmsim_abi::SOURCE_SYMBOL;

use crate::llvm::{Function, Module, Opcode::*, Place, Value};

/// Ends the fingerprint of a build that used a profile.
pub const GUIDED: &str = "_guided";

/// A file's name without its folders, and a line.
pub type Line = (String, u32);

pub fn line(file: &str, line: u32) -> Line {
    (file.rsplit('/').next().unwrap_or_default().to_owned(), line)
}

/// The word for a loop in the names of its tasks, such as `heat_8_5`.
pub fn loop_label(place: &Place) -> String {
    let stem = Path::new(&place.file).file_stem().unwrap_or_default().to_string_lossy();
    let stem = stem.chars().filter(char::is_ascii_alphanumeric).skip_while(char::is_ascii_digit);
    format!("{}_{}_{}", stem.collect::<String>().to_ascii_lowercase(), place.line, place.column)
}

/// Splits a task's name into its function's and the words that the passes added, such as `worker8`.
/// A demangler will have put those in brackets.
pub fn parse_task(name: &str) -> (&str, Vec<&str>) {
    let start = name.find(" [clone .").or_else(|| name.find('.')).unwrap_or(name.len());
    let (function, suffixes) = name.split_at(start);
    let is_telling =
        |word: &&str| !matches!(*word, "clone" | "spawned") && word.bytes().any(|it| it > b'9');
    (function, suffixes.split(['.', ' ', '[', ']']).filter(is_telling).collect())
}

/// The two ways in which a profile may give a symbol, less any suffix.
pub fn spellings(symbol: &str) -> [String; 2] {
    let plain = symbol.split('.').next().unwrap_or_default();
    let parsed = plain.starts_with("_Z").then(|| cpp_demangle::Symbol::new(plain).ok()).flatten();
    [plain.to_owned(), parsed.and_then(|it| it.demangle().ok()).unwrap_or_default()]
}

/// The instructions that the programmer wrote, less those that only an exception reaches.
///
/// Each file has its own copy of an inline function, and the linker takes the first. The copies differ
/// in which calls clang had found unable to throw, so nothing that follows from that may count.
fn written_instructions(function: Function) -> impl Iterator<Item = Value> {
    let (mut reached, mut next) = (IndexSet::from([function.entry()]), 0);
    while let Some(&block) = reached.get_index(next) {
        next += 1;
        let edges = if block.terminator().is(LLVMInvoke) { 1 } else { usize::MAX };
        reached.extend(block.successors().into_iter().take(edges));
    }
    function.instructions().filter(move |at| {
        let is_jump = at.is(LLVMBr) && at.condition().is_none();
        reached.contains(&at.parent()) && at.line_and_column().0 != 0 && !is_jump
    })
}

/// A hash of a program's code as it was written, and of where that is in its files. It depends on
/// neither their order nor their folders.
pub fn fingerprint(module: Module) -> String {
    let hash_of = |function: Function| {
        let mut hasher = blake3::Hasher::new();
        let written: Vec<Value> = written_instructions(function).collect();
        // An implicit constructor or destructor lies wherever its file last declared the class.
        let is_implicit =
            written.windows(2).all(|it| it[0].line_and_column() == it[1].line_and_column());
        for at in written {
            let (line, column) = if is_implicit { (0, 0) } else { at.line_and_column() };
            let opcode = if at.is(LLVMInvoke) { Some(LLVMCall) } else { at.opcode() };
            let relation = if at.is(LLVMICmp) { at.predicate() as u32 } else { 0 };
            for number in [opcode.map_or(0, |opcode| opcode as u32), relation, line, column] {
                hasher.update(&number.to_le_bytes());
            }
            for constant in at.operands().into_iter().filter_map(Value::as_integer) {
                hasher.update(&constant.to_le_bytes());
            }
        }
        (hasher.count() > 0).then(|| *hasher.finalize().as_bytes())
    };
    let mut hashes: Vec<[u8; 32]> = module.definitions().into_iter().filter_map(hash_of).collect();
    hashes.sort_unstable();
    blake3::hash(hashes.as_flattened()).to_hex()[..16].to_owned()
}

/// Leaves `fingerprint` in the program's symbols, on a byte that the linker keeps.
pub fn sign(module: Module, fingerprint: &str) {
    let name = format!("{SOURCE_SYMBOL}{fingerprint}");
    module.add_assembly(&format!(
        ".pushsection .rodata.t4,\"aR\"\n.type {name},@object\n.size {name},1\n{name}: .byte 0\n\
         .popsection\n"
    ));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn task_names_parse_mangled_or_not() {
        let words = vec!["tasks", "a_1_2", "worker8"];
        assert_eq!(parse_task("f.tasks.a_1_2.worker8.17"), ("f", words.clone()));
        let demangled = "f(int, ...) [clone .tasks] [clone .a_1_2] [clone .worker8.17]";
        assert_eq!(parse_task(demangled), ("f(int, ...)", words));
        assert_eq!(parse_task("g.tasks.spawned"), ("g", vec!["tasks"]));
    }
}
