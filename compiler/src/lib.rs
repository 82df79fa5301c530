//! The compiler driver: clang, aimed at the simulated machine, with the task headers and runtime.

mod abi_header;
mod clang;
mod error;
mod support;

use std::ffi::{OsStr, OsString};
use std::process::{Command, ExitCode, ExitStatus};

pub use error::Error;

use clang::Product;
use support::Support;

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
    // Nothing is parallelised automatically, so `-fno-t4` has nothing to turn off.
    let arguments: Vec<OsString> = arguments
        .into_iter()
        .map(|argument| argument.as_ref().to_owned())
        .filter(|argument| argument != "-fno-t4")
        .collect();
    command(language, &arguments)?.status().map_err(clang::cannot_start)
}

fn command(language: Language, arguments: &[OsString]) -> Result<Command, Error> {
    let mut command = clang::command(language);
    let product = clang::product(language, arguments)?;
    if product != Product::Nothing {
        clang::check_libraries(language)?;
    }
    let support = Support::open()?;

    // With -Werror, an option that this invocation has no use for would stop it.
    command.arg("--start-no-unused-arguments").arg("-isystem").arg(support.include_folder());
    if matches!(product, Product::Program | Product::OtherLink) {
        clang::check_linker()?;
        command.arg("-fuse-ld=lld");
    }
    if product == Product::Program {
        // First, so that the allocator is defined before any `-lc` can supply glibc's.
        command.arg("-static").args(support.runtime_arguments());
    }
    command.arg("--end-no-unused-arguments").args(arguments);
    Ok(command)
}

/// The whole of both binaries.
pub fn main(language: Language) -> ExitCode {
    match run(language, std::env::args_os().skip(1)) {
        Ok(status) => ExitCode::from(status.code().map_or(1, |code| code as u8)),
        Err(error) => {
            eprintln!("{}: error: {error}", language.driver());
            ExitCode::FAILURE
        }
    }
}
