//! Activity over time, and the load on each tile.

use std::ops::Range;

use swarmsim_machine::stats::CoreCycles;
use swarmsim_study::plot::scale::Scale;
use swarmsim_study::plot::style::{INK, Pen};
use swarmsim_study::plot::text::paragraph;
use swarmsim_study::plot::{CYCLE_PARTS, Canvas};

use super::panel::{Panel, draw_curves, whole_scale};
use super::{draw_legend, new_canvas};
use crate::profile::{Interval, Profile};

const BARS_HEIGHT: f64 = 80.0;

impl Profile {
    pub fn draw(&self) -> Canvas {
        let mut canvas = new_canvas();
        if self.cycles == 0 {
            paragraph(&mut canvas, "No cycle was timed.", INK);
            return canvas;
        }
        let time = whole_scale(&(0..self.cycles), 10);
        let bars = self.intervals.iter().map(|interval| {
            (interval.start as f64..interval.end as f64, &interval.load.core_cycles)
        });
        draw_bars(&mut canvas, "Core cycles, %, by cycle", &time, bars);

        let curve = |value: fn(&Interval) -> f64| {
            let step = |interval: &Interval| {
                [interval.start, interval.end].map(|cycle| (cycle as f64, value(interval)))
            };
            self.intervals.iter().flat_map(step).collect()
        };
        let rates = [
            ("committed", curve(|interval| per_thousand(interval.load.commits, interval))),
            ("aborted", curve(|interval| per_thousand(interval.load.aborts, interval))),
        ];
        draw_curves(&mut canvas, "Tasks a thousand cycles", &time, &rates);
        let queues = [
            ("task queue", curve(|interval| interval.load.task_queue)),
            ("commit queue", curve(|interval| interval.load.commit_queue)),
            ("send buffer", curve(|interval| interval.load.send_buffer)),
        ];
        draw_curves(&mut canvas, "Entries in use, mean of the tiles", &time, &queues);

        let mut tiles = whole_scale(&(0..self.tiles.len() as u64 - 1), 17);
        (tiles.low, tiles.high) = (tiles.low - 0.5, tiles.high + 0.5);
        let bars =
            self.tiles.iter().zip(0..).map(|(load, tile)| {
                (f64::from(tile) - 0.4..f64::from(tile) + 0.4, &load.core_cycles)
            });
        draw_bars(&mut canvas, "Core cycles, %, by tile (stalls count as idle)", &tiles, bars);
        canvas
    }
}

fn per_thousand(tasks: u64, interval: &Interval) -> f64 {
    1000.0 * tasks as f64 / (interval.end - interval.start) as f64
}

fn draw_bars<'a>(
    canvas: &mut Canvas,
    title: &str,
    x: &Scale,
    bars: impl Iterator<Item = (Range<f64>, &'a CoreCycles)>,
) {
    let panel = Panel::new(canvas, title, x, Scale::linear(100.0, 4), BARS_HEIGHT);
    for (sides, &CoreCycles { committed, aborted, spill, stall, idle }) in bars {
        let layers = [committed, aborted, spill, stall, idle];
        let (total, mut level) = (layers.iter().sum::<u64>() as f64, 0.0);
        for (cycles, part) in layers.into_iter().zip(CYCLE_PARTS).filter(|layer| layer.0 > 0) {
            let bottom_right = panel.at(sides.end, level);
            level += 100.0 * cycles as f64 / total;
            canvas.rectangle(panel.at(sides.start, level), bottom_right, part.colour);
        }
    }
    draw_legend(canvas, CYCLE_PARTS.map(|part| (part.label, Pen::Fill(part.colour))));
}
