//! The markers, which differ in outline or filling, and so in grey.

use crate::figure::Style;
use crate::text::UNIT;

pub(crate) type Pixel = (i32, i32);

/// A polygon's corners, their turn in steps, and the radii in points that they take in rotation.
type Outline = (usize, f64, &'static [f64]);

/// A disc, a square, a triangle, a diamond and an upturned triangle.
const PLAIN: [Outline; 5] =
    [(16, 0.0, &[2.3]), (4, 0.5, &[2.9]), (3, 0.0, &[3.1]), (4, 0.0, &[2.9]), (3, 0.5, &[3.1])];
/// A star, a plus, a cross, and triangles that point right and left.
const POINTED: [Outline; 5] = [
    (10, 0.0, &[3.6, 1.6]),
    (12, -0.5, &[3.2, 3.2, 1.2]),
    (12, 1.0, &[3.2, 3.2, 1.2]),
    (3, 0.75, &[3.1]),
    (3, 0.25, &[3.1]),
];

#[derive(Clone, Copy)]
enum Filling {
    Solid,
    Hollow,
    Dotted,
    LeftHalf,
    LowerHalf,
}

/// Each gives five styles their markers.
const FAMILIES: [([Outline; 5], Filling); Style::MARKERS / 5] = [
    (PLAIN, Filling::Solid),
    (PLAIN, Filling::Hollow),
    (POINTED, Filling::Solid),
    (PLAIN, Filling::LeftHalf),
    (PLAIN, Filling::Dotted),
    (POINTED, Filling::Hollow),
    (PLAIN, Filling::LowerHalf),
    (POINTED, Filling::LeftHalf),
];

/// Polygons to fill one over another, in colour and in white by turns.
pub(crate) fn layers(style: Style, (x, y): Pixel) -> Vec<Vec<Pixel>> {
    let index = style.0.unwrap_or(0) % Style::MARKERS;
    let (outlines, filling) = FAMILIES[index / 5];
    let (corners, turn, radii) = outlines[index % 5];
    let polygon = |scale: f64| {
        (0..corners).map(move |corner| {
            let angle = std::f64::consts::TAU * (corner as f64 + turn) / corners as f64;
            let radius = scale * radii[corner % radii.len()] * UNIT;
            (x + (radius * angle.sin()) as i32, y - (radius * angle.cos()) as i32)
        })
    };
    let whole = |scale: f64| polygon(scale).collect();
    match filling {
        Filling::Solid => vec![whole(1.0)],
        Filling::Hollow => vec![whole(1.0), whole(0.6)],
        Filling::Dotted => vec![whole(1.25), whole(0.95), whole(0.4)],
        Filling::LeftHalf => vec![whole(1.15), polygon(0.7).map(|p| (p.0.max(x), p.1)).collect()],
        Filling::LowerHalf => vec![whole(1.15), polygon(0.7).map(|p| (p.0, p.1.min(y))).collect()],
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::{Style, layers};

    #[test]
    fn no_two_styles_share_a_marker() {
        let markers = (0..Style::MARKERS).map(|index| layers(Style::series(index), (0, 0)));
        assert_eq!(markers.collect::<HashSet<_>>().len(), Style::MARKERS);
    }
}
