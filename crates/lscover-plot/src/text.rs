//! Sizes and type.

use plotters::prelude::*;

/// The backend's whole-number coordinates to a typographic point.
pub(crate) const UNIT: f64 = 10.0;
pub(crate) const INK: RGBColor = RGBColor(40, 40, 40);
const FONT: &str = "DejaVu Sans, Verdana, sans-serif";
/// The type size at which every figure is laid out, and the mean width of a character at it.
pub(crate) const TEXT: f64 = 7.5;
pub(crate) const CHARACTER: f64 = 4.5;
pub(crate) const LINE: f64 = 12.0;

pub(crate) fn units(points: f64) -> i32 {
    (points * UNIT) as i32
}

pub(crate) fn font(size: f64) -> TextStyle<'static> {
    // The SVG backend divides every size by 1.24.
    (FONT, size * UNIT * 1.24).into_font().color(&INK)
}

/// Text cut to `room` points, without the characters that XML forbids. The backend escapes the rest.
pub(crate) fn fitted(text: &str, room: f64) -> String {
    let most = (room / (0.9 * CHARACTER)) as usize;
    let clean = text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ");
    if clean.chars().count() <= most {
        clean
    } else {
        clean.chars().take(most.saturating_sub(1)).chain(['…']).collect()
    }
}

/// Text that fits in `room` points, and nothing; or else its halves, cut at the most central space.
pub(crate) fn two_lines(text: &str, room: f64) -> (&str, &str) {
    let is_long = text.chars().count() as f64 * 0.9 * CHARACTER > room;
    let spaces = text.match_indices(' ').map(|(at, _)| at).filter(|_| is_long);
    let cut = spaces.min_by_key(|at| at.abs_diff(text.len() / 2));
    cut.map_or((text, ""), |at| (&text[..at], &text[at + 1..]))
}
