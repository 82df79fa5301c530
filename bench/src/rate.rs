//! The simulation rate, beside cachegrind's on the same host.

use std::num::NonZeroU32;

use anyhow::{Result, ensure};

use crate::simulator::Simulator;
use crate::workload::Workload;
use crate::{cachegrind, table};

/// Rates are in instructions a host second.
struct Figures {
    rate: f64,
    cachegrind_rate: f64,
    /// Counts the serial program's instructions, so that aborted work cannot flatter it.
    serial_rate: f64,
    over_one_core: f64,
    over_serial: f64,
}

pub fn report(
    simulator: &Simulator,
    workloads: &[Workload],
    cores: u32,
    repeats: NonZeroU32,
) -> Result<String> {
    let figures = workloads
        .iter()
        .map(|workload| measure(simulator, workload, cores, repeats))
        .collect::<Result<Vec<_>>>()?;
    let rows = workloads.iter().zip(&figures).map(|(workload, row)| row.cells(workload.label()));
    let table = table::markdown(
        [
            "Workload",
            "swarmsim, M/s",
            "Cachegrind, M/s",
            "Ratio",
            "Serial program, M/s",
            "Speedup over 1 core",
            "Over serial code",
        ],
        rows.chain([geometric_mean(&figures).cells("Geometric mean".to_owned())]),
    );
    Ok(format!(
        "{table}\n{cores} cores. M/s is millions of instructions a host second, \
         from the best of {repeats}.\n"
    ))
}

fn measure(
    simulator: &Simulator,
    workload: &Workload,
    cores: u32,
    repeats: NonZeroU32,
) -> Result<Figures> {
    eprintln!("Measuring {}", workload.name);
    let (tasks, arguments) = (workload.build_tasks()?, &workload.arguments);
    let serial = simulator.run(cores, &workload.build_serial()?, arguments)?;
    let one_core = simulator.run(1, &tasks, arguments)?;
    let parallel = simulator.run(cores, &tasks, arguments)?;
    ensure!(
        parallel.answer == serial.answer && one_core.answer == serial.answer,
        "{}: the tasks and the serial code give different answers",
        workload.name
    );
    let mut seconds = parallel.host.seconds;
    for _ in 1..repeats.get() {
        seconds = seconds.min(simulator.run(cores, &tasks, arguments)?.host.seconds);
    }
    Ok(Figures {
        rate: (parallel.instructions.committed + parallel.instructions.aborted) as f64 / seconds,
        cachegrind_rate: cachegrind::rate(&workload.build_native()?, arguments, repeats)?,
        serial_rate: serial.instructions.committed as f64 / seconds,
        over_one_core: one_core.cycles as f64 / parallel.cycles as f64,
        over_serial: serial.cycles as f64 / parallel.cycles as f64,
    })
}

fn geometric_mean(all: &[Figures]) -> Figures {
    let mean = |figure: fn(&Figures) -> f64| table::geometric_mean(all.iter().map(figure));
    Figures {
        rate: mean(|row| row.rate),
        cachegrind_rate: mean(|row| row.cachegrind_rate),
        serial_rate: mean(|row| row.serial_rate),
        over_one_core: mean(|row| row.over_one_core),
        over_serial: mean(|row| row.over_serial),
    }
}

impl Figures {
    fn cells(&self, label: String) -> [String; 7] {
        let millions = |rate: f64| format!("{:.1}", rate / 1e6);
        [
            label,
            millions(self.rate),
            millions(self.cachegrind_rate),
            format!("1/{:.1}", self.cachegrind_rate / self.rate),
            millions(self.serial_rate),
            format!("{:.1}×", self.over_one_core),
            format!("{:.1}×", self.over_serial),
        ]
    }
}
