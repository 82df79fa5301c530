//! `swarmsim plot RESULTS -o FILE`.

use std::path::PathBuf;

use swarmsim_study::plot::{self, COLUMN_INCHES, Kind, Request};
use swarmsim_study::report::TABLE_FILE;
use swarmsim_study::table::{Table, column};

use crate::exit::{self, UsageError};
use crate::machine_options::key_and_value;

const EXAMPLES: &str = "\
Examples:
  swarmsim plot out -o scaling --linear
  swarmsim plot out -o self-relative --measure speedup_over_one_core
  swarmsim plot out -o breakdown.svg --kind cycles --where cores=64
  swarmsim plot out -o queue --kind sensitivity -x queues.commit_queue_per_core
  swarmsim plot out -o map --kind heatmap -x cores -y speculation.bloom_bits --where workload=sssp";

/// Draw a sweep's results as SVG and PNG
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    /// A sweep's folder, or its results.csv
    results: PathBuf,
    /// NAME.svg or NAME.png; a bare NAME writes both [default: the kind's name, beside the results]
    #[arg(short, long, value_name = "NAME")]
    output: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    kind: Kind,
    /// The axis to plot against [default: one that varies]
    #[arg(short, long, value_name = "AXIS")]
    x: Option<String>,
    /// A heat map's second axis
    #[arg(short, long, value_name = "AXIS")]
    y: Option<String>,
    /// The column of the table that curves and heat maps show
    #[arg(long, value_name = "COLUMN", default_value = column::SPEEDUP)]
    measure: String,
    /// Keep the runs with this value of an axis or of `workload`; repeat it to keep several
    #[arg(long = "where", value_name = "KEY=VALUE", value_parser = key_and_value)]
    filters: Vec<(String, String)>,
    /// Give speedup against cores linear axes, not logarithmic ones
    #[arg(long)]
    linear: bool,
    /// The picture's width; the text stays 7 points high
    #[arg(long, value_name = "INCHES", default_value_t = COLUMN_INCHES)]
    width: f64,
}

pub fn run(options: Options) -> anyhow::Result<u8> {
    let Options { results, output, kind, x, y, measure, filters, linear, width } = options;
    let path = if results.is_dir() { results.join(TABLE_FILE) } else { results };
    let request = Request { kind, x, y, measure, filters, is_linear: linear, width_inches: width };
    let canvas = Table::read(&path).and_then(|table| plot::draw(&table, &request));
    let canvas = canvas.map_err(UsageError::from_cause)?;
    let output = output.unwrap_or_else(|| path.with_file_name(format!("{kind:?}").to_lowercase()));
    for file in plot::file_names(&output).map_err(UsageError::from_cause)? {
        plot::save(&canvas, &file)?;
        exit::tell(format_args!("Wrote {}", file.display()));
    }
    Ok(0)
}
