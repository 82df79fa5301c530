//! The simulation rate, beside cachegrind's on the same host.

use anyhow::{Result, ensure};

use super::cachegrind;
use super::workload::{Options, Size, Workload};
use crate::{Tools, table};

/// Rates in instructions a host second: swarmsim's, cachegrind's, and swarmsim's counting the serial
/// program's instructions, which aborted work cannot flatter.
type Rates = [f64; 3];

pub fn report(tools: &Tools, options: &Options) -> Result<String> {
    let workloads = options.workloads(tools)?;
    // Cachegrind translates code as it first runs, which would slow it on a short input.
    let mut long_options = options.clone();
    long_options.size = Size::Large;
    let rates = (workloads.iter().zip(long_options.workloads(tools)?))
        .map(|(workload, long)| measure(tools, options, workload, &long.arguments))
        .collect::<Result<Vec<_>>>()?;
    let mean = [0, 1, 2].map(|column| table::geometric_mean(rates.iter().map(|row| row[column])));
    let rows = workloads.iter().zip(rates).map(|(workload, rates)| cells(&workload.name, rates));
    let table = table::markdown(
        ["Workload", "swarmsim, M/s", "Cachegrind, M/s", "Ratio", "Serial program, M/s"],
        rows.chain([cells("**Geometric mean**", mean)]),
    );
    Ok(format!(
        "{table}\n{} cores. M/s is millions of instructions a host second.\n",
        options.cores
    ))
}

fn measure(
    tools: &Tools,
    options: &Options,
    workload: &Workload<'_>,
    long: &[String],
) -> Result<Rates> {
    eprintln!("Measuring {}", workload.name);
    let run = |program: &_| tools.simulator.run(options.cores, program, &workload.arguments);
    let (program, native) = (workload.build_parallel()?, workload.build_native()?);
    let (serial, parallel) = (run(&workload.build_serial()?)?, options.best(|| run(&program))?);
    ensure!(parallel.answer == serial.answer, "{}: the tasks give another answer", workload.name);
    let mut baseline: f64 = 0.0;
    for _ in 0..options.repeats.get() {
        baseline = baseline.max(cachegrind::rate(&native, long)?);
    }
    Ok([parallel.rate(), baseline, serial.instructions.committed as f64 / parallel.host.seconds])
}

fn cells(label: &str, [rate, baseline, serial]: Rates) -> [String; 5] {
    let millions = |rate: f64| format!("{:.1}", rate / 1e6);
    let ratio = format!("1/{:.1}", baseline / rate);
    [label.to_owned(), millions(rate), format!("{:.0}", baseline / 1e6), ratio, millions(serial)]
}
