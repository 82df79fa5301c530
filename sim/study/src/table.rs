//! `results.csv`: one row a run, and everything that plots and reports are made from.

use std::borrow::Cow;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

/// The names of columns. The axes are those between [`WORKLOAD`](column::WORKLOAD) and
/// [`CYCLES`](column::CYCLES).
pub mod column {
    pub const WORKLOAD: &str = "workload";
    pub const CORES: &str = "cores";
    pub const SEED: &str = "seed";
    pub const CYCLES: &str = "cycles";
    pub const SPEEDUP: &str = "speedup";
    /// What `speedup` is over: [`SERIAL`](super::SERIAL) or [`ONE_CORE`](super::ONE_CORE).
    pub const BASELINE: &str = "baseline";
    pub const STATUS: &str = "status";
    pub const SERIAL_CYCLES: &str = "serial_cycles";
    pub const OVER_SERIAL: &str = "speedup_over_serial";
    pub const ONE_CORE_CYCLES: &str = "one_core_cycles";
    pub const OVER_ONE_CORE: &str = "speedup_over_one_core";
    pub const PROBLEM: &str = "problem";
    pub const RECORD: &str = "record";
}

pub const SERIAL: &str = "serial";
pub const ONE_CORE: &str = "one core";
/// The only status that is ever plotted.
pub const OK: &str = "ok";

const MOST_MEGABYTES: u64 = 128;
/// A spreadsheet takes a cell that starts with one of these for a formula, or drops the mark.
const NEEDS_MARK: [char; 7] = ['=', '+', '-', '@', '\t', '\r', TEXT_MARK];
const TEXT_MARK: char = '\'';

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Table {
    pub columns: Vec<String>,
    /// Each is as long as `columns`.
    pub cells: Vec<Vec<String>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    columns: &'a [String],
    cells: &'a [String],
}

impl<'a> Row<'a> {
    /// Empty if there is no such column.
    pub fn text(&self, column: &str) -> &'a str {
        self.columns.iter().position(|name| name == column).map_or("", |index| &self.cells[index])
    }

    pub fn number(&self, column: &str) -> Option<f64> {
        self.text(column).parse().ok().filter(|number: &f64| number.is_finite())
    }

    pub fn is_ok(&self) -> bool {
        self.text(column::STATUS) == OK
    }
}

impl Table {
    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> + Clone {
        self.cells.iter().map(|cells| Row { columns: &self.columns, cells })
    }

    pub fn axes(&self) -> impl Iterator<Item = &str> + Clone {
        let names = self.columns.iter().map(String::as_str);
        let after_workload = names.skip_while(|name| *name != column::WORKLOAD).skip(1);
        after_workload.take_while(|name| *name != column::CYCLES)
    }

    /// Names a row's run, as in `mis, cores=4`.
    pub fn describe(&self, row: Row) -> String {
        describe(row.text(column::WORKLOAD), self.axes().map(|axis| (axis, row.text(axis))))
    }

    pub fn to_csv(&self) -> Result<Vec<u8>> {
        let mut writer = csv::Writer::from_writer(Vec::new());
        for cells in [&self.columns].into_iter().chain(&self.cells) {
            // A problem may quote a log, and tools such as grep expect a line for each row.
            let cells = self.columns.iter().zip(cells).map(|(name, cell)| match name.as_str() {
                column::PROBLEM => mark(&cell.lines().map(str::trim).join(" | ")).into_owned(),
                _ => mark(cell).into_owned(),
            });
            writer.write_record(cells)?;
        }
        Ok(writer.into_inner()?)
    }

    pub fn read(path: &Path) -> Result<Self> {
        let text = crate::files::read_text(path, MOST_MEGABYTES)?;
        Self::from_csv(&text).with_context(|| path.display().to_string())
    }

    pub fn from_csv(text: &str) -> Result<Self> {
        let mut builder = csv::ReaderBuilder::new();
        let reader = builder.has_headers(false).flexible(true).from_reader(text.as_bytes());
        let mut table = Self { columns: Vec::new(), cells: Vec::new() };
        for record in reader.into_records() {
            let record = record?;
            let cells: Vec<String> = record.iter().map(|cell| unmark(cell.trim()).into()).collect();
            if cells.iter().all(String::is_empty) {
                continue;
            }
            if table.columns.is_empty() {
                table.columns = cells;
                table.check_columns()?;
                continue;
            }
            let start = record.position().map_or(0, csv::Position::byte) as usize;
            let line = || line_at(text, start);
            let (found, wanted) = (cells.len(), table.columns.len());
            ensure!(
                found == wanted,
                "line {} has {found} cells, but there are {wanted} columns",
                line()
            );
            let row = Row { columns: &table.columns, cells: &cells };
            check_numbers(row)
                .and_then(|()| check_words(row))
                .with_context(|| format!("line {}", line()))?;
            table.cells.push(cells);
        }
        ensure!(!table.cells.is_empty(), "the table has no rows");
        Ok(table)
    }

    fn check_columns(&self) -> Result<()> {
        use column::{BASELINE, CORES, CYCLES, SPEEDUP, STATUS, WORKLOAD};
        for name in [WORKLOAD, CORES, CYCLES, SPEEDUP, BASELINE, STATUS] {
            ensure!(
                self.columns.iter().any(|column| column == name),
                "there is no column `{name}`; give a sweep's results.csv, with commas between its \
                 cells and its header first"
            );
        }
        ensure!(
            self.axes().any(|axis| axis == CORES),
            "`{CORES}` must lie between `{WORKLOAD}` and `{CYCLES}`"
        );
        Ok(())
    }
}

/// The reader places a record before any line ends that precede it.
fn line_at(text: &str, start: usize) -> usize {
    let rest = text[start..].trim_start_matches(['\r', '\n']);
    text[..text.len() - rest.len()].matches('\n').count() + 1
}

/// A spreadsheet may have saved numbers in its own style, and they must not quietly go missing.
fn check_numbers(row: Row) -> Result<()> {
    let measures = row.columns.iter().skip_while(|name| *name != column::CYCLES);
    // People add columns of remarks.
    let is_ours = |name: &&str| {
        name.contains('.') || name.contains(column::CYCLES) || name.starts_with(column::SPEEDUP)
    };
    for name in measures.map(String::as_str).filter(is_ours).chain([column::CORES]) {
        let text = row.text(name);
        ensure!(
            text.is_empty() || row.number(name).is_some_and(|number| number >= 0.0),
            "`{text}` in the column `{name}` is not a plain number, such as 1234.5"
        );
    }
    Ok(())
}

/// A row of totals, or a word that someone has tidied, must not change what a plot claims.
fn check_words(row: Row) -> Result<()> {
    let (status, baseline) = (row.text(column::STATUS), row.text(column::BASELINE));
    ensure!(!status.is_empty(), "the row has no `{}`, so it is not a run", column::STATUS);
    ensure!(
        !row.is_ok() || [SERIAL, ONE_CORE].contains(&baseline),
        "the baseline is `{baseline}`, but must be `{SERIAL}` or `{ONE_CORE}`"
    );
    Ok(())
}

pub(crate) fn describe<'a>(
    workload: &str,
    point: impl Iterator<Item = (&'a str, &'a str)>,
) -> String {
    point.fold(workload.to_owned(), |text, (axis, value)| format!("{text}, {axis}={value}"))
}

fn mark(cell: &str) -> Cow<'_, [u8]> {
    let is_negative = cell.starts_with('-') && cell.parse().is_ok_and(f64::is_finite);
    match cell.starts_with(NEEDS_MARK) && !is_negative {
        true => format!("{TEXT_MARK}{cell}").into_bytes().into(),
        false => cell.as_bytes().into(),
    }
}

fn unmark(cell: &str) -> &str {
    cell.strip_prefix(TEXT_MARK).filter(|rest| rest.starts_with(NEEDS_MARK)).unwrap_or(cell)
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEADER: &str = "workload,cores,cycles,speedup,baseline,status";

    #[test]
    fn text_stays_text_and_comes_back_unchanged() {
        for name in ["=1+1", "+x", "-O3", "@SUM(A1)", "'quoted", "a,\"b\"\nc"] {
            let mut table = Table::from_csv(&format!("{HEADER}\nx,1,2,3,serial,ok")).unwrap();
            table.cells[0][0] = name.to_owned();
            let csv = String::from_utf8(table.to_csv().unwrap()).unwrap();
            assert!(csv.lines().nth(1).unwrap().starts_with(['\'', '"']), "{csv}");
            assert_eq!(Table::from_csv(&csv).unwrap(), table);
        }
    }

    #[test]
    fn a_problem_takes_one_line() {
        let text = format!("{HEADER},problem\nx,1,,,serial,failed,\"it died\n    of this\"");
        let csv = Table::from_csv(&text).unwrap().to_csv().unwrap();
        assert!(csv.ends_with(b",failed,it died | of this\n"));
    }

    #[test]
    fn what_a_spreadsheet_saves_is_read_or_refused_by_name() {
        let table =
            Table::from_csv(&format!("{HEADER}\r\n,,,,,\r\n\r\n\"x\", 4 ,20,2.5,serial,ok"))
                .unwrap();
        assert_eq!(table.describe(table.rows().next().unwrap()), "x, cores=4");
        let error = |text: &str| format!("{:#}", Table::from_csv(text).unwrap_err());
        assert!(
            error(&format!("{HEADER}\r\n\r\nx,4,20,\"2,5\",serial,ok")).contains("line 3: `2,5`")
        );
        assert!(error(&format!("{HEADER}\nx,4,20,2,Serial,ok")).contains("line 2: the baseline"));
        assert!(error(&format!("{HEADER}\nTotal,4,20,2,,")).contains("line 2: the row has no"));
        assert!(error(&HEADER.replace(',', ";")).contains("with commas"));
    }
}
