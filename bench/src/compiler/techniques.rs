//! What each of t4cc's techniques contributes: the speedup that remains without it.

use anyhow::Result;

use super::sequential::{Comparison, Options};
use super::speedups::{Row, with_means};
use crate::Tools;

/// Each is turned off by `-fno-t4-NAME`.
const TECHNIQUES: [&str; 11] = [
    "calls",
    "loops",
    "trees",
    "progressive",
    "privatize",
    "coarsen",
    "reductions",
    "environments",
    "register-arguments",
    "memory-trees",
    "hints",
];

pub fn report(tools: &Tools, options: &Options) -> Result<String> {
    let rows = options.measure(|workload| {
        let mut comparison = Comparison::new(tools, workload, options.cores)?;
        let mut speedups = vec![comparison.speedup(&[])?];
        for technique in TECHNIQUES {
            speedups.push(comparison.speedup(&[&format!("-fno-t4-{technique}")])?);
        }
        speedups.push(comparison.speedup(&["-ft4-loops=chain"])?);
        Ok(Row { name: workload.name.clone(), speedups, details: Vec::new() })
    })?;
    let header = [&["Workload", "All on"][..], &TECHNIQUES, &["Chains only"]].concat();
    Ok(format!("{}\n{} cores.\n", with_means(&header, &rows), options.cores))
}
