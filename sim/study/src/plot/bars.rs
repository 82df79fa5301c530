//! Bars, which lie flat so that any number of them can carry level labels: breakdowns of cycles and
//! traffic, and one measure for each workload.

use plotters::style::RGBColor;

use super::canvas::{Align, Canvas, text_width};
use super::scale::Scale;
use super::selection::{Sample, Selection, values_label};
use super::style::{
    BLUE, GAP, GREEN, GREY, GRID, HAIRLINE, INK, LINE_HEIGHT, Pen, SKY, VERMILION, YELLOW,
};
use super::text::{legend, paragraph, short_number, shorten, widest};
use super::{MEAN, seed_note};
use crate::table::column;

const BAR_PITCH: f64 = 7.6;
/// Beyond this, a breakdown holds the axes that it was not asked for.
const MOST_BARS: usize = 64;

/// One layer of a stacked bar.
#[derive(Clone, Copy, Debug)]
pub struct Part {
    pub column: &'static str,
    pub label: &'static str,
    pub colour: RGBColor,
}

pub const CYCLE_PARTS: [Part; 5] = [
    Part { column: "core_cycles.committed", label: "committed", colour: BLUE },
    Part { column: "core_cycles.aborted", label: "aborted", colour: VERMILION },
    Part { column: "core_cycles.spill", label: "spill", colour: YELLOW },
    Part { column: "core_cycles.stall", label: "stall", colour: GREEN },
    Part { column: "core_cycles.idle", label: "idle", colour: GREY },
];

pub const TRAFFIC_PARTS: [Part; 4] = [
    Part { column: "flit_hops.memory", label: "memory", colour: BLUE },
    Part { column: "flit_hops.aborts", label: "aborts", colour: VERMILION },
    Part { column: "flit_hops.tasks", label: "tasks", colour: SKY },
    Part { column: "flit_hops.gvt", label: "GVT", colour: YELLOW },
];

struct Group {
    label: String,
    bars: Vec<Bar>,
}

#[derive(Default)]
struct Bar {
    label: String,
    layers: Vec<(f64, RGBColor)>,
    /// The lowest and highest totals over seeds.
    range: Option<(f64, f64)>,
    /// Written after the bar.
    figure: String,
}

impl Bar {
    fn total(&self) -> f64 {
        self.layers.iter().map(|layer| layer.0).sum()
    }

    fn end(&self) -> f64 {
        self.range.map_or(self.total(), |range| range.1)
    }
}

pub fn draw_cycles(canvas: &mut Canvas, selection: &mut Selection, x: &str) -> Vec<String> {
    // More cores mostly means more idle cycles, which would squeeze the other bars to nothing.
    let (title, scaling) = match x == column::CORES {
        true => ("Core cycles, % of each run's", Scaling::EachBar),
        false => ("Core cycles, % of the workload's most", Scaling::EachWorkload),
    };
    draw_breakdown(canvas, selection, x, title, &CYCLE_PARTS, scaling)
}

pub fn draw_traffic(canvas: &mut Canvas, selection: &mut Selection, x: &str) -> Vec<String> {
    let title = "Network traffic in flit-hops, % of the workload's most";
    draw_breakdown(canvas, selection, x, title, &TRAFFIC_PARTS, Scaling::EachWorkload)
}

/// What counts as 100%.
#[derive(Clone, Copy, PartialEq)]
enum Scaling {
    EachBar,
    EachWorkload,
}

fn draw_breakdown(
    canvas: &mut Canvas,
    selection: &mut Selection,
    x: &str,
    title: &str,
    parts: &[Part],
    scaling: Scaling,
) -> Vec<String> {
    let mut widest_view = selection.clone();
    let all_axes = [widest_view.settle_other_axes(&[x], true), vec![x]].concat();
    let has_room =
        widest_view.combinations(&all_axes).len() * selection.workloads().len() <= MOST_BARS;
    let axes = [selection.settle_other_axes(&[x], has_room), vec![x]].concat();
    let (rows, points) = (selection.grouped(&axes), selection.combinations(&axes));

    let group = |workload: &str| {
        let bar = |point: &Vec<&str>| {
            let layer = |part: &Part| {
                Some((Sample::of(rows.get(workload, point), part.column)?.mean, part.colour))
            };
            let mut bar = Bar { label: values_label(point), ..Bar::default() };
            bar.layers = parts.iter().filter_map(layer).collect();
            bar.figure =
                if bar.layers.is_empty() { "n/a".to_owned() } else { short_number(bar.total()) };
            bar
        };
        let mut bars: Vec<Bar> = points.iter().map(bar).collect();
        let most = bars.iter().map(Bar::total).fold(0.0, f64::max);
        for bar in &mut bars {
            let whole = if scaling == Scaling::EachBar { bar.total() } else { most };
            bar.layers.iter_mut().for_each(|layer| layer.0 *= 100.0 / whole.max(1.0));
        }
        Group { label: workload.to_owned(), bars }
    };
    let groups: Vec<Group> = selection.workloads().into_iter().map(group).collect();
    paragraph(canvas, &format!("{title}, by {}", axes.join(" / ")), INK);
    draw_groups(canvas, &groups, &Scale::linear(100.0, 6));
    let entries: Vec<_> =
        parts.iter().map(|part| (part.label.to_owned(), Pen::Fill(part.colour))).collect();
    legend(canvas, &entries);
    [vec!["Totals are on the right.".to_owned()], seed_note(selection, x != column::SEED, false)]
        .concat()
}

/// A bar for each workload, for when no axis varies.
pub fn draw_measure(canvas: &mut Canvas, selection: &mut Selection) -> Vec<String> {
    selection.settle_other_axes(&[], false);
    let (rows, averaged) = (selection.grouped(&[]), selection.averaged_workloads());
    let sample = |workload: &str| Sample::of(rows.get(workload, &[]), selection.measure);
    let workloads =
        selection.labelled_workloads().into_iter().map(|(name, label)| (label, sample(name), SKY));
    let mean =
        Sample::geometric_mean(averaged.iter().copied().map(sample)).filter(|_| averaged.len() > 1);
    let groups =
        workloads.chain([(MEAN.to_owned(), mean, BLUE)]).filter_map(|(label, sample, colour)| {
            let Sample { mean, low, high } = sample?;
            let (layers, range) = (vec![(mean, colour)], (low < high).then_some((low, high)));
            Some(Group {
                label,
                bars: vec![Bar { layers, range, figure: short_number(mean), ..Bar::default() }],
            })
        });
    let groups: Vec<Group> = groups.collect();
    let highest = groups.iter().flat_map(|group| &group.bars).map(Bar::end).fold(0.0, f64::max);
    paragraph(canvas, selection.measure_title(), INK);
    draw_groups(canvas, &groups, &Scale::linear(highest, 6));
    seed_note(selection, true, true)
}

fn draw_groups(canvas: &mut Canvas, groups: &[Group], scale: &Scale) {
    let bars = groups.iter().flat_map(|group| &group.bars);
    let name_width = widest(groups.iter().map(|group| &group.label)).min(canvas.width * 0.25);
    let label_width = widest(bars.clone().map(|bar| &bar.label)).min(canvas.width * 0.3);
    let figure_width = widest(bars.clone().map(|bar| &bar.figure)).max(text_width("00"));
    let span = (name_width + label_width + 4.0 * GAP, canvas.width - figure_width - 2.0 * GAP);

    let top = canvas.height + GAP;
    let bottom = top + bars.count() as f64 * BAR_PITCH + groups.len() as f64 * GAP;
    for (value, _) in &scale.ticks {
        let x = scale.place(*value, span);
        canvas.line([(x, top), (x, bottom)], GRID, HAIRLINE);
    }
    let mut y = top + (GAP + BAR_PITCH) / 2.0;
    for Group { label, bars } in groups {
        let middle = y + (bars.len() as f64 - 1.0) * BAR_PITCH / 2.0;
        canvas.text(&shorten(label, name_width), (GAP, middle), Align::Left);
        for bar in bars {
            canvas.text(&shorten(&bar.label, label_width), (span.0 - GAP, y), Align::Right);
            let mut total = 0.0;
            for &(length, colour) in bar.layers.iter().filter(|layer| layer.0 > 0.0) {
                let start = scale.place(total, span);
                total += length;
                Pen::Fill(colour).stroke(canvas, (start, y), (scale.place(total, span), y));
            }
            if let Some((low, high)) = bar.range {
                Pen::Mean.error_bar(
                    canvas,
                    (scale.place(low, span), y),
                    (scale.place(high, span), y),
                );
            }
            canvas.text(&bar.figure, (canvas.width - GAP, y), Align::Right);
            y += BAR_PITCH;
        }
        y += GAP;
    }
    canvas.line([(span.0, top), (span.0, bottom)], INK, HAIRLINE);
    scale.label_below(canvas, span, (GAP, canvas.width - GAP), bottom + 1.0);
    canvas.height = bottom + LINE_HEIGHT + GAP;
}
