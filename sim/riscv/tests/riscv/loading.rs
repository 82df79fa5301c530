//! Which files load, and what the others are told.

use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSection};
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

#[test]
fn symbols_that_share_a_huge_name_take_little_memory() {
    let huge = "x".repeat(100_000);
    let variable = |name| format!(".type {name}, @object; .size {name}, 1; {name}: .byte 0\n");
    let names = (0..1000).map(|number| format!("v{number}")).chain([huge.clone()]);
    let mut file = assemble(&format!("{EXIT}\n.data\n{}", String::from_iter(names.map(variable))));
    let names_of = |file: &[u8]| load(file).unwrap().variables().into_iter().map(|it| it.name);
    assert_eq!(names_of(&file.bytes).filter(|name| name.starts_with(['v', 'x'])).count(), 1001);

    let elf = ElfFile64::<LittleEndian>::parse(&file.bytes[..]).unwrap();
    let symbol = elf.symbol_by_name(&huge).unwrap();
    let shared = symbol.elf_symbol().st_name.get(LittleEndian).to_le_bytes();
    let (start, bytes) = elf.section_by_name(".symtab").unwrap().file_range().unwrap();
    for entry in file.bytes[start as usize..][..bytes as usize].chunks_mut(24) {
        entry[..4].copy_from_slice(&shared);
    }
    let kept: usize = names_of(&file.bytes).map(|name| name.len()).sum();
    assert!((huge.len()..=8 * file.bytes.len()).contains(&kept), "{kept}");
}
