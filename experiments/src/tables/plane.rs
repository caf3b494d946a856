//! Both prediction sets of one data set in the plane, with their thresholds and areas.

use std::path::Path;

use anyhow::{Context, Result};
use lscover::ranking::order_statistic;
use lscover::set::PlaneSet;
use lscover::{Bound, Level, Rows};
use lscover_baselines::{Bandwidth, KernelSet, Region};
use lscover_columns::text::significant;
use lscover_output::OutputFile;
use ndarray::{Array2, ArrayView2, s};

use super::row::{Table, to_csv};
use super::schema::{Datum, Slice, Threshold, View};
use crate::trial::{Areas, extent, runs};

/// The sets are saved and drawn on a grid with this many cells each way.
pub const SLICES: usize = 500;
const AREA_SAMPLES: usize = 40_000;
pub const PLANE_TABLES: [&str; 4] = [Datum::FILE, Threshold::FILE, Slice::FILE, View::FILE];
/// The data alone (s.1); each set (s.2a, s.2b); the two side by side; and both on the same axes.
pub const PLANE_FIGURES: [&str; 5] = ["data", "least-squares-set", "kernel-set", "sets", "overlay"];

pub struct Comparison<'a> {
    /// One row a point.
    pub points: ArrayView2<'a, f64>,
    pub labels: [&'a str; 2],
    pub intercept: bool,
    pub level: Level,
    pub kernel_set: KernelSet,
}

/// The bandwidth along each axis.
pub fn widths(set: &KernelSet) -> [f64; 2] {
    match set.bandwidth() {
        Bandwidth::Scalar(width) => [*width; 2],
        Bandwidth::PerAxis(widths) => [widths[0], widths[1]],
        Bandwidth::Matrix(matrix) => [0, 1].map(|axis| matrix[(axis, axis)].sqrt()),
    }
}

/// The thresholds, for people.
pub fn thresholds_in_words(thresholds: &[Threshold]) -> String {
    let line = |name: &str, cells: [String; 4]| {
        format!("{name:<18}{}\n", cells.map(|cell| format!("{cell:>12}")).concat().trim_end())
    };
    let mut text =
        line("method", ["guarantee", "threshold", "area", "strip area"].map(String::from));
    for row in thresholds {
        let cells = [row.guarantee, Some(row.threshold), row.area, row.strip_area];
        text +=
            &line(&row.method, cells.map(|cell| cell.map_or(String::new(), |v| significant(v, 4))));
    }
    text
}

impl Comparison<'_> {
    /// Writes the tables, and returns the thresholds.
    pub fn write(&self, out: &Path) -> Result<Vec<Threshold>> {
        let (x, y) = (self.points.column(0).to_vec(), self.points.column(1).to_vec());
        let band = PlaneSet::new(&x, &y, self.intercept, self.level)?;
        let line = (band.fit().intercepts()[0], band.fit().coefficients()[(0, 0)]);
        let thresholds = self.thresholds(&band, line)?;
        let window = self.window(line, &thresholds);

        let data: Vec<_> = x.iter().zip(&y).map(|(&x, &y)| Datum { x, y }).collect();
        let ([(left, right), (bottom, top)], [x_bandwidth, y_bandwidth]) =
            (window, widths(&self.kernel_set));
        let ([x_label, y_label], (intercept, slope)) = (self.labels.map(String::from), line);
        let level = self.level.value();
        let view = View {
            x_label,
            y_label,
            level,
            intercept,
            slope,
            x_bandwidth,
            y_bandwidth,
            left,
            right,
            bottom,
            top,
        };
        let tables = [
            to_csv(&data),
            to_csv(&thresholds),
            to_csv(&self.slices(&band, window)?),
            to_csv(&[view]),
        ];

        std::fs::create_dir_all(out).with_context(|| out.display().to_string())?;
        let mut files = Vec::new();
        for (name, text) in PLANE_TABLES.iter().zip(tables) {
            files.push(OutputFile::holding(&out.join(name), text.as_bytes())?);
        }
        OutputFile::commit_all(files)?;
        Ok(thresholds)
    }

    fn thresholds(
        &self,
        band: &PlaneSet,
        (intercept, slope): (f64, f64),
    ) -> Result<Vec<Threshold>> {
        let (count, strip) = (self.points.nrows(), extent(self.points.column(0)));
        let rows = Rows::new(self.points.slice(s![.., ..1]), self.points.column(1))?;
        let spectra = band.fit().spectra(&rows)?;
        let row = |method: &str, threshold, guarantee, areas: Option<Areas>| Threshold {
            method: method.into(),
            threshold,
            guarantee,
            area: areas.map(|areas| areas.whole),
            strip_area: areas.map(|areas| areas.strip),
        };
        let rank = |mut costs: Vec<f64>| order_statistic(&mut costs, self.level.order(count));
        let guarantee = Some(self.level.coverage(count));
        let mut rows = vec![row("empirical", rank(spectra.costs().to_vec()), None, None)];
        for bound in [Bound::Theorem1, Bound::Refined, Bound::Mirror] {
            rows.push(row(
                &bound.to_string(),
                rank(spectra.inflated_costs(bound)),
                guarantee,
                None,
            ));
        }
        rows.push(row(
            "least-squares-set",
            band.supremum(),
            guarantee,
            Some(Areas::of_band(band, strip)?),
        ));
        let set = &self.kernel_set;
        let areas = Areas::of_kernel(set, Region::Exact, strip, AREA_SAMPLES);
        rows.push(row(
            "kernel-set",
            set.cost_supremum(intercept, slope)?,
            Some(set.coverage()),
            Some(areas),
        ));
        Ok(rows)
    }

    /// The ranges of `x` and `y` that hold the data, the kernel set and the band over the data.
    fn window(&self, (intercept, slope): (f64, f64), thresholds: &[Threshold]) -> [(f64, f64); 2] {
        let ((left, right), (bottom, top)) =
            (extent(self.points.column(0)), extent(self.points.column(1)));
        let finite = thresholds.iter().map(|row| row.threshold).filter(|value| value.is_finite());
        let reach = finite.fold(0.0, f64::max).sqrt();
        let (low, high) = extent(&[intercept + slope * left, intercept + slope * right]);
        let [across, up] = widths(&self.kernel_set).map(|width| 2.0 * width);
        [
            (left - across, right + across),
            ((bottom - up).min(low - reach), (top + up).max(high + reach)),
        ]
        .map(|(from, to)| (from - 0.04 * (to - from), to + 0.04 * (to - from)))
    }

    /// Each set as intervals of `y`: exact for the band, and on the grid for the kernel set.
    fn slices(&self, band: &PlaneSet, window: [(f64, f64); 2]) -> Result<Vec<Slice>> {
        let at = |axis: usize, cells: f64| {
            window[axis].0 + (window[axis].1 - window[axis].0) * cells / SLICES as f64
        };
        let centre = |(cell, axis): (usize, usize)| {
            at(axis, [cell / SLICES, cell % SLICES][axis] as f64 + 0.5)
        };
        let grid = Array2::from_shape_fn((SLICES * SLICES, 2), centre);
        let inside = self.kernel_set.contains(grid.view(), Region::Exact)?;
        let mut slices = Vec::new();
        for (column, inside) in inside.chunks(SLICES).enumerate() {
            let x = at(0, column as f64 + 0.5);
            let sets = [
                ("least-squares-set", band.slice(x)?),
                ("kernel-set", runs(inside, |edge| at(1, edge as f64))),
            ];
            for (method, pieces) in sets {
                slices.extend(pieces.into_iter().map(|(low, high)| Slice {
                    method: method.into(),
                    x,
                    low,
                    high,
                }));
            }
        }
        Ok(slices)
    }
}
