//! How searches got on: a speedup against evaluations, in panels with scales of their own.

use super::canvas::{Align, Canvas, Point};
use super::scale::Scale;
use super::style::{GAP, GRID, HAIRLINE, INK, LINE_HEIGHT, Pen};
use super::text::{legend, paragraph, shorten};
use super::{COLUMN_INCHES, POINTS_PER_INCH};

const PANEL_HEIGHT: f64 = 62.0;
/// More panels than this take the width of a page.
const MOST_IN_A_COLUMN: usize = 8;
/// The least that a panel spans, so that chance does not look like progress.
const LEAST_SPAN: f64 = 0.05;

#[derive(Debug)]
pub struct Panel {
    pub title: String,
    /// Each is drawn in steps, with a marker at its end.
    pub series: Vec<Vec<(f64, f64)>>,
}

/// `names` has one for each series of a panel.
pub fn draw(title: &str, x_title: &str, panels: &[Panel], names: &[String]) -> Canvas {
    let (inches, columns) = match panels.len() {
        0..=MOST_IN_A_COLUMN => (COLUMN_INCHES, panels.len().clamp(1, 2)),
        _ => (7.0, 5),
    };
    let mut canvas = Canvas::new(inches * POINTS_PER_INCH);
    canvas.height = GAP;
    paragraph(&mut canvas, title, INK);
    let pitch = canvas.width / columns as f64;
    let height = if panels.len() <= 2 { 2.0 * PANEL_HEIGHT } else { PANEL_HEIGHT };
    for row in panels.chunks(columns) {
        let top = canvas.height + LINE_HEIGHT + 2.0 * GAP;
        for (index, panel) in row.iter().enumerate() {
            let start = index as f64 * pitch;
            draw_panel(&mut canvas, panel, (start, start + pitch), (top + height, top));
        }
        canvas.height = top + height + GAP + LINE_HEIGHT;
    }
    canvas.text(x_title, (canvas.width / 2.0, canvas.height + LINE_HEIGHT / 2.0), Align::Centre);
    canvas.height += LINE_HEIGHT + GAP;
    let entries = names.iter().enumerate().map(|(index, name)| (name.clone(), pen(index)));
    legend(&mut canvas, &Vec::from_iter(entries));
    canvas.height += GAP;
    canvas
}

/// The colours of series repeat after six.
fn pen(series: usize) -> Pen {
    if series == 6 { Pen::Mean } else { Pen::Series(series) }
}

fn draw_panel(canvas: &mut Canvas, panel: &Panel, bounds: (f64, f64), rise: (f64, f64)) {
    let points = || panel.series.iter().flatten();
    let lowest = points().map(|point| point.1).fold(1.0, f64::min);
    let highest = points().map(|point| point.1).fold(lowest + LEAST_SPAN, f64::max);
    let y = Scale::between(lowest, highest, 6);
    let ends = panel.series.iter().filter_map(|series| Some(series.last()?.0));
    let (shortest, longest) = (ends.clone().fold(f64::MAX, f64::min), ends.fold(4.0, f64::max));
    // One long search would squeeze the others together.
    let x = match longest > 8.0 * shortest {
        true => {
            Scale::logarithmic(points().map(|point| point.0).fold(shortest, f64::min), longest, 9)
        }
        false => Scale::linear(longest, 5),
    };
    let run = (bounds.0 + y.label_width() + 2.0 * GAP, bounds.1 - 2.0 * GAP);
    let title = shorten(&panel.title, run.1 - run.0);
    canvas.text(&title, ((run.0 + run.1) / 2.0, rise.1 - LINE_HEIGHT / 2.0 - GAP), Align::Centre);
    for (value, label) in &y.ticks {
        let level = y.place(*value, rise);
        canvas.line([(run.0, level), (run.1, level)], GRID, HAIRLINE);
        canvas.text(label, (run.0 - GAP, level), Align::Right);
    }
    for (value, _) in &x.ticks {
        let across = x.place(*value, run);
        canvas.line([(across, rise.0), (across, rise.0 + 2.0)], INK, HAIRLINE);
    }
    canvas.line([(run.0, rise.1), (run.0, rise.0), (run.1, rise.0)], INK, HAIRLINE);
    x.label_below(canvas, run, (bounds.0, bounds.1 - 1.0), rise.0 + GAP);

    let place = |point: &(f64, f64)| -> Point { (x.place(point.0, run), y.place(point.1, rise)) };
    for (pen, series) in (0..).map(pen).zip(&panel.series) {
        let steps = series.chunk_by(|left, right| left.1 == right.1).map(|level| &level[0]);
        let corners: Vec<Point> = steps.chain(series.last()).map(place).collect();
        for pair in corners.windows(2) {
            let (from, to) = (pair[0], pair[1]);
            pen.stroke(canvas, from, (to.0, from.1));
            pen.stroke(canvas, (to.0, from.1), to);
        }
    }
    for (pen, series) in (0..).map(pen).zip(&panel.series) {
        series.last().into_iter().for_each(|end| pen.mark(canvas, place(end)));
    }
}
