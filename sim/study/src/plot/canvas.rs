//! A drawing, measured in points, that plotters renders as SVG or PNG with the embedded font.

use std::sync::LazyLock;

use anyhow::{Result, ensure};
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::register_font;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::style::{INK, TEXT_SIZE};

/// Backends count in whole pixels. This makes a PNG of 432 dots an inch.
const PIXELS_PER_POINT: f64 = 6.0;
/// The embedded font, and for those who view an SVG without it, fonts that are no wider.
const FAMILY: &str = "DejaVu Sans, Verdana, sans-serif";
/// Plotters sizes a font by its line: this many ems in SVG, and a little fewer in a bitmap.
const LINE_IN_EMS: f64 = 1.2;

/// In a bitmap, plotters centres text this many points too high.
const BITMAP_TEXT_DROP: f64 = 0.2 * TEXT_SIZE;

/// In points. It bounds the memory that a bitmap takes.
const TALLEST: f64 = 5000.0;

static FONT: LazyLock<FontDesc<'static>> = LazyLock::new(|| {
    let registered = register_font(FAMILY, FontStyle::Normal, dejavu::sans::regular());
    assert!(registered.is_ok(), "the embedded font is valid");
    (FAMILY, TEXT_SIZE * LINE_IN_EMS * PIXELS_PER_POINT).into_font()
});

/// Right and down from the top left corner.
pub type Point = (f64, f64);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Align {
    Left,
    Centre,
    Right,
}

#[derive(Clone, Debug)]
enum Shape {
    Line {
        points: Vec<Point>,
        colour: RGBColor,
        width: f64,
    },
    Polygon {
        points: Vec<Point>,
        colour: RGBColor,
    },
    Box {
        corners: [Point; 2],
        colour: RGBColor,
    },
    /// `at` is level with the middle of the text.
    Text {
        text: String,
        at: Point,
        align: Align,
        colour: RGBColor,
    },
}

/// It is filled from the top down, and `height` is how far that has got.
#[derive(Clone, Debug)]
pub struct Canvas {
    pub width: f64,
    pub height: f64,
    shapes: Vec<Shape>,
}

/// XML has no way to write most control characters.
fn printable(text: &str) -> String {
    text.replace(
        |letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}'),
        " ",
    )
}

pub fn text_width(text: &str) -> f64 {
    FONT.box_size(&printable(text)).map_or(0.0, |(width, _)| f64::from(width) / PIXELS_PER_POINT)
}

impl Canvas {
    pub fn new(width: f64) -> Self {
        Self { width, height: 0.0, shapes: Vec::new() }
    }

    pub fn line(&mut self, points: impl Into<Vec<Point>>, colour: RGBColor, width: f64) {
        self.shapes.push(Shape::Line { points: points.into(), colour, width });
    }

    pub fn polygon(&mut self, points: Vec<Point>, colour: RGBColor) {
        self.shapes.push(Shape::Polygon { points, colour });
    }

    pub fn rectangle(&mut self, top_left: Point, bottom_right: Point, colour: RGBColor) {
        self.shapes.push(Shape::Box { corners: [top_left, bottom_right], colour });
    }

    pub fn text(&mut self, text: &str, at: Point, align: Align) {
        self.coloured_text(text, at, align, INK);
    }

    pub fn coloured_text(&mut self, text: &str, at: Point, align: Align, colour: RGBColor) {
        self.shapes.push(Shape::Text { text: printable(text), at, align, colour });
    }

    /// Each label, with its top left and bottom right corners.
    #[cfg(test)]
    pub fn labels(&self) -> impl Iterator<Item = (&str, [Point; 2])> {
        self.shapes.iter().filter_map(|shape| {
            let Shape::Text { text, at: (x, y), align, .. } = shape else { return None };
            let width = text_width(text);
            let left = match align {
                Align::Left => *x,
                Align::Centre => x - width / 2.0,
                Align::Right => x - width,
            };
            Some((
                text.as_str(),
                [(left, y - TEXT_SIZE / 2.0), (left + width, y + TEXT_SIZE / 2.0)],
            ))
        })
    }

    pub fn check_size(&self) -> Result<()> {
        ensure!(
            self.height <= TALLEST,
            "the plot would be too tall; draw fewer runs with `swarmsim plot --where`"
        );
        Ok(())
    }

    fn pixels(&self) -> (u32, u32) {
        let (width, height) = pixel((self.width, self.height));
        (width.unsigned_abs(), height.unsigned_abs())
    }

    pub fn to_svg(&self) -> Result<String> {
        let (mut svg, (width, height)) = (String::new(), self.pixels());
        self.draw(SVGBackend::with_string(&mut svg, (width, height)).into_drawing_area(), 0.0)?;
        let in_pixels = format!("width=\"{width}\" height=\"{height}\"");
        let in_points = format!("width=\"{:.1}pt\" height=\"{:.1}pt\"", self.width, self.height);
        Ok(svg.replacen(&in_pixels, &in_points, 1))
    }

    pub fn to_png(&self) -> Result<Vec<u8>> {
        let (width, height) = self.pixels();
        let mut pixels = vec![0; width as usize * height as usize * 3];
        self.draw(
            BitMapBackend::with_buffer(&mut pixels, (width, height)).into_drawing_area(),
            BITMAP_TEXT_DROP,
        )?;

        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, width, height);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_compression(png::Compression::Fast);
        encoder.set_filter(png::Filter::Up);
        let per_metre = (PIXELS_PER_POINT * 72.0 / 0.0254) as u32;
        let density =
            png::PixelDimensions { xppu: per_metre, yppu: per_metre, unit: png::Unit::Meter };
        encoder.set_pixel_dims(Some(density));
        encoder.write_header()?.write_image_data(&pixels)?;
        Ok(file)
    }

    fn draw<Backend>(&self, area: DrawingArea<Backend, Shift>, text_drop: f64) -> Result<()>
    where
        Backend: DrawingBackend<ErrorType: 'static>,
    {
        let path = |points: &[Point]| points.iter().copied().map(pixel).collect::<Vec<_>>();
        area.fill(&WHITE)?;
        for shape in &self.shapes {
            match shape {
                Shape::Line { points, colour, width } => {
                    let style = colour.stroke_width((width * PIXELS_PER_POINT).round() as u32);
                    area.draw(&PathElement::new(path(points), style))
                }
                Shape::Polygon { points, colour } => area.draw(&Polygon::new(path(points), colour)),
                Shape::Box { corners, colour } => {
                    area.draw(&Rectangle::new(corners.map(pixel), colour.filled()))
                }
                Shape::Text { text, at, align, colour } => {
                    let side = match align {
                        Align::Left => HPos::Left,
                        Align::Centre => HPos::Center,
                        Align::Right => HPos::Right,
                    };
                    area.draw_text(
                        text,
                        &FONT.color(colour).pos(Pos::new(side, VPos::Center)),
                        pixel((at.0, at.1 + text_drop)),
                    )
                }
            }?;
        }
        Ok(area.present()?)
    }
}

fn pixel((x, y): Point) -> (i32, i32) {
    ((x * PIXELS_PER_POINT).round() as i32, (y * PIXELS_PER_POINT).round() as i32)
}
