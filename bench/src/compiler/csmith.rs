//! Random programs from Csmith, split as finely as t4cc can.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::oracle;
use crate::simulator::Run;
use crate::toolchain::{Language, clang, qemu};
use crate::{Tools, process, project, table};

/// Shorter expressions and arrays than Csmith's defaults, for more control flow in less time.
const SHAPE: &str = "--max-funcs 6 --max-expr-complexity 3 --max-array-len-per-dim 6";
const FLAGS: [&str; 2] = ["-w", "-I/usr/include/csmith"];
const LEVELS: [&str; 4] = ["-O0", "-O1", "-O2", "-O3"];

/// Csmith's programs end within milliseconds, or hardly ever.
const REFERENCE_SECONDS: u32 = 1;
const COMPILE_SECONDS: u32 = 120;

#[derive(Debug, clap::Args)]
pub struct Options {
    /// How many programs to check, not counting those that qemu cannot finish
    #[arg(long, default_value_t = 1000)]
    count: usize,
    /// The seed of the first
    #[arg(long, default_value_t = 1)]
    first: u64,
    /// Run each program on all of these numbers of cores
    #[arg(long, value_delimiter = ',', default_value = "1,64")]
    cores: Vec<u32>,
    /// Csmith's options, in place of the usual ones
    #[arg(long, value_name = "OPTIONS", default_value = SHAPE, allow_hyphen_values = true)]
    shape: String,
    /// Where to keep the source of each program that fails [default: target/csmith]
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
    /// More flags for t4cc
    #[arg(last = true)]
    flags: Vec<String>,
}

enum Verdict {
    Endless,
    Right(Vec<Run>),
    Wrong,
}

pub fn report(tools: &Tools, options: &Options) -> Result<String> {
    let (mut runs, mut checked, mut wrong) = (Vec::new(), 0, 0);
    let mut seeds = options.first..options.first;
    while checked < options.count {
        seeds = seeds.end..seeds.end + (options.count - checked).min(50) as u64;
        let verdicts = seeds.clone().into_par_iter().map(|seed| judge(tools, options, seed));
        for verdict in verdicts.collect::<Result<Vec<_>>>()? {
            match verdict {
                Verdict::Endless => continue,
                Verdict::Right(more) => runs.extend(more),
                Verdict::Wrong => wrong += 1,
            }
            checked += 1;
        }
        eprintln!("{checked} checked, {wrong} wrong");
    }
    ensure!(wrong == 0, "{wrong} of {checked} programs went wrong");
    let total = |count: fn(&Run) -> u64| runs.iter().map(count).sum::<u64>().to_string();
    let header =
        ["Seeds", "Endless", "Checked", "Wrong", "Runs", "Tasks committed", "Tasks aborted"];
    let row = [
        format!("{} to {}", options.first, seeds.end - 1),
        (seeds.end - options.first - checked as u64).to_string(),
        checked.to_string(),
        wrong.to_string(),
        runs.len().to_string(),
        total(|run| run.tasks.committed),
        total(|run| run.tasks.aborted),
    ];
    Ok(table::markdown(header, [row]))
}

/// The seed picks the level, whether calls survive optimisation, and whether stores leave their loops.
fn flags_for(seed: u64, options: &Options) -> Vec<&str> {
    let mut flags = [&FLAGS[..], &[LEVELS[seed as usize % 4], "-ft4-split-all"]].concat();
    flags.extend((seed / 4 % 2 == 1).then_some("-fno-inline"));
    flags.extend((seed / 8 % 2 == 1).then_some("-fno-t4-profile-isolate"));
    flags.extend(options.flags.iter().map(String::as_str));
    flags
}

fn judge(tools: &Tools, options: &Options, seed: u64) -> Result<Verdict> {
    let folder = tempfile::tempdir_in(&tools.scratch)?;
    let [source, reference] = ["random.c", "reference"].map(|name| folder.path().join(name));
    // Csmith leaves a file in the working folder.
    let text = process::run(
        Command::new("csmith")
            .current_dir(&folder)
            .args(["--seed", &seed.to_string()])
            .args(options.shape.split_whitespace()),
    )?;
    fs::write(&source, &text)?;
    process::run(clang().args(FLAGS).arg(&source).arg("-o").arg(&reference))?;
    let expected = process::output(&mut process::limited(REFERENCE_SECONDS, &qemu(&reference)))?;
    if expected.status.code().is_none() {
        return Ok(Verdict::Endless);
    }
    ensure!(expected.status.success(), "qemu: {}", String::from_utf8_lossy(&expected.stderr));

    let flags = flags_for(seed, options);
    match check(tools, &source, &flags, &options.cores, &expected) {
        Ok(runs) => Ok(Verdict::Right(runs)),
        Err(error) => {
            let keep = options.keep.clone().unwrap_or_else(|| project().join("target/csmith"));
            fs::create_dir_all(&keep)?;
            let kept = keep.join(format!("{seed}.c"));
            fs::write(&kept, text)?;
            eprintln!("t4cc {} {}: {error:#}", flags.join(" "), kept.display());
            Ok(Verdict::Wrong)
        }
    }
}

fn check(
    tools: &Tools,
    source: &Path,
    flags: &[&str],
    cores: &[u32],
    expected: &Output,
) -> Result<Vec<Run>> {
    let program = source.with_extension("");
    let mut compile = tools.t4cc.command(Language::C);
    compile.args(flags).arg(source).arg("-o").arg(&program);
    process::run(&mut process::limited(COMPILE_SECONDS, &compile))?;
    cores.iter().map(|&cores| oracle::check(tools, &program, cores, &[], None, expected)).collect()
}
