//! What tuning leaves in its folder.

use std::path::{Path, PathBuf};

use anyhow::Result;
use itertools::Itertools;
use serde_json::{Value, json};

use super::predict::Model;
use super::space::describe;
use super::training::{LeftOut, WAYS};
use super::{Method, Trial, Tuned};
use crate::files::write_whole;
use crate::geometric_mean;
use crate::plot::progress::{self, Panel};
use crate::plot::{self, Canvas};
use crate::table::{OK, Table};

pub const BEST_FILE: &str = "best.json";
pub const MODEL_FILE: &str = "model.json";

/// Of a trial, over the untuned build.
#[derive(Clone, Copy, Debug)]
pub struct Gains {
    pub training: f64,
    pub reference: f64,
}

impl Tuned<'_> {
    pub fn gains(&self, trial: &Trial) -> Gains {
        let subject = &self.subject;
        Gains {
            training: subject.training.untuned.stats.cycles as f64 / trial.training_cycles as f64,
            reference: subject.reference.untuned.stats.cycles as f64
                / trial.reference_cycles as f64,
        }
    }

    /// On the reference input.
    pub fn speedup_over_serial(&self, cycles: u64) -> Option<f64> {
        Some(self.subject.reference.serial.as_ref()?.stats.cycles as f64 / cycles as f64)
    }

    /// How many different runs a trial's evaluations came to.
    pub fn simulations(&self, trial: &Trial) -> usize {
        let records = trial.history.iter().map(|it| &self.subject.evaluations[it].record);
        records.flatten().unique_by(|record| &record.folder).count()
    }
}

/// One method over all workloads.
#[derive(Debug)]
pub struct Standing {
    pub method: Method,
    /// The mean.
    pub evaluations: f64,
    /// The geometric means.
    pub gains: Gains,
}

pub fn standings(all: &[Tuned]) -> Vec<Standing> {
    let standing = |(index, first): (usize, &Trial)| {
        let gains = || all.iter().map(|tuned| tuned.gains(&tuned.trials[index]));
        let evaluations: usize = all.iter().map(|tuned| tuned.trials[index].history.len()).sum();
        Standing {
            method: first.method,
            evaluations: evaluations as f64 / all.len() as f64,
            gains: Gains {
                training: geometric_mean(gains().map(|it| it.training)),
                reference: geometric_mean(gains().map(|it| it.reference)),
            },
        }
    };
    all.iter().take(1).flat_map(|tuned| tuned.trials.iter().enumerate()).map(standing).collect()
}

pub fn write_all(all: &[Tuned], folder: &Path) -> Result<()> {
    write_json(&folder.join(BEST_FILE), &Vec::from_iter(all.iter().map(best)))?;
    let trials = || all.iter().flat_map(|tuned| tuned.trials.iter().map(move |it| (tuned, it)));
    let columns = "workload algorithm evaluations simulations finished training_gain reference_gain \
                   untuned_speedup_over_serial speedup_over_serial changes";
    write_csv(&folder.join("tuning.csv"), columns, trials().map(trial_row))?;
    let columns = "workload algorithm evaluation cycles status changes problem";
    write_csv(&folder.join("evaluations.csv"), columns, trials().flat_map(evaluation_rows))?;
    write_csv(
        &folder.join("rips.csv"),
        "workload option level rip",
        all.iter().flat_map(rip_rows),
    )?;

    let standings = standings(all);
    let names: Vec<String> = standings.iter().map(|it| it.method.name()).collect();
    let title = "Speedup of the best setting so far over the untuned build, on the training input";
    let panels: Vec<Panel> = all.iter().map(convergence).collect();
    save(&progress::draw(title, "Evaluations", &panels, &names), &folder.join("convergence"))?;
    let comparison = folder.join("algorithms");
    if standings.len() < 2 {
        remove_stale(plot::file_names(&comparison)?);
        remove_stale([comparison.with_extension("csv")]);
        return Ok(());
    }
    let rows = standings.iter().map(|Standing { method, evaluations, gains }| {
        vec![
            method.name(),
            format!("{evaluations:.1}"),
            ratio(gains.training),
            ratio(gains.reference),
        ]
    });
    let columns = "algorithm evaluations training_gain reference_gain";
    write_csv(&comparison.with_extension("csv"), columns, rows)?;
    let panel = |title: &str, gain: fn(&Gains) -> f64| Panel {
        title: title.to_owned(),
        series: standings.iter().map(|it| vec![(it.evaluations, gain(&it.gains))]).collect(),
    };
    let panels =
        [panel("Training inputs", |it| it.training), panel("Reference inputs", |it| it.reference)];
    let title = "Speedup over the untuned build, geometric mean";
    save(&progress::draw(title, "Evaluations, mean", &panels, &names), &comparison)
}

pub fn write_training(model: &Model, rows: &[LeftOut], folder: &Path) -> Result<()> {
    write_json(&folder.join(MODEL_FILE), model)?;
    let columns =
        ["training", "reference"].map(|input| WAYS.map(|way| format!("{input}_{way}")).join(" "));
    let cells = |row: &LeftOut| {
        let gains = row.training.into_iter().chain(row.reference).map(ratio);
        [row.name.clone()].into_iter().chain(gains).collect()
    };
    let columns = format!("workload {}", columns.join(" "));
    write_csv(&folder.join("leave-one-out.csv"), &columns, rows.iter().map(cells))
}

fn best(tuned: &Tuned) -> Value {
    let (subject, trial) = (&tuned.subject, tuned.best());
    json!({
        "workload": subject.workload.name,
        "algorithm": trial.method.name(),
        "evaluations": trial.history.len(),
        "baseline_cycles": subject.reference.untuned.stats.cycles,
        "best_cycles": trial.reference_cycles,
        "serial_cycles": subject.reference.serial.as_ref().map(|serial| serial.stats.cycles),
        "training": {
            "baseline_cycles": subject.training.untuned.stats.cycles,
            "best_cycles": trial.training_cycles,
        },
        "flags": trial.choice.flags,
        "set": trial.choice.machine,
    })
}

fn trial_row((tuned, trial): (&Tuned, &Trial)) -> Vec<String> {
    let over_serial = |cycles| tuned.speedup_over_serial(cycles).map(ratio).unwrap_or_default();
    vec![
        tuned.subject.workload.name.clone(),
        trial.method.name(),
        trial.history.len().to_string(),
        tuned.simulations(trial).to_string(),
        trial.is_finished.to_string(),
        ratio(tuned.gains(trial).training),
        ratio(tuned.gains(trial).reference),
        over_serial(tuned.subject.reference.untuned.stats.cycles),
        over_serial(trial.reference_cycles),
        describe(&trial.changes),
    ]
}

fn evaluation_rows((tuned, trial): (&Tuned, &Trial)) -> Vec<Vec<String>> {
    let subject = &tuned.subject;
    let rows = trial.history.iter().zip(1..).map(|(setting, number): (_, usize)| {
        let evaluation = &subject.evaluations[setting];
        let flag = evaluation.flag.as_ref();
        vec![
            subject.workload.name.clone(),
            trial.method.name(),
            number.to_string(),
            flag.map_or(evaluation.cost.to_string(), |_| String::new()),
            flag.map_or(OK, |flag| flag.status).to_owned(),
            describe(&subject.space.changes(setting)),
            flag.map(|flag| flag.problem.clone()).unwrap_or_default(),
        ]
    });
    rows.collect()
}

fn rip_rows(tuned: &Tuned) -> Vec<Vec<String>> {
    let rows = tuned.rips.iter().map(|(&(option, level), rip)| {
        let option = &tuned.subject.space.options[option];
        let rip = if rip.is_finite() { format!("{rip:.2}") } else { String::new() };
        vec![
            tuned.subject.workload.name.clone(),
            option.name.clone(),
            option.levels[level - 1].label.clone(),
            rip,
        ]
    });
    rows.collect()
}

fn convergence(tuned: &Tuned) -> Panel {
    let subject = &tuned.subject;
    let curve = |trial: &Trial| {
        let mut gain = 1.0;
        let points = trial.history.iter().zip(1..).map(|(setting, number)| {
            let cost = subject.evaluations[setting].cost;
            gain = f64::max(gain, subject.training.untuned.stats.cycles as f64 / cost);
            (f64::from(number), gain)
        });
        points.collect()
    };
    Panel { title: subject.workload.name.clone(), series: tuned.trials.iter().map(curve).collect() }
}

fn ratio(ratio: f64) -> String {
    format!("{ratio:.4}")
}

fn write_json(path: &Path, value: &impl serde::Serialize) -> Result<()> {
    write_whole(path, serde_json::to_string_pretty(value)? + "\n")
}

fn write_csv(path: &Path, columns: &str, rows: impl Iterator<Item = Vec<String>>) -> Result<()> {
    let columns = columns.split_whitespace().map(str::to_owned).collect();
    write_whole(path, Table { columns, cells: rows.collect() }.to_csv()?)
}

/// A picture of too many workloads is left out, as the tables have all that it would show.
fn save(canvas: &Canvas, name: &Path) -> Result<()> {
    let files = plot::file_names(name)?;
    if canvas.check_size().is_err() {
        remove_stale(files);
        return Ok(());
    }
    files.iter().try_for_each(|file| plot::save(canvas, file))
}

/// What an earlier tuning wrote, if anything, would pass for current.
fn remove_stale(files: impl IntoIterator<Item = PathBuf>) {
    files.into_iter().for_each(|file| _ = std::fs::remove_file(file));
}
