//! What t4cc gains over the serial build, on one core and on many.

use anyhow::Result;

use super::sequential::{self, Comparison, T4_SHAPES, Workload};
use crate::{Tools, table};

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Options {
    /// The smaller chips to measure too
    #[arg(long, value_delimiter = ',', value_name = "CORES", default_value = "1")]
    fewer: Vec<u32>,
    #[command(flatten)]
    sequential: sequential::Options,
}

/// A workload's speedups, one for each column, and any further cells.
#[derive(Debug)]
struct Row {
    name: String,
    speedups: Vec<f64>,
    details: Vec<String>,
}

pub fn report(tools: &Tools, options: &Options) -> Result<String> {
    let rows = options.sequential.measure(tools, |workload| measure(tools, workload, options))?;
    let chip = |cores: &u32| format!("{cores} core{}", if *cores == 1 { "" } else { "s" });
    let mut header = vec!["Workload".to_owned()];
    header.extend(options.fewer.iter().chain([&options.sequential.cores]).map(chip));
    header.extend((!options.sequential.profile).then(|| "Without annotations".into()));
    header.extend(
        ["Serial instructions", "Instructions a task", "Instructions aborted"].map(String::from),
    );
    Ok(with_means(&header, &rows))
}

fn measure(tools: &Tools, workload: &Workload, options: &Options) -> Result<Row> {
    let on_fewer = |&cores: &u32| Comparison::new(tools, workload, cores)?.speedup(&[]);
    let mut speedups = options.fewer.iter().map(on_fewer).collect::<Result<Vec<_>>>()?;
    let mut many = Comparison::new(tools, workload, options.sequential.cores)?;
    speedups.push(many.speedup(&[])?);
    if !options.sequential.profile {
        speedups.push(many.speedup(&["-fno-t4-annotations"])?);
    }
    let run = many.run(&[])?;
    let (committed, aborted) = (run.instructions.committed, run.instructions.aborted);
    Ok(Row {
        name: workload.name.clone(),
        speedups,
        details: vec![
            format!("{:.1} M", many.serial.instructions.committed as f64 / 1e6),
            committed.checked_div(run.tasks.committed).map_or("no tasks".into(), |n| n.to_string()),
            format!("{:.0}%", 100.0 * aborted as f64 / (committed + aborted) as f64),
        ],
    })
}

/// A table of the rows, then the geometric means of the T4 shapes and of them all.
fn with_means(header: &[String], rows: &[Row]) -> String {
    let mean = |name: &str, rows: &[&Row]| Row {
        name: format!("**Mean of {name}**"),
        speedups: (0..rows[0].speedups.len())
            .map(|column| table::geometric_mean(rows.iter().map(|row| row.speedups[column])))
            .collect(),
        details: vec![String::new(); rows[0].details.len()],
    };
    let all: Vec<_> = rows.iter().collect();
    let shapes: Vec<_> = rows.iter().filter(|row| T4_SHAPES.contains(&&*row.name)).collect();
    let mut means = Vec::new();
    if shapes.len() == T4_SHAPES.len() {
        means.push(mean("the five T4 shapes", &shapes));
    }
    if all.len() > 1 {
        means.push(mean("all", &all));
    }
    let cells = |row: &Row| {
        let figure = |speedup: &f64| format!("{speedup:.*}", if *speedup < 2.0 { 2 } else { 1 });
        let figures = row.speedups.iter().map(figure).collect();
        [vec![row.name.clone()], figures, row.details.clone()].concat()
    };
    table::markdown(header, rows.iter().chain(&means).map(cells))
}
