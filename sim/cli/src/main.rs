//! The `swarmsim` command. Each subcommand is one file of `commands`.

mod allocator;
mod commands;
mod exit;
mod explain_options;
mod input;
mod machine_options;

mod output_file;
mod progress;
mod summary;
mod sweep_progress;
mod tune_progress;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use commands::{completions, config, inspect, plot, record, run, sweep, tune};

/// Simulates a Swarm-style speculative multicore, cycle by cycle.
#[derive(Debug, Parser)]
#[command(
    version,
    arg_required_else_help = true,
    args_conflicts_with_subcommands = true,
    subcommand_negates_reqs = true,
    after_help = run::EXAMPLES
)]
struct CommandLine {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    run: run::Options,
}

#[derive(Debug, Subcommand)]
enum Command {
    Record(record::Options),
    Config(config::Options),
    Inspect(inspect::Options),
    Sweep(sweep::Options),
    Plot(plot::Options),
    Tune(tune::Options),
    Completions(completions::Options),
    #[command(name = swarmsim_study::engine::slurm::WORKER_COMMAND, hide = true)]
    SweepTask(sweep::TaskOptions),
}

fn main() -> ExitCode {
    let command_line = CommandLine::parse();
    exit::code(match command_line.command {
        None => run::run(command_line.run),
        Some(Command::Record(options)) => record::run(options),
        Some(Command::Config(options)) => config::run(options),
        Some(Command::Inspect(options)) => inspect::run(options),
        Some(Command::Sweep(options)) => sweep::run(options),
        Some(Command::Plot(options)) => plot::run(options),
        Some(Command::Tune(options)) => tune::run(options),
        Some(Command::Completions(options)) => completions::run(options, CommandLine::command()),
        Some(Command::SweepTask(options)) => sweep::run_task(options),
    })
}
