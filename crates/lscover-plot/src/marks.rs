//! Drawing each shape, in the backend's coordinates.

use plotters::coord::Shift;
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::error::Error;
use crate::figure::{Point, Shape, Style};
use crate::marker::{Pixel, layers};
use crate::scale::Scale;
use crate::text::{CHARACTER, INK, TEXT, UNIT, fitted, font, units};

pub(crate) type Canvas<'a> = DrawingArea<SVGBackend<'a>, Shift>;

/// The lengths of a dash and of the gap after it, in points. The first series is solid.
const DASHES: [Option<(f64, f64)>; 5] =
    [None, Some((4.5, 1.8)), Some((1.2, 1.4)), Some((8.0, 2.0)), Some((2.6, 2.6))];
/// A curve with more points than this has markers at only some.
const MOST_MARKERS: usize = 12;
/// Okabe and Ito's colours without the yellow, which is faint on white, and two of Tol's.
const PALETTE: [RGBColor; Style::COLOURS] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(120, 120, 120),
    RGBColor(51, 34, 136),
    RGBColor(136, 34, 85),
];

fn colour(style: Style) -> RGBColor {
    style.0.map_or(INK, |index| PALETTE[index % PALETTE.len()])
}

/// Draws shapes given in the data's coordinates.
pub(crate) struct Pen<'a, 'b> {
    pub canvas: &'a Canvas<'b>,
    pub x: &'a Scale,
    pub y: &'a Scale,
    pub to_pixel: &'a dyn Fn(Point) -> Pixel,
}

impl Pen<'_, '_> {
    pub fn draw(&self, shape: &Shape, style: Style) -> Result<(), Error> {
        let (canvas, colour) = (self.canvas, colour(style));
        let shows = |&(x, y): &Point| self.x.shows(x) && self.y.shows(y);
        let within = |&(x, y): &Point| self.x.contains(x) && self.y.contains(y);
        let pixels = |points: &[Point]| {
            let mut pixels: Vec<Pixel> =
                points.iter().map(|&point| (self.to_pixel)(point)).collect();
            pixels.dedup();
            pixels
        };
        let stroke = |width: f64| colour.stroke_width((width * UNIT) as u32);
        match shape {
            Shape::Line(points) => {
                for run in points.split(|point| !shows(point)).filter(|run| run.len() > 1) {
                    canvas.draw(&PathElement::new(pixels(run), stroke(1.2)))?;
                }
            }
            Shape::Curve(points) => {
                let index = style.0.unwrap_or(0);
                for run in points.split(|point| !shows(point)).filter(|run| run.len() > 1) {
                    match DASHES[index % DASHES.len()] {
                        None => canvas.draw(&PathElement::new(pixels(run), stroke(1.0)))?,
                        Some((on, off)) => canvas.draw(&DashedPathElement::new(
                            pixels(run),
                            on * UNIT,
                            off * UNIT,
                            stroke(1.0),
                        ))?,
                    }
                }
                // Each series starts at a different point, so that their markers seldom overlap.
                let step = if points.len() > MOST_MARKERS { points.len() / 5 } else { 1 };
                let marked = points.iter().skip(3 * index % step).step_by(step).copied();
                self.draw(&Shape::Markers(marked.collect()), style)?;
                let infinite = points.iter().filter(|(_, y)| *y == f64::INFINITY).step_by(step);
                for top in infinite.map(|&(x, _)| (x, self.y.high)).filter(within) {
                    self.draw(&Shape::Markers(vec![top]), style)?;
                    let (x, y) = (self.to_pixel)(top);
                    let below = font(TEXT).pos(Pos::new(HPos::Center, VPos::Top));
                    canvas.draw_text("∞", &below, (x, y + units(2.5)))?;
                }
            }
            Shape::Notes(notes) => {
                let middle = (self.to_pixel)((self.x.low, self.y.low))
                    .0
                    .midpoint((self.to_pixel)((self.x.high, self.y.low)).0);
                for (point, words) in notes.iter().filter(|(point, _)| within(point)) {
                    let (x, y) = (self.to_pixel)(*point);
                    // The words run toward the middle, and so stay within the panel.
                    let (side, shift) =
                        if x < middle { (HPos::Left, 2.5) } else { (HPos::Right, -2.5) };
                    let style = font(TEXT - 1.5).pos(Pos::new(side, VPos::Bottom));
                    canvas.draw_text(
                        &fitted(words, 20.0 * CHARACTER),
                        &style,
                        (x + units(shift), y - units(1.5)),
                    )?;
                }
            }
            Shape::Dashed(points) => {
                for run in points.split(|point| !shows(point)).filter(|run| run.len() > 1) {
                    canvas.draw(&DashedPathElement::new(
                        pixels(run),
                        4.0 * UNIT,
                        2.5 * UNIT,
                        stroke(0.9),
                    ))?;
                }
            }
            Shape::Dots(points) => {
                let (radius, opacity) = if points.len() > 1000 { (0.9, 0.4) } else { (1.4, 0.85) };
                for &point in points.iter().filter(|point| within(point)) {
                    canvas.draw(&Circle::new(
                        (self.to_pixel)(point),
                        radius * UNIT,
                        colour.mix(opacity).filled(),
                    ))?;
                }
            }
            Shape::Markers(points) => {
                for &point in points.iter().filter(|point| within(point)) {
                    let inks = [colour, WHITE].into_iter().cycle();
                    for (layer, ink) in layers(style, (self.to_pixel)(point)).into_iter().zip(inks)
                    {
                        canvas.draw(&Polygon::new(layer, ink.filled()))?;
                    }
                }
            }
            Shape::Band(rows) => {
                // An infinite edge runs to the frame.
                let is_gap = |&(x, low, high): &(f64, f64, f64)| {
                    !self.x.shows(x) || !low.is_finite() || high.is_nan()
                };
                for run in rows.split(is_gap).filter(|run| run.len() > 1) {
                    let (lower, upper) =
                        (run.iter().map(|r| (r.0, r.1)), run.iter().rev().map(|r| (r.0, r.2)));
                    let outline: Vec<Point> = lower.chain(upper).collect();
                    canvas.draw(&Polygon::new(pixels(&outline), colour.mix(0.15).filled()))?;
                }
            }
            Shape::Segments(segments) => {
                for ends in
                    segments.iter().filter(|[from, to]| shows(from) && !(to.0 + to.1).is_nan())
                {
                    canvas.draw(&PathElement::new(pixels(ends), stroke(0.6)))?;
                }
            }
            Shape::Vertical(x) => {
                self.draw(&Shape::Dashed(vec![(*x, self.y.low), (*x, self.y.high)]), style)?
            }
            Shape::Horizontal(y) => {
                self.draw(&Shape::Dashed(vec![(self.x.low, *y), (self.x.high, *y)]), style)?
            }
            Shape::Region { inside, columns } => {
                for rings in self.outlines(inside, *columns)? {
                    // Each hole is reached from the outline's first point and left the same way.
                    let joined: Vec<Point> = rings
                        .iter()
                        .flat_map(|ring| ring.iter().chain(rings[0].first()))
                        .copied()
                        .collect();
                    // A tint that is opaque, so that two regions do not overlap into a third colour.
                    let [r, g, b] =
                        [colour.0, colour.1, colour.2].map(|part| 255 - (255 - part) / 4);
                    canvas.draw(&Polygon::new(pixels(&joined), RGBColor(r, g, b).filled()))?;
                    let cells = [*columns, inside.len() / columns];
                    let is_on_frame = |&(x, y): &Point| {
                        [(x, self.x, cells[0]), (y, self.y, cells[1])].iter().any(
                            |&(at, scale, cells)| {
                                let cell = (scale.high - scale.low) / cells as f64;
                                at < scale.low + cell || at > scale.high - cell
                            },
                        )
                    };
                    for run in rings
                        .iter()
                        .flat_map(|ring| ring.split(is_on_frame))
                        .filter(|run| run.len() > 1)
                    {
                        canvas.draw(&PathElement::new(pixels(run), stroke(0.8)))?;
                    }
                }
            }
        }
        Ok(())
    }

    /// For each piece of a region, its outline and then its holes.
    fn outlines(&self, inside: &[bool], columns: usize) -> Result<Vec<Vec<Vec<Point>>>, Error> {
        let rows = inside.len().checked_div(columns).unwrap_or(0);
        // Averaged over each cell's neighbours, so that the outline shows no stairs.
        let share = |cell: usize| {
            let near =
                |at: usize, count: usize| [at.saturating_sub(1), at, (at + 1).min(count - 1)];
            let cells = near(cell / columns, rows)
                .map(|row| near(cell % columns, columns).map(|c| inside[row * columns + c]));
            cells.as_flattened().iter().filter(|&&inside| inside).count() as f64 / 9.0
        };
        let shares: Vec<f64> = (0..rows * columns).map(share).collect();
        let contours = contour::ContourBuilder::new(columns, rows, true)
            .x_origin(self.x.low)
            .y_origin(self.y.low)
            .x_step((self.x.high - self.x.low) / columns as f64)
            .y_step((self.y.high - self.y.low) / rows as f64)
            .contours(&shares, &[0.5])?;
        let pieces = contours.iter().flat_map(|contour| contour.geometry()).map(|piece| {
            let rings = [piece.exterior()].into_iter().chain(piece.interiors());
            rings.map(|ring| ring.coords().map(|at| (at.x, at.y)).collect()).collect()
        });
        Ok(pieces.collect())
    }
}

/// The shape in small, within the unit square, for the legend.
pub(crate) fn swatch(shape: &Shape) -> Shape {
    let (across, middle) = (vec![(0.0, 0.5), (1.0, 0.5)], vec![(0.5, 0.5)]);
    match shape {
        Shape::Line(_) | Shape::Segments(_) => Shape::Line(across),
        // Its ends lie just outside, so that only the middle has a marker.
        Shape::Curve(_) => Shape::Curve(vec![(-0.01, 0.5), (0.5, 0.5), (1.01, 0.5)]),
        Shape::Dashed(_) | Shape::Vertical(_) | Shape::Horizontal(_) => Shape::Dashed(across),
        Shape::Dots(_) => Shape::Dots(middle),
        Shape::Markers(_) => Shape::Markers(middle),
        Shape::Notes(_) => Shape::Notes(Vec::new()),
        Shape::Band(_) => Shape::Band(vec![(0.0, 0.0, 1.0), (1.0, 0.0, 1.0)]),
        Shape::Region { .. } => Shape::Region { inside: vec![true; 900], columns: 30 },
    }
}
