//! Profiles and timelines as pictures, two columns of a paper wide, in the style of the other plots.

mod panel;
mod profile;
mod timeline;

use swarmsim_study::plot::Canvas;
use swarmsim_study::plot::style::{GAP, Pen};
use swarmsim_study::plot::text::legend;

const WIDTH: f64 = 7.0 * 72.0;

fn new_canvas() -> Canvas {
    let mut canvas = Canvas::new(WIDTH);
    canvas.height = GAP;
    canvas
}

fn draw_legend<'a>(canvas: &mut Canvas, entries: impl IntoIterator<Item = (&'a str, Pen)>) {
    let entries: Vec<_> = entries.into_iter().map(|(name, pen)| (name.to_owned(), pen)).collect();
    legend(canvas, &entries);
    canvas.height += GAP;
}
