//! The thing to run, told apart by content.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Context;
use swarmsim_riscv::{Program, ProgramOptions};

use crate::machine_options::key_and_value;

#[derive(Debug, clap::Args)]
pub struct InputOptions {
    /// Seeds every random choice of the machine, and the program's random bytes
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// Add a variable to the program's environment, which is otherwise empty
    #[arg(long = "env", value_name = "KEY=VALUE", value_parser = key_and_value)]
    environment: Vec<(String, String)>,
    /// A static RISC-V program, a binary trace or a JSON task graph
    // Absent only when a subcommand stands in its place.
    #[arg(required = true)]
    input: Option<PathBuf>,
    /// The program's arguments
    #[arg(last = true)]
    arguments: Vec<OsString>,
}

impl InputOptions {
    pub fn path(&self) -> &Path {
        self.input.as_deref().expect("clap requires an input")
    }

    pub fn load(&self) -> anyhow::Result<Program> {
        let name = || self.path().display().to_string();
        let elf = std::fs::read(self.path()).with_context(name)?;
        Program::load(&elf, self.program_options()).with_context(name)
    }

    fn program_options(&self) -> ProgramOptions {
        let entry = |(key, value): &(String, String)| format!("{key}={value}").into();
        ProgramOptions {
            arguments: self.arguments.clone(),
            environment: self.environment.iter().map(entry).collect(),
            seed: self.seed,
            ..ProgramOptions::default()
        }
    }
}
