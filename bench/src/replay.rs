//! How far a trace's cycle count is from that of the program that it records.

use anyhow::Result;

use crate::simulator::Simulator;
use crate::table;
use crate::workload::Workload;

pub fn report(simulator: &Simulator, workloads: &[Workload], cores: u32) -> Result<String> {
    let rows = workloads
        .iter()
        .map(|workload| measure(simulator, workload, cores))
        .collect::<Result<Vec<_>>>()?;
    let header = [
        "Workload",
        "Cycles executed",
        "Cycles replayed",
        "Error",
        "Aborts executed",
        "Aborts replayed",
    ];
    Ok(format!("{}\n{cores} cores.\n", table::markdown(header, rows)))
}

fn measure(simulator: &Simulator, workload: &Workload, cores: u32) -> Result<[String; 6]> {
    eprintln!("Measuring {}", workload.name);
    let tasks = workload.build_tasks()?;
    let executed = simulator.run(cores, &tasks, &workload.arguments)?;
    let trace = simulator.record(cores, &tasks, &workload.arguments)?;
    let replayed = simulator.run(cores, &trace, &[])?;
    Ok([
        workload.label(),
        executed.cycles.to_string(),
        replayed.cycles.to_string(),
        format!("{:+.1}%", 100.0 * (replayed.cycles as f64 / executed.cycles as f64 - 1.0)),
        executed.tasks.aborted.to_string(),
        replayed.tasks.aborted.to_string(),
    ])
}
