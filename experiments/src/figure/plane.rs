//! The data, the fitted line and the two prediction sets, as in the supplement's figures.

use std::path::Path;

use anyhow::{Context, Result};
use lscover_columns::text::significant;
use lscover_plot::{Axis, Figure, Panel, Shape, Style};

use crate::method::Method;
use crate::tables::{Datum, PLANE_FIGURES, SLICES, Slice, Threshold, View, read};

const SETS: [&str; 2] = ["least-squares-set", "kernel-set"];
/// About the most dots that a panel has.
const DOTS: usize = 5000;

pub(super) fn figures(folder: &Path) -> Result<Vec<(String, Figure)>> {
    let (data, slices) = (read::<Datum>(folder)?, read::<Slice>(folder)?);
    let thresholds = read::<Threshold>(folder)?;
    let view = read::<View>(folder)?.pop().context("view.csv has no row")?;
    let View { left, right, bottom, top, .. } = view;
    let bandwidth = match [view.x_bandwidth, view.y_bandwidth].map(|width| significant(width, 3)) {
        [across, up] if across == up => format!("bandwidth {across}"),
        [across, up] => format!("bandwidths {across} and {up}"),
    };
    let line = |offset: f64| {
        let at = |step: usize| left + (right - left) * step as f64 / SLICES as f64;
        let point = |x: f64| (x, view.intercept + view.slope * x + offset);
        (0..=SLICES).map(at).map(point).filter(|(_, y)| (bottom..=top).contains(y)).collect()
    };
    let region = |method: &str| {
        let mut inside = vec![false; SLICES * SLICES];
        let cell = |value: f64, low: f64, high: f64| (value - low) / (high - low) * SLICES as f64;
        for slice in slices.iter().filter(|slice| slice.method == method) {
            let column = (cell(slice.x, left, right) as usize).min(SLICES - 1);
            let [from, to] =
                [slice.low, slice.high].map(|end| cell(end, bottom, top).round() as usize);
            (from..to.min(SLICES)).for_each(|row| inside[row * SLICES + column] = true);
        }
        Shape::Region { inside, columns: SLICES }
    };
    let panel = |title: &str, sets: &[&str]| {
        let x = Axis::new(&view.x_label).between(left, right);
        let mut panel = Panel::new(title, x, Axis::new(&view.y_label).between(bottom, top));
        for method in sets.iter().filter_map(|name| Method::named(name)) {
            let (style, label) = (Style::series(method.style), method.label);
            panel.add(
                region(method.name),
                style,
                if method.name == SETS[1] { format!("{label}, {bandwidth}") } else { label.into() },
            );
        }
        for method in sets.iter().filter_map(|name| Method::named(name)) {
            let (style, label) = (Style::series(method.style), method.label);
            let row = thresholds.iter().find(|row| row.method == method.name);
            let error = row.map_or(f64::NAN, |row| row.threshold.sqrt());
            for side in [-error, error] {
                panel.add(
                    Shape::Dashed(line(side)),
                    style,
                    format!("greatest error in the {label}"),
                );
            }
        }
        if !sets.is_empty() {
            panel.add(Shape::Line(line(0.0)), Style::NEUTRAL, "fitted line");
        }
        let dots = data.iter().step_by(data.len().div_ceil(DOTS).max(1)).map(|at| (at.x, at.y));
        panel.add(Shape::Dots(dots.collect()), Style::NEUTRAL, "data");
        panel
    };
    let panels = [
        vec![panel("", &[])],
        vec![panel("", &SETS[..1])],
        vec![panel("", &SETS[1..])],
        vec![panel("(a) Least-squares set", &SETS[..1]), panel("(b) Kernel set", &SETS[1..])],
        vec![panel("", &SETS)],
    ];
    Ok(PLANE_FIGURES.map(String::from).into_iter().zip(panels.map(Figure::new)).collect())
}
