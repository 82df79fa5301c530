//! Checks an executable and maps it into memory.

use std::ops::Range;

use object::LittleEndian as Le;
use object::elf::{self, FileHeader64, ProgramHeader64};
use object::read::elf::{FileHeader, ProgramHeader};
use swarmsim_abi::note;
use swarmsim_machine::workload::TimedRegion;

use crate::address_map::{PAGE_BYTES, PIE_BASE, PROGRAM_AREA, encloses, pages_holding};
use crate::memory::{GuestMemory, Protection, Shortage};

/// Far more than any linker makes; it bounds the time that a hostile file can take.
const MAX_SEGMENTS: usize = 128;

/// Why a program cannot be run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LoadError {
    #[error("this is not an ELF program; build one with t4cc")]
    NotElf,
    #[error(
        "the program is built for {0}, not RISC-V; rebuild it with t4cc, or with \
         `riscv64-linux-gnu-gcc -static`"
    )]
    Architecture(String),
    #[error("the program is for 32-bit RISC-V; rebuild it with `-march=rv64gc -mabi=lp64d`")]
    ThirtyTwoBit,
    #[error("the program is dynamically linked; link it with `-static`, or build it with t4cc")]
    DynamicallyLinked,
    #[error("this is an object file, not a program; link it first, with t4cc")]
    ObjectFile,
    #[error("this is a library or a core dump, not a program; link an executable, with t4cc")]
    NotExecutable,
    #[error("the program is truncated or damaged ({0}); copy or build it again")]
    Malformed(String),
    #[error(
        "a segment of {bytes} bytes at {address:#x} lies outside the {} GB that a program may \
         occupy; allocate large arrays with malloc, and link at the usual address",
        PROGRAM_AREA.end >> 30
    )]
    SegmentOutOfRange { address: u64, bytes: u64 },
    #[error("the arguments and environment take more than {0} bytes; pass the data in a file")]
    ArgumentsTooLong(usize),
    #[error("{0}")]
    OutOfMemory(String),
}

impl LoadError {
    pub(crate) fn memory(shortage: Shortage) -> Self {
        Self::OutOfMemory(shortage.to_string())
    }

    fn malformed(cause: impl ToString) -> Self {
        Self::Malformed(cause.to_string())
    }
}

/// Whether a file that begins with `prefix`, of at least four bytes, is an ELF file.
pub fn is_elf(prefix: &[u8]) -> bool {
    prefix.starts_with(&elf::ELFMAG)
}

/// An executable in memory.
#[derive(Debug)]
pub struct Image {
    /// What was added to the addresses in the file.
    pub bias: u64,
    pub entry: u64,
    /// The pages from the first segment to the last.
    pub pages: Range<u64>,
    pub program_headers: u64,
    pub program_header_count: u64,
    pub stack_protection: Protection,
    pub timed_region: TimedRegion,
}

pub fn load(file: &[u8], memory: &mut GuestMemory) -> Result<Image, LoadError> {
    check_architecture(file)?;
    let header = FileHeader64::<Le>::parse(file).map_err(LoadError::malformed)?;
    let bias = match header.e_type(Le) {
        elf::ET_EXEC => 0,
        elf::ET_DYN => PIE_BASE,
        elf::ET_REL => return Err(LoadError::ObjectFile),
        _ => return Err(LoadError::NotExecutable),
    };
    let segments = header.program_headers(Le, file).map_err(LoadError::malformed)?;
    if segments.len() > MAX_SEGMENTS {
        return Err(LoadError::malformed("it has too many segments"));
    }
    let of_type = |wanted| segments.iter().filter(move |segment| segment.p_type(Le) == wanted);
    if of_type(elf::PT_INTERP).next().is_some() {
        return Err(LoadError::DynamicallyLinked);
    }
    if header.e_entry(Le) == 0 || needs_libraries(segments, file) {
        return Err(LoadError::NotExecutable);
    }

    let mut image = Image {
        bias,
        entry: header.e_entry(Le).wrapping_add(bias),
        pages: 0..0,
        program_headers: 0,
        program_header_count: segments.len() as u64,
        stack_protection: of_type(elf::PT_GNU_STACK)
            .fold(Protection::READ_WRITE, |all, segment| all | protection(segment)),
        timed_region: timed_region(segments, file)?,
    };
    for segment in of_type(elf::PT_LOAD).filter(|segment| segment.p_memsz(Le) != 0) {
        let address = map_segment(segment, file, &mut image, memory)?;
        let offset = header.e_phoff(Le).wrapping_sub(segment.p_offset(Le));
        if offset < segment.p_filesz(Le) {
            image.program_headers = address + offset;
        }
    }
    if !memory.allows(image.entry, 2, Protection::EXECUTE) {
        return Err(LoadError::malformed("there is no code at its entry point"));
    }
    Ok(image)
}

/// Reads the fields that every kind of ELF file has in the same place.
fn check_architecture(file: &[u8]) -> Result<(), LoadError> {
    if !is_elf(file) {
        return Err(LoadError::NotElf);
    }
    let (header, _) = object::from_bytes::<elf::FileHeader32<object::Endianness>>(file)
        .map_err(|()| LoadError::malformed("its header is incomplete"))?;
    let endian = header.endian().map_err(LoadError::malformed)?;
    let name = match header.e_machine(endian) {
        elf::EM_RISCV if header.is_class_32() => return Err(LoadError::ThirtyTwoBit),
        elf::EM_RISCV if header.is_little_endian() => return Ok(()),
        elf::EM_RISCV => "a big-endian processor".into(),
        elf::EM_X86_64 => "x86-64".into(),
        elf::EM_386 => "x86".into(),
        elf::EM_AARCH64 => "AArch64".into(),
        elf::EM_ARM => "Arm".into(),
        other => format!("another architecture (ELF machine {other})"),
    };
    Err(LoadError::Architecture(name))
}

fn needs_libraries(segments: &[ProgramHeader64<Le>], file: &[u8]) -> bool {
    let tables = segments.iter().filter_map(|segment| segment.dynamic(Le, file).ok().flatten());
    tables.flatten().any(|entry| entry.d_tag.get(Le) == elf::DT_NEEDED)
}

fn protection(segment: &ProgramHeader64<Le>) -> Protection {
    let flags = segment.p_flags(Le);
    let mut protection = Protection::empty();
    protection.set(Protection::READ, flags.contains(elf::PF_R));
    protection.set(Protection::WRITE, flags.contains(elf::PF_W));
    protection.set(Protection::EXECUTE, flags.contains(elf::PF_X));
    protection
}

/// Returns the segment's address.
fn map_segment(
    segment: &ProgramHeader64<Le>,
    file: &[u8],
    image: &mut Image,
    memory: &mut GuestMemory,
) -> Result<u64, LoadError> {
    let (address, bytes) = (segment.p_vaddr(Le).saturating_add(image.bias), segment.p_memsz(Le));
    let contents = segment
        .data(Le, file)
        .map_err(|()| LoadError::malformed("a segment reaches past the end of the file"))?;
    if contents.len() as u64 > bytes {
        return Err(LoadError::malformed("a segment is smaller than its contents"));
    }
    let pages = pages_holding(address, bytes)
        .filter(|pages| encloses(&PROGRAM_AREA, pages))
        .ok_or(LoadError::SegmentOutOfRange { address, bytes })?;
    if pages.start + PAGE_BYTES < image.pages.end {
        return Err(LoadError::malformed("its segments overlap or are out of order"));
    }
    // A page that two segments share allows what either does.
    let shared = memory.protection(pages.start).unwrap_or(Protection::empty());
    memory.map(pages.clone(), protection(segment));
    memory.map(pages.start..pages.start + PAGE_BYTES, shared | protection(segment));
    memory.write(address, contents);
    image.pages = if image.pages.is_empty() { pages } else { image.pages.start..pages.end };
    Ok(address)
}

fn timed_region(segments: &[ProgramHeader64<Le>], file: &[u8]) -> Result<TimedRegion, LoadError> {
    let mut region = TimedRegion::Whole;
    for segment in segments {
        for entry in segment.notes(Le, file).map_err(LoadError::malformed)?.into_iter().flatten() {
            let entry = entry.map_err(LoadError::malformed)?;
            if entry.name() == note::OWNER.as_bytes() {
                match entry.n_type(Le).0 {
                    note::HAS_REGION_MARKERS => return Ok(TimedRegion::Marked),
                    note::RUNS_TASKS => region = TimedRegion::Tasks,
                    _ => {}
                }
            }
        }
    }
    Ok(region)
}
