//! Object files. Each is an empty ELF file with the bitcode in the section that lld reads "fat" objects'
//! from, because some archivers refuse bitcode that is newer than they are.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;
use std::process::{Command, ExitStatus};

use object::write::Object;
use object::{Architecture, BinaryFormat, Endianness, FileFlags, SectionFlags, SectionKind, elf};

use crate::error::write_file;
use crate::{Error, clang};

/// Makes lld use the bitcode in such files. Without it, they add nothing to a link.
pub const READ_BITCODE: &str = "--fat-lto-objects";

/// Whether a file is bare bitcode.
pub fn is_bitcode(path: impl AsRef<Path>) -> bool {
    let mut magic = [0; 4];
    path.as_ref().is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
        && magic == *b"BC\xc0\xde"
}

/// Runs `clang`, and wraps the bitcode that it writes.
pub fn compile(mut clang: Command) -> Result<ExitStatus, Error> {
    let status = clang.status().map_err(clang::cannot_start)?;
    let jobs = clang::plan(&mut clang)?.jobs;
    let outputs = jobs.iter().flat_map(|job| job.windows(2)).filter(|pair| pair[0] == "-o");
    for path in outputs.map(|pair| Path::new(&pair[1])).filter(|path| is_bitcode(path)) {
        let bitcode = fs::read(path).map_err(|source| Error::File { path: path.into(), source })?;
        write_file(path, wrap(bitcode))?;
    }
    Ok(status)
}

fn wrap(bitcode: Vec<u8>) -> Vec<u8> {
    let mut file = Object::new(BinaryFormat::Elf, Architecture::Riscv64, Endianness::Little);
    let e_flags = elf::EF_RISCV_RVC | elf::EF_RISCV_FLOAT_ABI_DOUBLE;
    file.flags = FileFlags::Elf { os_abi: elf::ELFOSABI_NONE, abi_version: 0, e_flags };
    let section = file.add_section(Vec::new(), b".llvm.lto".to_vec(), SectionKind::Other);
    file.section_mut(section).flags =
        SectionFlags::Elf { sh_type: elf::SHT_PROGBITS, sh_flags: elf::SHF_EXCLUDE };
    file.set_section_data(section, bitcode, 4);
    file.write().expect("it has no symbols or relocations to get wrong")
}
