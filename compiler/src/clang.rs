//! Starting clang, and asking it what a command line means and what is installed.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStringExt;
use std::path::Path;
use std::process::{Command, ExitStatus, Output, Stdio};

use crate::{Error, Language};

pub const CLANG: &str = "clang-19";
pub const TARGET: [&str; 2] = ["--target=riscv64-linux-gnu", "-march=rv64gc"];

/// What a command line makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Product {
    /// It only prints something, such as the version, or is wrong.
    Nothing,
    /// Assembly, preprocessed text, or only a check.
    Text,
    Objects,
    /// A shared library or a partial link, neither of which takes the runtime.
    OtherLink,
    Program,
}

/// Clang, aimed at the simulated machine.
pub fn command(language: Language) -> Command {
    let mut command = Command::new(CLANG);
    if language == Language::Cxx {
        command.arg("--driver-mode=g++");
    }
    command.arg("--start-no-unused-arguments").args(TARGET).arg("--end-no-unused-arguments");
    command
}

pub fn cannot_start(error: io::Error) -> Error {
    match error.kind() {
        ErrorKind::NotFound => Error::Missing { what: CLANG, package: "clang-19" },
        _ => Error::Start(error),
    }
}

/// Runs clang to its end, keeping what it prints.
pub fn output(command: &mut Command) -> Result<Output, Error> {
    command.stdin(Stdio::null()).output().map_err(cannot_start)
}

/// The commands that clang would run.
#[derive(Debug)]
pub struct Plan {
    pub jobs: Vec<Vec<OsString>>,
    /// Its warnings and errors about the command line.
    pub messages: String,
    pub status: ExitStatus,
}

pub fn plan(command: &mut Command) -> Result<Plan, Error> {
    let Output { status, stderr, .. } = output(command.arg("-###"))?;
    let mut plan = Plan { jobs: Vec::new(), messages: String::new(), status };
    for line in stderr.split_inclusive(|&byte| byte == b'\n') {
        if let Some(words) = line.starts_with(b" \"").then(|| shlex::bytes::split(line)).flatten() {
            plan.jobs.push(words.into_iter().map(OsString::from_vec).collect());
        } else if line.starts_with(b"clang") {
            plan.messages += &String::from_utf8_lossy(line);
        }
    }
    Ok(plan)
}

/// Asks clang for its phases, since only clang knows which of its options take values.
pub fn product(language: Language, arguments: &[OsString]) -> Result<Product, Error> {
    let plan =
        output(command(language).arg("-ccc-print-phases").args(arguments).arg("-fno-lto"))?.stderr;
    let plan = String::from_utf8_lossy(&plan);
    Ok(if !plan.contains(": input, ") {
        Product::Nothing
    } else if !plan.contains(": linker, {") {
        if plan.contains(": assembler, {") { Product::Objects } else { Product::Text }
    } else if arguments.iter().any(|argument| argument == "-shared" || argument == "-r") {
        Product::OtherLink
    } else {
        Product::Program
    })
}

/// Without the cross libraries, clang would take the host's headers and fail obscurely.
pub fn check_libraries(language: Language) -> Result<(), Error> {
    require("-print-file-name", "libgcc.a", "libgcc for RISC-V", "libgcc-12-dev-riscv64-cross")?;
    require("-print-file-name", "libc.a", "glibc for RISC-V", "libc6-dev-riscv64-cross")?;
    if language == Language::Cxx {
        let package = "libstdc++-12-dev-riscv64-cross";
        require("-print-file-name", "libstdc++.a", "libstdc++ for RISC-V", package)?;
    }
    Ok(())
}

pub fn check_linker() -> Result<(), Error> {
    require("-print-prog-name", "ld.lld", "the linker ld.lld", "lld-19")
}

/// Clang answers these queries with a full path, or with the bare name if it finds nothing.
fn require(
    query: &str,
    name: &str,
    what: &'static str,
    package: &'static str,
) -> Result<(), Error> {
    let answer = output(command(Language::C).arg(format!("{query}={name}")))?.stdout;
    if Path::new(String::from_utf8_lossy(&answer).trim_end()).is_absolute() {
        Ok(())
    } else {
        Err(Error::Missing { what, package })
    }
}
