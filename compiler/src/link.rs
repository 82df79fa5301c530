//! Links a program in two passes. In the first, lld resolves symbols and merges the bitcode that the
//! program needs. That becomes one native object, which takes the bitcode's place in the second.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use object::read::archive::ArchiveFile;

use crate::options::Flags;
use crate::report::write_file;
use crate::{Error, clang, whole_program};

const BITCODE_MAGIC: &[u8; 4] = b"BC\xc0\xde";

/// These may leave a task, so `runtime/tasks.c` stands in for them.
const JUMPS: [&str; 4] = ["longjmp", "_longjmp", "siglongjmp", "__longjmp_chk"];

type Job = Vec<OsString>;

fn run(job: &[OsString]) -> Result<ExitStatus, Error> {
    Command::new(&job[0]).args(&job[1..]).status().map_err(Error::Start)
}

/// Does what `clang` would, in a temporary folder.
pub fn program(mut clang: Command, flags: &Flags) -> Result<ExitStatus, Error> {
    let folder =
        tempfile::tempdir().map_err(|source| Error::File { path: std::env::temp_dir(), source })?;
    let plan = clang::output(clang.arg("-###").env("TMPDIR", folder.path()))?;
    let mut jobs: Vec<Job> = Vec::new();
    for line in plan.stderr.split(|&byte| byte == b'\n') {
        if let Some(words) = line.starts_with(b" \"").then(|| shlex::bytes::split(line)).flatten() {
            jobs.push(words.into_iter().map(OsString::from_vec).collect());
        } else if line.starts_with(b"clang") {
            eprintln!("{}", String::from_utf8_lossy(line));
        }
    }
    let Some(linker) = jobs.pop().filter(|_| plan.status.success()) else { return Ok(plan.status) };

    let merged = folder.path().join("merged.bc");
    let merge = ["--lto-emit-llvm", "--lto-O0", "-o"].map(OsString::from);
    jobs.push([&linker, &merge[..], &[merged.clone().into()]].concat());
    for job in &jobs {
        let status = run(job)?;
        if !status.success() {
            return Ok(status);
        }
    }
    // If no input is bitcode, lld writes none.
    let Some(bitcode) = is_bitcode(&merged).then(|| fs::read(&merged).ok()).flatten() else {
        return run(&linker);
    };
    let object = folder.path().join("program.o");
    let is_parallel = whole_program::compile(&bitcode, flags, &object)?;

    let mut linker = without_bitcode(&linker, &object)?;
    linker.extend(JUMPS.iter().filter(|_| is_parallel).map(|name| format!("--wrap={name}").into()));
    run(&linker)
}

fn is_bitcode(path: impl AsRef<Path>) -> bool {
    let mut magic = [0; 4];
    path.as_ref().is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
        && magic == *BITCODE_MAGIC
}

/// The file that a linker argument names, directly or with `-l`.
fn input_file(argument: &OsStr, linker: &[OsString]) -> Option<PathBuf> {
    let Some(library) = argument.to_str().and_then(|text| text.strip_prefix("-l")) else {
        return Some(argument.into());
    };
    let name = library.strip_prefix(':').map_or(format!("lib{library}.a"), str::to_owned);
    let folders = linker.iter().filter_map(|argument| argument.to_str()?.strip_prefix("-L"));
    folders.map(|folder| Path::new(folder).join(&name)).find(|path| path.is_file())
}

/// The members of an archive that are not bitcode.
fn native_members(archive: &Path) -> Option<Vec<Vec<u8>>> {
    let bytes = fs::read(archive).ok()?;
    let read = |member: object::read::archive::ArchiveMember| match member.is_thin() {
        true => fs::read(archive.with_file_name(OsString::from_vec(member.name().to_vec()))).ok(),
        false => member.data(&*bytes).ok().map(<[u8]>::to_vec),
    };
    let members = ArchiveFile::parse(&*bytes).ok()?.members().map(|member| read(member.ok()?));
    let mut members = members.collect::<Option<Vec<_>>>()?;
    members.retain(|member| !member.starts_with(BITCODE_MAGIC));
    Some(members)
}

/// The linker's command, with `object` for the bitcode. Archives may stay, since nothing will ask for
/// their bitcode again, unless they are linked whole.
fn without_bitcode(linker: &[OsString], object: &Path) -> Result<Job, Error> {
    let (mut job, mut is_whole) = (Job::new(), false);
    for (index, argument) in linker.iter().enumerate() {
        match argument.to_str().map(|text| text.trim_start_matches('-')) {
            Some("whole-archive") => is_whole = true,
            Some("no-whole-archive") => is_whole = false,
            _ => {}
        }
        let whole = || native_members(&input_file(argument, linker).filter(|_| is_whole)?);
        if index > 0 && linker[index - 1] == "-o" {
            job.push(argument.clone());
        } else if let Some(members) = whole() {
            for (number, member) in members.iter().enumerate() {
                let path = object.with_file_name(format!("member-{index}-{number}.o"));
                write_file(&path, member)?;
                job.push(path.into());
            }
        } else if !is_bitcode(argument) {
            job.push(argument.clone());
        }
    }
    // After the first start-up file, and before any archive can supply what the program defines.
    let first_object = job.iter().position(|it| Path::new(it).ends_with("crtbeginT.o"));
    job.insert(first_object.map_or(1, |position| position + 1), object.into());
    Ok(job)
}
