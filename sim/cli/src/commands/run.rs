//! `swarmsim INPUT`.

use std::num::NonZeroU64;
use std::path::PathBuf;

use anyhow::bail;
use serde::Serialize;
use swarmsim_explain::{Explanation, explain};
use swarmsim_machine::workload::{TimedRegion, Workload};
use swarmsim_machine::{Config, Ending, Outcome, RunError, RunOptions, Sample, Stats, simulate};
use swarmsim_trace::Replay;

use crate::exit::{self, UsageError};
use crate::explain_options::ExplainOptions;
use crate::input::{Input, InputOptions};
use crate::machine_options::Overrides;
use crate::output_file::OutputFile;
use crate::progress::ProgressLine;
use crate::summary::Summary;

pub const EXAMPLES: &str = "\
Examples:
  swarmsim --cores 64 workloads/traces/sssp.bin
  swarmsim --cores 256 --verify --stats run.json sssp -- grid:500
  swarmsim --config swarm --set queues.commit_queue_per_core=32 graph.json
  swarmsim --explain --timeline timeline.json sssp -- grid:500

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
    /// Start the clock at the Nth heartbeat (see t4cc's -ft4-heartbeats), whatever region the program marks
    #[arg(long, value_name = "N")]
    skip: Option<u64>,
    /// Stop the clock after M more heartbeats; the rest of the program runs untimed
    #[arg(long, value_name = "M")]
    measure: Option<NonZeroU64>,
    /// Print no summary
    #[arg(long)]
    quiet: bool,
    /// Write every statistic, the config, the seed and the version as JSON
    #[arg(long, value_name = "FILE.json")]
    stats: Option<PathBuf>,
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    explain: ExplainOptions,
}

impl Options {
    fn sample(&self) -> Option<Sample> {
        let sample = Sample { skip: self.skip.unwrap_or(0), measure: self.measure };
        (self.skip.is_some() || self.measure.is_some()).then_some(sample)
    }
}

/// The contents of `--stats`.
#[derive(Serialize)]
struct StatsFile<'a> {
    version: &'static str,
    seed: u64,
    verified: bool,
    sample: Option<Sample>,
    exit_status: u8,
    #[serde(flatten)]
    stats: &'a Stats,
    config: &'a Config,
}

pub fn run(options: Options) -> anyhow::Result<u8> {
    let config = options.overrides.resolve(options.config.as_deref())?;
    let inputs =
        Vec::from_iter(options.config.as_deref().into_iter().chain([options.input.path()]));
    let explain_outputs = options.explain.create_outputs(&inputs, options.stats.as_deref())?;
    let stats_file =
        options.stats.as_deref().map(|name| OutputFile::create(name, inputs)).transpose()?;

    let explanation = simulate_input(&options, &config)?;
    let Outcome { ending, stats } = &explanation.outcome;
    let exit_status = exit::report_ending(ending);
    if !options.quiet {
        exit::tell(Summary { stats, verified: options.verify });
    }

    if let Some(output) = stats_file {
        output.write_json(&StatsFile {
            version: env!("CARGO_PKG_VERSION"),
            seed: options.input.seed,
            verified: options.verify,
            sample: options.sample(),
            exit_status,
            stats,
            config: &config,
        })?;
    }
    explain_outputs.write(&explanation)?;
    Ok(exit_status)
}

fn simulate_input(options: &Options, config: &Config) -> anyhow::Result<Explanation> {
    let input = options.input.load()?;
    let progress_line = ProgressLine::new();
    let run_options = RunOptions {
        seed: options.input.seed,
        verify: options.verify,
        max_cycles: options.max_cycles,
        sample: options.sample(),
        on_progress: Some(&|progress| progress_line.show_run(progress)),
        ..RunOptions::default()
    };
    let explanation = match input {
        Input::Program(mut program) => {
            simulate_workload(options, config, &run_options, &mut *program).map(
                |mut explanation| {
                    let names = program.files_read().iter().map(|path| path.display().to_string());
                    explanation.outcome.stats.host.files_read = names.collect();
                    let names = program.files_missing().map(|path| path.display().to_string());
                    explanation.outcome.stats.host.files_missing = names.collect();
                    explanation
                },
            )
        }
        Input::Trace(trace) => {
            let mut replay = Replay::new(&trace, options.verify);
            if run_options.sample.is_some() && replay.timed_region() != TimedRegion::Whole {
                let cause = "--skip and --measure need a trace of a whole program, and this one holds only its timed region";
                bail!(UsageError(cause.to_owned()));
            }
            simulate_workload(options, config, &run_options, &mut replay)
        }
    }?;
    let outcome = &explanation.outcome;
    if let (Some(sample), Ending::Exited(_)) = (run_options.sample, &outcome.ending) {
        check_window(sample, &outcome.stats)?;
    }
    Ok(explanation)
}

fn simulate_workload(
    options: &Options,
    config: &Config,
    run_options: &RunOptions<'_>,
    workload: &mut impl Workload,
) -> Result<Explanation, RunError> {
    match options.explain.wanted() {
        Some(wanted) => explain(config, run_options, workload, wanted),
        None => simulate(config, run_options, workload).map(Explanation::from),
    }
}

/// A window that the program did not fill would pass for a fast run.
fn check_window(sample: Sample, stats: &Stats) -> anyhow::Result<()> {
    let problem = match sample.measure {
        _ if stats.regions == 0 => format!("before heartbeat {}", sample.skip),
        Some(measure) if stats.heartbeats < measure.get() => {
            format!("after {} heartbeats, inside the window", sample.skip + stats.heartbeats)
        }
        _ => return Ok(()),
    };
    bail!(UsageError(format!(
        "the program ended {problem}; lower --skip or --measure, and build it with -ft4-heartbeats"
    )))
}
