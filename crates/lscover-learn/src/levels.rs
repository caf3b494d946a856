//! A category as numbers: an indicator for each common level, and a shrunken effect for every level.

use std::cmp::Reverse;

use faer::ColRef;
use serde::{Deserialize, Serialize};

use crate::error::{Result, intact, moderate};
use crate::matrix::{least, mean, moments};
use crate::pilot::{FOLDS, Input, Sample};

/// The commonest levels of all the categories get an indicator, up to this many.
const MAX_INDICATORS: usize = 400;

/// The coding of one category.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Levels {
    /// How many levels the pilot has. That code is an unseen level, and the next a missing one.
    levels: usize,
    /// The codes that have an indicator, in increasing order.
    indicated: Vec<usize>,
    /// Each code's shrunken mean response. It puts the levels in order for the trees.
    pub effects: Option<Vec<f64>>,
    /// Whether some of the pilot's levels lack an indicator. Their effects are then a smooth feature.
    has_rare: bool,
}

impl Levels {
    /// A coding with no columns yet.
    pub fn bare(levels: usize) -> Self {
        Self { levels, indicated: Vec::new(), effects: None, has_rare: false }
    }

    /// Codes each category, which comes with its column in the sample. Returns the sample's own
    /// effects, each from the other folds alone, for those categories that have effects.
    pub fn fit_all(mut all: Vec<(usize, &mut Self)>, sample: &Sample, y: &[f64]) -> Vec<Vec<f64>> {
        let codes: Vec<_> = all.iter().map(|(j, levels)| levels.codes(sample.x.col(*j))).collect();
        let mut seen = Vec::new();
        for (category, codes) in codes.iter().enumerate() {
            let mut codes = codes.clone();
            codes.sort_unstable();
            seen.extend(
                codes.chunk_by(usize::eq).map(|run| (Reverse(run.len()), category, run[0])),
            );
        }
        seen.sort_unstable();
        for (rank, (Reverse(count), category, code)) in seen.into_iter().enumerate() {
            // A level with one row looks like an unseen one, and so shows how well those are predicted.
            if rank < MAX_INDICATORS && count > 1 {
                all[category].1.indicated.push(code);
            } else {
                all[category].1.has_rare = true;
            }
        }
        let mut held_out = Vec::new();
        for ((_, coding), codes) in all.into_iter().zip(codes) {
            coding.indicated.sort_unstable();
            if coding.levels > 2 || coding.has_rare {
                let (effects, folded) = level_effects(&codes, coding.levels + 2, y, sample);
                coding.effects = Some(effects);
                held_out.push(folded);
            }
        }
        held_out
    }

    /// The indicators; and, if there are rare levels, the given effects of the rows that have those.
    ///
    /// Beside an indicator, an effect from the other folds would give away the mean of the row's own.
    pub fn terms(
        &self,
        cells: ColRef<'_, f64>,
        effects: Option<ColRef<'_, f64>>,
    ) -> [Vec<Vec<f64>>; 2] {
        let codes = self.codes(cells);
        let mut indicators = vec![vec![0.0; codes.len()]; self.indicated.len()];
        let mut rare = effects.filter(|_| self.has_rare).map(|e| Vec::from_iter(e.iter().copied()));
        for (row, code) in codes.iter().enumerate() {
            if let Ok(at) = self.indicated.binary_search(code) {
                indicators[at][row] = 1.0;
                rare.iter_mut().for_each(|effects| effects[row] = 0.0);
            }
        }
        [indicators, Vec::from_iter(rare)]
    }

    pub fn effects(&self, cells: ColRef<'_, f64>) -> Option<Vec<f64>> {
        let effects = self.effects.as_ref()?;
        Some(self.codes(cells).into_iter().map(|code| effects[code]).collect())
    }

    pub fn validate(&self, input: Input) -> Result<()> {
        let fits = |effects: &Vec<f64>| {
            effects.len().checked_sub(2) == Some(self.levels) && moderate(effects)
        };
        let same = input == Input::Category { levels: self.levels };
        intact("levels", same && self.effects.as_ref().is_none_or(fits))
    }

    fn codes(&self, cells: ColRef<'_, f64>) -> Vec<usize> {
        let missing = self.levels.saturating_add(1);
        let code =
            |&cell: &f64| if cell.is_nan() { missing } else { (cell as usize).min(self.levels) };
        cells.iter().map(code).collect()
    }
}

/// Each code's mean response, shrunk as far as cross-validation likes, from all the rows; and each row's, from the other
/// folds. Both are in units of the standard deviation of the responses.
fn level_effects(
    codes: &[usize],
    count: usize,
    y: &[f64],
    sample: &Sample,
) -> (Vec<f64>, Vec<f64>) {
    let unit = moments(y).1.max(1e-9);
    let totals = |without: usize| {
        let mut totals = vec![(0.0, 0.0); count];
        for row in (0..y.len()).filter(|&row| sample.folds.of_row[row] != without) {
            totals[codes[row]].0 += sample.weights[row] * y[row] / unit;
            totals[codes[row]].1 += sample.weights[row];
        }
        totals
    };
    let by_fold: Vec<_> = (0..FOLDS).map(totals).collect();
    let shrunk = |(sum, weight): (f64, f64), shrinkage: f64| sum / (weight + shrinkage);
    let held_out = |shrinkage: f64| -> Vec<f64> {
        let rows = codes.iter().zip(&sample.folds.of_row);
        rows.map(|(&code, &fold)| shrunk(by_fold[fold][code], shrinkage)).collect()
    };
    let loss = |shrinkage: f64| {
        let errors = held_out(shrinkage).into_iter().zip(y).map(|(effect, y)| y / unit - effect);
        (mean(errors.map(|error| error * error)), shrinkage)
    };
    let shrinkage = least([30.0, 10.0, 3.0, 1.0, 0.3].map(loss)).1;
    (totals(FOLDS).into_iter().map(|total| shrunk(total, shrinkage)).collect(), held_out(shrinkage))
}
