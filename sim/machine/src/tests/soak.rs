//! Numbered pairs of a random program and a random machine, each run to its end under the verifier.
//! `SOAK=FROM..TO` chooses the pairs.

use std::collections::BTreeMap;
use std::panic::catch_unwind;

use super::random_machine::random_machine;
use super::random_program::random_program_of;
use super::{run_checked, run_observed};
use crate::stats::{Exception, Stall};
use crate::{Ending, RunOptions, Sample, Stats};

/// Far more than any pair needs, so one that gets here is in a livelock.
const MOST_CYCLES: u64 = 200_000_000;

fn run_pair(number: u64) -> Stats {
    let tasks = match number % 11 {
        0 => 240,
        1..5 => 60,
        _ => 30,
    };
    let (config, script) = (random_machine(number), || random_program_of(tasks, number));
    let sample = (number % 7 == 6)
        .then(|| Sample { skip: number % 41, measure: (number % 61).try_into().ok() });
    let options =
        RunOptions { seed: number, sample, max_cycles: Some(MOST_CYCLES), ..Default::default() };
    // The audit finds more, but only a run without it performs repeats.
    let (ending, stats) = match number % 3 {
        0 => run_checked(&config, options, &mut script()),
        _ => run_observed(&config, options, &mut script(), &mut ()),
    };
    assert_eq!(ending, Ending::Exited(0));
    if number % 13 == 1 {
        let stepping = RunOptions { run_ahead: 1, ..options };
        assert_eq!(run_observed(&config, stepping, &mut script(), &mut ()).1, stats);
    }
    stats
}

/// How much each mechanism did. The random programs never serialise or use floating point.
fn mechanisms(stats: &Stats) -> impl Iterator<Item = (String, u64)> {
    use Stall::*;
    let stalls = [CommitQueueFull, SendBufferFull, Throttled, SameHint, CannotSpeculate];
    let stalls = stalls.map(|it| (format!("stall: {it:?}"), stats.stall_cycles[it]));
    let aborts = stats.aborts.iter().map(|(it, &count)| (format!("abort: {it:?}"), count));
    let traffic = stats.traffic.iter().map(|(it, sent)| (format!("message: {it:?}"), sent.flits));
    let waits = (stats.irrevocability_waits.iter())
        .filter(|(it, _)| !matches!(it, Exception::Serialize | Exception::FloatEnvironment))
        .map(|(it, &count)| (format!("wait: {it:?}"), count));
    let others = [
        ("tasks committed", stats.tasks.committed),
        ("tasks refilled", stats.queues.refilled),
        ("tasks overflowed", stats.queues.overflowed),
        ("buckets moved", stats.buckets_moved),
        ("branches mispredicted", stats.branches.mispredicted),
    ];
    let others = others.map(|(name, count)| (name.to_owned(), count));
    aborts.chain(stalls).chain(waits).chain(traffic).chain(others)
}

#[test]
fn random_pairs_pass_and_reach_every_mechanism() {
    let range = std::env::var("SOAK").unwrap_or("0..400".to_owned());
    let (from, to) = range.split_once("..").expect("SOAK is FROM..TO");
    let (mut failed, mut uses) = (Vec::new(), BTreeMap::<String, (u64, u64)>::new());
    for number in from.parse().unwrap()..to.parse().unwrap() {
        let Ok(stats) = catch_unwind(|| run_pair(number)) else {
            failed.push(number);
            continue;
        };
        for (name, count) in mechanisms(&stats) {
            let (pairs, total) = uses.entry(name).or_default();
            (*pairs, *total) = (*pairs + u64::from(count > 0), *total + count);
        }
    }
    for (name, (pairs, total)) in &uses {
        println!("{name:32} {total:14} in {pairs:7} pairs");
    }
    assert!(failed.is_empty(), "these pairs failed: {failed:?}");
    assert!(uses.values().all(|&(pairs, _)| pairs > 0), "some mechanism was never used");
}
