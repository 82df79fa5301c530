//! `swarmsim INPUT`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Context;
use serde::Serialize;
use swarmsim_machine::{Config, Outcome, RunOptions, Stats, simulate};
use swarmsim_trace::Replay;

use crate::exit;
use crate::input::{Input, InputOptions};
use crate::machine_options::Overrides;
use crate::output_file::{OutputFile, cannot_write};
use crate::progress::ProgressLine;
use crate::summary::Summary;

pub const EXAMPLES: &str = "\
Examples:
  swarmsim --cores 64 workloads/traces/sssp.bin
  swarmsim --cores 256 --verify --stats run.json sssp -- grid:500
  swarmsim --config swarm --set queues.commit_queue_per_core=32 graph.json

Exit status: the program's own, or 128 + the signal if it faults; 2 for a usage error; 125 if the
simulator fails.";

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Options {
    /// The machine: a preset or a config file [default: t4-inorder]
    #[arg(long, value_name = "PRESET|FILE.toml")]
    config: Option<PathBuf>,
    #[command(flatten)]
    overrides: Overrides,
    /// Check that every committed task read what a serial machine would have given it
    #[arg(long)]
    verify: bool,
    /// Stop after this many timed cycles, and mark the run as truncated
    #[arg(long, value_name = "N")]
    max_cycles: Option<u64>,
    /// Write every statistic, the config, the seed and the version as JSON
    #[arg(long, value_name = "FILE.json")]
    stats: Option<PathBuf>,
    #[command(flatten)]
    input: InputOptions,
}

/// The contents of `--stats`.
#[derive(Serialize)]
struct StatsFile<'a> {
    version: &'static str,
    seed: u64,
    verified: bool,
    exit_status: u8,
    #[serde(flatten)]
    stats: &'a Stats,
    config: &'a Config,
}

pub fn run(options: Options) -> anyhow::Result<u8> {
    let config = options.overrides.resolve(options.config.as_deref())?;
    let inputs = options.config.as_deref().into_iter().chain([options.input.path()]);
    let stats_file =
        options.stats.as_deref().map(|name| OutputFile::create(name, inputs)).transpose()?;

    let Outcome { ending, stats } = simulate_input(&options, &config)?;
    let exit_status = exit::report_ending(&ending);
    exit::tell(Summary { stats: &stats, verified: options.verify });

    if let Some((output, name)) = stats_file.zip(options.stats) {
        let contents = StatsFile {
            version: env!("CARGO_PKG_VERSION"),
            seed: options.input.seed,
            verified: options.verify,
            exit_status,
            stats: &stats,
            config: &config,
        };
        let json = serde_json::to_string_pretty(&contents)?;
        output.write(|mut file| writeln!(file, "{json}").with_context(|| cannot_write(&name)))?;
    }
    Ok(exit_status)
}

fn simulate_input(options: &Options, config: &Config) -> anyhow::Result<Outcome> {
    let input = options.input.load()?;
    let progress_line = ProgressLine::new();
    let run_options = RunOptions {
        seed: options.input.seed,
        verify: options.verify,
        max_cycles: options.max_cycles,
        on_progress: Some(&|progress| progress_line.show_run(progress)),
        ..RunOptions::default()
    };
    Ok(match input {
        Input::Program(mut program) => simulate(config, &run_options, &mut *program),
        Input::Trace(trace) => {
            simulate(config, &run_options, &mut Replay::new(&trace, options.verify))
        }
    }?)
}
