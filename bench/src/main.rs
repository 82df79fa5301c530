//! Measures how fast swarmsim runs the workloads, and how closely their traces replay.

mod cachegrind;
mod process;
mod rate;
mod replay;
mod simulator;
mod table;
mod workload;

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Parser, ValueEnum};

use simulator::Simulator;
use workload::{Kernel, Workload};

/// Builds the simulator and the workloads, measures them, and prints a Markdown table.
#[derive(Debug, Parser)]
struct Options {
    #[arg(value_enum, default_value_t = Measure::Rate)]
    measure: Measure,
    /// A graph file or generator for every workload, in place of its default
    #[arg(long)]
    graph: Option<String>,
    /// Which workloads to run
    #[arg(long, value_enum, value_delimiter = ',', default_value = "bfs,sssp,mis")]
    workloads: Vec<Kernel>,
    /// Simulated cores
    #[arg(long, default_value_t = 64)]
    cores: u32,
    /// Time everything this often, and keep the best
    #[arg(long, default_value = "3")]
    repeats: NonZeroU32,
    /// Measure this binary, and do not build one
    #[arg(long, value_name = "FILE")]
    swarmsim: Option<PathBuf>,
    /// More arguments for the workloads, such as --weights 1000
    #[arg(last = true)]
    arguments: Vec<String>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Measure {
    /// Simulated instructions a host second, beside cachegrind's
    Rate,
    /// The cycles of a replayed trace, beside those of executing the program
    Replay,
}

/// The root of the repository.
fn project() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the package is in a workspace")
}

fn main() -> Result<()> {
    let options = Options::parse();
    let scratch = tempfile::tempdir()?;
    let simulator = Simulator::new(options.swarmsim, scratch.path())?;
    let workloads: Vec<Workload> = options
        .workloads
        .iter()
        .map(|&kernel| {
            Workload::new(kernel, options.graph.as_deref(), &options.arguments, scratch.path())
        })
        .collect();
    let report = match options.measure {
        Measure::Rate => rate::report(&simulator, &workloads, options.cores, options.repeats)?,
        Measure::Replay => replay::report(&simulator, &workloads, options.cores)?,
    };
    print!("{report}");
    Ok(())
}
