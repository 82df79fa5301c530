//! How a profile and the compiler name the same things. Loops are known by their places in the
//! source, so a profile stays good whatever options either build is given.

use std::path::Path;

use crate::llvm::{Module, Place};

/// Begins the name of the symbol from which the simulator copies a fingerprint to its profile.
const SOURCE_SYMBOL: &str = "__t4_source_";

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

/// A hash of a program's code as it was written, and of where that is in its files.
pub fn fingerprint(module: Module) -> String {
    let hash_of = |function: crate::llvm::Function| {
        let mut hasher = blake3::Hasher::new();
        for instruction in function.instructions() {
            let (line, column) = instruction.line_and_column();
            let opcode = instruction.opcode().map_or(0, |opcode| opcode as u32);
            for number in [opcode, line, column] {
                hasher.update(&number.to_le_bytes());
            }
            for constant in instruction.operands().into_iter().filter_map(|it| it.as_integer()) {
                hasher.update(&constant.to_le_bytes());
            }
        }
        *hasher.finalize().as_bytes()
    };
    // The order of the files on the command line does not matter.
    let mut hashes: Vec<[u8; 32]> = module.definitions().into_iter().map(hash_of).collect();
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
