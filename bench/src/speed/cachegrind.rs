//! Cachegrind's rate on a workload's timed region alone.
//!
//! The program times the region itself. Its instructions are those of a run that ends with the region,
//! less those of one that ends as it begins.

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use crate::process;

/// Instructions a second.
pub fn rate(program: &Path, arguments: &[String]) -> Result<f64> {
    let (before, _) = run(program, arguments, Some(("BENCH_STOP_AT_BEGIN", "1")))?;
    let (after, output) = run(program, arguments, None)?;
    let seconds: f64 = output.lines().last().context("the region was never reached")?.parse()?;
    Ok((after - before) as f64 / seconds)
}

fn run(
    program: &Path,
    arguments: &[String],
    variable: Option<(&str, &str)>,
) -> Result<(u64, String)> {
    let profile = program.with_extension("cachegrind");
    let mut profile_option = OsString::from("--cachegrind-out-file=");
    profile_option.push(&profile);
    let output = process::run(
        Command::new("valgrind")
            .args(["--tool=cachegrind", "--cache-sim=yes"])
            .arg(profile_option)
            .arg(program)
            .args(arguments)
            .envs(variable),
    )?;
    let instructions = instructions_in(&fs::read_to_string(profile)?)
        .context("cachegrind's profile has no instruction count")?;
    Ok((instructions, output))
}

/// The `events:` line names the columns of the `summary:` line; `Ir` is instructions.
fn instructions_in(profile: &str) -> Option<u64> {
    let fields = |key| Some(profile.lines().find_map(|l| l.strip_prefix(key))?.split_whitespace());
    let (_, count) = fields("events:")?.zip(fields("summary:")?).find(|&(name, _)| name == "Ir")?;
    count.parse().ok()
}

#[cfg(test)]
mod tests {
    #[test]
    fn finds_the_instruction_column() {
        let profile = "cmd: a\nevents: Dr Ir Dw \nfn=main\n1 2 3 4\nsummary: 20 300 4\n";
        assert_eq!(super::instructions_in(profile), Some(300));
        assert_eq!(super::instructions_in("events: Ir\n"), None);
    }
}
