//! Ridge regression at every penalty from one decomposition, and its errors on held-out rows.

use faer::linalg::solvers::Solve;
use faer::{ColMut, ColRef, Mat, MatRef, RowRef, Side, unzip, zip};
use lscover::Rows;
use rayon::prelude::*;

use crate::matrix::{
    beside, by_tiles, column, gram, least, mean, row_squares, scale_columns, select_rows,
};
use crate::pilot::{FOLDS, Folds, weighed_rows};

/// A weighted design on its principal axes.
pub(crate) struct RidgePath {
    /// The weighted mean of each column, or zeros if there is no intercept.
    pub centre: Vec<f64>,
    /// One column an axis, the longest first.
    pub axes: Mat<f64>,
    /// The rows on those axes, each times the root of its weight. The intercept comes last.
    pub scores: Mat<f64>,
    /// Each row's squared distance from the axes that were kept.
    pub dropped: Vec<f64>,
    /// The sum of squares of each column of `scores`.
    squares: Vec<f64>,
    root_weights: Vec<f64>,
    /// With groups: each fold's rows, their scores, and the products of the other rows' scores.
    grouped: Vec<Fold>,
}

type Fold = (Vec<usize>, Mat<f64>, Mat<f64>);

/// What a fit that left each row out makes of it.
pub(crate) struct HeldOut {
    /// The response less its prediction, one column a response.
    pub errors: Mat<f64>,
    /// Each row's `1 − leverage` in the fit to all the rows.
    pub room: Vec<f64>,
}

impl RidgePath {
    /// Axes whose sum of squares is below `negligible` are dropped.
    pub fn new(
        mut x: Mat<f64>,
        weights: &[f64],
        intercept: bool,
        folds: &Folds,
        negligible: f64,
    ) -> Self {
        let (rows, columns) = x.shape();
        let total = weights.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        let root_weights: Vec<f64> = weights.iter().map(|weight| weight.sqrt()).collect();
        let centre_column = |mut values: ColMut<'_, f64>| {
            let sum = if intercept { RowRef::from_slice(weights) * values.as_ref() } else { 0.0 };
            let centre = sum / total;
            zip!(&mut values, ColRef::from_slice(&root_weights))
                .for_each(|unzip!(x, root)| *x = (*x - centre) * root);
            centre
        };
        let centre =
            x.col_iter_mut().collect::<Vec<_>>().into_par_iter().map(centre_column).collect();

        // The smaller of xᵀx and xxᵀ has the same eigenvalues.
        let wide = columns > rows;
        let (mut squares, vectors) =
            principal(&gram(if wide { x.transpose() } else { x.as_ref() }), negligible);
        let count = squares.len();
        let scaled = |power: f64| {
            let factors: Vec<f64> = squares.iter().map(|square| square.powf(power)).collect();
            scale_columns(vectors.as_ref(), &factors)
        };
        let axes = if wide { x.transpose() * scaled(-0.5) } else { vectors };
        let scores = by_tiles(rows, count + usize::from(intercept), |first, length| {
            let constant =
                column(&root_weights[first..][..length]).subcols(0, usize::from(intercept));
            beside(&[(x.subrows(first, length) * &axes).as_ref(), constant])
        });
        let (whole, kept) =
            rayon::join(|| row_squares(x.as_ref()), || row_squares(scores.subcols(0, count)));
        let dropped = (0..rows).map(|i| (whole[i] - kept[i]) / weights[i]).collect();
        squares.extend(intercept.then_some(total));

        let fold = |fold| {
            let (others, rows) = folds.split(fold);
            let products = gram(select_rows(scores.as_ref(), &others).as_ref());
            let own = select_rows(scores.as_ref(), &rows);
            (rows, own, products)
        };
        let grouped = folds.groups.iter().flat_map(|_| (0..FOLDS).map(fold)).collect();
        Self { centre, axes, scores, dropped, squares, root_weights, grouped }
    }

    /// The coefficients of each column of `y` on the axes, then the intercept.
    pub fn coefficients(&self, y: MatRef<'_, f64>, penalty: f64) -> Mat<f64> {
        let products = self.products(y);
        Mat::from_fn(products.nrows(), y.ncols(), |i, j| {
            products[(i, j)] / self.diagonal(i, penalty)
        })
    }

    /// `y` less its fit to all the rows.
    pub fn residuals(&self, y: MatRef<'_, f64>, penalty: f64) -> Mat<f64> {
        let fit = &self.scores * self.coefficients(y, penalty);
        Mat::from_fn(y.nrows(), y.ncols(), |i, j| y[(i, j)] - fit[(i, j)] / self.root_weights[i])
    }

    /// The errors when each row is left out in turn, or with groups each fold.
    pub fn held_out(&self, y: MatRef<'_, f64>, penalty: f64) -> HeldOut {
        self.held_out_at_each(y, &[penalty]).remove(0)
    }

    /// One pass over the scores serves all the penalties.
    fn held_out_at_each(&self, y: MatRef<'_, f64>, penalties: &[f64]) -> Vec<HeldOut> {
        let ((rows, responses), count) = (y.shape(), penalties.len());
        let products = self.products(y);
        let shrinkage =
            Mat::from_fn(products.nrows(), count, |j, k| self.diagonal(j, penalties[k]).recip());
        let coefficients = Mat::from_fn(products.nrows(), count * responses, |j, k| {
            products[(j, k % responses)] * shrinkage[(j, k / responses)]
        });
        let found = by_tiles(rows, count * (1 + responses), |first, length| {
            let scores = self.scores.subrows(first, length);
            let mut squares = scores.to_owned();
            for j in 0..squares.ncols() {
                squares.col_as_slice_mut(j).iter_mut().for_each(|score| *score *= *score);
            }
            beside(&[(squares * &shrinkage).as_ref(), (scores * &coefficients).as_ref()])
        });
        let at = |k: usize| {
            let room: Vec<f64> =
                found.col(k).iter().map(|leverage| (1.0 - leverage).max(1e-12)).collect();
            let mut errors = Mat::from_fn(rows, responses, |i, j| {
                let residual =
                    y[(i, j)] - found[(i, count + k * responses + j)] / self.root_weights[i];
                if self.grouped.is_empty() { residual / room[i] } else { residual }
            });
            self.leave_out_folds(&mut errors, penalties[k]);
            HeldOut { errors, room }
        };
        (0..count).into_par_iter().map(at).collect()
    }

    /// Turns residuals into the errors of the fits that leave out each fold of groups.
    fn leave_out_folds(&self, errors: &mut Mat<f64>, penalty: f64) {
        let responses = errors.ncols();
        for (rows, scores, products) in &self.grouped {
            let mut products = products.clone();
            (0..self.axes.ncols()).for_each(|j| products[(j, j)] += penalty);
            let root = |i: usize| self.root_weights[rows[i]];
            let own = Mat::from_fn(rows.len(), responses, |i, j| errors[(rows[i], j)] * root(i));
            // Without a factor the penalty is lost in rounding, and must not be chosen.
            let shift = match products.llt(Side::Lower) {
                Ok(factor) => scores * factor.solve(scores.transpose() * own),
                Err(_) => Mat::full(rows.len(), responses, 1e9),
            };
            for (i, &row) in rows.iter().enumerate() {
                (0..responses).for_each(|j| errors[(row, j)] += shift[(i, j)] / root(i));
            }
        }
    }

    /// The first of the penalties whose held-out errors have the least weighted sum of squares.
    pub fn best_penalty(&self, y: MatRef<'_, f64>, penalties: &[f64]) -> f64 {
        let loss = |held_out: HeldOut| {
            let squares = row_squares(held_out.errors.as_ref());
            mean(squares.iter().zip(&self.root_weights).map(|(square, root)| square * root * root))
        };
        *least(self.held_out_at_each(y, penalties).into_iter().map(loss).zip(penalties)).1
    }

    /// Penalties from one that leaves almost no fit, down to one that shrinks almost nothing.
    pub fn all_penalties(&self) -> Vec<f64> {
        let squares = &self.squares[..self.axes.ncols()];
        let (most, fewest) = (*squares.first().unwrap_or(&1.0), *squares.last().unwrap_or(&1.0));
        std::iter::successors(Some(100.0 * most), |penalty| Some(penalty / 2.0))
            .take_while(move |&penalty| penalty > fewest / 1000.0)
            .collect()
    }

    fn products(&self, y: MatRef<'_, f64>) -> Mat<f64> {
        self.scores.transpose() * (ColRef::from_slice(&self.root_weights).as_diagonal() * y)
    }

    fn diagonal(&self, j: usize, penalty: f64) -> f64 {
        self.squares[j] + if j < self.axes.ncols() { penalty } else { 0.0 }
    }
}

/// The eigenvalues that stand clear of `negligible` and of rounding, largest first, and their vectors.
fn principal(products: &Mat<f64>, negligible: f64) -> (Vec<f64>, Mat<f64>) {
    let size = products.nrows();
    let Some(eigen) = (size > 0).then(|| products.self_adjoint_eigen(Side::Lower).ok()).flatten()
    else {
        return (Vec::new(), Mat::zeros(size, 0));
    };
    let values = eigen.S().column_vector();
    let floor = negligible.max(values[size - 1] * 1e-14).max(1e-200);
    let kept: Vec<f64> = values.iter().rev().copied().take_while(|&value| value > floor).collect();
    let vectors = eigen.U().reverse_cols().subcols(0, kept.len()).to_owned();
    (kept, vectors)
}

/// The positive ridge penalty that predicts the pilot best when each row is left out in turn, or
/// with `groups`, each quarter of the groups. Rows that teach nothing give 1.
pub fn choose_ridge(pilot: &Rows<'_>, intercept: bool, groups: Option<&[u32]>) -> f64 {
    let (rows, weights, mean_weight) = weighed_rows(pilot);
    // Dividing by the largest value keeps the squares within range.
    let scaled = |values: ndarray::ArrayView2<'_, f64>| {
        let part = Mat::from_fn(rows.len(), values.ncols(), |i, j| values[(rows[i], j)]);
        let unit = part.norm_max().max(1e-300);
        (part / unit, unit)
    };
    let ((x, unit), (y, _)) = (scaled(pilot.x()), scaled(pilot.y()));
    if rows.len() < 3 || !x.is_all_finite() || !y.is_all_finite() {
        return 1.0;
    }
    let folds = Folds::new(&rows, groups);
    let path = RidgePath::new(x, &weights, intercept, &folds, 0.0);
    let penalty = path.best_penalty(y.as_ref(), &path.all_penalties());
    (penalty * unit * unit * mean_weight).clamp(1e-300, 1e300)
}
