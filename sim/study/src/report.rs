//! What a sweep leaves in its folder: the table, the standard plots, and a page that holds them all.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use html_escape::encode_text;
use itertools::Itertools;

use crate::files::write_whole;
use crate::plot::{self, Request};
use crate::table::{Row, Table, column};

pub const TABLE_FILE: &str = "results.csv";
pub const PAGE_FILE: &str = "report.html";

/// The page loads nothing and runs nothing, whatever a name in it says.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";
const STYLE: &str = include_str!("report.css");

/// How the results were made.
#[derive(Debug)]
pub struct Origin<'a> {
    pub title: &'a str,
    pub command: &'a str,
    pub sweep_file: &'a str,
}

pub fn write_all(table: &Table, origin: &Origin, folder: &Path) -> Result<()> {
    write_whole(&folder.join(TABLE_FILE), table.to_csv()?)?;
    let plots = Request::standard(table)?;
    let figures: Vec<String> = std::thread::scope(|scope| {
        let drawing = plots
            .iter()
            .map(|(name, request)| scope.spawn(move || figure(table, name, request, folder)));
        let drawing: Vec<_> = drawing.collect();
        drawing.into_iter().map(|thread| thread.join().ok().context("a plot failed")?).try_collect()
    })?;
    let page = page(table, origin, &figures);
    remove_stale_plots(folder, &page)?;
    write_whole(&folder.join(PAGE_FILE), page)
}

fn captions(page: &str) -> impl Iterator<Item = &str> {
    page.split("<figcaption>")
        .skip(1)
        .filter_map(|rest| Some(rest.split_once(".svg</figcaption>")?.0))
}

/// Removes what the last sweep in this folder drew and this one has not, lest it pass for current.
fn remove_stale_plots(folder: &Path, new_page: &str) -> Result<()> {
    let old_page = fs::read_to_string(folder.join(PAGE_FILE)).unwrap_or_default();
    for name in
        captions(&old_page).filter(|name| !name.contains('/') && !captions(new_page).contains(name))
    {
        for file in plot::file_names(&folder.join(name))? {
            // Its user, or another sweep, may have removed it already.
            let _ = fs::remove_file(file);
        }
    }
    Ok(())
}

fn figure(table: &Table, name: &str, request: &Request, folder: &Path) -> Result<String> {
    let canvas = plot::draw(table, request)?;
    let name_as_text = encode_text(name);
    if let Err(refusal) = canvas.check_size() {
        return Ok(format!("<p>{name_as_text}: {refusal}</p>\n"));
    }
    plot::file_names(&folder.join(name))?.iter().try_for_each(|file| plot::save(&canvas, file))?;
    let svg = canvas.to_svg()?;
    Ok(format!("<figure>{svg}<figcaption>{name_as_text}.svg</figcaption></figure>\n"))
}

fn page(table: &Table, origin: &Origin, figures: &[String]) -> String {
    use column::{BASELINE, CYCLES, OVER_ONE_CORE, OVER_SERIAL, PROBLEM, STATUS, WORKLOAD};
    let names = || [WORKLOAD].into_iter().chain(table.axes());
    let flagged = table.rows().filter(|row| !row.is_ok());
    let (verdict, problems) = match flagged.clone().count() {
        0 => ("None is flagged.".to_owned(), String::new()),
        count => (
            format!("<strong>Flagged, and left out of the plots: {count}.</strong>"),
            format!(
                "<h2>Flagged runs</h2>\n{}",
                html_table(names().chain([STATUS, PROBLEM]), flagged)
            ),
        ),
    };
    let runs = html_table(
        names().chain([CYCLES, OVER_SERIAL, OVER_ONE_CORE, BASELINE, STATUS]),
        table.rows(),
    );
    let [title, command, sweep_file] =
        [origin.title, origin.command, origin.sweep_file].map(encode_text);
    let (count, figures, version) =
        (table.cells.len(), figures.concat(), env!("CARGO_PKG_VERSION"));
    format!(
        r#"<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
{STYLE}</style>
</head>
<body>
<h1>{title}</h1>
<p>Runs: {count}. {verdict}</p>
{problems}
<h2>Plots</h2>
<div class="plots">
{figures}</div>
<h2>Runs</h2>
<p>{TABLE_FILE} has more columns.</p>
{runs}
<h2>How it was made</h2>
<p>With swarmsim {version}:</p>
<pre>{command}</pre>
<pre>{sweep_file}</pre>
</body>
</html>
"#
    )
}

fn html_table<'a>(
    columns: impl Iterator<Item = &'a str>,
    rows: impl Iterator<Item = Row<'a>> + Clone,
) -> String {
    let class_of = |name: &str| match name {
        column::PROBLEM => "problem",
        _ if rows.clone().all(|row| row.text(name).is_empty() || row.number(name).is_some()) => {
            "number"
        }
        _ => "text",
    };
    let is_used = |name: &&str| rows.clone().any(|row| !row.text(name).is_empty());
    let columns: Vec<(&str, &str)> =
        columns.filter(is_used).map(|name| (name, class_of(name))).collect();
    let header = columns.iter().map(|(name, class)| {
        format!("<th class={class}>{}</th>", encode_text(name).replace('_', "_<wbr>"))
    });
    let line = |row: Row| {
        let cell = |&(name, class): &(&str, &str)| {
            let text = match (name, row.number(name)) {
                (column::OVER_SERIAL | column::OVER_ONE_CORE, Some(speedup)) => {
                    format!("{speedup:.2}").into()
                }
                _ => encode_text(row.text(name)),
            };
            format!("<td class={class}>{text}</td>")
        };
        let class = if row.is_ok() { "" } else { " class=flagged" };
        format!("<tr{class}>{}</tr>\n", columns.iter().map(cell).join(""))
    };
    format!(
        "<div class=scrolls><table>\n<tr>{}</tr>\n{}</table></div>",
        { header }.join(""),
        rows.map(line).join("")
    )
}
