//! Executables, and the instructions in them.

use std::io;

use swarmsim_machine::RunOptions;
use swarmsim_machine::workload::{ThreadId, Workload};
use swarmsim_riscv::{Program, ProgramOptions, Streams};

use crate::run::{ALL_TIMED, machine_for, run, run_twice};

pub const READ: u32 = 4;
pub const WRITE: u32 = 2;
pub const EXECUTE: u32 = 1;

pub const CODE: u64 = 0x20_0000;
pub const DATA: u64 = 0x40_0000;
const SEGMENT_BYTES: u64 = 32 << 10;

/// Six tasks, and then the main thread, run whatever follows this, with `a1` pointing at data.
const LAUNCHER: [u32; 9] = [
    0x0000_0297, //    auipc t0, 0
    0x0242_8293, //    addi t0, t0, 36
    0x0060_0513, //    li a0, 6
    0x0040_05b7, //    li a1, DATA
    0x00a2_900b, // 1: enqueue t0, with the hint a0 and one argument
    0xfff5_0513, //    addi a0, a0, -1
    0xfe05_1ce3, //    bnez a0, 1b
    0x0000_700b, //    run
    0x0000_0013, //    nop
];

/// Such a program reaches no file of the host: the first that it names ends the run, since its
/// private folder cannot exist.
pub fn confined() -> ProgramOptions {
    let (input, output, error) =
        (Box::new(&b"input"[..]), Box::new(io::sink()), Box::new(io::sink()));
    ProgramOptions {
        streams: Streams { input, output, error },
        memory_limit: 16 << 20,
        private_root: Some("/dev/null/nowhere".into()),
        ..ProgramOptions::default()
    }
}

/// An ELF file that starts at [`CODE`]. Each segment is an address, permissions and contents.
pub fn executable(segments: &[(u64, u32, &[u8])]) -> Vec<u8> {
    const HEADER_BYTES: u64 = 64;
    const ENTRY_BYTES: u64 = 56;
    const RISCV_EXECUTABLE: u64 = 1 << 32 | 243 << 16 | 2;
    const LOADABLE: u64 = 1;
    let (identity, count) = (u64::from_le_bytes(*b"\x7fELF\x02\x01\x01\0"), segments.len() as u64);
    let sizes = ENTRY_BYTES << 48 | HEADER_BYTES << 32;
    let mut words = vec![identity, 0, RISCV_EXECUTABLE, CODE, HEADER_BYTES, 0, sizes, count];
    let mut offset = HEADER_BYTES + count * ENTRY_BYTES;
    for &(address, permissions, contents) in segments {
        let (kind, length) = (u64::from(permissions) << 32 | LOADABLE, contents.len() as u64);
        words.extend([kind, offset, address, address, length, length.max(SEGMENT_BYTES), 1]);
        offset += length;
    }
    let contents = segments.iter().flat_map(|segment| segment.2).copied();
    words.into_iter().flat_map(u64::to_le_bytes).chain(contents).collect()
}

/// Loads and runs a file, and asks it all that a report of a fault or a profile would.
pub fn elf(input: &[u8]) -> Option<()> {
    let mut program = Program::load(input, confined()).ok()?;
    let entry = u64::from_le_bytes(*input.get(24..)?.first_chunk()?);
    for address in (0..64).step_by(8).map(|offset| entry.wrapping_add(offset)) {
        program.function_name(address);
        program.source_location(address);
    }
    program.variables();
    let options = RunOptions { sample: ALL_TIMED, ..RunOptions::default() };
    run(&machine_for(input), options, &mut program)?;
    program.call_site(ThreadId::MAIN).and_then(|site| program.caller_location(site));
    Some(())
}

/// The first byte says whether the rest, which is code, may change itself.
pub fn instructions(input: &[u8]) -> Option<()> {
    let (choice, body) = input.split_first()?;
    let code = [LAUNCHER.map(u32::to_le_bytes).as_flattened(), body].concat();
    let permissions = READ | EXECUTE | u32::from(*choice) & WRITE;
    let file = executable(&[(CODE, permissions, &code), (DATA, READ | WRITE, body)]);
    run_twice(&machine_for(input), ALL_TIMED, || Program::load(&file, confined()).ok()).map(drop)
}
