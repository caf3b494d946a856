//! The data, the fitted line and the two prediction sets, as in the supplement's figures.

use std::path::Path;

use anyhow::{Context, Result};
use lscover_plot::{Axis, Figure, Panel, Shape, Style};

use super::records::Records;
use crate::method::Method;
use crate::plane::SLICES;

/// The data alone (s.1); each set (s.2a, s.2b); the two side by side; and both on the same axes.
pub const PLANE_FIGURES: [&str; 5] = ["data", "least-squares-set", "kernel-set", "sets", "overlay"];

const SETS: [(Method, &str, usize); 2] =
    [(Method::LeastSquaresSet, "least-squares set", 0), (Method::KernelSet, "kernel set", 1)];

pub fn figures(folder: &Path) -> Result<Vec<(String, Figure)>> {
    let read = |name: &str| Records::read(&folder.join(name));
    let (data, slices, thresholds) =
        (read("data.csv")?, read("slices.csv")?, read("thresholds.csv")?);
    let views = read("view.csv")?;
    let view = views.iter().next().context("view.csv has no row")?;
    let [left, right, bottom, top] =
        ["left", "right", "bottom", "top"].map(|edge| view.number(edge));
    let line = |offset: f64| {
        let at = |step: usize| left + (right - left) * step as f64 / SLICES as f64;
        let point = |x: f64| (x, view.number("intercept") + view.number("slope") * x + offset);
        (0..=SLICES).map(at).map(point).filter(|(_, y)| (bottom..=top).contains(y)).collect()
    };
    let region = |method: Method| {
        let mut inside = vec![false; SLICES * SLICES];
        let cell = |value: f64, low: f64, high: f64| (value - low) / (high - low) * SLICES as f64;
        for slice in slices.iter().filter(|slice| slice.text("method") == method.to_string()) {
            let column = (cell(slice.number("x"), left, right) as usize).min(SLICES - 1);
            let [from, to] =
                ["low", "high"].map(|end| cell(slice.number(end), bottom, top).round() as usize);
            (from..to.min(SLICES)).for_each(|row| inside[row * SLICES + column] = true);
        }
        Shape::Region { inside, columns: SLICES }
    };
    let panel = |title: &str, sets: &[(Method, &str, usize)]| {
        let x = Axis::new(view.text("x_label")).between(left, right);
        let mut panel = Panel::new(title, x, Axis::new(view.text("y_label")).between(bottom, top));
        for &(method, label, colour) in sets {
            let style = Style::series(colour);
            panel.add(region(method), style, label);
            let row = thresholds.iter().find(|row| row.text("method") == method.to_string());
            let reach = row.map_or(f64::NAN, |row| row.number("threshold").sqrt());
            for side in [-reach, reach] {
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
        let dots = data.iter().map(|row| (row.number("x"), row.number("y")));
        let step = data.iter().count().div_ceil(5000).max(1);
        panel.add(Shape::Dots(dots.step_by(step).collect()), Style::NEUTRAL, "data");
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
