//! What each of t4cc's tunable options contributes: the speedup that remains when it is changed.

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::Value;

use super::sequential::{self, Comparison};
use crate::toolchain::Language;
use crate::{Tools, process, table};

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Options {
    /// Whose switches to change: t4cc's own, those on a --profile, or those on LLVM's passes
    #[arg(long, default_value = "t4", value_parser = ["t4", "profile", "llvm"])]
    group: String,
    #[command(flatten)]
    sequential: sequential::Options,
}

/// An entry of `t4cc --print-tuning-options`.
#[derive(Deserialize)]
struct Tunable {
    kind: String,
    group: String,
    default: Value,
    settings: Vec<Setting>,
}

#[derive(Deserialize)]
struct Setting {
    value: Value,
    flags: Vec<String>,
}

/// The flags for each setting of a switch or choice other than its default.
fn changes(tools: &Tools, group: &str) -> Result<Vec<Vec<String>>> {
    let list = process::run(tools.t4cc.command(Language::C).arg("--print-tuning-options"))?;
    let all: Vec<Tunable> = serde_json::from_str(&list).context("reading t4cc's options")?;
    let chosen = all.into_iter().filter(|it| it.group == group && it.kind != "range");
    let others = |Tunable { default, settings, .. }| {
        settings.into_iter().filter(move |setting| setting.value != default)
    };
    Ok(chosen.flat_map(others).map(|setting| setting.flags).collect())
}

pub fn report(tools: &Tools, Options { group, sequential }: &Options) -> Result<String> {
    let builds = [vec![Vec::new()], changes(tools, group)?].concat();
    let workloads = sequential.measure(tools, |workload| {
        let mut comparison = Comparison::new(tools, workload, sequential.cores)?;
        let speedup = |flags: &Vec<String>| {
            comparison.speedup(&flags.iter().map(String::as_str).collect::<Vec<_>>())
        };
        Ok((workload.name.clone(), builds.iter().map(speedup).collect::<Result<Vec<_>>>()?))
    })?;
    let row = |(build, flags): (usize, &Vec<String>)| {
        let kept = |speedups: &[f64]| speedups[build] / speedups[0];
        let by_loss = workloads.iter().min_by(|a, b| kept(&a.1).total_cmp(&kept(&b.1)));
        let loser = by_loss.filter(|(_, speedups)| kept(speedups) < 0.995);
        [
            if flags.is_empty() { "None".into() } else { format!("`{}`", flags.join(" ")) },
            format!("{:.2}", table::geometric_mean(workloads.iter().map(|it| it.1[build]))),
            loser.map_or(String::new(), |(name, _)| name.clone()),
            loser.map_or(String::new(), |(_, it)| format!("{:.2} → {:.2}", it[0], it[build])),
        ]
    };
    let header = ["Flag", "Mean speedup", "Loses most", "Its speedup"];
    let table = table::markdown(header, builds.iter().enumerate().map(row));
    Ok(format!("{table}\n{} cores.\n", sequential.cores))
}
