//! `swarmsim sweep FILE -o DIR`, and the hidden command that its Slurm jobs run.

use std::path::{Path, PathBuf};

use anyhow::Context;
use swarmsim_study::engine::{Engine, slurm};
use swarmsim_study::report::{self, Origin};
use swarmsim_study::sweep::{Overrides, Plan, Sweep};
use swarmsim_study::table::{Table, column};

use crate::exit::{self, UsageError};
use crate::machine_options::key_and_value;
use crate::progress::SweepProgress;
use crate::study_options::{EngineOptions, WorkloadOptions};

const EXAMPLES: &str = "\
Examples:
  swarmsim sweep configs/graphs.toml -o out
  swarmsim sweep configs/graphs.toml -o out --workload sssp --axis cores=16,256 --axis seed=1,2,3
  swarmsim sweep configs/roads.toml -o out --var data=$HOME/graphs --slurm --time 2:00:00

Run it again to resume it, or after any change: only what is missing is done.

Exit status: 0 if every run has a speedup; 1 if any is flagged; 2 for a mistake in the command or
the sweep file; 125 if the sweep could not go on.";

pub const SOME_FLAGGED: u8 = 1;
const MOST_PROBLEMS_SHOWN: usize = 10;

/// Run every combination of a sweep file's workloads and axes, and plot the speedups
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    /// The sweep file; docs/sweeps.md describes it
    #[arg(value_name = "FILE.toml")]
    file: PathBuf,
    /// The folder for results.csv, the plots and report.html
    #[arg(short, long, value_name = "DIR", required_unless_present = "dry_run")]
    output: Option<PathBuf>,
    /// List the runs and whether they are stored, and do nothing
    #[arg(long)]
    dry_run: bool,
    /// Replace or add an axis
    #[arg(long = "axis", value_name = "KEY=A,B,...", value_parser = key_and_value)]
    axes: Vec<(String, String)>,
    #[command(flatten)]
    workloads: WorkloadOptions,
    #[command(flatten)]
    engine: EngineOptions,
}

pub fn run(options: Options) -> anyhow::Result<u8> {
    let Options { file, output, dry_run, axes, workloads, engine } = options;
    let sweep = Sweep::load(&file, &Overrides { axes, ..workloads.overrides() })
        .map_err(UsageError::from_cause)?;
    let plan =
        sweep.plan().with_context(|| file.display().to_string()).map_err(UsageError::from_cause)?;
    plan.notes.iter().for_each(exit::tell);
    let output = output.unwrap_or_default();
    let engine = engine.engine(&output)?;
    if dry_run {
        return list(&plan, &engine).and(Ok(0));
    }

    std::fs::create_dir_all(&output)
        .with_context(|| format!("cannot create {}", output.display()))?;
    run_plan(&sweep, &plan, &engine, &file, &output)
}

/// Writes the results in `output`, which exists, and returns the exit status.
pub fn run_plan(
    sweep: &Sweep,
    plan: &Plan,
    engine: &Engine,
    file: &Path,
    output: &Path,
) -> anyhow::Result<u8> {
    let mut progress = SweepProgress::new();
    let table = plan.run(engine, &mut |event| progress.show(event))?;
    drop(progress);
    let status = report_problems(&table);
    let title = file.file_stem().unwrap_or_default().to_string_lossy();
    let origin = Origin { title: &title, command: &command_line()?, sweep_file: &sweep.text };
    report::write_all(&table, &origin, output)?;
    let [table_file, page_file] =
        [report::TABLE_FILE, report::PAGE_FILE].map(|name| output.join(name));
    exit::tell(format_args!(
        "Wrote {}, the plots and {}",
        table_file.display(),
        page_file.display()
    ));
    Ok(status)
}

fn command_line() -> anyhow::Result<String> {
    let arguments: Vec<_> =
        std::env::args_os().skip(1).map(|it| it.to_string_lossy().into_owned()).collect();
    Ok(format!("swarmsim {}", shlex::try_join(arguments.iter().map(String::as_str))?))
}

fn list(plan: &Plan, engine: &Engine) -> anyhow::Result<()> {
    let mut stored = 0;
    for run in &plan.runs {
        let is_stored = run.comparison.jobs().all(|job| engine.is_stored(&job));
        stored += usize::from(is_stored);
        let state = if is_stored { "stored" } else { "to run" };
        exit::print(format_args!("{state}  {}\n", plan.describe(run)))?;
    }
    exit::tell(format_args!(
        "Runs: {}, of which {stored} stored with their baselines",
        plan.runs.len()
    ));
    Ok(())
}

/// Returns the exit status.
fn report_problems(table: &Table) -> u8 {
    let flagged: Vec<_> = table.rows().filter(|row| !row.is_ok()).collect();
    let mut seen = std::collections::HashSet::new();
    // One bad source or input flags a whole row of runs in the same words.
    let distinct = flagged
        .iter()
        .filter(|row| seen.insert([column::WORKLOAD, column::PROBLEM].map(|it| row.text(it))));
    for row in distinct.take(MOST_PROBLEMS_SHOWN) {
        let [status, problem] = [column::STATUS, column::PROBLEM].map(|name| row.text(name));
        exit::tell(format_args!("{}: {status}: {problem}", table.describe(*row)));
    }
    if flagged.is_empty() {
        return 0;
    }
    let (flagged, all) = (flagged.len(), table.cells.len());
    exit::tell(format_args!(
        "Flagged, with no speedup: {flagged} of {all} runs; the report lists them"
    ));
    SOME_FLAGGED
}

/// Do one run of the job array in the current folder
#[derive(Debug, clap::Args)]
pub struct TaskOptions {
    index: usize,
}

pub fn run_task(options: TaskOptions) -> anyhow::Result<u8> {
    slurm::work(&std::env::current_dir()?, options.index).and(Ok(0))
}
