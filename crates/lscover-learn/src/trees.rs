//! A sum of oblivious trees: each asks all its rows the same few questions.

use faer::Mat;
use lscover::kernels::vectorised;
use serde::{Deserialize, Serialize};

use crate::error::{Result, intact};

/// Asks whether a column is above a threshold. A missing value is not.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Split {
    pub column: usize,
    pub threshold: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Tree {
    pub splits: Vec<Split>,
    /// The answers, the first as the lowest bit, are the index of a row's leaf.
    pub leaves: Vec<f32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Trees(pub Vec<Tree>);

impl Trees {
    /// The sum of each row's leaves.
    pub fn predict(&self, x: &Mat<f64>) -> Vec<f64> {
        let (mut sums, mut leaves) = (vec![0.0; x.nrows()], vec![0_u32; x.nrows()]);
        vectorised(
            #[inline(always)]
            || {
                for tree in &self.0 {
                    leaves.fill(0);
                    for (bit, split) in tree.splits.iter().enumerate() {
                        for (leaf, value) in leaves.iter_mut().zip(x.col_as_slice(split.column)) {
                            *leaf |= u32::from(*value > split.threshold) << bit;
                        }
                    }
                    for (sum, &leaf) in sums.iter_mut().zip(&leaves) {
                        *sum += f64::from(tree.leaves[leaf as usize]);
                    }
                }
            },
        );
        sums
    }

    pub fn validate(&self, columns: usize) -> Result<()> {
        let sound = |tree: &Tree| {
            tree.splits.len() <= 16
                && tree.leaves.len() == 1 << tree.splits.len()
                && tree.leaves.iter().all(|leaf| leaf.is_finite())
                && tree.splits.iter().all(|split| split.column < columns)
        };
        intact("trees", self.0.iter().all(sound))
    }
}
