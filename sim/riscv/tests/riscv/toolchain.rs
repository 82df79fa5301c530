//! The compilers and the reference emulator.

use std::fs::{self, File};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

pub const CLANG: &[&str] = &["clang-19", "--target=riscv64-linux-gnu", "-fuse-ld=lld"];
pub const CLANG_CXX: &[&str] = &["clang++-19", "--target=riscv64-linux-gnu", "-fuse-ld=lld"];
pub const GCC: &[&str] = &["riscv64-linux-gnu-gcc"];
pub const GCC_CXX: &[&str] = &["riscv64-linux-gnu-g++"];

pub struct Executable {
    pub bytes: Vec<u8>,
    folder: TempDir,
}

pub fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/riscv/programs").join(name)
}

pub fn build_with(compiler: &[&str], source: &Path, flags: &[&str]) -> Executable {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("program");
    let output = Command::new(compiler[0])
        .args(&compiler[1..])
        .args(["-Wall", "-Wextra", "-Werror", "-o"])
        .args([&path, source])
        .args(flags)
        .output()
        .expect("a compiler is missing; run scripts/install-toolchain");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Executable { bytes: fs::read(path).unwrap(), folder }
}

/// Builds one of the test programs, statically.
pub fn build(compiler: &[&str], name: &str) -> Executable {
    build_with(compiler, &source(name), &["-O2", "-g", "-static", "-lm"])
}

/// Builds a program without a C library from assembly, which starts at the entry point.
pub fn assemble_with(text: &str, flags: &[&str]) -> Executable {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("program.s");
    fs::write(&path, format!(".globl _start\n_start:\n{text}\n")).unwrap();
    build_with(CLANG, &path, &[&["-nostdlib", "-mno-relax", "-Qunused-arguments"], flags].concat())
}

pub fn assemble(text: &str) -> Executable {
    assemble_with(text, &["-static"])
}

impl Executable {
    /// The status, as a shell would give it, and the output under `qemu-riscv64`.
    pub fn run_in_qemu(&self, arguments: &[&str], input: &[u8]) -> (u8, Vec<u8>) {
        let input_path = self.folder.path().join("input");
        fs::write(&input_path, input).unwrap();
        let output = Command::new("qemu-riscv64")
            .args(["-cpu", "rv64,zba=false,zbb=false,zbc=false,zbs=false", "program"])
            .args(arguments)
            .current_dir(self.folder.path())
            .stdin(File::open(input_path).unwrap())
            .output()
            .expect("qemu-riscv64 is missing; run scripts/install-toolchain");
        let status = output.status.code().or(output.status.signal().map(|signal| 128 + signal));
        (status.unwrap() as u8, output.stdout)
    }
}
