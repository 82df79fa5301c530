//! A new process: its arguments, environment and auxiliary vector, on the main stack.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::guest::little_endian;
use super::{Descriptors, FileSystem, Mappings, Process, Signals, USER_ID, signal_frame};
use crate::address_map::{MAIN_STACK, PAGE_BYTES};
use crate::elf::{Image, LoadError};
use crate::memory::GuestMemory;
use crate::options::ProgramOptions;

/// `argv[0]`. The real path would shift the stack, and so the statistics.
pub const PROGRAM_NAME: &str = "program";

const MOST_ARGUMENT_BYTES: usize = 8 << 20;

const AT_NULL: u64 = 0;
const AT_PHDR: u64 = 3;
const AT_PHENT: u64 = 4;
const AT_PHNUM: u64 = 5;
const AT_PAGESZ: u64 = 6;
const AT_BASE: u64 = 7;
const AT_ENTRY: u64 = 9;
const AT_UID: u64 = 11;
const AT_EUID: u64 = 12;
const AT_GID: u64 = 13;
const AT_EGID: u64 = 14;
const AT_HWCAP: u64 = 16;
const AT_CLKTCK: u64 = 17;
const AT_SECURE: u64 = 23;
const AT_RANDOM: u64 = 25;
const AT_EXECFN: u64 = 31;

impl Process {
    /// Returns the process and its first stack pointer.
    pub fn start(
        image: &Image,
        options: ProgramOptions,
        memory: &mut GuestMemory,
    ) -> Result<(Self, u64), LoadError> {
        let mut random = ChaCha8Rng::seed_from_u64(options.seed);
        memory.map(MAIN_STACK, image.stack_protection);
        signal_frame::map_trampoline(memory);
        let stack_pointer = build_stack(image, &options, random.random(), memory)?;
        let process = Self {
            streams: options.streams,
            descriptors: Descriptors::standard(),
            file_system: FileSystem::new(options.private_root),
            mappings: Mappings::new(image.pages.clone()),
            signals: Signals::new(),
            random,
            nanoseconds_slept: 0,
            warnings: Default::default(),
        };
        Ok((process, stack_pointer))
    }
}

fn build_stack(
    image: &Image,
    options: &ProgramOptions,
    random_bytes: [u8; 16],
    memory: &mut GuestMemory,
) -> Result<u64, LoadError> {
    let name = OsString::from(PROGRAM_NAME);
    let arguments: Vec<_> = std::iter::once(&name).chain(&options.arguments).collect();
    let lists = [arguments, options.environment.iter().collect()];
    let string_bytes: usize = lists.iter().flatten().map(|string| string.len() + 1).sum();
    if string_bytes + 8 * lists.iter().flatten().count() > MOST_ARGUMENT_BYTES {
        return Err(LoadError::ArgumentsTooLong(MOST_ARGUMENT_BYTES));
    }

    // As on Linux, a spare word ends the stack. It is fresh, so the strings' terminators are there.
    let strings = MAIN_STACK.end - 8 - string_bytes as u64;
    let mut words = vec![lists[0].len() as u64];
    let mut address = strings;
    for list in lists {
        for string in list {
            memory.write(address, string.as_bytes());
            words.push(address);
            address += string.len() as u64 + 1;
        }
        words.push(0);
    }
    let random_address = strings - random_bytes.len() as u64;
    memory.write(random_address, &random_bytes);

    let extensions = b"imafdc".iter().map(|letter| 1 << (letter - b'a')).sum();
    let auxiliary = [
        [AT_PHDR, image.program_headers],
        [AT_PHENT, size_of::<object::elf::ProgramHeader64<object::LittleEndian>>() as u64],
        [AT_PHNUM, image.program_header_count],
        [AT_PAGESZ, PAGE_BYTES],
        [AT_BASE, 0],
        [AT_ENTRY, image.entry],
        [AT_UID, USER_ID],
        [AT_EUID, USER_ID],
        [AT_GID, USER_ID],
        [AT_EGID, USER_ID],
        [AT_HWCAP, extensions],
        [AT_CLKTCK, super::clock::TICKS_PER_SECOND],
        [AT_SECURE, 0],
        [AT_RANDOM, random_address],
        [AT_EXECFN, strings],
        [AT_NULL, 0],
    ];
    words.extend(auxiliary.as_flattened());
    let stack_pointer = (random_address - 8 * words.len() as u64) & !15;
    memory.write(stack_pointer, &little_endian(&words));
    Ok(stack_pointer)
}
