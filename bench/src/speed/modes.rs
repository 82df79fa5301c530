//! The speed of every other way to run a workload, as a multiple of plain execution's.

use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use clap::ValueEnum;

use super::workload::{self, Workload};
use crate::simulator::Run;
use crate::{Tools, process, table, toolchain};

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Mode {
    Replay,
    Record,
    #[value(name = "1-core")]
    OneCore,
    #[value(name = "256-cores")]
    Cores256,
    #[value(name = "1024-cores")]
    Cores1024,
    Scoreboard,
    OutOfOrder,
    Verify,
    Explain,
    Timeline,
    /// The serial baseline
    Serial,
    /// The whole serial program, against qemu and not against plain execution
    Untimed,
    /// t4cc building the parallel version, against clang building the serial one
    Compile,
}

#[derive(Debug, clap::Args)]
pub struct Options {
    /// Which to measure [default: all]
    #[arg(long, value_enum, value_delimiter = ',')]
    modes: Vec<Mode>,
    #[command(flatten)]
    workloads: workload::Options,
}

pub fn report(tools: &Tools, options: &Options) -> Result<String> {
    let modes = if options.modes.is_empty() { Mode::value_variants() } else { &options.modes };
    let workloads = options.workloads.workloads(tools)?;
    let measure = |workload: &Workload<'_>| -> Result<Vec<f64>> {
        eprintln!("Measuring {}", workload.name);
        let bench = Bench { tools, options: &options.workloads, workload };
        let plain = bench.run(&[], options.workloads.cores, &workload.build_parallel()?)?;
        let ratios = modes.iter().map(|&mode| bench.ratio(mode, &plain));
        [Ok(plain.rate() / 1e6)].into_iter().chain(ratios).collect()
    };
    let figures = workloads.iter().map(measure).collect::<Result<Vec<_>>>()?;
    let mean = (0..=modes.len())
        .map(|column| table::geometric_mean(figures.iter().map(|row| row[column])))
        .collect();
    let cells = |(label, row): (String, &Vec<f64>)| {
        let ratios = row[1..].iter().map(|ratio| format!("{ratio:.2}"));
        [label, format!("{:.1}", row[0])].into_iter().chain(ratios).collect::<Vec<_>>()
    };
    let names =
        modes.iter().filter_map(|mode| Some(mode.to_possible_value()?.get_name().to_owned()));
    let labels = workloads.iter().map(|workload| workload.name.clone());
    let rows = labels.zip(&figures).chain([("**Geometric mean**".to_owned(), &mean)]);
    let header = ["Workload", "Plain, M/s"].map(String::from).into_iter().chain(names);
    Ok(table::markdown(header, rows.map(cells)))
}

struct Bench<'a> {
    tools: &'a Tools,
    options: &'a workload::Options,
    workload: &'a Workload<'a>,
}

impl Bench<'_> {
    fn ratio(&self, mode: Mode, plain: &Run) -> Result<f64> {
        let (simulator, arguments) = (&self.tools.simulator, &self.workload.arguments);
        let (program, cores) = (self.workload.build_parallel()?, self.options.cores);
        let run = match mode {
            Mode::Replay => {
                let trace = simulator.record(cores, &program, arguments)?;
                self.options.best(|| simulator.run(cores, &trace, &[]))?
            }
            Mode::Record => {
                let recording = self.seconds(|| simulator.record(cores, &program, arguments))?;
                return Ok(self.seconds(|| simulator.run(cores, &program, arguments))? / recording);
            }
            Mode::OneCore => self.run(&[], 1, &program)?,
            Mode::Cores256 => self.run(&[], 256, &program)?,
            Mode::Cores1024 => self.run(&[], 1024, &program)?,
            Mode::Scoreboard => self.run(&["--set", "core.model=scoreboard"], cores, &program)?,
            Mode::OutOfOrder => self.run(&["--config", "t4"], cores, &program)?,
            Mode::Verify => self.run(&["--verify"], cores, &program)?,
            Mode::Explain => self.run(&["--explain"], cores, &program)?,
            Mode::Timeline => self.run(&["--timeline", "/dev/null"], cores, &program)?,
            Mode::Serial => self.run(&[], cores, &self.workload.build_serial()?)?,
            Mode::Untimed => {
                let (ours, plain) =
                    (self.workload.build_serial_untimed()?, self.workload.build_for_qemu()?);
                let qemu =
                    self.seconds(|| process::run(toolchain::qemu(&plain).args(arguments)))?;
                return Ok(qemu / self.seconds(|| simulator.run(cores, &ours, arguments))?);
            }
            Mode::Compile => {
                let [ours, clang] = [true, false]
                    .map(|is_parallel| self.seconds(|| self.workload.build_afresh(is_parallel)));
                return Ok(clang? / ours?);
            }
        };
        Ok(run.rate() / plain.rate())
    }

    fn run(&self, flags: &[&str], cores: u32, program: &Path) -> Result<Run> {
        self.options
            .best(|| self.tools.simulator.run_with(flags, cores, program, &self.workload.arguments))
    }

    /// The least time that a whole command takes.
    fn seconds<T>(&self, command: impl Fn() -> Result<T>) -> Result<f64> {
        (0..self.options.repeats.get()).try_fold(f64::INFINITY, |least, _| {
            let start = Instant::now();
            command()?;
            Ok(least.min(start.elapsed().as_secs_f64()))
        })
    }
}
