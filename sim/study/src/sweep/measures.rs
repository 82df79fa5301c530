//! The statistics that the table repeats. A run's `stats.json` has them all.

use swarmsim_machine::Stats;
use swarmsim_machine::stats::Message;

use crate::plot::{CYCLE_PARTS, TRAFFIC_PARTS};

/// Without `stats`, the same columns with empty cells.
pub fn measures(stats: Option<&Stats>) -> impl Iterator<Item = (String, String)> {
    let is_known = stats.is_some();
    let cell = move |count: u64| if is_known { count.to_string() } else { String::new() };
    let counts = counts(stats.unwrap_or(&Stats::default()));
    counts.into_iter().map(move |(name, count)| (name.to_owned(), cell(count)))
}

fn counts(stats: &Stats) -> Vec<(&'static str, u64)> {
    let cycles = &stats.core_cycles;
    let cycles = [cycles.committed, cycles.aborted, cycles.spill, cycles.stall, cycles.idle];
    let mut traffic = [0; TRAFFIC_PARTS.len()];
    for (message, sent) in &stats.traffic {
        traffic[traffic_part(message)] += sent.flit_hops;
    }
    let mut counts = vec![
        ("tasks.committed", stats.tasks.committed),
        ("tasks.aborted", stats.tasks.aborted),
        ("tasks.spilled", stats.queues.spilled),
        ("instructions.committed", stats.instructions.committed),
        ("instructions.aborted", stats.instructions.aborted),
        ("l1.misses", stats.caches.l1.misses),
        ("l2.misses", stats.caches.l2.misses),
        ("l3.misses", stats.caches.l3.misses),
    ];
    counts.extend(CYCLE_PARTS.map(|part| part.column).into_iter().zip(cycles));
    counts.extend(TRAFFIC_PARTS.map(|part| part.column).into_iter().zip(traffic));
    counts
}

/// An index into [`TRAFFIC_PARTS`].
fn traffic_part(message: Message) -> usize {
    use Message::*;
    match message {
        GetShared | GetExclusive | PutClean | PutDirty | Invalidate | Downgrade | Check | Data
        | Acknowledge | Memory => 0,
        Abort | AbortReply => 1,
        Enqueue | EnqueueReply | Untie => 2,
        Lvt | Gvt => 3,
    }
}
