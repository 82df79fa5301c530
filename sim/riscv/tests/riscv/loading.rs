//! Which files load, and what the others are told.

use swarmsim_machine::workload::{TimedRegion, Workload};
use swarmsim_riscv::{LoadError, Program, ProgramOptions, is_elf};

use crate::driver::{Driver, Mode};
use crate::toolchain::{CLANG, assemble, assemble_with, build_with, source};

const EXIT: &str = "li a0, 5; li a7, 93; ecall";

fn load(file: &[u8]) -> Result<Program, LoadError> {
    Program::load(file, ProgramOptions::default())
}

#[test]
fn files_of_the_wrong_kind_are_named() {
    let refusal = |flags| load(&assemble_with(EXIT, flags).bytes).unwrap_err();
    assert_eq!(refusal(&["-c"]), LoadError::ObjectFile);
    assert_eq!(refusal(&["-static", "--target=riscv32-linux-gnu"]), LoadError::ThirtyTwoBit);
    assert_eq!(refusal(&["-shared", "-Wl,-e,0"]), LoadError::NotExecutable);
    let dynamic = build_with(CLANG, &source("files.c"), &[]);
    assert_eq!(load(&dynamic.bytes).unwrap_err(), LoadError::DynamicallyLinked);
    let mut x86 = assemble(EXIT);
    x86.bytes[18] = 62;
    assert_eq!(load(&x86.bytes).unwrap_err(), LoadError::Architecture("x86-64".into()));
    assert_eq!(load(b"#!/bin/sh").unwrap_err(), LoadError::NotElf);
    assert!(is_elf(&x86.bytes[..4]) && !is_elf(b""));
}

#[test]
fn what_is_too_large_is_refused() {
    let huge = assemble(&format!("{EXIT}; .bss; .skip 1 << 40"));
    assert!(matches!(
        load(&huge.bytes),
        Err(LoadError::SegmentOutOfRange { bytes: 0x100_0000_0000, .. })
    ));
    let options =
        ProgramOptions { arguments: vec!["x".repeat(9 << 20).into()], ..Default::default() };
    assert!(matches!(
        Program::load(&assemble(EXIT).bytes, options),
        Err(LoadError::ArgumentsTooLong(_))
    ));
}

#[test]
fn a_truncated_file_is_refused() {
    let file = assemble(EXIT).bytes;
    for length in 4..0x100 {
        assert!(matches!(load(&file[..length]), Err(LoadError::Malformed(_))), "{length}");
    }
}

#[test]
fn a_static_position_independent_program_runs_at_a_shifted_address() {
    let text = "lla a0, _start; srli a0, a0, 24; li a7, 93; ecall";
    let executable = assemble_with(text, &["-static-pie"]);
    assert_eq!(Driver::new(&executable.bytes, Mode::Untimed, &[]).status(), 1);
}

#[test]
fn notes_choose_the_timed_region() {
    let region = |notes: &[(&str, u32)]| {
        let mut text = format!("{EXIT}\n.section .note.swarm, \"a\", @note\n.balign 4\n");
        for (owner, kind) in notes {
            text += &format!(".4byte 6, 0, {kind}; .asciz \"{owner}\"; .balign 4\n");
        }
        load(&assemble(&text).bytes).unwrap().timed_region()
    };
    assert_eq!(region(&[("other", 1)]), TimedRegion::Whole);
    assert_eq!(region(&[("swarm", 2)]), TimedRegion::Tasks);
    assert_eq!(region(&[("swarm", 2), ("swarm", 1), ("swarm", 2)]), TimedRegion::Marked);
}
