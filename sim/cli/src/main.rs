//! The `swarmsim` command. Each subcommand is one file of `commands`.

mod allocator;
mod commands;
mod exit;
mod explain_options;
mod input;
mod machine_options;
mod output_file;
mod progress;
mod study_options;
mod summary;

use std::process::ExitCode;

use clap::error::{ContextKind, ContextValue, ErrorKind};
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

/// A word after the input is the likeliest first mistake, and clap has no advice on it.
fn with_tip(mut error: clap::Error) -> clap::Error {
    let text = |kind| error.get(kind).map(ContextValue::to_string).unwrap_or_default();
    if error.kind() == ErrorKind::UnknownArgument
        && !text(ContextKind::InvalidArg).starts_with('-')
        && text(ContextKind::Usage).contains("<INPUT>")
    {
        let tip = "a program's arguments follow '--', and a command such as 'sweep' comes first";
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    }
    error
}

fn main() -> ExitCode {
    let command_line = CommandLine::try_parse().unwrap_or_else(|error| with_tip(error).exit());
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
