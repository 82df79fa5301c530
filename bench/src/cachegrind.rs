//! Cachegrind's rate on a workload's kernel alone.
//!
//! Two runs differ only in how often they repeat the kernel. Subtracting one from the other
//! removes Valgrind's start-up and translation, reading the graph, and checking the answer.

use std::ffi::OsString;
use std::fs;
use std::num::NonZeroU32;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

use crate::process;

/// Enough added work to take a second or more, and so stand clear of the noise in the rest.
const ADDED_INSTRUCTIONS: u64 = 500_000_000;

struct Sample {
    instructions: u64,
    seconds: f64,
}

/// Instructions a second, from the quickest of `repeats` runs of each length.
pub fn rate(program: &Path, arguments: &[String], repeats: NonZeroU32) -> Result<f64> {
    let best = |kernels| -> Result<Sample> {
        let mut best = sample(program, arguments, kernels)?;
        for _ in 1..repeats.get() {
            best.seconds = best.seconds.min(sample(program, arguments, kernels)?.seconds);
        }
        Ok(best)
    };
    let short = best(1)?;
    let kernel = sample(program, arguments, 2)?.instructions.saturating_sub(short.instructions);
    ensure!(kernel > 0, "the kernel is too short to measure; use a larger graph");
    let long = best(1 + ADDED_INSTRUCTIONS.max(short.instructions).div_ceil(kernel))?;
    ensure!(long.seconds > short.seconds, "the host is too busy to time cachegrind");
    Ok((long.instructions - short.instructions) as f64 / (long.seconds - short.seconds))
}

fn sample(program: &Path, arguments: &[String], kernels: u64) -> Result<Sample> {
    let profile = program.with_extension("cachegrind");
    let mut profile_option = OsString::from("--cachegrind-out-file=");
    profile_option.push(&profile);

    let start = Instant::now();
    process::run(
        Command::new("valgrind")
            .args(["--tool=cachegrind", "--cache-sim=yes"])
            .arg(profile_option)
            .arg(program)
            .args(arguments)
            .args(["--repeat", &kernels.to_string()]),
    )?;
    let seconds = start.elapsed().as_secs_f64();
    let instructions = instructions_in(&fs::read_to_string(profile)?)
        .context("cachegrind's profile has no instruction count")?;
    Ok(Sample { instructions, seconds })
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
