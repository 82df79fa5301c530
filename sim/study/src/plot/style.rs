//! Sizes in points, colours and markers.

use std::f64::consts::TAU;

pub use plotters::style::{RGBColor, WHITE};

use super::canvas::{Canvas, Point};

pub const TEXT_SIZE: f64 = 7.0;
pub const LINE_HEIGHT: f64 = 9.0;
/// Between neighbouring things, and around the picture.
pub const GAP: f64 = 3.0;
pub const HAIRLINE: f64 = 0.35;

pub const INK: RGBColor = RGBColor(0, 0, 0);
pub const FAINT_INK: RGBColor = RGBColor(90, 90, 90);
pub const GRID: RGBColor = RGBColor(225, 225, 225);

// From Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
pub const BLUE: RGBColor = RGBColor(0, 114, 178);
pub const VERMILION: RGBColor = RGBColor(213, 94, 0);
pub const GREEN: RGBColor = RGBColor(0, 158, 115);
pub const ORANGE: RGBColor = RGBColor(230, 159, 0);
pub const PURPLE: RGBColor = RGBColor(204, 121, 167);
pub const SKY: RGBColor = RGBColor(86, 180, 233);
pub const YELLOW: RGBColor = RGBColor(240, 228, 66);
pub const GREY: RGBColor = RGBColor(200, 200, 200);

const LINE_COLOURS: [RGBColor; 6] = [BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY];
/// Regular polygons: corners, the first corner's angle in turns, and radius.
const MARKERS: [(u32, f64, f64); 5] =
    [(16, 0.0, 1.9), (4, 0.125, 2.4), (3, 0.75, 2.6), (4, 0.0, 2.4), (3, 0.25, 2.6)];

/// How a curve, or a key in a legend, is drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pen {
    /// The first sixty differ in colour, marker or fill.
    Series(usize),
    Mean,
    Dashed,
    Fill(RGBColor),
}

impl Pen {
    pub fn colour(self) -> RGBColor {
        match self {
            Self::Series(index) => LINE_COLOURS[index % LINE_COLOURS.len()],
            Self::Mean => INK,
            Self::Dashed => FAINT_INK,
            Self::Fill(colour) => colour,
        }
    }

    pub fn stroke(self, canvas: &mut Canvas, from: Point, to: Point) {
        const DASH: f64 = 2.5;
        match self {
            Self::Series(_) => canvas.line([from, to], self.colour(), 0.8),
            Self::Mean => canvas.line([from, to], self.colour(), 1.7),
            Self::Fill(colour) => {
                canvas.rectangle((from.0, from.1 - 3.0), (to.0, to.1 + 3.0), colour)
            }
            Self::Dashed => {
                let (right, down) = (to.0 - from.0, to.1 - from.1);
                let steps = (right.hypot(down) / DASH).ceil();
                let at = |step: u32| f64::from(step) / steps;
                for step in (0..steps as u32).step_by(2) {
                    let ends = [at(step), at(step + 1)]
                        .map(|it| (from.0 + right * it, from.1 + down * it));
                    canvas.line(ends, self.colour(), 0.5);
                }
            }
        }
    }

    /// Upright or level, with a cap at each end.
    pub fn error_bar(self, canvas: &mut Canvas, from: Point, to: Point) {
        const CAP: f64 = 2.2;
        let (right, down) = if from.0 == to.0 { (CAP, 0.0) } else { (0.0, CAP) };
        canvas.line([from, to], self.colour(), 0.5);
        for (x, y) in [from, to] {
            canvas.line([(x - right, y - down), (x + right, y + down)], self.colour(), 0.5);
        }
    }

    pub fn mark(self, canvas: &mut Canvas, (x, y): Point) {
        let ((corners, turn, radius), is_hollow) = match self {
            // Neighbouring rounds of the colours differ in fill, which is the easiest to see.
            Self::Series(index) => {
                let round = index / LINE_COLOURS.len();
                (MARKERS[index % MARKERS.len()], round % 2 == 1)
            }
            Self::Mean => (MARKERS[0], false),
            Self::Dashed | Self::Fill(_) => return,
        };
        let outline = |radius: f64| {
            let angle = |corner| (f64::from(corner) / f64::from(corners) + turn) * TAU;
            (0..corners)
                .map(angle)
                .map(|it| (x + radius * it.cos(), y + radius * it.sin()))
                .collect()
        };
        canvas.polygon(outline(radius), self.colour());
        if is_hollow {
            canvas.polygon(outline(radius * 0.55), WHITE);
        }
    }
}
