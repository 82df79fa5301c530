//! How far a trace's cycle count is from that of the program that it records.

use std::path::Path;

use anyhow::Result;

use crate::simulator::Simulator;
use crate::table;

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
        format!("{:+.1}%", 100.0 * (replayed.cycles as f64 / executed.cycles as f64 - 1.0)),
        executed.tasks.aborted.to_string(),
        replayed.tasks.aborted.to_string(),
    ])
}
