//! Methods that give a set in the `(x, y)` plane.

use anyhow::{Context, Result};
use lscover::set::PlaneSet;
use lscover::{Level, Rows};
use lscover_baselines::{Bandwidth, KernelSet, Region};
use ndarray::{Array2, Axis, concatenate};

use super::{Oracle, Outcome, SetOutcome, Trial, count_within};
use crate::method::{Method, Variant};

/// Tests of membership behind one area. Their error is well below the spread between data sets.
const AREA_SAMPLES: usize = 600;

/// The least-squares set is an endless band, so sets are also compared where the data lie.
#[derive(Clone, Copy, Debug)]
pub struct Areas {
    pub whole: f64,
    /// Between the least and the greatest fitted `x`.
    pub strip: f64,
}

impl Areas {
    pub fn of_band(set: &PlaneSet, (left, right): (f64, f64)) -> lscover::Result<Self> {
        Ok(Self { whole: f64::INFINITY, strip: set.area_between(left, right)? })
    }

    pub fn of_kernel(set: &KernelSet, region: Region, strip: (f64, f64), samples: usize) -> Self {
        let [whole, strip] = set.volumes_within(region, samples, [(f64::MIN, f64::MAX), strip]);
        Self { whole: whole.value, strip: strip.value }
    }
}

/// The least and the greatest of some values.
pub fn extent<'a>(values: impl IntoIterator<Item = &'a f64>) -> (f64, f64) {
    values.into_iter().fold((f64::INFINITY, f64::NEG_INFINITY), |(a, b), &v| (a.min(v), b.max(v)))
}

fn points(rows: &Rows<'_>) -> Result<Array2<f64>> {
    Ok(concatenate(Axis(1), &[rows.x(), rows.y()])?)
}

impl Trial<'_> {
    pub(super) fn sets(
        &self,
        variant: Variant,
        oracle: Option<&Oracle<'_>>,
        outcomes: &mut Vec<Outcome>,
    ) -> Result<()> {
        let (fitted, fresh) = (points(&self.fitted.rows)?, points(&self.fresh.rows)?);
        let strip = extent(fitted.column(0));
        for (index, &level) in self.cell.levels.iter().enumerate() {
            let (inside, threshold, areas) = match variant.method {
                Method::LeastSquaresSet => {
                    let (x, y) = (fitted.column(0).to_vec(), fitted.column(1).to_vec());
                    let set = PlaneSet::new(&x, &y, self.cell.form.model.intercept, level)?;
                    let inside = fresh.rows().into_iter().map(|at| set.contains(at[0], at[1]));
                    let inside = inside.collect::<Result<_, _>>()?;
                    (inside, Some(set.supremum()), Areas::of_band(&set, strip)?)
                }
                Method::HighestDensity => {
                    let region = oracle.context("the density is not known")?.region(index);
                    let inside = fresh.rows().into_iter().map(|at| region.contains(at[0], at[1]));
                    (inside.collect(), None, region.areas(strip))
                }
                method => {
                    let set = self.kernel_set(variant, &fitted, level)?;
                    let region = method.fixed_region().unwrap_or_default();
                    let (intercept, slope) =
                        (self.fit.intercepts()[0], self.fit.coefficients()[(0, 0)]);
                    let supremum =
                        (region == Region::Exact).then(|| set.cost_supremum(intercept, slope));
                    let areas = Areas::of_kernel(&set, region, strip, AREA_SAMPLES);
                    (set.contains(fresh.view(), region)?, supremum.transpose()?, areas)
                }
            };
            let within_threshold =
                threshold.map_or(0, |bound| count_within(bound, self.fresh_costs));
            outcomes.push(Outcome {
                covered: inside.into_iter().filter(|&inside| inside).count(),
                threshold,
                set: Some(SetOutcome { within_threshold, areas }),
            });
        }
        Ok(())
    }

    fn kernel_set(
        &self,
        variant: Variant,
        points: &Array2<f64>,
        level: Level,
    ) -> Result<KernelSet> {
        let (study, points) = (self.cell.study, points.view());
        let kernel = study.kernel.into();
        let candidates: Vec<_> = study.bandwidths.iter().map(|&h| Bandwidth::Scalar(h)).collect();
        Ok(match variant.bandwidth {
            Some(width) => KernelSet::new(points, kernel, Bandwidth::Scalar(width), level)?,
            None if variant.method == Method::KernelSetBonferroni => {
                KernelSet::tuned_by_bonferroni(points, kernel, &candidates, level)?
            }
            None => {
                let candidates = Some(&candidates[..]).filter(|list| !list.is_empty());
                KernelSet::tuned_by_split(points, kernel, candidates, level, study.seed)?
            }
        })
    }
}
