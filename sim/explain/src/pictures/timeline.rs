//! A row for each core, coloured by fate, above the queues and GVT.

use swarmsim_study::plot::Canvas;
use swarmsim_study::plot::canvas::{Align, text_width};
use swarmsim_study::plot::scale::Scale;
use swarmsim_study::plot::style::{
    BLUE, FAINT_INK, GAP, GREY, HAIRLINE, INK, LINE_HEIGHT, Pen, RGBColor, SKY, VERMILION, WHITE,
    YELLOW,
};
use swarmsim_study::plot::text::paragraph;

use super::panel::{Panel, draw_curves, whole_scale};
use super::{draw_legend, new_canvas};
use crate::execution::{Fate, Stretch};
use crate::timeline::{Point, Sample, Timeline};

/// The cores are drawn as a grid of at most this many cells, however many tasks there are.
const COLUMNS: usize = 900;
const MOST_ROWS: usize = 128;

/// More of one kind would hide the tasks.
const MOST_ARROWS: usize = 200;
const ARROW_HEAD: f64 = 2.5;

const FATES: [(Fate, RGBColor); 4] =
    [(Fate::Committed, BLUE), (Fate::Flush, VERMILION), (Fate::Spill, YELLOW), (Fate::Main, SKY)];

/// How much of a cell each of [`FATES`] fills.
type Cell = [f64; FATES.len()];

impl Timeline {
    pub fn draw(&self) -> Canvas {
        let mut canvas = new_canvas();
        if self.cycles.is_empty() {
            paragraph(&mut canvas, "The run ended before the window began.", INK);
            return canvas;
        }
        let (time, cores) = (whole_scale(&self.cycles, 8), self.tile_of_core.len());
        let height = (cores as f64 * 13.0).min(320.0);
        let mut rows = whole_scale(&(0..cores as u64 - 1), 17);
        (rows.low, rows.high) = (rows.low - 0.5, rows.high + 0.5);
        let panel = Panel::new(&mut canvas, "Each core's work, by cycle", &time, rows, -height);
        self.fill_rows(&mut canvas, &panel);
        if cores <= MOST_ROWS {
            self.mark_tasks(&mut canvas, &panel);
        }
        let arrows = self.draw_arrows(&mut canvas, &panel);
        let fates = FATES.map(|(fate, colour)| (fate.name(), Pen::Fill(colour)));
        draw_legend(&mut canvas, fates.into_iter().chain([("idle or stalled", Pen::Fill(GREY))]));
        paragraph(&mut canvas, &arrows, FAINT_INK);
        canvas.height += GAP;
        if !self.samples.is_empty() {
            self.draw_counters(&mut canvas, &time);
        }
        canvas
    }

    fn fill_rows(&self, canvas: &mut Canvas, panel: &Panel<'_>) {
        let cores = self.tile_of_core.len();
        let cores_a_row = cores.div_ceil(MOST_ROWS);
        let cycles_a_column = (self.cycles.end - self.cycles.start) as f64 / COLUMNS as f64;
        let mut rows = vec![vec![Cell::default(); COLUMNS]; cores.div_ceil(cores_a_row)];
        for Stretch { core, start, end, fate, .. } in self.slices.iter().map(|slice| slice.stretch)
        {
            let layer = FATES.iter().position(|(other, _)| other.name() == fate.name());
            let layer = layer.expect("every fate has one of these names");
            let [start, end] =
                [start, end].map(|cycle| (cycle - self.cycles.start) as f64 / cycles_a_column);
            let cells = rows[core / cores_a_row].iter_mut().enumerate();
            for (column, cell) in cells.take(end.ceil() as usize).skip(start as usize) {
                let covered = end.min(column as f64 + 1.0) - start.max(column as f64);
                cell[layer] += covered / cores_a_row as f64;
            }
        }
        let cycle = |column: usize| self.cycles.start as f64 + column as f64 * cycles_a_column;
        for (row, cells) in rows.iter().enumerate() {
            let (top, mut column) = ((row * cores_a_row) as f64 - 0.5, 0);
            let bottom = top + cores_a_row as f64 * if cores <= 64 { 0.88 } else { 1.0 };
            for run in dither(cells).chunk_by(|left, right| left == right) {
                let top_left = panel.at(cycle(column), top);
                column += run.len();
                canvas.rectangle(top_left, panel.at(cycle(column), bottom), run[0]);
            }
        }
    }

    /// Shows where each starts, and its name, if there is room.
    fn mark_tasks(&self, canvas: &mut Canvas, panel: &Panel<'_>) {
        for Stretch { core, start, end, execution, .. } in self.slices.iter().map(|it| it.stretch) {
            let (left, top) = panel.at(start as f64, core as f64 - 0.5);
            let (right, bottom) = panel.at(end as f64, core as f64 + 0.38);
            let Some(execution) = execution.filter(|_| right - left >= GAP) else { continue };
            canvas.line([(left, top), (left, bottom)], WHITE, HAIRLINE);
            let name = &self.functions[&execution.function];
            if bottom - top >= LINE_HEIGHT && text_width(name) + GAP <= right - left {
                let centre = ((left + right) / 2.0, (top + bottom) / 2.0);
                canvas.coloured_text(name, centre, Align::Centre, WHITE);
            }
        }
    }

    /// Returns a note that says which were drawn.
    fn draw_arrows(&self, canvas: &mut Canvas, panel: &Panel<'_>) -> String {
        let spawns = self.slices.iter().filter_map(|slice| {
            Some([slice.spawned?, Point { core: slice.stretch.core, cycle: slice.stretch.start }])
        });
        let aborts =
            self.aborts.iter().filter_map(|abort| Some([abort.culprit?, abort.victim_end?]));
        let kinds = [
            ("spawns", "White", WHITE, spawns.collect::<Vec<_>>()),
            ("aborts", "Black", INK, aborts.collect()),
        ];
        let mut notes = String::new();
        for (kind, shade, colour, arrows) in kinds.into_iter().filter(|kind| !kind.3.is_empty()) {
            if arrows.len() > MOST_ARROWS {
                notes += &format!("Too many {kind} for arrows; narrow the window. ");
                continue;
            }
            notes += &format!("{shade} arrows are {kind}. ");
            let width = if colour == INK { 2.0 * HAIRLINE } else { HAIRLINE };
            for ends in arrows {
                let [from, to] = ends.map(|end| panel.at(end.cycle as f64, end.core as f64));
                let back = (from.1 - to.1).atan2(from.0 - to.0);
                let barb =
                    |angle: f64| (to.0 + ARROW_HEAD * angle.cos(), to.1 + ARROW_HEAD * angle.sin());
                canvas.line([from, to], colour, width);
                canvas.polygon(vec![to, barb(back - 0.45), barb(back + 0.45)], colour);
            }
        }
        notes
    }

    fn draw_counters(&self, canvas: &mut Canvas, time: &Scale) {
        let curve = |value: &dyn Fn(&Sample) -> u64| {
            let mean = |samples: &[Sample]| {
                let sum: f64 = samples.iter().map(|sample| value(sample) as f64).sum();
                (samples[samples.len() / 2].cycle as f64, sum / samples.len() as f64)
            };
            self.samples.chunks(self.samples.len().div_ceil(COLUMNS)).map(mean).collect()
        };
        let queues = [
            ("task queues", curve(&|sample| sample.total.task_queue)),
            ("commit queues", curve(&|sample| sample.total.commit_queue)),
            ("send buffers", curve(&|sample| sample.total.send_buffer)),
        ];
        draw_curves(canvas, "Entries in use, on all tiles", time, &queues);
        let lowest = self.samples.iter().map(|sample| sample.gvt).min().unwrap_or(0);
        if self.samples.iter().all(|sample| sample.gvt == lowest) {
            // As in what t4cc builds, where only the timestamps of inner domains move.
            let note = format!("GVT's outermost timestamp stays at {lowest}.");
            return paragraph(canvas, &note, FAINT_INK);
        }
        let title = match lowest {
            0 => "GVT's timestamp".to_owned(),
            _ => format!("GVT's timestamp, less {lowest}"),
        };
        draw_curves(canvas, &title, time, &[("GVT", curve(&|sample| sample.gvt - lowest))]);
    }
}

/// Gives each cell the colour of one thing in it, so that along the row each gets its true share.
fn dither(cells: &[Cell]) -> Vec<RGBColor> {
    let mut owed = [0.0; FATES.len() + 1];
    let choose = |cell: &Cell| {
        let idle = 1.0 - cell.iter().sum::<f64>();
        let shares: [f64; FATES.len() + 1] =
            std::array::from_fn(|layer| *cell.get(layer).unwrap_or(&idle));
        owed.iter_mut().zip(shares).for_each(|(owed, share)| *owed += share);
        let present = (0..shares.len()).filter(|&layer| shares[layer] > 1e-6);
        let chosen = present.max_by(|&left, &right| owed[left].total_cmp(&owed[right]));
        let chosen = chosen.expect("the shares sum to one");
        owed[chosen] -= 1.0;
        FATES.get(chosen).map_or(GREY, |fate| fate.1)
    };
    cells.iter().map(choose).collect()
}
