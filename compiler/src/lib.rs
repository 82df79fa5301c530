//! The compiler: clang, aimed at the simulated machine, with the task headers and runtime, and with
//! passes at link time that turn a sequential program into tasks.

mod abi_header;
mod analysis;
mod clang;
mod edit;
mod error;
mod isa;
mod link;
mod llvm;
mod objects;
mod options;
mod passes;
mod profile;
mod report;
mod support;
mod whole_program;

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::process::{Command, ExitCode, ExitStatus};

pub use error::Error;

use clang::Product;
use options::Flags;
use support::Support;

const UNOPTIMISED_BITCODE: [&str; 6] = [
    "-flto=full",
    "-Xclang",
    "-disable-llvm-passes",
    "-Xclang",
    "-disable-O0-optnone",
    // Asking for remarks, even none, makes clang keep the line numbers that the report needs.
    "-Rpass=^$",
];

/// Which of clang's drivers to stand in for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    C,
    Cxx,
}

impl Language {
    /// The name of the driver.
    pub fn driver(self) -> &'static str {
        match self {
            Self::C => "t4cc",
            Self::Cxx => "t4c++",
        }
    }
}

/// Does what `t4cc ARGUMENTS` or `t4c++ ARGUMENTS` does, on this process's standard streams.
///
/// A program that does not compile is not an error: the status says so, after clang's messages.
pub fn run(
    language: Language,
    arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
) -> Result<ExitStatus, Error> {
    let mut arguments: Vec<OsString> =
        arguments.into_iter().map(|argument| argument.as_ref().to_owned()).collect();
    let own_answer = arguments.iter().find_map(|argument| match argument.to_str()? {
        "--help" => Some(include_str!("help.txt").to_owned()),
        options::tuning::FLAG => Some(format!("{:#}\n", options::tuning::list())),
        _ => None,
    });
    if let Some(text) = own_answer {
        let failure = |source| Error::File { path: "standard output".into(), source };
        io::stdout().write_all(text.as_bytes()).map_err(failure)?;
        return Ok(ExitStatus::default());
    }
    let flags = Flags::take_from(&mut arguments)?;
    let product = clang::product(language, &arguments)?;
    let mut command = command(language, product, &arguments, &flags)?;
    let is_dry_run = arguments.iter().any(|argument| argument == "-###");
    let status = match product {
        Product::Program if !is_dry_run => link::program(command, &flags),
        Product::Objects if !is_dry_run => objects::compile(command),
        _ => command.status().map_err(clang::cannot_start),
    }?;
    // Each check starts clang again, so they wait until there is something to explain.
    if !status.success() && product != Product::Nothing {
        clang::check_libraries(language)?;
        if matches!(product, Product::Program | Product::OtherLink) {
            clang::check_linker()?;
        }
    }
    Ok(status)
}

fn command(
    language: Language,
    product: Product,
    arguments: &[OsString],
    flags: &Flags,
) -> Result<Command, Error> {
    let mut command = clang::command(language);
    let support = Support::open()?;

    // With -Werror, an option that this invocation has no use for would stop it.
    command.arg("--start-no-unused-arguments").arg("-isystem").arg(support.include_folder());
    command.arg("-D__T4CC__");
    if matches!(product, Product::Program | Product::OtherLink) {
        command.arg("-fuse-ld=lld");
    }
    if product == Product::OtherLink {
        command.args(["-Xlinker", objects::READ_BITCODE]);
    }
    if product == Product::Program {
        // First, so that the allocator is defined before any `-lc` can supply glibc's.
        command.arg("-static").args(support.runtime_arguments());
    }
    command.arg("--end-no-unused-arguments").args(arguments);

    let wants_native = arguments.iter().any(|argument| argument == "-fno-lto");
    if matches!(product, Product::Objects | Product::Program) && !wants_native {
        command.arg("--start-no-unused-arguments").args(UNOPTIMISED_BITCODE);
        if flags.need_lines() {
            // The program's bytes should not depend on the folder that it is built in.
            command.args(["-gline-tables-only", "-fdebug-compilation-dir=."]);
        }
        command.args(["-Xclang", "-default-function-attr", "-Xclang", &flags.record()]);
        command.arg("--end-no-unused-arguments");
    }
    Ok(command)
}

/// Whether `-fprofile-use` would follow the file, for the program that has this `fingerprint`.
pub fn accepts_profile(path: &std::path::Path, fingerprint: &str) -> bool {
    matches!(profile::Profile::read(path, fingerprint), Ok(Ok(_)))
}

/// Cargo cannot name a binary `t4c++`, so `cargo install` leaves only `t4cxx`. The first run of
/// either driver adds the link, if it may write there.
fn link_cxx_driver() -> io::Result<()> {
    let cxx = std::env::current_exe()?.with_file_name("t4cxx");
    if cxx.is_file() {
        std::os::unix::fs::symlink("t4cxx", cxx.with_file_name(Language::Cxx.driver()))?;
    }
    Ok(())
}

/// The whole of both binaries.
pub fn main(language: Language) -> ExitCode {
    // It fails if the link is there already, or the folder is not the user's.
    _ = link_cxx_driver();
    match run(language, std::env::args_os().skip(1)) {
        Ok(status) => ExitCode::from(status.code().map_or(1, |code| code as u8)),
        Err(error) => {
            eprintln!("{}: error: {error}", language.driver());
            ExitCode::FAILURE
        }
    }
}
