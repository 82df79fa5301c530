//! What the simulator costs before it does anything, and the host memory that it takes.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::workload::Options;
use crate::toolchain::Language;
use crate::{Tools, process, project, table};

const STARTS: usize = 51;

pub fn report(tools: &Tools, options: &Options) -> Result<String> {
    let scratch = tools.scratch.path();
    let (graph, program) = (scratch.join("ten_tasks.json"), scratch.join("ten_tasks"));
    let source = project().join("bench/programs/ten_tasks.c");
    fs::copy(source.with_extension("json"), &graph)?;
    process::run(tools.t4cc.command(Language::C).args(["-O2", "-o"]).arg(&program).arg(source))?;
    let simulate = |input: &Path, arguments: &[String]| {
        tools.simulator.plain_command(options.cores, input, arguments)
    };
    let peak =
        |input: &Path, arguments: &[String]| peak_megabytes(&simulate(input, arguments), scratch);

    let mut starts = Vec::new();
    for (name, input) in [("Task graph", &graph), ("Program", &program)] {
        let milliseconds = median_seconds(&mut simulate(input, &[]))? * 1e3;
        starts.push([
            name.to_owned(),
            format!("{milliseconds:.1}"),
            format!("{:.0}", peak(input, &[])?),
        ]);
    }
    let nothing = tools.simulator.command(&["--max-cycles", "0"], options.cores, &program, &[]);
    let (least, mut rows) = (peak_megabytes(&nothing, scratch)?, Vec::new());
    for workload in options.workloads(tools)? {
        eprintln!("Measuring {}", workload.name);
        // An untimed run holds the program's memory and its pending tasks, and next to nothing else.
        let own = peak(&workload.build_parallel_untimed()?, &workload.arguments)? - least;
        let beyond = peak(&workload.build_parallel()?, &workload.arguments)? - own.max(0.0);
        rows.push([workload.name, format!("{:.0}", own.max(0.0)), format!("{beyond:.0}")]);
    }
    Ok(table::markdown(["Ten tasks", "Start to exit, ms", "Memory, MB"], starts)
        + "\n"
        + &table::markdown(["Workload", "Its own memory, MB", "Beyond that, MB"], rows))
}

fn median_seconds(command: &mut Command) -> Result<f64> {
    let mut times = (0..STARTS).map(|_| process::seconds(command)).collect::<Result<Vec<_>>>()?;
    times.sort_by(f64::total_cmp);
    Ok(times[STARTS / 2])
}

fn peak_megabytes(command: &Command, scratch: &Path) -> Result<f64> {
    let (mut timed, report) = (Command::new("time"), scratch.join("peak"));
    timed.args(["-f", "%M", "-o"]).arg(&report).arg(command.get_program()).args(command.get_args());
    process::run(&mut timed)?;
    Ok(fs::read_to_string(report)?.trim().parse::<f64>()? / 1024.0)
}
