//! System calls with wild arguments.
//!
//! A program either has no files, or makes only calls on files. Then every path that it passes is
//! one of [`NAMES`], which it cannot change, and which lead nowhere outside a temporary folder.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use swarmsim_machine::RunOptions;
use swarmsim_riscv::{Program, ProgramOptions};

use crate::programs::{CODE, DATA, EXECUTE, READ, WRITE, confined, executable};
use crate::run::{ALL_TIMED, machine_for, run};

/// A number and six arguments.
type Call = [u64; 7];

const CALLS_ADDRESS: u64 = 0x30_0000;
const NAMES_ADDRESS: u64 = 0x38_0000;

/// Makes each of the calls in turn.
const CALLER: [u32; 11] = [
    0x0030_0437, //    li s0, CALLS_ADDRESS
    0x0004_3883, // 1: ld a7, 0(s0)
    0x0084_3503, //    ld a0, 8(s0)
    0x0104_3583, //    ld a1, 16(s0)
    0x0184_3603, //    ld a2, 24(s0)
    0x0204_3683, //    ld a3, 32(s0)
    0x0284_3703, //    ld a4, 40(s0)
    0x0304_3783, //    ld a5, 48(s0)
    0x0384_0413, //    addi s0, s0, 56
    0x0000_0073, //    ecall
    0xfddf_f06f, //    j 1b
];

/// A path may start anywhere in these but at a slash.
const NAMES: &[u8] = b"a/b\0a/\0b/.\0shared\0";

const CHDIR: u64 = 49;
const EXIT: u64 = 93;
const MMAP: u64 = 222;
const GETRANDOM: u64 = 278;

/// The calls of a program that has files, with the positions of the arguments that are paths.
const FILE_CALLS: [(u64, &[usize]); 31] = [
    (17, &[]),
    (23, &[]),
    (24, &[]),
    (25, &[]),
    (34, &[2]),
    (35, &[2]),
    (36, &[1, 3]),
    (37, &[2, 4]),
    (45, &[1]),
    (46, &[]),
    (48, &[2]),
    (CHDIR, &[1]),
    (50, &[]),
    (52, &[]),
    (53, &[2]),
    (56, &[2]),
    (57, &[]),
    (61, &[]),
    (62, &[]),
    (63, &[]),
    (64, &[]),
    (65, &[]),
    (66, &[]),
    (67, &[]),
    (68, &[]),
    (78, &[2]),
    (79, &[2]),
    (80, &[]),
    (MMAP, &[]),
    (276, &[2, 4]),
    (291, &[2]),
];

/// Two bytes spell the numbers that matter: small ones, flags, and those at each edge of memory.
fn argument([kind, small]: [u8; 2]) -> u64 {
    let (small, page) = (u64::from(small), 4096 * u64::from(small % 8));
    match kind % 12 {
        0 => small,
        1 => !small,
        2 => small << 4 | small & 3,
        3 => 1 << (small % 64) | small >> 6,
        4 => i64::MAX as u64 - small,
        5 => page,
        6 => page.wrapping_neg(),
        7 => DATA + page,
        8 => DATA + 8 * small,
        9 => DATA + page - small,
        10 => (24 << 30) - page,
        _ => (1 << 36) - small,
    }
}

/// Reads, writes and files of many gigabytes are valid, but slow.
fn shorten(size: u64) -> u64 {
    if size as i64 > 0 { size % 100_000 } else { size }
}

fn call(fields: &[[u8; 2]; 7], has_files: bool) -> Call {
    let (mut call, number) = (fields.map(argument), usize::from(u16::from_le_bytes(fields[0])));
    call[0] = number as u64 % 450;
    if has_files {
        let paths;
        (call[0], paths) = FILE_CALLS[number % FILE_CALLS.len()];
        for &position in paths {
            let start = usize::from(fields[position][1]) % NAMES.len();
            call[position] = NAMES_ADDRESS + start as u64 + u64::from(NAMES[start] == b'/');
        }
    }
    match call[0] {
        45 | 46 | 62 => call[2] = shorten(call[2]),
        63..=70 => (call[3], call[4]) = (shorten(call[3]), shorten(call[4])),
        GETRANDOM => call[2] %= 100_000,
        // Lest it replace the names.
        MMAP if has_files => call[1] = 0,
        _ => {}
    }
    call
}

/// The first byte chooses no files, the folder's own, or a private view of them. Then come eight
/// words of data, and the calls.
pub fn calls(input: &[u8]) -> Option<()> {
    let (choice, rest) = input.split_first()?;
    let (data, calls) = rest.as_chunks().0.split_at_checked(8)?;
    let data = data.iter().map(|&field| argument(field));
    // Every other word may be a buffer's length.
    let data = data.enumerate().map(|(at, word)| if at % 2 == 1 { shorten(word) } else { word });

    let folder = (choice % 3 != 0).then(|| tempfile::tempdir().expect("it can be made"));
    let (mut options, mut names, mut first) = (confined(), NAMES.to_vec(), None);
    if let Some(folder) = &folder {
        let root = folder.path().canonicalize().expect("it exists");
        options = furnish(&root, choice % 3 == 2).expect("it can be written");
        names.extend(root.join("work").as_os_str().as_bytes());
        first = Some([CHDIR, NAMES_ADDRESS + NAMES.len() as u64, 0, 0, 0, 0, 0]);
    }
    let calls = calls.as_chunks().0.iter().map(|fields| call(fields, folder.is_some()));
    let calls = first.into_iter().chain(calls).chain([[EXIT, 0, 0, 0, 0, 0, 0]]).flatten();
    let file = executable(&[
        (CODE, READ | EXECUTE, CALLER.map(u32::to_le_bytes).as_flattened()),
        (CALLS_ADDRESS, READ, &Vec::from_iter(calls.flat_map(u64::to_le_bytes))),
        (NAMES_ADDRESS, READ, &names),
        (DATA, READ | WRITE, &Vec::from_iter(data.flat_map(u64::to_le_bytes))),
    ]);
    let mut program = Program::load(&file, options).ok()?;
    let options = RunOptions { sample: ALL_TIMED, ..RunOptions::default() };
    run(&machine_for(&[]), options, &mut program).map(drop)
}

fn furnish(root: &Path, is_private: bool) -> std::io::Result<ProgramOptions> {
    let (work, private) = (root.join("work"), root.join("private"));
    std::fs::create_dir(&work)?;
    std::fs::write(work.join("shared"), "text")?;
    if is_private {
        let current = std::env::current_dir()?;
        std::fs::create_dir_all(
            private.join("tree").join(current.iter().skip(1).collect::<std::path::PathBuf>()),
        )?;
    }
    Ok(ProgramOptions { private_root: is_private.then_some(private), ..confined() })
}
