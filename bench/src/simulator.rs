//! Runs the `swarmsim` binary as a user would, and reads its statistics.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::{process, project};

#[derive(Debug, Deserialize)]
pub struct Run {
    pub cycles: u64,
    pub tasks: Counts,
    pub instructions: Counts,
    pub host: Host,
    /// What the program printed.
    #[serde(skip)]
    pub answer: String,
}

#[derive(Debug, Deserialize)]
pub struct Counts {
    pub committed: u64,
    pub aborted: u64,
}

#[derive(Debug, Deserialize)]
pub struct Host {
    pub seconds: f64,
}

#[derive(Debug)]
pub struct Simulator {
    binary: PathBuf,
    stats: PathBuf,
}

impl Simulator {
    /// Without a `binary`, builds the project's own.
    pub fn new(binary: Option<PathBuf>, scratch: &Path) -> Result<Self> {
        Ok(Self { binary: binary.map_or_else(build, Ok)?, stats: scratch.join("stats.json") })
    }

    pub fn run(&self, cores: u32, input: &Path, arguments: &[String]) -> Result<Run> {
        let mut command = Command::new(&self.binary);
        let answer = finish(command.arg("--stats").arg(&self.stats), cores, input, arguments)?;
        let run = serde_json::from_slice(&fs::read(&self.stats)?).context("reading statistics")?;
        Ok(Run { answer, ..run })
    }

    /// Returns the trace's path.
    pub fn record(&self, cores: u32, program: &Path, arguments: &[String]) -> Result<PathBuf> {
        let trace = program.with_extension("bin");
        let mut command = Command::new(&self.binary);
        finish(command.args(["record", "-o"]).arg(&trace), cores, program, arguments)?;
        Ok(trace)
    }
}

fn finish(command: &mut Command, cores: u32, input: &Path, arguments: &[String]) -> Result<String> {
    command.args(["--cores", &cores.to_string()]).arg(input);
    if !arguments.is_empty() {
        command.arg("--").args(arguments);
    }
    process::run(command)
}

fn build() -> Result<PathBuf> {
    #[derive(Deserialize)]
    struct Artifact {
        executable: PathBuf,
    }
    let messages = process::run(
        Command::new(env::var_os("CARGO").unwrap_or("cargo".into()))
            .current_dir(project())
            .args(["build", "--release", "--package", "swarmsim"])
            .arg("--message-format=json-render-diagnostics")
            .stderr(Stdio::inherit()),
    )?;
    let artifact = messages.lines().find_map(|line| serde_json::from_str::<Artifact>(line).ok());
    Ok(artifact.context("cargo built no executable")?.executable)
}
