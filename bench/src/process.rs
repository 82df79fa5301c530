//! Running other programs.

use std::process::Command;

use anyhow::{Context, Result, ensure};

/// Returns what `command` prints to standard output. Its standard error is shown only if it fails.
pub fn run(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| {
        format!(
            "cannot start {}; scripts/install-toolchain installs the Debian packages needed",
            command.get_program().display()
        )
    })?;
    ensure!(
        output.status.success(),
        "{command:?} failed ({})\n{}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
