//! Holds a program on the simulator against what clang's build of it did under qemu.

use std::fs::File;
use std::path::Path;
use std::process::Output;

use anyhow::{Result, ensure};

use crate::simulator::Run;
use crate::{Tools, process};

/// A program that is still running after this much processor time has hung.
const MOST_SECONDS: u32 = 600;

/// Runs `program` with `--verify`; its output and exit status must be those of `expected`.
pub fn check(
    tools: &Tools,
    program: &Path,
    cores: u32,
    arguments: &[String],
    input: Option<&Path>,
    expected: &Output,
) -> Result<Run> {
    let simulate = tools.simulator.command(&["--verify"], cores, program, arguments);
    let mut command = process::limited(MOST_SECONDS, &simulate);
    if let Some(input) = input {
        command.stdin(File::open(input)?);
    }
    let output = process::output(&mut command)?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status == expected.status,
        "on {cores} cores it ends with {}, not {}\n{}",
        output.status,
        expected.status,
        errors.lines().take(5).collect::<Vec<_>>().join("\n")
    );
    ensure!(output.stdout == expected.stdout, "on {cores} cores its output is wrong");
    Run::of(program)
}
