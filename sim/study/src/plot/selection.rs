//! Which rows a plot shows, and the notes that say so.

use anyhow::{Result, bail, ensure};
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use crate::table::{ONE_CORE, Row, SERIAL, Table, column};

/// More settings than this cannot be told apart in one panel, so further axes are held.
const MOST_VARIANTS: usize = 12;
const ONE_CORE_MARK: &str = "†";

/// A measure over seeds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sample {
    pub mean: f64,
    pub low: f64,
    pub high: f64,
}

impl Sample {
    /// Of the rows that are not flagged.
    pub fn of<'a>(rows: impl IntoIterator<Item = &'a Row<'a>>, column: &str) -> Option<Self> {
        let rows = rows.into_iter().filter(|row| row.is_ok());
        let values: Vec<f64> = rows.filter_map(|row| row.number(column)).collect();
        let (low, high) = values.iter().copied().minmax().into_option()?;
        Some(Self { mean: values.iter().sum::<f64>() / values.len() as f64, low, high })
    }

    /// `None` if any is missing: a mean of whichever runs worked would not compare with the others.
    pub fn geometric_mean(samples: impl Iterator<Item = Option<Self>>) -> Option<Self> {
        let samples: Vec<Self> = samples.collect::<Option<_>>()?;
        let mean = crate::geometric_mean(samples.iter().map(|sample| sample.mean));
        mean.is_finite().then_some(Self { mean, low: mean, high: mean })
    }
}

#[derive(Clone, Debug)]
pub struct Selection<'a> {
    table: &'a Table,
    rows: Vec<Row<'a>>,
    /// The column that is plotted.
    pub measure: &'a str,
    /// The axes that were narrowed to one value.
    held: Vec<(String, &'a str)>,
}

/// Rows by workload and then by their values on some axes.
#[derive(Debug)]
pub struct Groups<'a> {
    rows: IndexMap<&'a str, IndexMap<Vec<&'a str>, Vec<Row<'a>>>>,
}

impl<'a> Groups<'a> {
    pub fn get(&self, workload: &str, values: &[&'a str]) -> &[Row<'a>] {
        self.rows.get(workload).and_then(|points| points.get(values)).map_or(&[], Vec::as_slice)
    }
}

impl<'a> Selection<'a> {
    /// `filters` pair a column with a value; a row needs one of each column's values.
    pub fn new(table: &'a Table, measure: &'a str, filters: &[(String, String)]) -> Result<Self> {
        let is_text = |name: &str| {
            [column::BASELINE, column::STATUS, column::PROBLEM, column::RECORD].contains(&name)
                || table.rows().any(|row| !row.text(name).is_empty() && row.number(name).is_none())
        };
        if !table.columns.iter().any(|name| name == measure) || is_text(measure) {
            let columns = table.columns.iter().skip_while(|name| *name != column::CYCLES);
            let measures = columns.filter(|name| !is_text(name)).join(", ");
            bail!("there is no column of numbers called `{measure}`; the table has {measures}");
        }
        let mut selection = Self { table, rows: table.rows().collect(), measure, held: Vec::new() };
        for name in filters.iter().map(|filter| &filter.0).unique() {
            if name != column::WORKLOAD {
                selection.check_axis(name)?;
            }
            let wanted: Vec<&str> =
                filters.iter().filter(|it| it.0 == *name).map(|it| &*it.1).collect();
            let values = selection.values(name);
            if let Some(value) = wanted.iter().find(|value| !values.contains(value)) {
                bail!("no run has {name}={value}; its values are {}", values.join(", "));
            }
            selection.keep(name, &wanted);
        }
        Ok(selection)
    }

    pub fn check_axis(&self, name: &str) -> Result<()> {
        let axes = self.table.axes();
        ensure!(
            axes.clone().contains(&name),
            "there is no axis `{name}`; the axes are {}",
            { axes }.join(", ")
        );
        Ok(())
    }

    fn keep(&mut self, name: &str, values: &[&str]) {
        self.rows.retain(|row| values.contains(&row.text(name)));
        if let ([_], Some(row)) = (values, self.rows.first()) {
            self.held.push((name.to_owned(), row.text(name)));
        }
    }

    /// In rising order if they are all numbers, and otherwise in the table's.
    pub fn values(&self, name: &str) -> Vec<&'a str> {
        let values: IndexSet<&str> = self.rows.iter().map(|row| row.text(name)).collect();
        let mut values: Vec<&str> = values.into_iter().collect();
        let number = |text: &str| text.parse::<f64>().ok();
        if name != column::WORKLOAD && values.iter().all(|value| number(value).is_some()) {
            values.sort_by(|left, right| {
                f64::total_cmp(&number(left).unwrap_or(0.0), &number(right).unwrap_or(0.0))
            });
        }
        values
    }

    /// The axes with more than one value, other than the seed.
    pub fn varying_axes(&self) -> Vec<&'a str> {
        self.table
            .axes()
            .filter(|axis| *axis != column::SEED && self.values(axis).len() > 1)
            .collect()
    }

    /// Keeps only the most cores, or the first value of any other axis.
    pub fn hold(&mut self, axis: &str) {
        let values = self.values(axis);
        let value = if axis == column::CORES { values.last() } else { values.first() };
        self.keep(axis, value.copied().as_slice());
    }

    /// Holds every axis but `shown` and those that it returns, which are few enough to show too.
    /// Cores are held unless shown: their effect would dwarf the others'.
    pub fn settle_other_axes(&mut self, shown: &[&str], has_room: bool) -> Vec<&'a str> {
        let (mut kept, mut variants) = (Vec::new(), 1);
        for axis in self.varying_axes().into_iter().filter(|axis| !shown.contains(axis)) {
            let with_axis = variants * self.values(axis).len();
            if has_room && axis != column::CORES && with_axis <= MOST_VARIANTS {
                variants = with_axis;
                kept.push(axis);
            } else {
                self.hold(axis);
            }
        }
        if let [cores] = self.values(column::CORES)[..]
            && !shown.contains(&column::CORES)
            && self.held.iter().all(|held| held.0 != column::CORES)
        {
            self.keep(column::CORES, &[cores]);
        }
        kept
    }

    /// Every combination of the values of `axes`.
    pub fn combinations(&self, axes: &[&str]) -> Vec<Vec<&'a str>> {
        axes.iter().map(|axis| self.values(axis)).multi_cartesian_product().collect()
    }

    pub fn grouped(&self, axes: &[&str]) -> Groups<'a> {
        let mut rows: IndexMap<_, IndexMap<_, Vec<_>>> = IndexMap::new();
        for row in &self.rows {
            let values = axes.iter().map(|axis| row.text(axis)).collect();
            rows.entry(row.text(column::WORKLOAD))
                .or_default()
                .entry(values)
                .or_default()
                .push(*row);
        }
        Groups { rows }
    }

    fn plotted_rows(&self) -> impl Iterator<Item = &Row<'a>> {
        self.rows.iter().filter(|row| row.is_ok() && row.number(self.measure).is_some())
    }

    /// Those with anything to show.
    pub fn workloads(&self) -> Vec<&'a str> {
        self.plotted_rows().map(|row| row.text(column::WORKLOAD)).unique().collect()
    }

    fn has_both_baselines(&self) -> bool {
        self.measure == column::SPEEDUP
            && !self.plotted_rows().map(|row| row.text(column::BASELINE)).all_equal()
    }

    /// Those whose speedups are over one core while the others' are over serial code.
    fn odd_workloads(&self) -> Vec<&'a str> {
        let over_one_core =
            self.plotted_rows().filter(|row| row.text(column::BASELINE) == ONE_CORE);
        let names = over_one_core.map(|row| row.text(column::WORKLOAD)).unique();
        if self.has_both_baselines() { names.collect() } else { Vec::new() }
    }

    /// Each workload with anything to show, and its label.
    pub fn labelled_workloads(&self) -> Vec<(&'a str, String)> {
        let odd = self.odd_workloads();
        let label =
            |name| format!("{name}{}", if odd.contains(&name) { ONE_CORE_MARK } else { "" });
        self.workloads().into_iter().map(|name| (name, label(name))).collect()
    }

    /// The workloads of a geometric mean, which never mixes baselines.
    pub fn averaged_workloads(&self) -> Vec<&'a str> {
        let odd = self.odd_workloads();
        self.workloads().into_iter().filter(|name| !odd.contains(name)).collect()
    }

    pub fn is_speedup(&self) -> bool {
        [column::SPEEDUP, column::OVER_SERIAL, column::OVER_ONE_CORE].contains(&self.measure)
    }

    pub fn measure_title(&self) -> &'a str {
        let any_serial =
            self.rows.iter().any(|row| row.is_ok() && row.text(column::BASELINE) == SERIAL);
        match self.measure {
            column::OVER_SERIAL => "Speedup over serial code",
            column::SPEEDUP if any_serial => "Speedup over serial code",
            column::SPEEDUP | column::OVER_ONE_CORE => "Speedup over one core",
            column::CYCLES => "Cycles",
            other => other,
        }
    }

    pub fn seeds(&self) -> usize {
        self.values(column::SEED).len()
    }

    /// What a reader must know beyond the title, but for how seeds are shown.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        let held = self.held.iter().filter(|held| held.0 != column::WORKLOAD);
        let held = held.map(|(axis, value)| format!("{axis} = {}", value_label(value))).join(", ");
        if !held.is_empty() {
            notes.push(format!("With {held}."));
        }
        if self.is_speedup() && self.varying_axes().iter().any(|axis| *axis != column::CORES) {
            notes.push("Each setting has its own baseline.".to_owned());
        }
        if self.has_both_baselines() {
            notes.push(format!("{ONE_CORE_MARK} Over one core, and in no mean."));
        }
        let (flagged, sound): (Vec<&Row>, Vec<&Row>) =
            self.rows.iter().partition(|row| !row.is_ok());
        let unmeasured =
            sound.into_iter().filter(|row| row.number(self.measure).is_none()).collect();
        for (rows, reason) in [(flagged, "flagged"), (unmeasured, "lacking this measure")] {
            if !rows.is_empty() {
                let names = rows.iter().map(|row| row.text(column::WORKLOAD)).unique().join(", ");
                let runs = if rows.len() == 1 { "run" } else { "runs" };
                notes.push(format!("Left out as {reason}: {} {runs} of {names}.", rows.len()));
            }
        }
        notes
    }
}

/// An axis of flags may have an empty value.
pub fn value_label(value: &str) -> String {
    if value.is_empty() { "(none)" } else { value }.to_owned()
}

pub fn values_label(values: &[&str]) -> String {
    values.iter().copied().map(value_label).join(" / ")
}
