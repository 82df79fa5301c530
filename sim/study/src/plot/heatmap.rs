//! A measure against two axes, as the geometric mean over workloads.

use itertools::Itertools;
use plotters::style::colors::colormaps::{ColorMap, ViridisRGB};
use plotters::style::{RGBColor, WHITE};

use super::canvas::{Align, Canvas, text_width};
use super::scale::Scale;
use super::selection::{Sample, Selection, value_label};
use super::style::{GAP, GRID, INK, LINE_HEIGHT};
use super::text::{paragraph, short_number, shorten, widest};
use super::{axis_title, seed_note};
use crate::table::column;

pub fn draw(canvas: &mut Canvas, selection: &mut Selection, x: &str, y: &str) -> Vec<String> {
    selection.settle_other_axes(&[x, y], false);
    let (rows, workloads) = (selection.grouped(&[x, y]), selection.averaged_workloads());
    let (across, upwards) = (selection.values(x), selection.values(y));
    let value = |(up, along): (&&str, &&str)| {
        let sample =
            |workload: &&str| Sample::of(rows.get(workload, &[along, up]), selection.measure);
        Sample::geometric_mean(workloads.iter().map(sample)).map(|sample| sample.mean)
    };
    let cells: Vec<Option<f64>> =
        upwards.iter().rev().cartesian_product(&across).map(value).collect();
    let (low, high) = cells.iter().flatten().copied().minmax().into_option().unwrap_or_default();

    let subject = match workloads[..] {
        [only] => only.to_owned(),
        _ => format!("geometric mean of {} workloads", workloads.len()),
    };
    paragraph(canvas, &format!("{}: {subject}", selection.measure_title()), INK);
    canvas.height += GAP;
    paragraph(canvas, axis_title(y), INK);

    let labels: Vec<String> = upwards.iter().rev().copied().map(value_label).collect();
    let label_width = widest(&labels).min(canvas.width * 0.35);
    let span = (label_width + 2.0 * GAP, canvas.width - GAP);
    let width = (span.1 - span.0) / across.len() as f64;
    let height = (130.0 / upwards.len() as f64).clamp(LINE_HEIGHT, 22.0);
    for (label, row) in labels.iter().zip(cells.chunks(across.len())) {
        let (top, middle) = (canvas.height, canvas.height + height / 2.0);
        canvas.text(&shorten(label, label_width), (span.0 - GAP, middle), Align::Right);
        for (index, cell) in row.iter().enumerate() {
            let left = span.0 + index as f64 * width;
            let fraction =
                cell.map(|value| if high > low { (value - low) / (high - low) } else { 0.5 });
            canvas.rectangle(
                (left, top),
                (left + width, top + height),
                fraction.map_or(GRID, colour),
            );
            let figure = cell.map_or_else(|| "n/a".to_owned(), short_number);
            if text_width(&figure) + 1.0 < width {
                let ink =
                    if fraction.is_some_and(|fraction| fraction < 0.55) { WHITE } else { INK };
                canvas.coloured_text(&figure, (left + width / 2.0, middle), Align::Centre, ink);
            }
        }
        canvas.height += height;
    }
    let scale = Scale::named(&across.into_iter().map(value_label).collect::<Vec<_>>());
    canvas.height += scale.label_below(canvas, span, span, canvas.height + 1.0) + 1.0;
    let title = shorten(axis_title(x), span.1 - span.0);
    canvas.text(
        &title,
        ((span.0 + span.1) / 2.0, canvas.height + LINE_HEIGHT / 2.0),
        Align::Centre,
    );
    canvas.height += LINE_HEIGHT + GAP;
    draw_key(canvas, low, high);

    let mut notes = seed_note(selection, ![x, y].contains(&column::SEED), false);
    let unaveraged =
        selection.labelled_workloads().into_iter().filter(|it| !workloads.contains(&it.0));
    notes.extend(unaveraged.map(|(_, label)| format!("Without {label}.")));
    notes
}

fn colour(fraction: f64) -> RGBColor {
    ViridisRGB.get_color(fraction as f32)
}

fn draw_key(canvas: &mut Canvas, low: f64, high: f64) {
    const STEPS: u32 = 32;
    let (left, step) = (canvas.width * 0.3, canvas.width * 0.4 / f64::from(STEPS));
    let y = canvas.height + LINE_HEIGHT / 2.0;
    for index in (0..STEPS).map(f64::from) {
        let x = left + index * step;
        canvas.rectangle((x, y - 3.0), (x + step, y + 3.0), colour(index / f64::from(STEPS - 1)));
    }
    canvas.text(&short_number(low), (left - GAP, y), Align::Right);
    canvas.text(&short_number(high), (canvas.width - left + GAP, y), Align::Left);
    canvas.height += LINE_HEIGHT;
}
