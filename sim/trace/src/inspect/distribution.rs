//! Exact quantiles, in memory for each distinct value.

use hashbrown::HashMap;
use serde::Serialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Distribution {
    pub mean: f64,
    pub min: u64,
    pub median: u64,
    pub p90: u64,
    pub p99: u64,
    pub max: u64,
}

#[derive(Debug, Default)]
pub struct Histogram {
    counts: HashMap<u64, u64>,
}

impl Histogram {
    pub fn add(&mut self, value: u64) {
        *self.counts.entry(value).or_default() += 1;
    }

    pub fn finish(self) -> Distribution {
        let mut counts: Vec<_> = self.counts.into_iter().collect();
        counts.sort_unstable();
        let total: u64 = counts.iter().map(|(_, count)| count).sum();
        let sum: f64 = counts.iter().map(|&(value, count)| value as f64 * count as f64).sum();
        // The least value that this share of them does not exceed.
        let [min, median, p90, p99, max] = [0, 50, 90, 99, 100].map(|percent| {
            let mut seen = 0;
            let reached = counts.iter().find(|(_, count)| {
                seen += count;
                seen * 100 >= total * percent
            });
            reached.map_or(0, |&(value, _)| value)
        });
        Distribution { mean: sum / total.max(1) as f64, min, median, p90, p99, max }
    }
}
