//! Text that must fit: labels, paragraphs and legends.

use plotters::style::RGBColor;

use super::canvas::{Align, Canvas, text_width};
use super::style::{GAP, LINE_HEIGHT, Pen};

/// More than could fit on a line of any picture.
const MOST_LETTERS: usize = 400;

/// To three figures, with a suffix from ten thousand up.
pub fn short_number(number: f64) -> String {
    let suffixes = [(1e12, 1e12, "T"), (1e9, 1e9, "G"), (1e6, 1e6, "M"), (1e4, 1e3, "k")];
    let (_, unit, suffix) =
        suffixes.into_iter().find(|it| number >= it.0).unwrap_or((0.0, 1.0, ""));
    let scaled = number / unit;
    let decimals = if scaled > 0.0 { (2.0 - scaled.log10().floor()).clamp(0.0, 9.0) } else { 0.0 };
    let digits = format!("{scaled:.0$}", decimals as usize);
    let digits = if digits.contains('.') {
        digits.trim_end_matches('0').trim_end_matches('.')
    } else {
        &digits
    };
    format!("{digits}{suffix}")
}

pub fn widest<'a>(texts: impl IntoIterator<Item = &'a String>) -> f64 {
    texts.into_iter().map(|text| text_width(text)).fold(0.0, f64::max)
}

/// Cuts out the middle if need be, since names tend to differ at their ends.
pub fn shorten(text: &str, width: f64) -> String {
    if text_width(text) <= width {
        return text.to_owned();
    }
    let letters: Vec<char> = text.chars().collect();
    let keeping = |count: usize| -> String {
        let (start, end) = (&letters[..count / 2], &letters[letters.len() - count.div_ceil(2)..]);
        start.iter().chain(&['…']).chain(end).collect()
    };
    let fitting =
        (0..letters.len().min(MOST_LETTERS)).map(keeping).take_while(|it| text_width(it) <= width);
    fitting.last().unwrap_or_default()
}

/// Adds `text` below what is drawn so far, in as many lines as it takes.
pub fn paragraph(canvas: &mut Canvas, text: &str, colour: RGBColor) {
    let width = canvas.width - 2.0 * GAP;
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut() {
            Some(line) if text_width(&format!("{line} {word}")) <= width => {
                *line += &format!(" {word}")
            }
            _ => lines.push(shorten(word, width)),
        }
    }
    for line in lines {
        canvas.coloured_text(&line, (GAP, canvas.height + LINE_HEIGHT / 2.0), Align::Left, colour);
        canvas.height += LINE_HEIGHT;
    }
}

/// Adds a legend below what is drawn so far, in as many columns as fit.
pub fn legend(canvas: &mut Canvas, entries: &[(String, Pen)]) {
    let is_fill = entries.iter().all(|entry| matches!(entry.1, Pen::Fill(_)));
    let key_width = if is_fill { 6.0 } else { 12.0 };
    let (width, padding) = (canvas.width - GAP, key_width + 2.5 * GAP);
    let widths_for = |columns: usize| -> Vec<f64> {
        let column = |first| entries.iter().skip(first).step_by(columns).map(|entry| &entry.0);
        (0..columns).map(|first| (widest(column(first)) + padding).min(width)).collect()
    };
    let layouts = (1..=entries.len().min(12)).rev().map(widths_for);
    let Some(widths) = { layouts }.find(|widths| widths.iter().sum::<f64>() <= width) else {
        return;
    };
    for row in entries.chunks(widths.len()) {
        let (mut x, y) = (GAP, canvas.height + LINE_HEIGHT / 2.0);
        for ((label, pen), column_width) in row.iter().zip(&widths) {
            pen.stroke(canvas, (x, y), (x + key_width, y));
            pen.mark(canvas, (x + key_width / 2.0, y));
            canvas.text(&shorten(label, width - padding), (x + key_width + GAP, y), Align::Left);
            x += column_width;
        }
        canvas.height += LINE_HEIGHT;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_short() {
        let numbers = [0.0, 0.0625, 0.5, 1.0, 12.34, 100.0, 1024.0, 25_000.0, 3.2e9];
        let texts = ["0", "0.0625", "0.5", "1", "12.3", "100", "1024", "25k", "3.2G"];
        assert_eq!(numbers.map(short_number), texts);
    }
}
