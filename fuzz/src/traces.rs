//! Binary traces and task graphs.

#[path = "../../sim/trace/tests/trace/framing.rs"]
mod framing;

use swarmsim_trace::inspect::inspect;
use swarmsim_trace::{Format, Replay, Trace};

use crate::run::{machine_for, run_twice};

/// A whole file; or, since no fuzzer finds a checksum, a length, the tables and the records.
pub fn trace(input: &[u8]) -> Option<()> {
    let file = if Format::detect(input) == Some(Format::Binary) {
        input.to_vec()
    } else {
        let (length, rest) = input.split_first()?;
        let (tables, records) = rest.split_at_checked((*length).into())?;
        framing::file(records, tables)
    };
    use_in_every_way(&Trace::from_binary(file).ok()?, input)
}

pub fn graph(input: &[u8]) -> Option<()> {
    use_in_every_way(&Trace::from_json(input).ok()?, input)
}

fn use_in_every_way(trace: &Trace, input: &[u8]) -> Option<()> {
    let config = machine_for(input);
    let mut graph = Vec::new();
    trace.save(Format::Json, &mut graph).expect("a checked trace converts");
    let stats = run_twice(&config, None, || Some(Replay::new(trace, true)))?.stats;
    // Inspection has no limit, and a few bytes can rightly ask for minutes of it.
    if stats.truncated || stats.instructions.untimed > 1 << 20 || has_long_event(&graph) {
        return Some(());
    }
    let inspected = inspect(&config, &mut Replay::new(trace, false), 10, &|_| {}).ok()?;
    inspected.drawing.write_dot(std::io::sink()).ok()
}

/// The timed run may have discarded its task, which inspection runs.
fn has_long_event(graph: &[u8]) -> bool {
    String::from_utf8_lossy(graph)
        .split(r#""compute":"#)
        .skip(1)
        .any(|rest| rest.trim_start().bytes().take_while(u8::is_ascii_digit).count() > 7)
}
