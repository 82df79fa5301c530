//! `swarmsim inspect`.

use std::path::{Path, PathBuf};

use indicatif::HumanCount;
use swarmsim_trace::Replay;
use swarmsim_trace::inspect::{Inspected, inspect};

use crate::exit;
use crate::input::{Input, InputOptions};
use crate::machine_options::Overrides;
use crate::output_file::{OutputFile, refuse_repeats};
use crate::progress::ProgressLine;
use crate::summary::InspectionSummary;

const EXAMPLES: &str = "\
Examples:
  swarmsim inspect workloads/traces/sssp.bin
  swarmsim inspect --json sssp.json sssp -- grid:500
  swarmsim inspect --dot tasks.dot graph.json && dot -Tsvg -O tasks.dot";

/// Measure the tasks, the critical path and the ideal parallelism, which hold on any machine
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    /// Write every figure as JSON
    #[arg(long, value_name = "FILE.json")]
    json: Option<PathBuf>,
    /// Write the first tasks and their dependences for Graphviz
    #[arg(long, value_name = "FILE.dot")]
    dot: Option<PathBuf>,
    /// How many tasks to draw
    #[arg(long, value_name = "N", default_value_t = 200, requires = "dot")]
    dot_tasks: usize,
    /// The number of threads that the program sees [default: 64]
    #[arg(long, value_name = "N")]
    cores: Option<usize>,
    #[command(flatten)]
    input: InputOptions,
}

pub fn run(options: Options) -> anyhow::Result<u8> {
    refuse_repeats([&options.json, &options.dot].into_iter().filter_map(Option::as_deref))?;
    let create = |name: &Option<PathBuf>| {
        let create = |name: &Path| OutputFile::create(name, [options.input.path()]);
        name.as_deref().map(create).transpose()
    };
    let (json_file, dot_file) = (create(&options.json)?, create(&options.dot)?);

    let Inspected { ending, inspection, drawing } = inspect_input(&options)?;
    let status = exit::report_ending(&ending);
    exit::print(InspectionSummary(&inspection))?;
    if let Some(output) = json_file {
        output.write_json(&inspection)?;
    }
    if let Some(output) = dot_file {
        output.write(|file| drawing.write_dot(file))?;
        if drawing.omitted > 0 {
            let omitted = HumanCount(drawing.omitted);
            exit::tell(format_args!("swarmsim: {omitted} tasks are not drawn; see --dot-tasks"));
        }
    }
    Ok(status)
}

fn inspect_input(options: &Options) -> anyhow::Result<Inspected> {
    let config = Overrides { cores: options.cores, ..Overrides::default() }.resolve(None)?;
    let drawn = if options.dot.is_some() { options.dot_tasks } else { 0 };
    let progress_line = ProgressLine::new();
    let on_progress = |instructions| {
        progress_line.show(|| format!("inspecting, {} instructions", HumanCount(instructions)))
    };
    Ok(match options.input.load()? {
        Input::Program(mut program) => inspect(&config, &mut *program, drawn, &on_progress),
        Input::Trace(trace) => {
            inspect(&config, &mut Replay::new(&trace, false), drawn, &on_progress)
        }
    }?)
}
