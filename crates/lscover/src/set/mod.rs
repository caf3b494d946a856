//! The paper's prediction set: the candidates whose score is not among the largest.
//!
//! An observation's score, among the `N + 1`, is twice its cost at the fit without it less its cost
//! at the fit with it. The supremum of the cost over the set is itself a threshold.

mod plane;
mod supremum;

pub use plane::PlaneSet;

use crate::fit::QrFactor;
use crate::ranking::order_statistic;
use crate::score::block_spectrum::{BlockSpectrum, left_out_excess};
use crate::{Blocks, Error, Level, Model, Result, Rows};

/// Membership of the prediction set, in any dimension.
///
/// ```
/// use lscover::{Level, Model, Rows};
/// use lscover::set::PredictionSet;
/// use ndarray::{Array2, array};
///
/// let (x, y) = (Array2::zeros((4, 0)), array![0.0, 1.0, 2.0, 5.0]);
/// let rows = Rows::new(x.view(), y.view())?;
/// let set = PredictionSet::new(Model::default(), rows.into(), Level::new(0.8)?)?;
///
/// let (x, near, far) = (Array2::zeros((1, 0)), array![4.0], array![6.0]);
/// assert!(set.contains(&Rows::new(x.view(), near.view())?)?);
/// assert!(!set.contains(&Rows::new(x.view(), far.view())?)?);
/// # Ok::<(), lscover::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct PredictionSet<'a> {
    model: Model,
    blocks: Blocks<'a>,
    factor: QrFactor,
    order: usize,
}

impl<'a> PredictionSet<'a> {
    /// The set of these observations at `level`. Fails as [`Model::fit`] does.
    pub fn new(model: Model, blocks: Blocks<'a>, level: Level) -> Result<Self> {
        let factor = QrFactor::new(blocks.rows(), model.intercept)?;
        factor.clone().solve(model.ridge)?;
        Ok(Self { model, order: level.order(blocks.len()), blocks, factor })
    }

    /// Whether the one observation made of all the rows of `candidate` is in the set. Takes
    /// `O(N d²)` time. Fails if the candidate is empty, not finite or of another width.
    pub fn contains(&self, candidate: &Rows<'_>) -> Result<bool> {
        if candidate.is_empty() {
            return Err(Error::NoObservations);
        }
        let added = QrFactor::new(candidate, self.model.intercept)?;
        let fit = self.factor.clone().merge(added)?.solve(self.model.ridge)?;
        let rounding = fit.rounding;
        let highest = |spectrum: &BlockSpectrum| {
            let (score, slack) = spectrum.weighted_cost(|leverage| excess(rounding.up(leverage)));
            rounding.pad(score, slack)
        };
        let lowest = |spectrum: &BlockSpectrum| {
            if highest(spectrum).is_infinite() {
                return f64::INFINITY;
            }
            let (score, slack) = spectrum.weighted_cost(|leverage| excess(rounding.down(leverage)));
            rounding.down((score.sqrt() - slack).max(0.0).powi(2))
        };
        let mut others = fit.map_blocks(&self.blocks, highest)?;
        let own = fit.map_blocks(&Blocks::from_sizes(*candidate, &[candidate.len()])?, lowest)?;
        Ok(own[0] <= order_statistic(&mut others, self.order))
    }
}

/// Along a direction of leverage `λ` the score is the cost times `2 / (1 − λ)² − 1`, which is
/// `1 + λ × excess`.
fn excess(leverage: f64) -> f64 {
    2.0 * left_out_excess(leverage)
}
