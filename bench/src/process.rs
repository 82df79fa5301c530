//! Running other programs.

use std::env;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::project;

/// Runs `command` to its end, however it ends.
pub fn output(command: &mut Command) -> Result<Output> {
    command.output().with_context(|| {
        format!(
            "cannot start {}; scripts/install-toolchain installs the Debian packages needed",
            command.get_program().display()
        )
    })
}

/// Returns what `command` prints to standard output. Its standard error is shown only if it fails.
pub fn run(command: &mut Command) -> Result<String> {
    let output = output(command)?;
    ensure!(
        output.status.success(),
        "{command:?} failed ({})\n{}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// Runs `command`, and returns the time that passes.
pub fn seconds(command: &mut Command) -> Result<f64> {
    let start = Instant::now();
    run(command)?;
    Ok(start.elapsed().as_secs_f64())
}

/// A command that is killed once it has used this much processor time.
pub fn limited(seconds: u32, command: &Command) -> Command {
    let mut limited = Command::new("prlimit");
    limited.arg(format!("--cpu={seconds}")).arg("--core=0");
    limited.arg(command.get_program()).args(command.get_args());
    limited
}

pub fn cargo() -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    command.current_dir(project()).stderr(Stdio::inherit());
    command
}

/// Builds one of the project's packages, and returns the path of its binary of the same name.
pub fn build_package(name: &str) -> Result<PathBuf> {
    #[derive(Deserialize)]
    struct Artifact {
        executable: PathBuf,
    }
    let messages = run(cargo()
        .args(["build", "--release", "--package", name])
        .arg("--message-format=json-render-diagnostics"))?;
    messages
        .lines()
        .filter_map(|line| Some(serde_json::from_str::<Artifact>(line).ok()?.executable))
        .find(|executable| executable.ends_with(name))
        .context("cargo built no executable")
}
