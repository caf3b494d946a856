//! Methods that give a set in the `(x, y)` plane.

use anyhow::{Context, Result};
use lscover::set::PlaneSet;
use lscover::{Level, Rows};
use lscover_baselines::{Bandwidth, KernelSet, Region};
use ndarray::{Array2, Axis, concatenate};

use super::data_set::{Answer, DataSet};
use super::density::Oracle;
use super::outcome::{Areas, Outcome, SetOutcome};
use super::thresholds::count_within;
use crate::method::Set;

/// Tests of membership behind one area. Their error is well below the spread between data sets.
const AREA_SAMPLES: usize = 600;

/// What a set says of the fresh points.
struct Findings {
    inside: Vec<bool>,
    slices: Vec<Vec<(f64, f64)>>,
    supremum: Option<f64>,
    areas: Areas,
}

/// The least and the greatest of some values.
pub fn extent<'a>(values: impl IntoIterator<Item = &'a f64>) -> (f64, f64) {
    values.into_iter().fold((f64::INFINITY, f64::NEG_INFINITY), |(a, b), &v| (a.min(v), b.max(v)))
}

fn points(rows: &Rows<'_>) -> Result<Array2<f64>> {
    Ok(concatenate(Axis(1), &[rows.x(), rows.y()])?)
}

impl DataSet<'_> {
    pub(super) fn sets(
        &self,
        set: Set,
        bandwidth: Option<f64>,
        oracle: Option<&Oracle<'_>>,
        outcomes: &mut Vec<Outcome>,
    ) -> Result<()> {
        let (fitted, fresh) = (points(&self.fitted.rows)?, points(&self.fresh.rows)?);
        let (study, view, strip) = (self.cell.study, fitted.view(), extent(fitted.column(0)));
        let each = || fresh.rows().into_iter().map(|point| (point[0], point[1]));
        let kernel = study.kernel.into();
        let candidates: Vec<_> = study.bandwidths.iter().map(|&h| Bandwidth::Scalar(h)).collect();
        let of_kernel = |set: KernelSet, region: Region| -> Result<Findings> {
            let (intercept, slope) = (self.fit.intercepts()[0], self.fit.coefficients()[(0, 0)]);
            let supremum = (region == Region::Exact).then(|| set.cost_supremum(intercept, slope));
            Ok(Findings {
                inside: set.contains(fresh.view(), region)?,
                slices: set.slices(self.fresh.rows.x(), region)?,
                supremum: supremum.transpose()?,
                areas: Areas::of_kernel(&set, region, strip, AREA_SAMPLES),
            })
        };
        for (index, &level) in self.cell.levels.iter().enumerate() {
            let findings = match set {
                Set::LeastSquares => {
                    let (x, y) = (fitted.column(0).to_vec(), fitted.column(1).to_vec());
                    let set = PlaneSet::new(&x, &y, self.cell.form.model.intercept, level)?;
                    Findings {
                        inside: each()
                            .map(|(x, y)| set.contains(x, y))
                            .collect::<Result<_, _>>()?,
                        slices: each().map(|(x, _)| set.slice(x)).collect::<Result<_, _>>()?,
                        supremum: Some(set.supremum()),
                        areas: Areas::of_band(&set, strip)?,
                    }
                }
                Set::HighestDensity => {
                    let region = oracle.context("the density is not known")?.region(index);
                    Findings {
                        inside: each().map(|(x, y)| region.contains(x, y)).collect(),
                        slices: each().map(|(x, _)| region.slice(x)).collect(),
                        supremum: None,
                        areas: region.areas(strip),
                    }
                }
                Set::Kernel(region) => {
                    let width = Bandwidth::Scalar(bandwidth.context("it has no bandwidth")?);
                    of_kernel(KernelSet::new(view, kernel, width, level)?, region)?
                }
                Set::KernelBySplit => {
                    let candidates = Some(&candidates[..]).filter(|list| !list.is_empty());
                    of_kernel(
                        KernelSet::tuned_by_split(view, kernel, candidates, level, study.seed)?,
                        Region::Exact,
                    )?
                }
                Set::KernelByBonferroni => of_kernel(
                    KernelSet::tuned_by_bonferroni(view, kernel, &candidates, level)?,
                    Region::Exact,
                )?,
            };
            outcomes.push(self.of_set(level, &findings));
        }
        Ok(())
    }

    fn of_set(
        &self,
        level: Level,
        Findings { inside, slices, supremum, areas }: &Findings,
    ) -> Outcome {
        let answer =
            |row: usize| Answer { is_covered: inside[row], ..self.answer(row, &slices[row]) };
        let within_threshold = supremum.map_or(0, |bound| count_within(bound, self.fresh_costs));
        Outcome {
            covered: inside.iter().filter(|&&is_inside| is_inside).count(),
            threshold: *supremum,
            is_unbounded: supremum.unwrap_or(areas.whole) == f64::INFINITY,
            set: Some(SetOutcome { within_threshold, areas: *areas }),
            at_points: Some(self.measure(level, (0..inside.len()).map(answer))),
        }
    }
}
