//! Axes: where a value lies, and which labels have room.

use plotters::coord::ranged1d::Ranged;
use plotters::coord::types::RangedCoordf64;

use super::canvas::{Align, Canvas, text_width};
use super::style::{GAP, LINE_HEIGHT};
use super::text::{short_number, shorten, widest};

#[derive(Clone, Debug)]
pub struct Scale {
    pub low: f64,
    pub high: f64,
    is_logarithmic: bool,
    /// In rising order.
    pub ticks: Vec<(f64, String)>,
}

impl Scale {
    /// From zero to a round number, with at most about `most_ticks`.
    pub fn linear(highest: f64, most_ticks: usize) -> Self {
        let highest = if highest > 0.0 { highest.clamp(1e-9, 1e30) } else { 1.0 };
        Self::between(0.0, highest, most_ticks)
    }

    /// From one round number to another. Neither is negative.
    pub fn between(lowest: f64, highest: f64, most_ticks: usize) -> Self {
        let span = highest - lowest;
        let ticks = RangedCoordf64::from(0.0..span).key_points(most_ticks.max(3));
        let step = ticks.get(1).copied().unwrap_or(span);
        let (first, last) = ((lowest / step + 1e-9).floor(), (highest / step - 1e-9).ceil());
        let ticks = (first as u32..=last as u32).map(|index| f64::from(index) * step);
        Self { low: first * step, high: last * step, is_logarithmic: false, ticks: labelled(ticks) }
    }

    /// In powers of two, as core counts go.
    pub fn logarithmic(lowest: f64, highest: f64, most_ticks: usize) -> Self {
        let low = lowest.max(1e-9).log2().floor() as i32;
        let high = (highest.min(1e30).log2().ceil() as i32).max(low + 1);
        let stride = ((high - low) as usize).div_ceil(most_ticks.max(1)) as i32;
        let ticks = (low..=high).filter(|power| power % stride == 0).map(|power| 2f64.powi(power));
        Self {
            low: 2f64.powi(low),
            high: 2f64.powi(high),
            is_logarithmic: true,
            ticks: labelled(ticks),
        }
    }

    /// With a tick at each of `values`, of which there is at least one.
    pub fn through(values: &[f64], is_logarithmic: bool) -> Self {
        let low = if is_logarithmic { values[0] } else { 0.0 };
        Self {
            low,
            high: values[values.len() - 1],
            is_logarithmic,
            ticks: labelled(values.iter().copied()),
        }
    }

    /// Evenly spaced names, at 0, 1, 2 and so on.
    pub fn named(names: &[String]) -> Self {
        let ticks = (0..).map(f64::from).zip(names.iter().cloned()).collect();
        Self { low: -0.5, high: names.len() as f64 - 0.5, is_logarithmic: false, ticks }
    }

    /// Where `value` lies, if the scale runs from `start` to `end`.
    pub fn place(&self, value: f64, (start, end): (f64, f64)) -> f64 {
        let warp = |value: f64| if self.is_logarithmic { value.log2() } else { value };
        let fraction = (warp(value) - warp(self.low)) / (warp(self.high) - warp(self.low));
        start + (end - start) * if fraction.is_nan() { 0.5 } else { fraction.clamp(0.0, 1.0) }
    }

    pub fn label_width(&self) -> f64 {
        widest(self.ticks.iter().map(|tick| &tick.1))
    }

    /// Writes the labels under `top` and within `bounds`, and returns the height that they take.
    ///
    /// A number with no room is left out, as its neighbours imply it. A name drops to a lower line.
    pub fn label_below(
        &self,
        canvas: &mut Canvas,
        span: (f64, f64),
        bounds: (f64, f64),
        top: f64,
    ) -> f64 {
        const MOST_LINES: usize = 6;
        let are_numbers =
            self.ticks.iter().all(|tick| tick.1.starts_with(|it: char| it.is_ascii_digit()));
        // How far left each line is taken. The last label matters most, so they go leftwards.
        let mut lines: Vec<f64> = Vec::new();
        for (value, label) in self.ticks.iter().rev() {
            let label = shorten(label, (bounds.1 - bounds.0) / 2.0);
            let half = text_width(&label) / 2.0;
            let centre = self.place(*value, span).max(bounds.0 + half).min(bounds.1 - half);
            let line =
                lines.iter().position(|left| centre + half + GAP <= *left).unwrap_or(lines.len());
            if line < if are_numbers { 1 } else { MOST_LINES } {
                lines.resize(lines.len().max(line + 1), 0.0);
                lines[line] = centre - half;
                canvas.text(
                    &label,
                    (centre, top + (line as f64 + 0.5) * LINE_HEIGHT),
                    Align::Centre,
                );
            }
        }
        lines.len() as f64 * LINE_HEIGHT
    }
}

fn labelled(values: impl Iterator<Item = f64>) -> Vec<(f64, String)> {
    let label = |value: f64| match value {
        // A rounded power of two would look like another number.
        _ if value < 0.25 && value > 0.0 && value.log2().fract() == 0.0 => {
            format!("1/{}", value.recip())
        }
        _ => short_number(value),
    };
    values.map(|value| (value, label(value))).collect()
}
