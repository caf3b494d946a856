//! Both prediction sets of one data set in the plane, with their thresholds and areas.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use lscover::ranking::order_statistic;
use lscover::set::PlaneSet;
use lscover::{Bound, Level, Rows};
use lscover_baselines::{Bandwidth, KernelSet, Region};
use lscover_columns::text::significant;
use lscover_output::{OutputFile, check_outputs};
use lscover_table::{CsvText, Dataset, ReadOptions, Request};
use ndarray::{Array2, ArrayView2, Axis, concatenate, s};

use crate::arguments::SetsArguments;
use crate::figure::{self, PLANE_FIGURES};
use crate::method::Method;
use crate::trial::{Areas, extent};

/// The sets are saved and drawn on a grid with this many cells each way.
pub const SLICES: usize = 500;
const AREA_SAMPLES: usize = 40_000;
const MAX_POINTS: usize = 200_000;
const TABLES: [&str; 4] = ["data.csv", "thresholds.csv", "slices.csv", "view.csv"];

pub struct Comparison<'a> {
    /// One row a point.
    pub points: ArrayView2<'a, f64>,
    pub labels: [&'a str; 2],
    pub intercept: bool,
    pub level: Level,
    pub kernel_set: KernelSet,
}

/// A row of `thresholds.csv`.
pub struct Threshold {
    method: Method,
    guarantee: Option<f64>,
    value: f64,
    areas: Option<Areas>,
}

/// `lscover-experiments sets`.
pub fn run(arguments: &SetsArguments) -> Result<()> {
    let SetsArguments { file, level, out, .. } = arguments;
    let figures = PLANE_FIGURES.iter().flat_map(|name| figure::file_names(name));
    let outputs: Vec<PathBuf> =
        figures.chain(TABLES.map(String::from)).map(|name| out.join(name)).collect();
    check_outputs(&outputs.iter().map(PathBuf::as_path).collect::<Vec<_>>(), &[file])?;
    // Its tables have common names, which a folder of the user's own may have too.
    if let Some(taken) = outputs.iter().find(|path| path.exists() && !out.join("view.csv").exists())
    {
        anyhow::bail!(
            "{} exists, and is not from an earlier run; choose another --out",
            taken.display()
        );
    }
    let (responses, features) = (vec![arguments.y.clone()], Some(vec![arguments.x.clone()]));
    let request = Request { responses, features, ..Request::default() };
    let options = ReadOptions {
        sheet: arguments.sheet.clone(),
        decimal: arguments.decimal,
        ..ReadOptions::default()
    };
    let dataset = Dataset::read(file, &options, &request, &|_, _| {})?;
    let (features, responses): (Vec<_>, _) = (dataset.features().collect(), dataset.responses());
    ensure!(
        matches!((&features[..], &responses[..]), ([(_, None)], [_])),
        "--x and --y must each name one column of numbers"
    );
    ensure!(
        dataset.rows() <= MAX_POINTS,
        "the table has {} rows, and the limit for sets is {MAX_POINTS}",
        dataset.rows()
    );
    let batch = dataset.all()?;
    let points = concatenate(Axis(1), &[batch.rows()?.x(), batch.rows()?.y()])?;
    let (view, kernel) = (points.view(), arguments.kernel.into());
    let kernel_set = match arguments.bandwidth[..] {
        [] => KernelSet::tuned_by_split(view, kernel, None, *level, 0),
        [width] => KernelSet::new(view, kernel, Bandwidth::Scalar(width), *level),
        _ => KernelSet::new(view, kernel, Bandwidth::PerAxis(arguments.bandwidth.clone()), *level),
    }?;
    let widths = widths(&kernel_set).map(|width| significant(width, 4)).join(", ");
    let labels = [features[0].0, responses[0]];
    let intercept = !arguments.no_intercept;
    let thresholds =
        Comparison { points: view, labels, intercept, level: *level, kernel_set }.write(out)?;

    let tuned = if arguments.bandwidth.is_empty() {
        ", tuned on one half and used on the other"
    } else {
        ""
    };
    let (rows, dropped) = (dataset.rows(), dataset.dropped_rows());
    let mut text = format!(
        "{rows} points ({dropped} rows dropped), level {level}; bandwidths {widths}{tuned}\n\n"
    );
    text += &table(&thresholds);
    text += &format!("\nFigures and tables are in {}\n", out.display());
    Ok(std::io::stdout().write_all(text.as_bytes())?)
}

fn widths(set: &KernelSet) -> [f64; 2] {
    match set.bandwidth() {
        Bandwidth::Scalar(width) => [*width; 2],
        Bandwidth::PerAxis(widths) => [widths[0], widths[1]],
        Bandwidth::Matrix(matrix) => [0, 1].map(|axis| matrix[(axis, axis)].sqrt()),
    }
}

/// The thresholds, for people.
pub fn table(thresholds: &[Threshold]) -> String {
    let line = |name: &str, cells: [String; 4]| {
        format!("{name:<18}{}\n", cells.map(|cell| format!("{cell:>12}")).concat().trim_end())
    };
    let mut text =
        line("method", ["guarantee", "threshold", "area", "strip area"].map(String::from));
    for &Threshold { method, guarantee, value, areas } in thresholds {
        let cells = [guarantee, Some(value), areas.map(|a| a.whole), areas.map(|a| a.strip)];
        text += &line(
            &method.to_string(),
            cells.map(|cell| cell.map_or(String::new(), |v| significant(v, 4))),
        );
    }
    text
}

impl Comparison<'_> {
    /// Writes the tables and draws the figures.
    pub fn write(&self, out: &Path) -> Result<Vec<Threshold>> {
        let (x, y) = (self.points.column(0).to_vec(), self.points.column(1).to_vec());
        let band = PlaneSet::new(&x, &y, self.intercept, self.level)?;
        let line = (band.fit().intercepts()[0], band.fit().coefficients()[(0, 0)]);
        let thresholds = self.thresholds(&band, line)?;
        let window = self.window(line, &thresholds);

        let mut data = CsvText::with_header(["x", "y"]);
        x.iter().zip(&y).for_each(|(&x, &y)| data.number(x).number(y).end_row());
        let mut listed =
            CsvText::with_header(["method", "threshold", "guarantee", "area", "strip_area"]);
        for Threshold { method, guarantee, value, areas } in &thresholds {
            listed.text(&method.to_string()).number(*value).number(*guarantee);
            listed.number(areas.map(|a| a.whole)).number(areas.map(|a| a.strip)).end_row();
        }
        let mut view = CsvText::with_header(
            "x_label y_label level intercept slope x_bandwidth y_bandwidth left right bottom top"
                .split(' '),
        );
        view.text(self.labels[0]).text(self.labels[1]);
        let ([(left, right), (bottom, top)], [across, up]) = (window, widths(&self.kernel_set));
        for value in [self.level.value(), line.0, line.1, across, up, left, right, bottom, top] {
            view.number(value);
        }
        view.end_row();
        let slices = self.slices(&band, window)?;

        std::fs::create_dir_all(out).with_context(|| out.display().to_string())?;
        let mut files = Vec::new();
        for (name, text) in TABLES.iter().zip([data, listed, slices, view]) {
            files.push(OutputFile::holding(&out.join(name), text.as_bytes())?);
        }
        OutputFile::commit_all(files)?;
        figure::redraw(out)?;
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
        let row = |method: Method, value, areas| Threshold {
            method,
            guarantee: method.guarantee(self.level, count),
            value,
            areas,
        };
        let ranked =
            [Method::Empirical, Method::Theorem1, Method::Refined, Method::Mirror].map(|method| {
                let inflated = |bound: Bound| spectra.inflated_costs(bound);
                let mut costs = method.bound().map_or_else(|| spectra.costs().to_vec(), inflated);
                row(method, order_statistic(&mut costs, self.level.order(count)), None)
            });
        let kernel = Threshold {
            method: Method::KernelSet,
            guarantee: Some(self.kernel_set.coverage()),
            value: self.kernel_set.cost_supremum(intercept, slope)?,
            areas: Some(Areas::of_kernel(&self.kernel_set, Region::Exact, strip, AREA_SAMPLES)),
        };
        let band =
            row(Method::LeastSquaresSet, band.supremum(), Some(Areas::of_band(band, strip)?));
        Ok(ranked.into_iter().chain([band, kernel]).collect())
    }

    /// The ranges of `x` and `y` that hold the data, the kernel set and the band over the data.
    fn window(&self, (intercept, slope): (f64, f64), thresholds: &[Threshold]) -> [(f64, f64); 2] {
        let ((left, right), (bottom, top)) =
            (extent(self.points.column(0)), extent(self.points.column(1)));
        let finite = thresholds.iter().map(|row| row.value).filter(|value| value.is_finite());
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
    fn slices(&self, band: &PlaneSet, window: [(f64, f64); 2]) -> Result<CsvText> {
        let at = |axis: usize, cells: f64| {
            window[axis].0 + (window[axis].1 - window[axis].0) * cells / SLICES as f64
        };
        let centre = |(cell, axis): (usize, usize)| {
            at(axis, [cell / SLICES, cell % SLICES][axis] as f64 + 0.5)
        };
        let grid = Array2::from_shape_fn((SLICES * SLICES, 2), centre);
        let inside = self.kernel_set.contains(grid.view(), Region::Exact)?;
        let mut text = CsvText::with_header(["method", "x", "low", "high"]);
        for (column, inside) in inside.chunks(SLICES).enumerate() {
            let x = at(0, column as f64 + 0.5);
            let mut add = |method: Method, (low, high): (f64, f64)| {
                text.text(&method.to_string()).number(x).number(low).number(high).end_row();
            };
            band.slice(x)?.into_iter().for_each(|piece| add(Method::LeastSquaresSet, piece));
            let mut start = 0;
            for run in inside.chunk_by(|a, b| a == b) {
                if run[0] {
                    add(
                        Method::KernelSet,
                        (at(1, start as f64), at(1, (start + run.len()) as f64)),
                    );
                }
                start += run.len();
            }
        }
        Ok(text)
    }
}
