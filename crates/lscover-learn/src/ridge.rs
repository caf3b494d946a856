//! Ridge regression at every penalty from one decomposition, and its errors on held-out rows.

use faer::linalg::solvers::Solve;
use faer::{Mat, MatRef, Side};
use lscover::Rows;

use crate::matrix::{beside, by_tiles, gram, least, mean, select_rows};
use crate::pilot::{FOLDS, Folds, weighed_rows};

/// A weighted design on its principal axes.
pub(crate) struct RidgePath {
    /// The weighted mean of each column, or zeros if there is no intercept.
    pub centre: Vec<f64>,
    /// One column an axis, the longest first.
    pub axes: Mat<f64>,
    /// The rows on those axes, each times the root of its weight. The intercept comes last.
    pub scores: Mat<f64>,
    /// The sum of squares of each column of `scores`.
    squares: Vec<f64>,
    root_weights: Vec<f64>,
    /// With groups: each fold's rows, their scores, and the products of the other rows' scores.
    grouped: Vec<(Vec<usize>, Mat<f64>, Mat<f64>)>,
}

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
        let mut centre = vec![0.0; columns];
        for (j, centre) in centre.iter_mut().enumerate() {
            let values = x.col_as_slice_mut(j);
            if intercept {
                *centre = values.iter().zip(weights).map(|(x, w)| x * w).sum::<f64>() / total;
            }
            values.iter_mut().zip(&root_weights).for_each(|(x, root)| *x = (*x - *centre) * root);
        }

        // The smaller of xᵀx and xxᵀ has the same eigenvalues.
        let wide = columns > rows;
        let (mut squares, vectors) =
            principal(&gram(if wide { x.transpose() } else { x.as_ref() }), negligible);
        let count = squares.len();
        let (axes, scores) = if wide {
            let scaled = |power: f64| {
                let factors: Vec<f64> = squares.iter().map(|square| square.powf(power)).collect();
                Mat::from_fn(rows, count, |i, j| vectors[(i, j)] * factors[j])
            };
            (x.transpose() * scaled(-0.5), scaled(0.5))
        } else {
            let scores = by_tiles(rows, count, |first, length| x.subrows(first, length) * &vectors);
            (vectors, scores)
        };
        drop(x);
        let constant = Mat::from_fn(rows, usize::from(intercept), |i, _| root_weights[i]);
        let scores = beside(&[scores.as_ref(), constant.as_ref()]);
        squares.extend(intercept.then_some(total));

        let fold = |fold| {
            let (others, rows) = folds.split(fold);
            let products = gram(select_rows(scores.as_ref(), &others).as_ref());
            let own = select_rows(scores.as_ref(), &rows);
            (rows, own, products)
        };
        let grouped = folds.groups.iter().flat_map(|_| (0..FOLDS).map(fold)).collect();
        Self { centre, axes, scores, squares, root_weights, grouped }
    }

    /// The coefficients of each column of `y` on the axes, then the intercept.
    pub fn coefficients(&self, y: MatRef<'_, f64>, penalty: f64) -> Mat<f64> {
        let weighted = Mat::from_fn(y.nrows(), y.ncols(), |i, j| y[(i, j)] * self.root_weights[i]);
        let products = self.scores.transpose() * weighted;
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
        let mut room = vec![1.0; y.nrows()];
        for j in 0..self.scores.ncols() {
            let factor = self.diagonal(j, penalty).recip();
            let scores = self.scores.col_as_slice(j);
            room.iter_mut().zip(scores).for_each(|(room, score)| *room -= score * score * factor);
        }
        room.iter_mut().for_each(|room| *room = room.max(1e-12));

        let mut errors = self.residuals(y, penalty);
        if self.grouped.is_empty() {
            for j in 0..y.ncols() {
                errors.col_as_slice_mut(j).iter_mut().zip(&room).for_each(|(e, room)| *e /= room);
            }
        }
        for (rows, scores, products) in &self.grouped {
            let mut products = products.clone();
            (0..self.axes.ncols()).for_each(|j| products[(j, j)] += penalty);
            let root = |i: usize| self.root_weights[rows[i]];
            let own = Mat::from_fn(rows.len(), y.ncols(), |i, j| errors[(rows[i], j)] * root(i));
            // Without a factor the penalty is lost in rounding, and must not be chosen.
            let shift = match products.llt(Side::Lower) {
                Ok(factor) => scores * factor.solve(scores.transpose() * own),
                Err(_) => Mat::full(rows.len(), y.ncols(), 1e9),
            };
            for (i, &row) in rows.iter().enumerate() {
                (0..y.ncols()).for_each(|j| errors[(row, j)] += shift[(i, j)] / root(i));
            }
        }
        HeldOut { errors, room }
    }

    /// The first of the penalties whose held-out errors have the least weighted sum of squares.
    pub fn best_penalty(&self, y: MatRef<'_, f64>, penalties: impl Iterator<Item = f64>) -> f64 {
        let loss = |penalty| {
            let errors = self.held_out(y, penalty).errors;
            let row = |(i, root): (usize, &f64)| errors.row(i).squared_norm_l2() * root * root;
            (mean(self.root_weights.iter().enumerate().map(row)), penalty)
        };
        least(penalties.map(loss)).1
    }

    /// Penalties from one that leaves almost no fit, down to one that shrinks almost nothing.
    pub fn all_penalties(&self) -> impl Iterator<Item = f64> + use<> {
        let squares = &self.squares[..self.axes.ncols()];
        let (most, fewest) = (*squares.first().unwrap_or(&1.0), *squares.last().unwrap_or(&1.0));
        std::iter::successors(Some(100.0 * most), |penalty| Some(penalty / 2.0))
            .take_while(move |&penalty| penalty > fewest / 1000.0)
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
    let penalty = path.best_penalty(y.as_ref(), path.all_penalties());
    (penalty * unit * unit * mean_weight).clamp(1e-300, 1e300)
}
