//! Links a program in two passes. In the first, lld resolves symbols and merges the bitcode that the
//! program needs. That becomes one native object, which takes the bitcode's place in the second.

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::process::{Command, ExitStatus};

use crate::objects::{READ_BITCODE, is_bitcode};
use crate::options::Flags;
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
    if is_bitcode(&merged) {
        let bitcode = fs::read(&merged).map_err(|source| Error::File { path: merged, source })?;
        let object = folder.path().join("program.o");
        if whole_program::compile(&bitcode, flags, &object)? {
            linker.extend(JUMPS.map(|name| format!("--wrap={name}").into()));
        }
        substitute(&mut linker, &object);
    }
    run(&linker)
}

/// Puts `object` in the place of the bitcode: after the start-up files, and before any library that
/// could supply what the program defines.
fn substitute(linker: &mut Vec<OsString>, object: &Path) {
    let mut previous = OsString::new();
    linker.retain(|it| std::mem::replace(&mut previous, it.clone()) == "-o" || !is_bitcode(it));
    let start = linker.iter().position(|it| Path::new(it).ends_with("crtbeginT.o"));
    linker.insert(start.map_or(1, |position| position + 1), object.into());
}
