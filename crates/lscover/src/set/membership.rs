//! Whether a candidate is in the prediction set, in any dimension.

use crate::fit::QrFactor;
use crate::ranking::order_statistic;
use crate::score::block_spectrum::BlockSpectrum;
use crate::score::excess::Excess;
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
        let highest = |spectrum: &BlockSpectrum<'_>| {
            let (score, slack) = spectrum.weighted_cost(Excess::SET.stretched(rounding.up(1.0)));
            rounding.pad(score, slack)
        };
        let lowest = |spectrum: &BlockSpectrum<'_>| {
            if highest(spectrum).is_infinite() {
                return f64::INFINITY;
            }
            let (score, slack) = spectrum.weighted_cost(Excess::SET.stretched(rounding.down(1.0)));
            rounding.down((score.sqrt() - slack).max(0.0).powi(2))
        };
        let mut others = fit.map_blocks(&self.blocks, highest)?;
        let own = fit.map_blocks(&Blocks::from_sizes(*candidate, &[candidate.len()])?, lowest)?;
        Ok(own[0] <= order_statistic(&mut others, self.order))
    }
}
