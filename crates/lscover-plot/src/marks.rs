//! Drawing each shape, in the backend's coordinates.

use plotters::coord::Shift;
use plotters::element::DashedPathElement;
use plotters::prelude::*;

use crate::render::{Error, UNIT};
use crate::scale::Scale;
use crate::{Point, Shape, Style};

pub(crate) type Canvas<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub(crate) type Pixel = (i32, i32);

pub(crate) const INK: RGBColor = RGBColor(40, 40, 40);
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
                    canvas.draw(&Polygon::new(
                        marker((self.to_pixel)(point), style),
                        colour.filled(),
                    ))?;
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
                    canvas.draw(&PathElement::new(pixels(ends), stroke(0.9)))?;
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
                    canvas.draw(&Polygon::new(pixels(&joined), colour.mix(0.22).filled()))?;
                    for ring in &rings {
                        canvas.draw(&PathElement::new(pixels(ring), stroke(0.8)))?;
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

/// A regular polygon: in turn a disc, a square, a triangle, a diamond and an upturned triangle.
fn marker(centre: Pixel, style: Style) -> Vec<Pixel> {
    let forms = [(16, 0.0, 2.3), (4, 0.5, 2.9), (3, 0.0, 3.1), (4, 0.0, 2.9), (3, 0.5, 3.1)];
    let (corners, turn, radius): (i32, f64, f64) = forms[style.0.unwrap_or(0) % forms.len()];
    let corner = |index: i32| {
        let angle = std::f64::consts::TAU * (f64::from(index) + turn) / f64::from(corners);
        (
            centre.0 + (radius * UNIT * angle.sin()) as i32,
            centre.1 - (radius * UNIT * angle.cos()) as i32,
        )
    };
    (0..corners).map(corner).collect()
}

/// The shape in small, within the unit square, for the legend.
pub(crate) fn swatch(shape: &Shape) -> Shape {
    let across = vec![(0.0, 0.5), (1.0, 0.5)];
    match shape {
        Shape::Line(_) | Shape::Segments(_) => Shape::Line(across),
        Shape::Dashed(_) | Shape::Vertical(_) | Shape::Horizontal(_) => Shape::Dashed(across),
        Shape::Dots(_) => Shape::Dots(vec![(0.5, 0.5)]),
        Shape::Markers(_) => Shape::Markers(vec![(0.5, 0.5)]),
        Shape::Band(_) => Shape::Band(vec![(0.0, 0.0, 1.0), (1.0, 0.0, 1.0)]),
        Shape::Region { .. } => Shape::Region { inside: vec![true; 900], columns: 30 },
    }
}
