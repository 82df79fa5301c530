//! How far a trace's cycle count is from that of the program that it records.

use std::path::Path;

use anyhow::Result;

use crate::simulator::{Run, Simulator};
use crate::{Tools, speed, table};

#[derive(Debug, clap::Args)]
pub struct Options {
    /// Give only the errors, with a column for each of these presets
    #[arg(long, value_delimiter = ',')]
    presets: Vec<String>,
    #[command(flatten)]
    workloads: speed::Options,
}

pub fn report_on_cores(tools: &Tools, options: &Options) -> Result<String> {
    let (simulator, cores) = (&tools.simulator, options.workloads.cores);
    let (mut detailed, mut errors) = (Vec::new(), Vec::new());
    for workload in options.workloads.workloads(tools)? {
        let (program, arguments) = (workload.build_parallel()?, &workload.arguments);
        if options.presets.is_empty() {
            detailed.push(measure(simulator, workload.name, &program, arguments, cores)?);
            continue;
        }
        eprintln!("Measuring {}", workload.name);
        let (trace, mut row) = (simulator.record(cores, &program, arguments)?, vec![workload.name]);
        for preset in &options.presets {
            let run = |input, arguments| {
                simulator.run_with(&["--config", preset], cores, input, arguments)
            };
            row.push(error(&run(&program, arguments)?, &run(&trace, &[])?));
        }
        errors.push(row);
    }
    let header = ["Workload"].into_iter().chain(options.presets.iter().map(String::as_str));
    Ok(if errors.is_empty() { report(detailed, cores) } else { table::markdown(header, errors) })
}

fn error(executed: &Run, replayed: &Run) -> String {
    format!("{:+.1}%", 100.0 * (replayed.cycles as f64 / executed.cycles as f64 - 1.0))
}

pub type Row = [String; 6];

pub fn report(rows: Vec<Row>, cores: u32) -> String {
    let header = [
        "Workload",
        "Cycles executed",
        "Cycles replayed",
        "Error",
        "Aborts executed",
        "Aborts replayed",
    ];
    format!("{}\n{cores} cores.\n", table::markdown(header, rows))
}

pub fn measure(
    simulator: &Simulator,
    label: String,
    program: &Path,
    arguments: &[String],
    cores: u32,
) -> Result<Row> {
    eprintln!("Measuring {label}");
    let executed = simulator.run(cores, program, arguments)?;
    let trace = simulator.record(cores, program, arguments)?;
    let replayed = simulator.run(cores, &trace, &[])?;
    Ok([
        label,
        executed.cycles.to_string(),
        replayed.cycles.to_string(),
        error(&executed, &replayed),
        executed.tasks.aborted.to_string(),
        replayed.tasks.aborted.to_string(),
    ])
}
