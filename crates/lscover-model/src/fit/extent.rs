//! How far the fitted rows range, and how much their responses vary.

use lscover::data::OwnedRows;
use ndarray::{Array1, ArrayView2};

#[derive(Clone, Debug, Default)]
pub(crate) struct Extent {
    /// The least and the greatest cell of each variable.
    pub ranges: Vec<[f64; 2]>,
    /// The sum of the weights.
    pub weight: f64,
    means: Array1<f64>,
    /// The weighted squares of the responses about their means, all added up.
    pub squares: f64,
}

impl Extent {
    pub fn of_cells(cells: ArrayView2<'_, f64>) -> Self {
        let width = cells.ncols();
        let (mut least, mut most) = (vec![f64::INFINITY; width], vec![f64::NEG_INFINITY; width]);
        lscover::kernels::vectorised(
            #[inline(always)]
            || {
                for record in cells.as_slice().unwrap_or_default().chunks_exact(width) {
                    for ((&cell, least), most) in record.iter().zip(&mut least).zip(&mut most) {
                        // A missing cell fails both comparisons.
                        *least = if cell < *least { cell } else { *least };
                        *most = if cell > *most { cell } else { *most };
                    }
                }
            },
        );
        Self { ranges: least.into_iter().zip(most).map(Into::into).collect(), ..Self::default() }
    }

    pub fn measure_responses(&mut self, rows: &OwnedRows) {
        let weights = rows.weights.clone().unwrap_or_else(|| Array1::ones(rows.y.nrows()));
        self.weight = weights.sum();
        self.means = rows.y.columns().into_iter().map(|y| y.dot(&weights) / self.weight).collect();
        let responses = rows.y.columns().into_iter().zip(&self.means);
        self.squares =
            responses.map(|(y, mean)| y.mapv(|y| (y - mean).powi(2)).dot(&weights)).sum();
    }

    pub fn merge(mut self, other: Self) -> Self {
        for (own, [least, most]) in self.ranges.iter_mut().zip(other.ranges) {
            *own = [own[0].min(least), own[1].max(most)];
        }
        let (gap, share) = (other.means - &self.means, other.weight / (self.weight + other.weight));
        self.squares += other.squares + gap.dot(&gap) * self.weight * share;
        self.means.scaled_add(share, &gap);
        self.weight += other.weight;
        self
    }
}
