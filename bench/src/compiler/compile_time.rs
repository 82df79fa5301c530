//! The processor time that t4cc takes to build a program, beside clang's.

use std::fs;
use std::num::NonZeroUsize;
use std::process::Command;

use anyhow::Result;
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;

use super::{generator, oracle};
use crate::toolchain::{Language, clang, qemu};
use crate::{Tools, process, table};

#[derive(Debug, clap::Args)]
pub struct Options {
    /// The lengths of the programs
    #[arg(long, value_delimiter = ',', default_value = "3125,12500,50000")]
    lines: Vec<NonZeroUsize>,
    /// The length of each function in them
    #[arg(long, default_value = "40")]
    lines_per_function: NonZeroUsize,
}

pub fn report(tools: &Tools, options: &Options) -> Result<String> {
    let measure = |lines: &NonZeroUsize| {
        measure(tools, &generator::program(lines.get(), options.lines_per_function.get()))
    };
    let rows = options.lines.iter().map(measure).collect::<Result<Vec<_>>>()?;
    Ok(table::markdown(["Lines", "clang, s", "t4cc, s", "Ratio", "t4cc, ms a line"], rows))
}

fn measure(tools: &Tools, text: &str) -> Result<[String; 5]> {
    let lines = text.lines().count();
    eprintln!("Compiling {lines} lines");
    let [source, reference, program] =
        ["generated.c", "reference", "generated"].map(|name| tools.scratch.path().join(name));
    fs::write(&source, text)?;
    let time = |mut compiler: Command, product| -> Result<f64> {
        let before = children_seconds()?;
        process::run(compiler.arg("-O3").arg(&source).arg("-o").arg(product))?;
        Ok(children_seconds()? - before)
    };
    let plain = time(clang(), &reference)?;
    let parallel = time(tools.t4cc.command(Language::C), &program)?;
    oracle::check(tools, &program, 4, &[], None, &process::output(&mut qemu(&reference))?)?;
    Ok([
        lines.to_string(),
        format!("{plain:.1}"),
        format!("{parallel:.1}"),
        format!("{:.1}×", parallel / plain),
        format!("{:.2}", 1000.0 * parallel / lines as f64),
    ])
}

fn children_seconds() -> Result<f64> {
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN)?;
    Ok((usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6)
}
