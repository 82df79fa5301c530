//! Runs the `swarmsim` binary as a user would, and reads its statistics.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::process;

#[derive(Clone, Debug, Deserialize)]
pub struct Run {
    pub cycles: u64,
    pub tasks: Counts,
    pub instructions: Counts,
    pub host: Host,
    /// What the program printed.
    #[serde(skip)]
    pub answer: String,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Counts {
    pub committed: u64,
    pub aborted: u64,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Host {
    pub seconds: f64,
}

impl Run {
    /// The figures of the last run of `input`.
    pub fn of(input: &Path) -> Result<Self> {
        serde_json::from_slice(&fs::read(stats_file(input))?).context("reading statistics")
    }

    /// Simulated instructions a host second.
    pub fn rate(&self) -> f64 {
        (self.instructions.committed + self.instructions.aborted) as f64 / self.host.seconds
    }
}

fn stats_file(input: &Path) -> PathBuf {
    input.with_added_extension("json")
}

/// The path of `swarmsim`.
#[derive(Debug)]
pub struct Simulator(pub PathBuf);

impl Simulator {
    /// A run whose figures [`Run::of`] then reads.
    pub fn command(
        &self,
        options: &[&str],
        cores: u32,
        input: &Path,
        arguments: &[String],
    ) -> Command {
        let mut command = Command::new(&self.0);
        command.args(options).arg("--stats").arg(stats_file(input));
        finish(&mut command, cores, input, arguments);
        command
    }

    pub fn run(&self, cores: u32, input: &Path, arguments: &[String]) -> Result<Run> {
        self.run_with(&[], cores, input, arguments)
    }

    pub fn run_with(
        &self,
        options: &[&str],
        cores: u32,
        input: &Path,
        arguments: &[String],
    ) -> Result<Run> {
        let answer = process::run(&mut self.command(options, cores, input, arguments))?;
        Ok(Run { answer, ..Run::of(input)? })
    }

    /// A run that writes no file.
    pub fn plain_command(&self, cores: u32, input: &Path, arguments: &[String]) -> Command {
        let mut command = Command::new(&self.0);
        finish(&mut command, cores, input, arguments);
        command
    }

    /// Returns the trace's path.
    pub fn record(&self, cores: u32, program: &Path, arguments: &[String]) -> Result<PathBuf> {
        let trace = program.with_extension("bin");
        let mut command = Command::new(&self.0);
        finish(command.args(["record", "-o"]).arg(&trace), cores, program, arguments);
        process::run(&mut command)?;
        Ok(trace)
    }
}

fn finish(command: &mut Command, cores: u32, input: &Path, arguments: &[String]) {
    command.args(["--cores", &cores.to_string()]).arg(input);
    if !arguments.is_empty() {
        command.arg("--").args(arguments);
    }
}
