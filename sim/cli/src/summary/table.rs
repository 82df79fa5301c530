//! Columns of text.

use std::fmt;

/// A heading row and indented rows. The first column is aligned left, and the others right.
#[derive(Debug)]
pub struct Table<const COLUMNS: usize> {
    rows: Vec<[String; COLUMNS]>,
}

/// Tables line up with each other unless a name or a number is longer than these.
const NAME_WIDTH: usize = 26;
const NUMBER_WIDTH: usize = 11;

impl<const COLUMNS: usize> Table<COLUMNS> {
    pub fn new(
        headings: [&str; COLUMNS],
        rows: impl IntoIterator<Item = [String; COLUMNS]>,
    ) -> Self {
        let indented = rows.into_iter().map(|mut row| {
            row[0].insert_str(0, "  ");
            row
        });
        Self { rows: std::iter::once(headings.map(str::to_owned)).chain(indented).collect() }
    }
}

/// Begins with a blank line. A table with no rows shows nothing.
impl<const COLUMNS: usize> fmt::Display for Table<COLUMNS> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.rows.len() == 1 {
            return Ok(());
        }
        let width = |column: usize, least| {
            self.rows.iter().map(|row| row[column].chars().count()).fold(least, usize::max)
        };
        writeln!(out)?;
        for row in &self.rows {
            let mut line = format!("{:1$}", row[0], width(0, NAME_WIDTH));
            for (column, cell) in row.iter().enumerate().skip(1) {
                line += &format!("  {cell:>0$}", width(column, NUMBER_WIDTH));
            }
            writeln!(out, "{}", line.trim_end())?;
        }
        Ok(())
    }
}
