//! Finds the columns that add nothing to the earlier ones, and inverts the rest of the triangle.

use serde::{Deserialize, Serialize};

use crate::kernels::householder::absorb_row;
use crate::kernels::tile::Centering;
use crate::kernels::vector::{add_scaled, dot, norm, vectorised};

/// Noise in the data, relative to a column's norm: enough for values saved with 15 digits.
const DATA_NOISE: f64 = 16.0 * f64::EPSILON;
/// Noise from factoring, relative to a column's norm about the origin.
const FACTOR_NOISE: f64 = 256.0 * f64::EPSILON;

/// A design column that is a combination of earlier ones.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Alias {
    pub column: usize,
    pub combination: Vec<f64>,
    /// The norm below which the difference between the two was taken for rounding.
    pub noise: f64,
}

pub(crate) struct Inverse {
    /// `R⁻¹` in column-major order, with zeros in the rows and columns of aliases.
    pub matrix: Vec<f64>,
    pub aliases: Vec<Alias>,
    /// The norm of each design column about the origin.
    pub norms: Vec<f64>,
    /// The square root of the largest variance inflation factor. It is at least `1/d` of the
    /// condition number of the columns scaled to unit norm, so units do not matter.
    pub condition: f64,
}

impl Inverse {
    /// Works through the columns in order, so that of several dependent ones the last is the
    /// alias. Folds each alias's row of `[R | QᵀY]` into the later rows.
    pub fn of(triangle: &mut [f64], centering: &Centering) -> Self {
        let (design, columns) = (centering.design(), centering.columns());
        let mut matrix = vec![0.0; design * design];
        let mut aliases = Vec::new();
        let mut norms = vec![0.0; design];
        let mut scratch = vec![0.0; 3 * design];
        let (noises, scratch) = scratch.split_at_mut(design);
        let (entries, inflations) = scratch.split_at_mut(design);
        let root_weight = if centering.intercept { triangle[0].abs() } else { 0.0 };
        vectorised(
            #[inline(always)]
            || {
                for j in 0..design {
                    for (i, entry) in entries[..=j].iter_mut().enumerate() {
                        *entry = triangle[i * columns + j];
                    }
                    norms[j] = norm(&entries[..=j]);
                    noises[j] = FACTOR_NOISE * norms[j]
                        + DATA_NOISE * root_weight * centering.column_origin(j).abs();

                    // At unit norm, since a ratio of two columns' units could overflow.
                    let unit = if norms[j] >= f64::MIN_POSITIVE { norms[j] } else { 1.0 };
                    let (earlier, rest) = matrix.split_at_mut(j * design);
                    let column = &mut rest[..=j];
                    for (i, earlier) in earlier.chunks_exact(design).enumerate() {
                        add_scaled(column, entries[i] / unit, &earlier[..=i]);
                    }
                    // A difference of large columns inherits their noise.
                    let inherited = column.iter().zip(&*noises).map(|(c, noise)| c.abs() * noise);
                    let noise = noises[j] + unit * inherited.sum::<f64>();
                    let remainder = entries[j];
                    if remainder.abs() <= noise {
                        let combination = column[..j].iter().map(|value| value * unit).collect();
                        aliases.push(Alias { column: j, combination, noise });
                        column.fill(0.0);
                        let mut row = triangle[j * columns..][..columns].to_vec();
                        triangle[j * columns..][..columns].fill(0.0);
                        absorb_row(triangle, &mut row, j + 1);
                        continue;
                    }
                    column[j] = -unit.recip();
                    let scale = -unit / remainder;
                    for ((value, inflation), norm) in
                        column.iter_mut().zip(&mut *inflations).zip(&norms)
                    {
                        *value *= scale;
                        *inflation += (*value * norm).powi(2);
                    }
                }
            },
        );
        let condition = inflations.iter().copied().fold(1.0, f64::max).sqrt();
        Self { matrix, aliases, norms, condition }
    }
}

impl Alias {
    /// Whether a new design row, whose `x S⁻¹ xᵀ` is `new_leverage`, keeps this dependence.
    pub fn holds_for(&self, row: &[f64], new_leverage: f64) -> bool {
        let gap = row[self.column] - dot(&self.combination, row);
        gap.abs() <= self.noise * (1.0 + new_leverage.sqrt())
    }
}
