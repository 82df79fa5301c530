//! What a sweep costs beyond its runs.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::workload::Options;
use crate::{Tools, process, project, table};

pub fn report(tools: &Tools, options: &Options) -> Result<String> {
    let graph = tools.scratch.path().join("ten_tasks.json");
    fs::copy(project().join("bench/programs/ten_tasks.json"), &graph)?;
    let mut rows = Vec::new();
    for seeds in [5, 500] {
        rows.push(measure(tools, options, ("Ten tasks", &graph, &[]), seeds)?);
    }
    for workload in options.workloads(tools)? {
        let program = workload.build_parallel()?;
        rows.push(measure(tools, options, (&workload.name, &program, &workload.arguments), 2)?);
    }
    let header =
        ["Workload", "Runs", "One by one, s", "Sweep, one job, s", "All jobs, s", "Again, s"];
    Ok(table::markdown(header, rows))
}

/// It sweeps the seeds on one core, which is its own baseline, and on the cores asked for.
fn measure(
    tools: &Tools,
    options: &Options,
    (name, input, arguments): (&str, &Path, &[String]),
    seeds: u32,
) -> Result<[String; 6]> {
    eprintln!("Measuring {name}");
    let (folder, core_counts) = (tempfile::tempdir()?, [1, options.cores]);
    let seeds: Vec<u32> = (1..=seeds).collect();
    let file = folder.path().join("sweep.toml");
    let sweep = serde_json::json!({
        "workload": [{"name": "measured", "input": input, "args": arguments}],
        "axes": {"cores": core_counts, "seed": seeds},
    });
    fs::write(&file, toml::to_string(&sweep)?)?;

    let mut one_by_one = 0.0;
    for (cores, seed) in core_counts.iter().flat_map(|&cores| seeds.iter().map(move |s| (cores, s)))
    {
        let flags = ["--seed", &seed.to_string()];
        one_by_one +=
            process::seconds(&mut tools.simulator.command(&flags, cores, input, arguments))?;
    }
    let time = |output: &str, flags: &[&str]| -> Result<String> {
        let mut command = Command::new(&tools.simulator.0);
        command.arg("sweep").arg(&file).arg("-o").arg(folder.path().join(output)).args(flags);
        Ok(format!("{:.2}", process::seconds(&mut command)?))
    };
    Ok([
        name.to_owned(),
        (core_counts.len() * seeds.len()).to_string(),
        format!("{one_by_one:.2}"),
        time("one", &["--jobs", "1"])?,
        time("all", &[])?,
        time("all", &[])?,
    ])
}
