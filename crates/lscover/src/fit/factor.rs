//! What a batch of rows contributes to a fit, in a form that merges.

use serde::{Deserialize, Serialize};

use crate::data::rows::check_columns;
use crate::error::Input;
use crate::fit::gram::Gram;
use crate::kernels::householder::{absorb, absorb_rows};
use crate::kernels::tile::{Centering, RowTile, halves, tiles};
use crate::kernels::vector::all_finite;
use crate::{Error, Result, Rows};

/// The most regressors a fit may have. Memory grows with their square, and time with their cube.
pub const MAX_COLUMNS: usize = 5000;

/// The triangular factor of a batch: all that a fit needs of its rows, in `O(d²)` numbers.
///
/// ```
/// use lscover::fit::QrFactor;
/// use lscover::Rows;
/// use ndarray::array;
///
/// let (x, y) = (array![[0.0], [1.0], [2.0]], array![1.0, 3.0, 5.0]);
/// let rows = Rows::new(x.view(), y.view())?;
/// let (first, rest) = (rows.slice(0..1), rows.slice(1..3));
/// let fit = QrFactor::new(&first, true)?.merge(QrFactor::new(&rest, true)?)?.solve(0.0)?;
/// assert!((fit.coefficients()[(0, 0)] - 2.0).abs() < 1e-12);
/// # Ok::<(), lscover::Error>(())
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct QrFactor {
    pub(crate) centering: Centering,
    /// `[R | QᵀY]` in row-major order, for the design `QR` in the centering's coordinates.
    pub(crate) triangle: Vec<f64>,
    pub(crate) response_squares: f64,
    /// The worst condition number of a batch that went through its Gram matrix.
    pub(crate) gram_condition: Option<f64>,
    pub(crate) rows: usize,
    pub(crate) has_weight: bool,
}

impl QrFactor {
    /// Factors a batch, which may be empty or have fewer rows than columns, in `O(rows × d²)` time
    /// on all threads. Fails on a value that is not finite.
    pub fn new(rows: &Rows<'_>, intercept: bool) -> Result<Self> {
        if rows.x.ncols() > MAX_COLUMNS {
            return Err(Error::TooManyColumns { limit: MAX_COLUMNS, found: rows.x.ncols() });
        }
        if rows.y.ncols() == 0 {
            return Err(Error::NoResponse);
        }
        let centering = Centering::around(rows, intercept);
        let gram = Gram::of(rows, &centering);
        let response_squares = gram.response_squares;
        let (triangle, gram_condition) = match gram.triangle(rows, &centering) {
            Some((triangle, condition)) => (triangle, Some(condition)),
            None => (by_reflections(rows, &centering), None),
        };
        if !(all_finite(&triangle) && response_squares.is_finite()) {
            return Err(rows.explain_non_finite());
        }
        let has_weight = (0..rows.len()).any(|row| rows.weight(row) > 0.0);
        Ok(Self {
            centering,
            triangle,
            response_squares,
            gram_condition,
            rows: rows.len(),
            has_weight,
        })
    }

    /// The factor of both batches. Fails if their columns differ.
    pub fn merge(self, other: Self) -> Result<Self> {
        check_columns(Input::X, self.centering.features, other.centering.features)?;
        check_columns(Input::Y, self.centering.responses(), other.centering.responses())?;
        if self.centering.intercept != other.centering.intercept {
            return Err(Error::InterceptMismatch);
        }
        // The heavier batch's origin is the nearer to the common mean.
        let swap = self.centering.intercept && other.triangle[0].abs() > self.triangle[0].abs();
        let (mut heavy, mut light) = if swap { (other, self) } else { (self, other) };
        if heavy.centering.intercept {
            light.move_origin(&heavy.centering.origin);
        }
        absorb_rows(&mut heavy.triangle, &light.triangle, heavy.centering.columns());
        heavy.response_squares += light.response_squares;
        heavy.gram_condition =
            heavy.gram_condition.into_iter().chain(light.gram_condition).reduce(f64::max);
        heavy.rows += light.rows;
        heavy.has_weight |= light.has_weight;
        Ok(heavy)
    }

    /// A shift adds a multiple of the intercept's column, so only the first row changes.
    fn move_origin(&mut self, origin: &[f64]) {
        let root_weight = self.triangle[0];
        for (j, (old, new)) in self.centering.origin.iter_mut().zip(origin).enumerate() {
            let before = self.triangle[j + 1];
            let after = before + root_weight * (*old - new);
            if j >= self.centering.features {
                let about_mean = (self.response_squares - before * before).max(0.0);
                self.response_squares = about_mean + after * after;
            }
            (self.triangle[j + 1], *old) = (after, *new);
        }
    }

    /// The number of rows behind this factor.
    pub fn rows(&self) -> usize {
        self.rows
    }
}

fn by_reflections(rows: &Rows<'_>, centering: &Centering) -> Vec<f64> {
    let columns = centering.columns();
    if let Some((first, second)) = halves(rows, columns) {
        let (mut first, second) = rayon::join(
            || by_reflections(&first, centering),
            || by_reflections(&second, centering),
        );
        absorb_rows(&mut first, &second, columns);
        return first;
    }
    let mut triangle = vec![0.0; centering.design() * columns];
    let mut tile = RowTile::default();
    for (_, part) in tiles(rows) {
        tile.load(&part, centering);
        absorb(&mut triangle, &mut tile);
    }
    triangle
}

#[cfg(test)]
mod tests {
    use ndarray::{Array1, Array2};

    use super::*;

    /// Two columns that differ by `gap`, and a response that is their exact combination.
    fn solve_with_gap(gap: f64) -> (Option<f64>, f64) {
        let x = Array2::from_shape_fn((500, 2), |(i, j)| {
            (i % 17) as f64 + j as f64 * gap * (i % 5) as f64
        });
        let y: Array1<f64> = x.rows().into_iter().map(|row| row[0] + 2.0 * row[1]).collect();
        let factor = QrFactor::new(&Rows::new(x.view(), y.view()).unwrap(), true).unwrap();
        let condition = factor.gram_condition;
        (condition, (factor.solve(0.0).unwrap().coefficients()[(1, 0)] - 2.0).abs())
    }

    #[test]
    fn the_gram_matrix_serves_just_inside_the_switch() {
        let (condition, error) = solve_with_gap(1.0 / 16.0);
        assert!(condition.unwrap() > 50.0);
        assert!(error < 1e-10, "{error}");
    }

    #[test]
    fn reflections_serve_outside_the_switch() {
        let (condition, error) = solve_with_gap(1.0 / 32.0);
        assert_eq!(condition, None);
        assert!(error < 1e-12, "{error}");
        // The normal equations would keep one digit here.
        let (_, error) = solve_with_gap(1.0 / 8_388_608.0);
        assert!(error < 1e-6, "{error}");
    }

    /// Each column is far from the span of the earlier ones, yet together they are nearly dependent.
    #[test]
    fn reflections_serve_where_no_single_pivot_is_small() {
        let x = Array2::from_shape_fn((14, 14), |(i, j)| {
            [-1.0, 1.0, 0.0][(i >= j) as usize + (i > j) as usize]
        });
        let rows = Rows::new(x.view(), x.column(0)).unwrap();
        assert_eq!(QrFactor::new(&rows, false).unwrap().gram_condition, None);
    }

    #[test]
    fn a_category_that_a_batch_lacks_keeps_it_on_the_fast_path() {
        let x = Array2::from_shape_fn((20, 3), |(i, j)| [i, 0, i * i % 7][j] as f64);
        let rows = Rows::new(x.view(), x.column(1)).unwrap();
        assert!(QrFactor::new(&rows, true).unwrap().gram_condition.is_some());
    }
}
