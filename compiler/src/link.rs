//! Links a program in two passes. In the first, lld resolves symbols and merges the bitcode that the
//! program needs. That becomes one native object, which takes the bitcode's place in the second.

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::process::{Command, ExitStatus};

use object::LittleEndian;
use object::read::elf::{ElfFile64, SectionHeader};
use swarmsim_abi::note;

use crate::objects::{READ_BITCODE, is_bitcode};
use crate::options::Flags;
use crate::report::Obstacle;
use crate::{Error, clang, whole_program};

/// These may leave a task, so `runtime/tasks.c` stands in for them.
const JUMPS: [&str; 4] = ["longjmp", "_longjmp", "siglongjmp", "__longjmp_chk"];

fn run(job: &[OsString]) -> Result<ExitStatus, Error> {
    Command::new(&job[0]).args(&job[1..]).status().map_err(Error::Start)
}

/// Does what `clang` would, in a temporary folder.
pub fn program(mut clang: Command, flags: &Flags) -> Result<ExitStatus, Error> {
    let folder = tempfile::tempdir();
    let folder = folder.map_err(|source| Error::File { path: std::env::temp_dir(), source })?;
    let clang::Plan { mut jobs, messages, status } =
        clang::plan(clang.env("TMPDIR", folder.path()))?;
    eprint!("{messages}");
    let Some(mut linker) = jobs.pop().filter(|_| status.success()) else { return Ok(status) };

    let merged = folder.path().join("merged.bc");
    let merge = [READ_BITCODE, "--lto-emit-llvm", "--lto-O0", "-o"].map(OsString::from);
    jobs.push([&linker, &merge[..], &[merged.clone().into()]].concat());
    for job in &jobs {
        let status = run(job)?;
        if !status.success() {
            return Ok(status);
        }
    }
    // If no input holds bitcode, lld writes none.
    if !is_bitcode(&merged) {
        return run(&linker);
    }
    let bitcode = fs::read(&merged).map_err(|source| Error::File { path: merged, source })?;
    let object = folder.path().join("program.o");
    substitute(&mut linker, &object);
    let link = |known: Option<Obstacle>| {
        let compiled = whole_program::compile(&bitcode, flags, known, &object)?;
        let wraps = JUMPS.map(|name| OsString::from(format!("--wrap={name}")));
        let status =
            run(&[&linker[..], if compiled.is_parallel() { &wraps[..] } else { &[] }].concat())?;
        Ok::<_, Error>((compiled, status))
    };
    let (mut compiled, mut status) = link(None)?;
    // Only the finished link shows which native objects, and members of archives, it took.
    let output = linker.windows(2).rfind(|pair| pair[0] == "-o").map(|pair| Path::new(&pair[1]));
    if status.success() && compiled.is_parallel() && output.is_some_and(runs_tasks) {
        (compiled, status) = link(Some(Obstacle::RunsTasks))?;
    }
    compiled.write_reports()?;
    Ok(status)
}

/// Whether a program has the note that a call of `swarm_run` leaves.
fn runs_tasks(program: &Path) -> bool {
    let bytes = if program.is_file() { fs::read(program).unwrap_or_default() } else { Vec::new() };
    let Ok(file) = ElfFile64::<LittleEndian>::parse(&bytes[..]) else { return false };
    let lists =
        file.elf_section_table().iter().filter_map(|it| it.notes(LittleEndian, &bytes[..]).ok()?);
    lists.flatten().map_while(Result::ok).any(|it| {
        it.name() == note::OWNER.as_bytes() && it.n_type(LittleEndian).0 == note::RUNS_TASKS
    })
}

/// Puts `object` in the place of the bitcode: after the start-up files, and before any library that
/// could supply what the program defines.
fn substitute(linker: &mut Vec<OsString>, object: &Path) {
    let mut previous = OsString::new();
    linker.retain(|it| std::mem::replace(&mut previous, it.clone()) == "-o" || !is_bitcode(it));
    let start = linker.iter().position(|it| Path::new(it).ends_with("crtbeginT.o"));
    linker.insert(start.map_or(1, |position| position + 1), object.into());
}
