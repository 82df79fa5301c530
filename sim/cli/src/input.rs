//! The thing to run, told apart by content.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use swarmsim_riscv::{Program, ProgramOptions, is_elf};
use swarmsim_study::engine::{compile_once, is_source};
use swarmsim_trace::{Format, Trace};

use crate::exit::UsageError;
use crate::machine_options::key_and_value;

/// How much of a file is read to tell what it is.
const TELLING_BYTES: u64 = 4096;

const LONGEST_PROGRAM: u64 = 2 << 30;

#[derive(Debug)]
pub enum Input {
    Program(Box<Program>),
    Trace(Box<Trace>),
}

#[derive(Debug, clap::Args)]
pub struct InputOptions {
    /// Seeds every random choice of the machine, and the program's random bytes
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// Add a variable to the program's environment, which is otherwise empty
    #[arg(long = "env", value_name = "KEY=VALUE", value_parser = key_and_value)]
    environment: Vec<(String, String)>,
    /// For sweeps: keep every change to a file in this folder, and list there the files used
    #[arg(long, hide = true)]
    private_root: Option<PathBuf>,
    /// A static RISC-V program, a binary trace, a JSON task graph, or a C or C++ file to compile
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

    pub fn load(&self) -> anyhow::Result<Input> {
        let input = self.read().with_context(|| self.path().display().to_string())?;
        if matches!(input, Input::Trace(_))
            && !(self.arguments.is_empty() && self.environment.is_empty())
        {
            let name = self.path().display();
            bail!(UsageError(format!(
                "{name} is a trace, so it takes no arguments or --env; give them to `record`"
            )));
        }
        Ok(input)
    }

    fn read(&self) -> anyhow::Result<Input> {
        let (mut file, mut start) = (File::open(self.path())?, Vec::new());
        (&mut file).take(TELLING_BYTES).read_to_end(&mut start)?;
        if is_elf(&start) {
            let too_long =
                "a program may be at most 2 GB long; strip it, or give it its data as a file";
            ensure!(file.metadata()?.len() <= LONGEST_PROGRAM, too_long);
            // A pipe has no length.
            file.take(LONGEST_PROGRAM).read_to_end(&mut start)?;
            ensure!(start.len() as u64 <= LONGEST_PROGRAM, too_long);
            return Ok(Input::Program(Box::new(Program::load(&start, self.program_options())?)));
        }
        let trace = match Format::detect(&start) {
            None if is_source(self.path()) => {
                let elf = compile_once(self.path(), &std::env::current_exe()?)?;
                return Ok(Input::Program(Box::new(Program::load(&elf, self.program_options())?)));
            }
            Some(Format::Json) => Trace::from_json(start.as_slice().chain(file))?,
            Some(Format::Binary) if file.metadata()?.is_file() => Trace::open_binary(file)?,
            // Replay jumps about in a trace, which a pipe does not allow.
            Some(Format::Binary) => {
                let mut copy = tempfile::tempfile()?;
                io::copy(&mut start.as_slice().chain(file), &mut copy)?;
                Trace::open_binary(copy)?
            }
            None if start.is_empty() => bail!("the file is empty"),
            None => bail!(
                "this is not a RISC-V program, a trace or a JSON task graph (which starts \
                 with `{{`); build a program with t4cc, and name its data after `--`"
            ),
        };
        Ok(Input::Trace(Box::new(trace)))
    }

    fn program_options(&self) -> ProgramOptions {
        let entry = |(key, value): &(String, String)| format!("{key}={value}").into();
        ProgramOptions {
            arguments: self.arguments.clone(),
            environment: self.environment.iter().map(entry).collect(),
            seed: self.seed,
            private_root: self.private_root.clone(),
            ..ProgramOptions::default()
        }
    }
}
