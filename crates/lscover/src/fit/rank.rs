//! Finds the columns that add nothing to the earlier ones, and inverts the rest of the triangle.

use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::{Accum, MatMut, MatRef, Par};
use serde::{Deserialize, Serialize};

use crate::data::centering::Centering;
use crate::kernels::householder::absorb_row;
use crate::kernels::vector::{add_scaled, dot, norm, vectorised};

/// Noise in the data, relative to a column's norm: enough for values saved with 15 digits.
const DATA_NOISE: f64 = 16.0 * f64::EPSILON;
/// A remainder below this share of a column's norm about the origin is taken for rounding, such as
/// that of a derived column saved to ten decimals. To fit it would cost so many digits that rounding
/// outward would widen the intervals. NIST's Filip, which has full rank, stays well above it.
const LEAST_REMAINDER: f64 = 3e-11;
/// Columns of the inverse whose products with the earlier ones are taken together.
const PANEL: usize = 64;

/// A design column that is a combination of earlier ones.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Alias {
    pub column: usize,
    pub combination: Vec<f64>,
    /// The norm below which the difference between the two was taken for rounding.
    pub noise: f64,
}

#[derive(Clone, Debug)]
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
        let root_weight = match &centering.absorbed {
            Some(absorbed) => absorbed.weights.iter().sum::<f64>().sqrt(),
            None if centering.intercept => triangle[0].abs(),
            None => 0.0,
        };
        vectorised(
            #[inline(always)]
            || {
                for j in 0..design {
                    let start = j - j % PANEL;
                    if j == start {
                        start_panel(&mut matrix, &mut norms, triangle, start);
                    }
                    for (i, entry) in entries.iter_mut().enumerate().take(j + 1).skip(start) {
                        *entry = triangle[i * columns + j];
                    }
                    if start == 0 {
                        norms[j] = norm(&entries[..=j]);
                    }
                    noises[j] = LEAST_REMAINDER * norms[j]
                        + DATA_NOISE * root_weight * centering.largest_shift(j);

                    let unit = unit(norms[j]);
                    let (earlier, rest) = matrix.split_at_mut(j * design);
                    let column = &mut rest[..=j];
                    for (i, earlier) in earlier.chunks_exact(design).enumerate().skip(start) {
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

/// Columns are taken at unit norm, since a ratio of two columns' units could overflow.
#[inline(always)]
fn unit(norm: f64) -> f64 {
    if norm >= f64::MIN_POSITIVE { norm } else { 1.0 }
}

/// Finds the norms of the panel's columns, and their combinations of the columns before it.
/// Folding an alias's row changes neither.
fn start_panel(inverse: &mut [f64], norms: &mut [f64], triangle: &[f64], start: usize) {
    if start == 0 {
        return;
    }
    let (design, width) = (norms.len(), PANEL.min(norms.len() - start));
    let triangle = MatRef::from_row_major_slice(triangle, design, triangle.len() / design);
    let mut panel = triangle.get(..start + width, start..start + width).to_owned();
    for j in 0..width {
        let column = panel.col_as_slice_mut(j);
        norms[start + j] = norm(&column[..=start + j]);
        column.iter_mut().for_each(|value| *value /= unit(norms[start + j]));
    }
    let inverse = MatMut::from_column_major_slice_mut(inverse, design, design);
    let (earlier, later) = inverse.subrows_mut(0, start).split_at_col_mut(start);
    let (upper, full) = (BlockStructure::TriangularUpper, BlockStructure::Rectangular);
    let (target, panel) = (later.subcols_mut(0, width), panel.subrows(0, start));
    matmul(target, full, Accum::Replace, earlier, upper, panel, full, 1.0, Par::Seq);
}

impl Alias {
    /// Whether a new design row, whose `x S⁻¹ xᵀ` is `new_leverage`, keeps this dependence.
    pub fn holds_for(&self, row: &[f64], new_leverage: f64) -> bool {
        let gap = row[self.column] - dot(&self.combination, row);
        gap.abs() <= self.noise * (1.0 + new_leverage.sqrt())
    }
}
