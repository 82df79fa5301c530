//! t4cc, and the plain clang and emulator that it is held against.

use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(Clone, Copy, Debug)]
pub enum Language {
    C,
    Cxx,
}

/// The path of `t4cc`, which has `t4c++` beside it.
#[derive(Clone, Debug)]
pub struct Compiler(pub PathBuf);

impl Compiler {
    pub fn command(&self, language: Language) -> Command {
        match language {
            Language::C => Command::new(&self.0),
            Language::Cxx => Command::new(self.0.with_file_name("t4c++")),
        }
    }
}

/// Clang for RISC-V, with nothing of t4cc's.
pub fn clang() -> Command {
    let mut command = Command::new("clang-19");
    command.args(["--target=riscv64-linux-gnu", "-march=rv64gc", "-static", "-fuse-ld=lld"]);
    command
}

pub fn qemu(program: &Path) -> Command {
    let mut command = Command::new("qemu-riscv64");
    command.arg(program);
    command
}
