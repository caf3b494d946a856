//! Methods that give an interval once the new regressors are known.

use anyhow::Result;
use lscover::interval::Studentised;
use lscover::ranking::order_statistic;
use lscover_baselines::{gaussian_intervals, jackknife_plus};

use super::{Outcome, Trial};
use crate::method::Method;

impl Trial<'_> {
    pub(super) fn intervals(&self, method: Method, outcomes: &mut Vec<Outcome>) -> Result<()> {
        let (fit, fitted, fresh) = (self.fit, &self.fitted.rows, &self.fresh.rows);
        let mut studentised = Studentised::new(fit)?;
        if method == Method::Exact {
            studentised.push(fitted)?;
        }
        for &level in &self.cell.levels {
            let ends = match method {
                Method::JackknifePlus => jackknife_plus(fit, fitted, fresh, level)?,
                Method::Gaussian => gaussian_intervals(fit, fitted, fresh, level)?,
                _ => {
                    let intervals = studentised.intervals(fitted, level)?.predict(fresh)?;
                    intervals.iter().map(|interval| (interval.lower, interval.upper)).collect()
                }
            };
            let holds = |&(&(lower, upper), y): &(&(f64, f64), &f64)| (lower..=upper).contains(y);
            // Weighted as a cost is. At low levels jackknife+ can be empty.
            let cost = |(row, (lower, upper)): (usize, &(f64, f64))| match upper - lower {
                f64::INFINITY => f64::INFINITY,
                width => fresh.weight(row) * (width.max(0.0) / 2.0).powi(2),
            };
            let mut costs: Vec<f64> = ends.iter().enumerate().map(cost).collect();
            outcomes.push(Outcome {
                covered: ends.iter().zip(fresh.y()).filter(holds).count(),
                threshold: Some(order_statistic(&mut costs, ends.len().div_ceil(2))),
                set: None,
            });
        }
        Ok(())
    }
}
