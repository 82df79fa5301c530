//! `swarmsim tune FILE -o DIR`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use swarmsim_study::engine::{Engine, Event};
use swarmsim_study::sweep::{Flag, Sweep};
use swarmsim_study::tune::output::{self, BEST_FILE, MODEL_FILE};
use swarmsim_study::tune::predict::Model;
use swarmsim_study::tune::search::Rules;
use swarmsim_study::tune::space::{Space, SpaceFile, compiler_options};
use swarmsim_study::tune::{Method, Tuned, Tuner};

use super::sweep::{self, SOME_FLAGGED};
use crate::exit::UsageError;
use crate::progress::TuneProgress;
use crate::study_options::{EngineOptions, WorkloadOptions};
use crate::summary::tuning::{Leaderboard, PredictionSummary, TuningSummary};

const EXAMPLES: &str = "\
Examples:
  swarmsim tune configs/tuning.toml -o out --workload chase
  swarmsim tune study.toml -o out --algorithm be,ce,random --budget 150
  swarmsim tune study.toml -o out --algorithm es --space machine.toml
  swarmsim tune study.toml -o out --algorithm per-option

Run it again to resume it: only what is missing is done.

Exit status: 0 if every workload was tuned; 1 if any is flagged; 2 for a mistake in the command or a
file; 125 if tuning could not go on.";

/// Search for the compiler flags, or the machine, that make each workload fastest
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    /// A sweep file. Its workloads are tuned on `train_args` and measured on `args`
    #[arg(value_name = "FILE.toml")]
    file: PathBuf,
    /// The folder for best.json, the tables and the plots
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Give several to compare them
    #[arg(
        short,
        long,
        value_enum,
        value_name = "NAME,...",
        value_delimiter = ',',
        default_value = "ce"
    )]
    algorithm: Vec<Method>,
    /// The options to tune; docs/sweeps.md describes the file [default: all of t4cc's]
    #[arg(long, value_name = "FILE.toml")]
    space: Option<PathBuf>,
    /// The most evaluations for each workload and algorithm [default: none]
    #[arg(long, value_name = "N")]
    budget: Option<NonZeroUsize>,
    /// Cores on the chip [default: the config's, 64]
    #[arg(long, value_name = "N")]
    cores: Option<usize>,
    /// Build on no smaller improvement than this
    #[arg(long, value_name = "PERCENT", default_value_t = 0.5)]
    least_gain: f64,
    /// Stop a training run after this many times the untuned cycles
    #[arg(long, value_name = "FACTOR", default_value_t = 2.0)]
    cutoff: f64,
    /// Recommend the fastest setting, even if it does far more work or loses to serial code on four cores
    #[arg(long)]
    fastest: bool,
    /// Seeds the settings that `random` draws
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Then run the file's sweep, with each workload's best flags
    #[arg(long)]
    sweep: bool,
    /// Then write a model of these workloads, and test it by leaving out each in turn
    #[arg(long, help_heading = "Prediction")]
    train: bool,
    /// The model to predict from [default: the built-in one]
    #[arg(long, value_name = "FILE.json", help_heading = "Prediction")]
    model: Option<PathBuf>,
    /// Train on the programs of that model too
    #[arg(long, requires = "train", help_heading = "Prediction")]
    extend: bool,
    #[command(flatten)]
    workloads: WorkloadOptions,
    #[command(flatten)]
    engine: EngineOptions,
}

pub fn run(options: Options) -> anyhow::Result<u8> {
    let Options { file, output, train, extend, .. } = &options;
    let mut sweep =
        Sweep::load(file, &options.workloads.overrides()).map_err(UsageError::from_cause)?;
    let engine = options.engine.engine(output)?;
    let space = space(options.space.as_deref(), &engine)?;
    let progress = TuneProgress::new();
    let tell = |event: Event| progress.show(event);
    let tuner = tuner(&options, &sweep, &engine, space, &tell).map_err(UsageError::from_cause)?;
    std::fs::create_dir_all(output)
        .with_context(|| format!("cannot create {}", output.display()))?;

    let (mut all, mut status) = (Vec::<Tuned>::new(), 0);
    for workload in &sweep.workloads {
        let tuned = tuner.tune(workload)?;
        let mut warn = |name: &str, Flag { status: word, problem }: &Flag| {
            progress.warn(&format!("{name}: left untuned: {word}: {problem}"));
            status = SOME_FLAGGED;
        };
        match tuned {
            Err(flag) => warn(&workload.name, &flag),
            Ok(tuned) => {
                for trial in &tuned.trials {
                    let name = format!("{}, {}", workload.name, trial.method.name());
                    trial.flag.iter().for_each(|flag| warn(&name, flag));
                }
                progress.print(TuningSummary(&tuned));
                all.push(tuned);
            }
        }
    }
    output::write_all(&all, output)?;
    progress.print(Leaderboard(&all));
    progress.warn(&format!("Wrote {}, the tables and the plots", output.join(BEST_FILE).display()));

    if *train && !all.is_empty() {
        let known = if *extend { tuner.model.clone() } else { Model::default() };
        let model = tuner.train(known, &mut all)?;
        let rows = all.iter_mut().map(|tuned| tuner.leave_out(&model, tuned));
        let rows = rows.collect::<anyhow::Result<Vec<_>>>()?;
        output::write_training(&model, &rows, output)?;
        progress.print(PredictionSummary(&rows));
        progress.warn(&format!("Wrote {}", output.join(MODEL_FILE).display()));
    }
    let best =
        |tuned: &Tuned| (tuned.subject.workload.name.clone(), tuned.best().choice.flags.clone());
    let best = all.iter().map(best).collect();
    drop(progress);
    if options.sweep {
        sweep.tuned_flags = best;
        status |= sweep::run_plan(&sweep, &sweep.plan()?, &engine, file, output)?;
    }
    Ok(status)
}

fn space(path: Option<&Path>, engine: &Engine) -> anyhow::Result<Space> {
    let Some(path) = path else { return Ok(Space { options: compiler_options(engine)? }) };
    let file = SpaceFile::read(path).map_err(UsageError::from_cause)?;
    let listed = if file.needs_compiler() { compiler_options(engine)? } else { Vec::new() };
    let space = file.space(listed).with_context(|| path.display().to_string());
    Ok(space.map_err(UsageError::from_cause)?)
}

/// Any error is the user's.
fn tuner<'a>(
    options: &Options,
    sweep: &'a Sweep,
    engine: &'a Engine,
    space: Space,
    tell: &'a dyn Fn(Event),
) -> anyhow::Result<Tuner<'a>> {
    let Options { algorithm, least_gain, cutoff, .. } = options;
    ensure!((0.0..100.0).contains(least_gain), "--least-gain is from 0 to below 100");
    ensure!(*cutoff > 1.0 && cutoff.is_finite(), "--cutoff must be more than 1");
    if options.train && !algorithm.iter().any(|method| method.is_search()) {
        bail!("--train learns from a search; give an algorithm such as `ce`");
    }
    if options.sweep {
        ensure!(
            !space.changes_machine(),
            "--sweep takes flags only, and the space has machine keys"
        );
        sweep.plan()?;
    }
    let mut setup = sweep.setup(None)?;
    setup.machine.cores = options.cores.unwrap_or(setup.machine.cores);
    let tuner = Tuner {
        sweep,
        setup,
        engine,
        space,
        methods: algorithm.clone(),
        rules: Rules {
            budget: options.budget.map(usize::from),
            least_gain: *least_gain,
            seed: options.seed,
        },
        cutoff: *cutoff,
        is_wary: !options.fastest,
        model: options.model.as_deref().map_or_else(Model::shipped, Model::read)?,
        output: options.output.clone(),
        tell,
    };
    tuner.check().and(Ok(tuner))
}
