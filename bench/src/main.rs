//! Measures the simulator and the compiler, and holds compiled programs against a reference.

mod compiler;
mod process;
mod replay;
mod simulator;
mod speed;
mod table;
mod toolchain;

use std::num::NonZeroUsize;
use std::path::{self, Path, PathBuf};

use anyhow::Result;
use clap::{Parser, Subcommand};
use tempfile::TempDir;

use compiler::{compile_time, csmith, libraries, sequential, speedups, techniques};
use simulator::Simulator;
use speed::{footprint, modes, rate, sweep};
use toolchain::Compiler;

const EXAMPLES: &str = "Examples:
  swarmsim-bench --workloads sssp,t4cc/lbm --repeats 3
  swarmsim-bench modes --modes replay,1024-cores --size small --seed 3";

/// Builds the simulator and the compiler, measures them, and prints a Markdown table.
#[derive(Debug, Parser)]
#[command(args_conflicts_with_subcommands = true, after_help = EXAMPLES)]
struct Options {
    #[command(subcommand)]
    measure: Option<Measure>,
    #[command(flatten)]
    rate: speed::Options,
    /// Use this simulator, and do not build one
    #[arg(long, value_name = "FILE", global = true)]
    swarmsim: Option<PathBuf>,
    /// Use this compiler, and do not build one
    #[arg(long, value_name = "FILE", global = true)]
    t4cc: Option<PathBuf>,
    /// Runs at a time, where nothing is timed on the host [default: the host's cores]
    #[arg(long, short, value_name = "N", global = true)]
    jobs: Option<NonZeroUsize>,
}

#[derive(Debug, Subcommand)]
enum Measure {
    /// Simulated instructions a host second, beside cachegrind's (the default)
    Rate(speed::Options),
    /// The speed of replay, other machines and observers, against plain execution's
    Modes(modes::Options),
    /// Start-up time, and host memory
    Footprint(speed::Options),
    /// The time of a sweep, beside that of its runs
    Sweep(speed::Options),
    /// The cycles of a replayed trace, beside those of executing the workload
    Replay(replay::Options),
    /// The speedups that t4cc gives the sequential workloads
    Speedups(speedups::Options),
    /// The same with each of t4cc's techniques turned off
    Techniques(techniques::Options),
    /// The cycles of a replayed trace, beside those of executing t4cc's tasks
    ReplayCompiled(sequential::Options),
    /// Checks random programs, split as finely as possible, against clang and qemu
    Csmith(csmith::Options),
    /// Checks Lua, zlib and bzip2 against clang and qemu
    Libraries(libraries::Options),
    /// The time that t4cc takes on generated programs, beside clang's
    CompileTime(compile_time::Options),
}

/// What every measurement works with.
#[derive(Debug)]
struct Tools {
    simulator: Simulator,
    t4cc: Compiler,
    scratch: TempDir,
}

/// The root of the repository.
fn project() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the package is in a workspace")
}

fn given_or_built(given: Option<PathBuf>, package: &str) -> Result<PathBuf> {
    given.map_or_else(|| process::build_package(package), |path| Ok(path::absolute(path)?))
}

fn main() -> Result<()> {
    let options = Options::parse();
    let jobs = options.jobs.map_or(0, NonZeroUsize::get);
    rayon::ThreadPoolBuilder::new().num_threads(jobs).build_global()?;
    let tools = &Tools {
        simulator: Simulator(given_or_built(options.swarmsim, "swarmsim")?),
        t4cc: Compiler(given_or_built(options.t4cc, "t4cc")?),
        scratch: tempfile::tempdir()?,
    };
    let report = match options.measure.unwrap_or(Measure::Rate(options.rate)) {
        Measure::Rate(options) => rate::report(tools, &options)?,
        Measure::Modes(options) => modes::report(tools, &options)?,
        Measure::Footprint(options) => footprint::report(tools, &options)?,
        Measure::Sweep(options) => sweep::report(tools, &options)?,
        Measure::Replay(options) => replay::report_on_cores(tools, &options)?,
        Measure::Speedups(options) => speedups::report(tools, &options)?,
        Measure::Techniques(options) => techniques::report(tools, &options)?,
        Measure::ReplayCompiled(options) => sequential::replay_report(tools, &options)?,
        Measure::Csmith(options) => csmith::report(tools, &options)?,
        Measure::Libraries(options) => libraries::report(tools, &options)?,
        Measure::CompileTime(options) => compile_time::report(tools, &options)?,
    };
    print!("{report}");
    Ok(())
}
