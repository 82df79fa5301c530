//! `swarmsim record`.

use std::fs::File;
use std::path::PathBuf;

use indicatif::HumanCount;
use swarmsim_machine::{Config, Ending};
use swarmsim_riscv::Program;
use swarmsim_trace::{Format, Trace, TraceError, record};

use crate::exit;
use crate::input::{Input, InputOptions};
use crate::machine_options::Overrides;
use crate::output_file::OutputFile;
use crate::progress::ProgressLine;

const EXAMPLES: &str = "\
Examples:
  swarmsim record -o sssp.bin sssp -- grid:500
  swarmsim --cores 256 sssp.bin             replay it, on any machine
  swarmsim record -o sssp.json sssp.bin     convert it to a task graph, or back";

/// Write a program's tasks as a trace or a task graph, or convert between the two
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    /// Where to write: JSON if the name ends in .json, and otherwise a binary trace
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The number of threads that the program sees [default: 64]
    #[arg(long, value_name = "N")]
    cores: Option<usize>,
    #[command(flatten)]
    input: InputOptions,
}

pub fn run(options: Options) -> anyhow::Result<u8> {
    let config = Overrides { cores: options.cores, ..Overrides::default() }.resolve(None)?;
    let is_json =
        options.output.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("json"));
    let format = if is_json { Format::Json } else { Format::Binary };
    let output = OutputFile::create(&options.output, [options.input.path()])?;
    let input = options.input.load()?;

    let ending = output.write(|file| match input {
        Input::Program(mut program) => record_program(&config, &mut program, format, file),
        Input::Trace(trace) => trace.save(format, file).map(|()| Ending::Exited(0)),
    })?;
    let status = exit::report_ending(&ending);
    exit::tell(format_args!("swarmsim: wrote {}", options.output.display()));
    Ok(status)
}

fn record_program(
    config: &Config,
    program: &mut Program,
    format: Format,
    out: &File,
) -> Result<Ending, TraceError> {
    let progress_line = ProgressLine::new();
    let on_progress = |instructions| {
        progress_line.show(|| format!("recording, {} instructions", HumanCount(instructions)))
    };
    if format == Format::Binary {
        return record(config, program, out, &on_progress);
    }
    let binary = tempfile::tempfile()?;
    let ending = record(config, program, &binary, &on_progress)?;
    Trace::open_binary(binary)?.save(format, out)?;
    Ok(ending)
}
