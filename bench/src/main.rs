//! Measures the simulator and the compiler, and holds compiled programs against a reference.

mod cachegrind;
mod compiler;
mod process;
mod rate;
mod replay;
mod simulator;
mod table;
mod toolchain;
mod workload;

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::{self, Path, PathBuf};

use anyhow::Result;
use clap::{Args, Parser, Subcommand};
use tempfile::TempDir;

use compiler::{compile_time, csmith, libraries, sequential, speedups, techniques};
use simulator::Simulator;
use toolchain::Compiler;
use workload::{Kernel, Workload};

/// Builds the simulator and the compiler, measures them, and prints a Markdown table.
#[derive(Debug, Parser)]
#[command(args_conflicts_with_subcommands = true)]
struct Options {
    #[command(subcommand)]
    measure: Option<Measure>,
    #[command(flatten)]
    rate: GraphOptions,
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
    Rate(GraphOptions),
    /// The cycles of a replayed trace, beside those of executing the hand-written tasks
    Replay(GraphOptions),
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

#[derive(Debug, Args)]
struct GraphOptions {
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
    /// More arguments for the workloads, such as --weights 1000
    #[arg(last = true)]
    arguments: Vec<String>,
}

impl GraphOptions {
    fn workloads(&self, tools: &Tools) -> Vec<Workload> {
        let workload =
            |&kernel| Workload::new(kernel, self.graph.as_deref(), &self.arguments, tools);
        self.workloads.iter().map(workload).collect()
    }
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
        Measure::Rate(options) => {
            let workloads = options.workloads(tools);
            rate::report(&tools.simulator, &workloads, options.cores, options.repeats)?
        }
        Measure::Replay(options) => {
            let measure = |workload: &Workload| {
                let (label, tasks) = (workload.label(), workload.build_tasks()?);
                replay::measure(&tools.simulator, label, &tasks, &workload.arguments, options.cores)
            };
            let rows = options.workloads(tools).iter().map(measure).collect::<Result<_>>()?;
            replay::report(rows, options.cores)
        }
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
