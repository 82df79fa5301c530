//! What a program is like, from the run that prediction starts with. No feature depends on the length of the run.

use std::collections::BTreeMap;

use swarmsim_machine::Stats;
use swarmsim_machine::stats::{AbortCause, HitCounts};

pub type Features = BTreeMap<String, f64>;

/// t4cc names each task function for its form.
const FORMS: [(&str, &str); 4] = [
    ("in workers", ".worker"),
    ("in iterations", ".iteration"),
    ("in calls", ".tasks"),
    ("in continuations", ".then"),
];

/// `serial` is the `-fno-t4` build's run, or failing that the `untuned` one.
pub fn features(stats: &Stats, untuned: &Stats, serial: &Stats) -> Features {
    let share = |part: u64, whole: u64| part as f64 / whole.max(1) as f64;
    let log_ratio = |above: u64, below: u64| share(above.max(1), below).ln();
    let misses = |cache: &HitCounts| share(cache.misses, cache.hits + cache.misses);
    let (cycles, all_cycles) = (&stats.core_cycles, stats.cycles * stats.cores as u64);
    let aborts = |causes: &[AbortCause]| {
        share(causes.iter().map(|cause| stats.aborts[*cause]).sum(), stats.tasks.aborted)
    };
    use AbortCause::*;
    let mut features = vec![
        ("log gain of the profile", log_ratio(untuned.cycles, stats.cycles)),
        ("log speedup", log_ratio(serial.cycles, stats.cycles)),
        (
            "log added instructions",
            log_ratio(stats.instructions.committed, serial.instructions.committed),
        ),
        (
            "log serial cycles an instruction",
            log_ratio(serial.cycles, serial.instructions.committed),
        ),
        (
            "log task length",
            log_ratio(stats.instructions.committed, stats.tasks.committed).min(10.0),
        ),
        ("log task functions", (stats.functions.len() as f64).ln_1p()),
        (
            "log runs a task",
            log_ratio(stats.tasks.committed + stats.tasks.aborted, stats.tasks.committed),
        ),
        ("aborted cycles", share(cycles.aborted, all_cycles)),
        ("stalled cycles", share(cycles.stall + cycles.spill, all_cycles)),
        ("idle cycles", share(cycles.idle, all_cycles)),
        (
            "aborts by conflicts",
            aborts(&[ReadAfterWrite, WriteAfterRead, WriteAfterWrite, Cascade]),
        ),
        ("aborts by parents", aborts(&[Parent])),
        ("aborts for room", aborts(&[CommitQueueFull, CoresFull, TaskQueueFull])),
        ("L1 misses", misses(&stats.caches.l1)),
        ("serial L1 misses", misses(&serial.caches.l1)),
    ];
    for (feature, form) in FORMS {
        let last_form = |name: &str| FORMS.iter().map(|it| it.1).max_by_key(|it| name.rfind(it));
        let functions = stats
            .functions
            .iter()
            .filter(|it| it.name.contains(form) && last_form(&it.name) == Some(form));
        let instructions = functions.map(|function| function.committed.instructions).sum();
        features.push((feature, share(instructions, stats.instructions.committed)));
    }
    features.into_iter().map(|(name, value)| (name.to_owned(), rounded(value))).collect()
}

/// Keeps a model's file short, and the same on hosts whose logarithms differ in the last bit.
pub fn rounded(value: f64) -> f64 {
    (value * 1e4).round() / 1e4
}
