//! A measure against one axis: speedup curves and sensitivity.
//!
//! Workloads share one panel. If another axis varies too, each has a panel, with a curve for each
//! setting.

use super::canvas::{Align, Canvas, Point};
use super::scale::Scale;
use super::selection::{Sample, Selection, value_label, values_label};
use super::style::{FAINT_INK, GAP, GRID, HAIRLINE, INK, LINE_HEIGHT, Pen};
use super::text::{legend, paragraph, shorten};
use super::{MEAN, axis_title, seed_note};
use crate::table::column;

const NARROWEST_PANEL: f64 = 70.0;

struct Curve {
    label: String,
    pen: Pen,
    /// One for each tick of the x axis.
    samples: Vec<Option<Sample>>,
}

struct Panel {
    title: Option<String>,
    curves: Vec<Curve>,
}

struct Axes {
    x: Scale,
    y: Scale,
    /// Whether to draw speedup = cores.
    has_linear_line: bool,
}

pub fn draw(
    canvas: &mut Canvas,
    selection: &mut Selection,
    x: &str,
    is_linear: bool,
) -> Vec<String> {
    let others = selection.settle_other_axes(&[x], true);
    let panels = panels(selection, x, &others);
    let columns = panels.len().min((canvas.width / NARROWEST_PANEL) as usize).max(1);
    let columns = panels.len().div_ceil(panels.len().div_ceil(columns).max(1)).max(1);
    let height =
        (canvas.width / columns as f64 * if columns == 1 { 0.62 } else { 0.75 }).min(200.0);
    let axes = axes(selection, x, &panels, is_linear, (height / (1.6 * LINE_HEIGHT)) as usize);

    paragraph(canvas, selection.measure_title(), INK);
    let left = axes.y.label_width() + 2.0 * GAP;
    let pitch = (canvas.width - left) / columns as f64;
    for row in panels.chunks(columns) {
        let title_height = if row[0].title.is_some() { LINE_HEIGHT } else { 0.0 };
        let top = canvas.height + title_height + 1.5 * GAP;
        let bottom = top + height;
        for (value, label) in &axes.y.ticks {
            canvas.text(label, (left - GAP, axes.y.place(*value, (bottom, top))), Align::Right);
        }
        for (index, panel) in row.iter().enumerate() {
            let start = left + index as f64 * pitch;
            let end = start + pitch - 2.0 * GAP;
            if let Some(title) = &panel.title {
                let at = ((start + end) / 2.0, top - LINE_HEIGHT / 2.0 - 1.0);
                canvas.text(&shorten(title, end - start), at, Align::Centre);
            }
            let inside = (start + 1.5 * GAP, end - 1.5 * GAP);
            draw_frame(canvas, &axes, (start, end), inside, (bottom, top));
            draw_curves(canvas, &axes, panel, inside, (bottom, top));
            let labels = axes.x.label_below(canvas, inside, (start - 1.0, end + 2.0), bottom + GAP);
            canvas.height = canvas.height.max(bottom + GAP + labels);
        }
    }
    let title = shorten(axis_title(x), canvas.width - left - GAP);
    canvas.text(
        &title,
        ((left + canvas.width) / 2.0 - GAP, canvas.height + LINE_HEIGHT / 2.0),
        Align::Centre,
    );
    canvas.height += LINE_HEIGHT + GAP;

    if !others.is_empty() {
        paragraph(canvas, &format!("{}:", others.join(" / ")), INK);
    }
    let curves = panels.first().map_or(&[][..], |panel| &panel.curves);
    let entries = curves.iter().map(|curve| (curve.label.clone(), curve.pen));
    let linear = axes.has_linear_line.then(|| ("linear".to_owned(), Pen::Dashed));
    legend(canvas, &entries.chain(linear).collect::<Vec<_>>());
    seed_note(selection, x != column::SEED, true)
}

fn panels(selection: &Selection, x: &str, others: &[&str]) -> Vec<Panel> {
    let groups = selection.grouped(&[others, &[x]].concat());
    let (ticks, averaged) = (selection.values(x), selection.averaged_workloads());
    // With no workload, the geometric mean.
    let samples = |workload: Option<&str>, setting: &[&str]| -> Vec<Option<Sample>> {
        let at = |tick: &&str| {
            let point = [setting, &[*tick]].concat();
            let of = |name: &str| Sample::of(groups.get(name, &point), selection.measure);
            workload.map_or_else(|| Sample::geometric_mean(averaged.iter().copied().map(of)), of)
        };
        ticks.iter().map(at).collect()
    };
    let workloads =
        selection.labelled_workloads().into_iter().map(|(name, label)| (Some(name), label));
    let subjects = workloads.chain((averaged.len() > 1).then(|| (None, MEAN.to_owned())));
    if others.is_empty() {
        let curves = subjects.enumerate().map(|(index, (workload, label))| {
            let pen = workload.map_or(Pen::Mean, |_| Pen::Series(index));
            Curve { label, pen, samples: samples(workload, &[]) }
        });
        return vec![Panel { title: None, curves: curves.collect() }];
    }
    let settings = selection.combinations(others);
    let panel = |(workload, title)| {
        let curves = settings.iter().enumerate().map(|(index, setting)| Curve {
            label: values_label(setting),
            pen: Pen::Series(index),
            samples: samples(workload, setting),
        });
        Panel { title: Some(title), curves: curves.collect() }
    };
    subjects.map(panel).collect()
}

fn axes(
    selection: &Selection,
    x: &str,
    panels: &[Panel],
    is_linear: bool,
    most_ticks: usize,
) -> Axes {
    let ticks = selection.values(x);
    let counts: Option<Vec<f64>> = ticks.iter().map(|tick| tick.parse().ok()).collect();
    let counts = counts.filter(|_| x == column::CORES);
    let has_linear_line = counts.is_some() && selection.is_speedup();
    let x = match &counts {
        Some(counts) => Scale::through(counts, !is_linear),
        None => Scale::named(&ticks.into_iter().map(value_label).collect::<Vec<_>>()),
    };
    let samples =
        panels.iter().flat_map(|panel| &panel.curves).flat_map(|curve| &curve.samples).flatten();
    let lowest = samples.clone().map(|sample| sample.low).fold(1.0, f64::min);
    let highest = samples.map(|sample| sample.high).fold(0.0, f64::max);
    let y = match has_linear_line {
        true if is_linear => Scale::linear(highest.max(x.high), most_ticks),
        true => Scale::logarithmic(lowest, highest.max(x.high), most_ticks),
        false => Scale::linear(highest, most_ticks),
    };
    Axes { x, y, has_linear_line }
}

/// The spans run from an axis's low end to its high end. The x axis lies `inside` the frame.
fn draw_frame(
    canvas: &mut Canvas,
    axes: &Axes,
    (left, right): (f64, f64),
    inside: (f64, f64),
    rise: (f64, f64),
) {
    let (bottom, top) = rise;
    for (value, _) in &axes.y.ticks {
        let y = axes.y.place(*value, rise);
        let is_break_even = axes.has_linear_line && *value == 1.0;
        canvas.line(
            [(left, y), (right, y)],
            if is_break_even { FAINT_INK } else { GRID },
            HAIRLINE,
        );
    }
    for (value, _) in &axes.x.ticks {
        let x = axes.x.place(*value, inside);
        canvas.line([(x, bottom), (x, bottom + 2.0)], INK, HAIRLINE);
    }
    canvas.line([(left, top), (left, bottom)], INK, HAIRLINE);
    canvas.line([(left, bottom), (right, bottom)], INK, HAIRLINE);
    if axes.has_linear_line {
        let at = |cores: f64| (axes.x.place(cores, inside), axes.y.place(cores, rise));
        Pen::Dashed.stroke(canvas, at(axes.x.low), at(axes.x.high));
    }
}

fn draw_curves(canvas: &mut Canvas, axes: &Axes, panel: &Panel, run: (f64, f64), rise: (f64, f64)) {
    for Curve { pen, samples, .. } in &panel.curves {
        let place = |(sample, tick): (&Option<Sample>, &(f64, String))| {
            sample.map(|sample| {
                ((axes.x.place(tick.0, run), axes.y.place(sample.mean, rise)), sample)
            })
        };
        let points: Vec<Option<(Point, Sample)>> =
            samples.iter().zip(&axes.x.ticks).map(place).collect();
        // A missing point leaves a gap, so that no line suggests a value for it.
        for pair in points.windows(2) {
            if let [Some((from, _)), Some((to, _))] = pair {
                pen.stroke(canvas, *from, *to);
            }
        }
        for &((x, y), sample) in points.iter().flatten() {
            pen.mark(canvas, (x, y));
            if sample.low < sample.high {
                let [low, high] =
                    [sample.low, sample.high].map(|value| (x, axes.y.place(value, rise)));
                pen.error_bar(canvas, low, high);
            }
        }
    }
}
