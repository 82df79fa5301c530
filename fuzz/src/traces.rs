//! Binary traces and task graphs.

#[path = "../../sim/trace/tests/trace/framing.rs"]
mod framing;

use swarmsim_machine::config::CoreModel;
use swarmsim_machine::{Outcome, RunOptions};
use swarmsim_trace::inspect::inspect;
use swarmsim_trace::{Format, Replay, Trace};

use crate::run::{machine_for, run, run_twice};

/// A whole file; or, since no fuzzer finds a checksum, a length, the tables and the records.
pub fn trace(input: &[u8]) -> Option<()> {
    let file = if Format::detect(input) == Some(Format::Binary) {
        input.to_vec()
    } else {
        let (length, rest) = input.split_first()?;
        let (tables, records) = rest.split_at_checked((*length).into())?;
        framing::file(records, tables)
    };
    use_in_every_way(&Trace::from_binary(file).ok()?, input, Format::Binary)
}

pub fn graph(input: &[u8]) -> Option<()> {
    use_in_every_way(&Trace::from_json(input).ok()?, input, Format::Json)
}

fn use_in_every_way(trace: &Trace, input: &[u8], format: Format) -> Option<()> {
    let config = machine_for(input);
    trace.save(Format::Json, std::io::sink()).expect("a checked trace converts");
    // Made-up blocks of code may contradict the events, and a pipeline then has no one right timing.
    let Outcome { stats, .. } = match (format, config.core.model) {
        (Format::Json, _) | (_, CoreModel::Simple) => {
            run_twice(&config, None, || Some(Replay::new(trace, true)))
        }
        _ => run(&config, RunOptions::default(), &mut Replay::new(trace, true)),
    }?;
    // Inspection has no limit, and a few bytes can rightly ask for minutes of it.
    if stats.truncated || stats.instructions.untimed > 1 << 20 {
        return Some(());
    }
    let inspected = inspect(&config, &mut Replay::new(trace, false), 10, &|_| {}).ok()?;
    inspected.drawing.write_dot(std::io::sink()).ok()
}
