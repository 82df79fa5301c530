mod binary;
mod framing;
mod graph;
mod random_graph;
mod replay;

use swarmsim_machine::{Config, Outcome, RunOptions, simulate};
use swarmsim_trace::{Format, Replay, Trace};

/// Replays under the verifier. The host's time is left out, so that outcomes can be compared.
fn replay_with(trace: &Trace, cores: usize, run_ahead: u32) -> Outcome {
    let options = RunOptions { verify: true, run_ahead, ..RunOptions::default() };
    let config = Config { cores, ..Config::default() };
    let mut outcome = simulate(&config, &options, &mut Replay::new(trace, true)).unwrap();
    outcome.stats.host.seconds = 0.0;
    outcome
}

fn replay(trace: &Trace, cores: usize) -> Outcome {
    replay_with(trace, cores, RunOptions::default().run_ahead)
}

fn graph(json: &str) -> Trace {
    Trace::from_json(json.as_bytes()).unwrap()
}

fn saved(trace: &Trace, format: Format) -> Vec<u8> {
    let mut bytes = Vec::new();
    trace.save(format, &mut bytes).unwrap();
    bytes
}
