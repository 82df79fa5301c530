mod binary;
mod framing;
mod graph;
mod guards;
mod random_graph;
mod replay;

use swarmsim_machine::{Config, Outcome, RunOptions, simulate};
use swarmsim_trace::{Format, Replay, Trace, record};

/// Replays under the verifier. The host's time is left out, so that outcomes can be compared.
fn replay_with(trace: &Trace, config: &Config, run_ahead: u32) -> Outcome {
    let options = RunOptions { verify: true, run_ahead, ..RunOptions::default() };
    let mut outcome = simulate(config, &options, &mut Replay::new(trace, true)).unwrap();
    outcome.stats.host.seconds = 0.0;
    outcome
}

fn machine(cores: usize) -> Config {
    Config { cores, ..Config::default() }
}

fn recorded(trace: &Trace) -> Trace {
    let mut bytes = Vec::new();
    record(&Config::default(), &mut Replay::new(trace, false), &mut bytes, &|_| {}).unwrap();
    Trace::from_binary(bytes).unwrap()
}

fn replay(trace: &Trace, cores: usize) -> Outcome {
    replay_with(trace, &machine(cores), RunOptions::default().run_ahead)
}

fn graph(json: &str) -> Trace {
    Trace::from_json(json.as_bytes()).unwrap()
}

fn saved(trace: &Trace, format: Format) -> Vec<u8> {
    let mut bytes = Vec::new();
    trace.save(format, &mut bytes).unwrap();
    bytes
}
