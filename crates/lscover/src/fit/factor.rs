//! What a batch of rows contributes to a fit, in a form that merges.

use serde::{Deserialize, Serialize};

use crate::data::centering::Centering;
use crate::data::rows::check_columns;
use crate::error::Input;
use crate::fit::gram::{Gram, Totals};
use crate::fit::rank::Inverse;
use crate::kernels::householder::{absorb, absorb_rows};
use crate::kernels::tile::{RowTile, halves, tiles};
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
    /// Left by the check of a Gram matrix, and good until the triangle changes.
    #[serde(skip)]
    pub(crate) inverse: Option<Inverse>,
}

impl QrFactor {
    /// Factors a batch, which may be empty or have fewer rows than columns, in `O(rows × d²)` time
    /// on all threads. Fails on a value that is not finite.
    pub fn new(rows: &Rows<'_>, intercept: bool) -> Result<Self> {
        check_width(rows)?;
        if rows.levels.is_some() {
            let reason = "a category is absorbed from all the rows at once, and not batch by batch";
            return Err(Error::Unproved { reason });
        }
        Self::about(Centering::around(rows, intercept), rows, 0.0)
    }

    /// The factor of the rows and of a ridge penalty. With the penalty in it, a Gram matrix may be
    /// well conditioned where that of the rows alone is not.
    pub(crate) fn about(centering: Centering, rows: &Rows<'_>, ridge: f64) -> Result<Self> {
        let factor = Self::from_gram(Gram::of(rows, &centering), centering, ridge);
        factor.or_else(|(centering, totals)| Self::from_reflections(centering, rows, totals, ridge))
    }

    /// Gives back the centering and the totals if this way would lose accuracy.
    pub(crate) fn from_gram(
        gram: Gram,
        centering: Centering,
        ridge: f64,
    ) -> Result<Self, (Centering, Totals)> {
        let totals = gram.totals;
        match gram.triangle(&centering, ridge) {
            Some((triangle, inverse)) => {
                Ok(Self::of_parts(centering, triangle, totals, Some(inverse)))
            }
            None => Err((centering, totals)),
        }
    }

    pub(crate) fn from_reflections(
        centering: Centering,
        rows: &Rows<'_>,
        totals: Totals,
        ridge: f64,
    ) -> Result<Self> {
        let triangle = by_reflections(rows, &centering);
        if !(all_finite(&triangle) && totals.response_squares.is_finite()) {
            return Err(rows.explain_non_finite());
        }
        let mut factor = Self::of_parts(centering, triangle, totals, None);
        factor.penalise(ridge);
        Ok(factor)
    }

    fn of_parts(
        centering: Centering,
        triangle: Vec<f64>,
        totals: Totals,
        inverse: Option<Inverse>,
    ) -> Self {
        let Totals { response_squares, rows, has_weight } = totals;
        let gram_condition = inverse.as_ref().map(|inverse| inverse.condition);
        Self { centering, triangle, response_squares, gram_condition, rows, has_weight, inverse }
    }

    /// Adds `ridge × ‖β‖²`, the intercept excepted.
    pub(crate) fn penalise(&mut self, ridge: f64) {
        if ridge > 0.0 {
            let (columns, first) =
                (self.centering.columns(), usize::from(self.centering.intercept));
            let mut penalty = vec![0.0; self.centering.features * columns];
            for (j, row) in penalty.chunks_exact_mut(columns).enumerate() {
                row[first + j] = ridge.sqrt();
            }
            self.absorb(&penalty);
        }
    }

    /// Adds the penalty on the effects of an absorbed category, if there is one.
    pub(crate) fn with_level_penalty(mut self) -> Self {
        let Centering { intercept, origin, absorbed, .. } = &self.centering;
        if let Some(absorbed) = absorbed.as_ref().filter(|absorbed| absorbed.ridge > 0.0) {
            let penalty = absorbed.penalty_rows(origin, *intercept);
            let rows = penalty.chunks_exact(self.centering.columns());
            let responses = rows.flat_map(|row| &row[self.centering.design()..]);
            self.response_squares += responses.map(|value| value * value).sum::<f64>();
            self.absorb(&penalty);
        }
        self
    }

    fn absorb(&mut self, rows: &[f64]) {
        self.inverse = None;
        absorb_rows(&mut self.triangle, rows, self.centering.columns());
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
        heavy.absorb(&light.triangle);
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

pub(crate) fn check_width(rows: &Rows<'_>) -> Result<()> {
    if rows.x.ncols() > MAX_COLUMNS {
        return Err(Error::TooManyColumns { limit: MAX_COLUMNS, found: rows.x.ncols() });
    }
    if rows.y.ncols() == 0 { Err(Error::NoResponse) } else { Ok(()) }
}

pub(crate) fn check_ridge(ridge: f64) -> Result<()> {
    if (0.0..f64::INFINITY).contains(&ridge) { Ok(()) } else { Err(Error::Ridge { found: ridge }) }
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
