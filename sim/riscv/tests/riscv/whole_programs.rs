//! C and C++ programs from both compilers print what they print under qemu.

use swarmsim_riscv::ProgramOptions;
use tempfile::TempDir;

use crate::driver::{Driver, MODES};
use crate::toolchain::{CLANG, CLANG_CXX, Executable, GCC, GCC_CXX, build};

const INPUT: &[u8] = b"3 1 4 1 5 9 2 6\nlast line, with no newline";

/// Each run gets an empty folder as its first argument.
fn agrees_with_qemu(executable: &Executable, expected_status: u8) {
    let folder = TempDir::new().unwrap();
    let (status, output) = executable.run_in_qemu(&[folder.path().to_str().unwrap(), "b c"], INPUT);
    let output = String::from_utf8(output).unwrap();
    assert_eq!(status, expected_status, "{output}");
    for mode in MODES {
        let folder = TempDir::new().unwrap();
        let arguments = vec![folder.path().into(), "b c".into()];
        let options = ProgramOptions { arguments, ..Default::default() };
        let mut driver = Driver::with(&executable.bytes, mode, options, INPUT);
        let our_status = driver.status();
        for (ours, theirs) in driver.output().lines().zip(output.lines()) {
            assert_eq!(ours, theirs, "{mode:?}");
        }
        assert_eq!(
            (our_status, driver.output(), driver.error()),
            (status, output.clone(), String::new())
        );
    }
}

#[test]
fn the_c_library() {
    for compiler in [CLANG, GCC] {
        agrees_with_qemu(&build(compiler, "library.c"), 42);
    }
}

#[test]
fn files_and_directories() {
    agrees_with_qemu(&build(CLANG, "files.c"), 0);
}

#[test]
fn memory_mappings() {
    agrees_with_qemu(&build(GCC, "mappings.c"), 0);
}

#[test]
fn signals() {
    agrees_with_qemu(&build(CLANG, "signals.c"), 128 + 15);
}

#[test]
fn the_cxx_library_with_clang() {
    agrees_with_qemu(&build(CLANG_CXX, "library.cpp"), 7);
}

#[test]
fn the_cxx_library_with_gcc() {
    agrees_with_qemu(&build(GCC_CXX, "library.cpp"), 7);
}
