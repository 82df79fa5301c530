//! A framed part of a picture. Panels are stacked, and have the same left and right edges.

use std::ops::Range;

use swarmsim_study::plot::Canvas;
use swarmsim_study::plot::canvas::{Align, Point};
use swarmsim_study::plot::scale::Scale;
use swarmsim_study::plot::style::{GAP, GRID, HAIRLINE, INK, LINE_HEIGHT, Pen};
use swarmsim_study::plot::text::paragraph;

use super::{WIDTH, draw_legend};

pub const EDGES: (f64, f64) = (36.0, WIDTH - 3.0 * GAP);

const CURVES_HEIGHT: f64 = 50.0;

/// Over whole numbers, such as cycles, which are written in full so that close ones differ.
pub fn whole_scale(range: &Range<u64>, most_ticks: usize) -> Scale {
    let mut scale = Scale::linear((range.end - range.start) as f64, most_ticks);
    let step = (scale.ticks[1].0.round() as u64).max(1);
    let ticks = (range.start.div_ceil(step)..=range.end / step).map(|index| index * step);
    scale.ticks = ticks.map(|tick| (tick as f64, tick.to_string())).collect();
    (scale.low, scale.high) = (range.start as f64, range.end as f64);
    scale
}

#[derive(Debug)]
pub struct Panel<'a> {
    x: &'a Scale,
    y: Scale,
    /// Where the low and the high end of `y` lie.
    heights: (f64, f64),
}

impl<'a> Panel<'a> {
    /// Adds the title, the axes and the grid. `y` runs upwards, or downwards if `height` is negative.
    pub fn new(canvas: &mut Canvas, title: &str, x: &'a Scale, y: Scale, height: f64) -> Self {
        paragraph(canvas, title, INK);
        let top = canvas.height + LINE_HEIGHT / 2.0;
        let bottom = top + height.abs();
        let heights = if height > 0.0 { (bottom, top) } else { (top, bottom) };
        for (value, label) in &y.ticks {
            let level = y.place(*value, heights);
            canvas.text(label, (EDGES.0 - GAP, level), Align::Right);
            if height > 0.0 {
                canvas.line([(EDGES.0, level), (EDGES.1, level)], GRID, HAIRLINE);
            }
        }
        canvas.line([(EDGES.0, top), (EDGES.0, bottom), (EDGES.1, bottom)], INK, HAIRLINE);
        for (value, _) in &x.ticks {
            let at = x.place(*value, EDGES);
            canvas.line([(at, bottom), (at, bottom + GAP / 2.0)], INK, HAIRLINE);
        }
        canvas.height = bottom + GAP;
        canvas.height += x.label_below(canvas, EDGES, (GAP, WIDTH - GAP), bottom + GAP);
        Self { x, y, heights }
    }

    pub fn at(&self, x: f64, y: f64) -> Point {
        (self.x.place(x, EDGES), self.y.place(y, self.heights))
    }
}

/// Adds a panel of named curves, which start from zero.
pub fn draw_curves(canvas: &mut Canvas, title: &str, x: &Scale, curves: &[(&str, Vec<Point>)]) {
    let highest = curves.iter().flat_map(|curve| &curve.1).map(|point| point.1).fold(0.0, f64::max);
    let panel = Panel::new(canvas, title, x, Scale::linear(highest, 4), CURVES_HEIGHT);
    for (index, (_, points)) in curves.iter().enumerate() {
        let points: Vec<_> = points.iter().map(|&(x, y)| panel.at(x, y)).collect();
        canvas.line(points, Pen::Series(index).colour(), 0.7);
    }
    let key = |(index, curve): (usize, &(_, _))| (curve.0, Pen::Fill(Pen::Series(index).colour()));
    draw_legend(canvas, curves.iter().enumerate().map(key).filter(|_| curves.len() > 1));
}
