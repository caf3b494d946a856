//! Exact full conformal intervals for one response, once the new regressors are known.
//!
//! With `t` a fitted row's studentised residual and `v` its coupling to the new row, the new score
//! is at most that row's while the new residual, over `√(1 + h)`, lies between `−t (√(1 + v²) + v)`
//! and `t (√(1 + v²) − v)`. These are the row's *reaches*. The interval ends at the `k`-th smallest
//! on each side, and a p-value counts the reaches that a residual stays within.

mod ends;
mod p_value;

pub use ends::{Intervals, WholeLine};
pub use p_value::IntervalTest;

use crate::data::OwnedRows;
use crate::data::rows::{check_columns, check_rows};
use crate::error::Input;
use crate::fit::Fit;
use crate::fit::workspace::Workspace;
use crate::kernels::tile::tiles;
use crate::{Certificate, Error, Result, Rows};

/// Gives back some of the rows that were fitted, from wherever they are kept.
pub trait RowSource: Sync {
    /// The rows at `indices`, in that order.
    fn fetch(&self, indices: &[usize]) -> Result<OwnedRows>;
}

impl RowSource for Rows<'_> {
    fn fetch(&self, indices: &[usize]) -> Result<OwnedRows> {
        if indices.iter().any(|&index| index >= self.len()) {
            return Err(Error::RowsChanged);
        }
        Ok(self.select(indices))
    }
}

/// The studentised residuals of the fitted rows, from which intervals and their p-values follow.
#[derive(Clone, Debug)]
pub struct Studentised {
    fit: Fit,
    terms: Vec<Term>,
}

/// One fitted row, rounded outward.
#[derive(Clone, Copy, Debug, Default)]
struct Term {
    /// `t = |r| / √(1 − λ)`; infinite at leverage 1.
    size: f64,
    /// `√(λ / (1 − λ))`, which no coupling exceeds.
    root_odds: f64,
}

impl Term {
    #[inline(always)]
    fn new(fit: &Fit, residual: f64, leverage: f64, root_weight: f64) -> Self {
        let rounding = &fit.rounding;
        let high = rounding.up(leverage);
        if high >= 1.0 {
            return Self { size: f64::INFINITY, root_odds: 0.0 };
        }
        let scale = (1.0 - high).recip();
        let root_odds = (high * scale).sqrt();
        let size = (residual.abs() + rounding.slack(leverage, root_weight)) * scale.sqrt();
        // The coupling's own error is folded into the size.
        Self { size: size * (1.0 + rounding.relative * (1.0 + root_odds) * scale), root_odds }
    }

    /// The least and the greatest reach for any new row whose `√(h / (1 + h))` is at most `pull`.
    #[inline(always)]
    fn bracket(self, pull: f64) -> (f64, f64) {
        let stretch = stretch(self.root_odds * pull);
        (self.size / stretch, self.size * stretch)
    }
}

/// `√(1 + v²) + |v|`, whose reciprocal is `√(1 + v²) − |v|` without the cancellation.
#[inline(always)]
fn stretch(coupling: f64) -> f64 {
    (1.0 + coupling * coupling).sqrt() + coupling.abs()
}

/// How far a row reaches below and above the prediction.
#[inline(always)]
fn reaches(size: f64, coupling: f64) -> (f64, f64) {
    let stretch = stretch(coupling);
    let (near, far) = (size / stretch, size * stretch);
    if coupling > 0.0 { (far, near) } else { (near, far) }
}

impl Studentised {
    /// Starts with no rows. Fails unless the fit has one response.
    pub fn new(fit: &Fit) -> Result<Self> {
        check_columns(Input::Y, 1, fit.centering.responses())?;
        Ok(Self { fit: fit.clone(), terms: Vec::new() })
    }

    /// Adds the next batch of the rows that went into the fit. All of them must be added.
    pub fn push(&mut self, rows: &Rows<'_>) -> Result<()> {
        let (fit, start) = (&self.fit, self.terms.len());
        fit.check_shape(rows)?;
        self.terms.resize(start + rows.len(), Term::default());
        fit.for_each_tile(rows, [&mut self.terms[start..]], |work, _, [terms]| {
            for (term, measured) in terms.iter_mut().zip(measure(fit, work)) {
                *term = measured;
            }
        });
        if self.terms[start..].iter().any(|term| term.size.is_nan()) {
            return Err(rows.explain_non_finite());
        }
        Ok(())
    }

    /// Adds the rows of `later`, which must have been made from the same fit.
    pub fn append(&mut self, later: Self) {
        self.terms.reserve_exact(self.fit.rows.saturating_sub(self.terms.len()));
        self.terms.extend(later.terms);
    }

    fn check_complete(&self) -> Result<()> {
        check_rows(Input::Y, self.fit.rows, self.terms.len())
    }

    /// Calls `visit` with the size and direction of each row at `indices`. The coupling of a row is
    /// the product of its direction with the new row's.
    fn visit_directions(
        &self,
        source: &dyn RowSource,
        indices: &[usize],
        mut visit: impl FnMut(f64, &[f64]),
    ) -> Result<()> {
        let (fit, mut work, mut direction) = (&self.fit, Workspace::default(), Vec::new());
        for indices in indices.chunks(4096) {
            let fetched = source.fetch(indices)?;
            let rows = fetched.view()?;
            fit.check_shape(&rows)?;
            check_rows(Input::X, indices.len(), rows.len())?;
            for (start, part) in tiles(&rows) {
                work.tile.load(&part, &fit.centering);
                work.whiten(fit);
                for (row, measured) in measure(fit, &mut work).into_iter().enumerate() {
                    let index = indices[start + row];
                    let term = self.terms[index];
                    let scale = (1.0 + term.root_odds.powi(2)).sqrt();
                    let slack = fit.rounding.slack(1.0, work.tile.root_weight(row)) * scale;
                    let allowed = slack + term.size * fit.rounding.relative * scale * scale;
                    let unchanged = (measured.size - term.size).abs() <= allowed;
                    if !unchanged {
                        return Err(Error::RowsChanged);
                    }
                    let signed = scale.copysign(work.tile.column(fit.centering.design())[row]);
                    work.whitened_row(row, &mut direction);
                    direction.iter_mut().for_each(|value| *value *= signed);
                    visit(term.size, &direction);
                }
            }
        }
        Ok(())
    }
}

fn measure(fit: &Fit, work: &mut Workspace) -> Vec<Term> {
    let mut leverages = vec![0.0; work.tile.rows()];
    work.subtract_fit(fit);
    work.leverages(fit, &mut leverages);
    let residuals = work.tile.column(fit.centering.design());
    let term = |row| Term::new(fit, residuals[row], leverages[row], work.tile.root_weight(row));
    (0..leverages.len()).map(term).collect()
}

/// A new row as the fitted ones see it.
struct Query {
    /// `√(1 + h)`.
    spread: f64,
    /// `√(h / (1 + h))`, rounded up: the length of the direction.
    pull: f64,
    /// How far the new residual may lie from the computed one.
    slack: f64,
}

impl Query {
    /// Leaves the direction of the whitened tile's `row` in `direction`. `None` outside the span.
    fn new(fit: &Fit, work: &Workspace, row: usize, direction: &mut Vec<f64>) -> Option<Self> {
        work.whitened_row(row, direction);
        let reach = crate::kernels::vector::dot(direction, direction);
        let spread = (1.0 + reach).sqrt();
        direction.iter_mut().for_each(|value| *value /= spread);
        let query = Self {
            spread: fit.rounding.up(spread),
            pull: fit.rounding.up(reach.sqrt() / spread).min(1.0),
            slack: fit.rounding.slack(reach, work.tile.root_weight(row)),
        };
        (reach.is_finite() && work.is_spanned(fit, row, reach)).then_some(query)
    }
}

impl Certificate {
    /// Prepares exact intervals. `rows` must be the single rows that were certified, with one
    /// response; if they have changed since, this fails.
    pub fn studentise(&self, rows: &Rows<'_>) -> Result<Studentised> {
        let (fit, scores) = (self.fit(), self.scores());
        let mut studentised = Studentised::new(fit)?;
        check_rows(Input::X, scores.costs.len(), rows.len())?;
        for (row, cost) in fit.costs(rows)?.into_iter().enumerate() {
            let slack = fit.rounding.slack(scores.leverages[row], rows.weight(row).sqrt());
            let (low, high) = (cost.min(scores.costs[row]), cost.max(scores.costs[row]));
            if high > fit.rounding.pad(low, slack) {
                return Err(Error::RowsChanged);
            }
        }
        studentised.push(rows)?;
        Ok(studentised)
    }
}
