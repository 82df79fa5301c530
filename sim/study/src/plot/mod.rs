//! Pictures of a table, sized for one column of a paper.
//!
//! A picture has the width that it is given, and grows downwards to make room for its labels.

mod bars;
pub mod canvas;
mod curves;
mod heatmap;
pub mod progress;
pub mod scale;
mod selection;
pub mod style;
#[cfg(test)]
mod tests;
pub mod text;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

pub use bars::{CYCLE_PARTS, TRAFFIC_PARTS};
pub use canvas::Canvas;

use crate::files::write_whole;
use crate::table::{Table, column};
use selection::Selection;
use style::{FAINT_INK, GAP, INK};

/// One column of a two-column paper.
pub const COLUMN_INCHES: f64 = 3.33;
const POINTS_PER_INCH: f64 = 72.0;
const MEAN: &str = "geomean";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Kind {
    /// Curves against cores, with the linear line and the geometric mean; bars if no axis varies
    #[default]
    Speedup,
    /// Curves against any axis, at the most cores
    Sensitivity,
    /// Core cycles: committed, aborted, spill, stall and idle
    Cycles,
    /// Network traffic: memory, aborts, tasks and GVT
    Traffic,
    /// The geometric mean against two axes
    Heatmap,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub kind: Kind,
    /// Axes that are not given are chosen from those that vary.
    pub x: Option<String>,
    pub y: Option<String>,
    /// The column that curves and heat maps show.
    pub measure: String,
    /// Pairs of an axis, or `workload`, and a value to keep.
    pub filters: Vec<(String, String)>,
    /// Whether speedup against cores has linear axes, not logarithmic ones.
    pub is_linear: bool,
    pub width_inches: f64,
}

impl Request {
    pub fn new(kind: Kind) -> Self {
        Self {
            kind,
            x: None,
            y: None,
            measure: column::SPEEDUP.to_owned(),
            filters: Vec::new(),
            is_linear: false,
            width_inches: COLUMN_INCHES,
        }
    }

    /// The plots that a sweep draws by itself, with their file names.
    pub fn standard(table: &Table) -> Result<Vec<(String, Self)>> {
        let kinds =
            [("speedup", Kind::Speedup), ("cycles", Kind::Cycles), ("traffic", Kind::Traffic)];
        let mut plots: Vec<_> = kinds.map(|(name, kind)| (name.to_owned(), Self::new(kind))).into();
        let varying = Selection::new(table, column::SPEEDUP, &[])?.varying_axes();
        // With one axis, the speedup plot is its sensitivity plot.
        if varying.len() > 1 {
            for axis in varying.into_iter().filter(|axis| *axis != column::CORES) {
                let name =
                    axis.replace(|letter: char| !letter.is_alphanumeric() && letter != '_', "-");
                let request = Self { x: Some(axis.to_owned()), ..Self::new(Kind::Sensitivity) };
                plots.push((format!("sensitivity-{name}"), request));
            }
            plots.push(("heatmap".to_owned(), Self::new(Kind::Heatmap)));
        }
        Ok(plots)
    }
}

pub fn draw(table: &Table, request: &Request) -> Result<Canvas> {
    ensure!((2.0..=20.0).contains(&request.width_inches), "a plot is from 2 to 20 inches wide");
    ensure!(
        request.y.is_none() || request.kind == Kind::Heatmap,
        "only a heat map has a second axis"
    );
    let measure = match request.kind {
        Kind::Cycles => CYCLE_PARTS[0].column,
        Kind::Traffic => TRAFFIC_PARTS[0].column,
        _ => &request.measure,
    };
    let mut selection = Selection::new(table, measure, &request.filters)?;
    let (x, y) = choose_axes(&selection, request)?;

    let mut canvas = Canvas::new(request.width_inches * POINTS_PER_INCH);
    canvas.height = GAP;
    let notes = match (request.kind, x, y) {
        _ if selection.workloads().is_empty() => {
            text::paragraph(&mut canvas, "No run can be plotted.", INK);
            Vec::new()
        }
        (Kind::Cycles, x, _) => {
            bars::draw_cycles(&mut canvas, &mut selection, x.unwrap_or(column::CORES))
        }
        (Kind::Traffic, x, _) => {
            bars::draw_traffic(&mut canvas, &mut selection, x.unwrap_or(column::CORES))
        }
        (Kind::Speedup, None, _) => bars::draw_measure(&mut canvas, &mut selection),
        (Kind::Speedup | Kind::Sensitivity, Some(x), _) => {
            curves::draw(&mut canvas, &mut selection, x, request.is_linear)
        }
        (Kind::Heatmap, Some(x), Some(y)) if x != y => {
            heatmap::draw(&mut canvas, &mut selection, x, y)
        }
        (Kind::Sensitivity, ..) => bail!("a sensitivity plot needs an axis that varies"),
        (Kind::Heatmap, ..) => bail!("a heat map needs two axes that vary"),
    };
    canvas.height += 1.0;
    text::paragraph(&mut canvas, &[selection.notes(), notes].concat().join(" "), FAINT_INK);
    canvas.height += GAP;
    Ok(canvas)
}

/// Those that the request names, and otherwise those that vary. Cores come first, but for the
/// kinds that exist to show something else.
fn choose_axes<'a>(
    selection: &Selection<'a>,
    request: &'a Request,
) -> Result<(Option<&'a str>, Option<&'a str>)> {
    let named = [request.x.as_deref(), request.y.as_deref()];
    named.iter().flatten().try_for_each(|axis| selection.check_axis(axis))?;
    let prefers_cores = !matches!(request.kind, Kind::Sensitivity | Kind::Heatmap);
    let mut varying = selection.varying_axes();
    varying.sort_by_key(|axis| (*axis == column::CORES) != prefers_cores);
    let mut spare = varying.into_iter().filter(|axis| !named.contains(&Some(axis)));
    Ok(named.map(|axis| axis.or_else(|| spare.next())).into())
}

/// `name` itself if it ends in `.svg` or `.png`, and otherwise both of those files.
pub fn file_names(name: &Path) -> Result<Vec<PathBuf>> {
    let extension = name.extension().unwrap_or_default().to_ascii_lowercase();
    Ok(match extension.to_str() {
        Some("svg" | "png") => vec![name.to_owned()],
        Some("pdf" | "eps" | "jpg" | "jpeg") => {
            bail!("plots are SVG or PNG; rsvg-convert turns SVG into PDF")
        }
        _ => ["svg", "png"].map(|extension| name.with_added_extension(extension)).into(),
    })
}

/// As PNG if the name says so, and otherwise as SVG.
pub fn save(canvas: &Canvas, path: &Path) -> Result<()> {
    canvas.check_size()?;
    let is_png = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png"));
    write_whole(path, if is_png { canvas.to_png()? } else { canvas.to_svg()?.into_bytes() })
}

fn axis_title(axis: &str) -> &str {
    if axis == column::CORES { "Cores" } else { axis }
}

fn seed_note(selection: &Selection, is_averaged: bool, has_error_bars: bool) -> Vec<String> {
    let seeds = selection.seeds();
    let bars = if has_error_bars { "; error bars span them" } else { "" };
    (is_averaged && seeds > 1)
        .then(|| format!("Means of {seeds} seeds{bars}."))
        .into_iter()
        .collect()
}
