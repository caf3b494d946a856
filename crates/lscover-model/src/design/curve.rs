//! Polynomials and splines: several design columns from one number.

use ndarray::{Array1, Array2, ArrayView1, s};
use serde::{Deserialize, Serialize};

/// The highest degree of a polynomial or a spline.
pub(crate) const MAX_DEGREE: usize = 20;
/// The most knots of a spline.
pub(crate) const MAX_KNOTS: usize = 500;

/// A curve as a formula asks for it. What it leaves open comes from the rows.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum CurveRequest {
    Given(Curve),
    Orthogonal {
        degree: usize,
    },
    /// A B-spline with one or both of its bounds left open.
    BSpline {
        degree: usize,
        knots: Vec<f64>,
        bounds: [Option<f64>; 2],
    },
    /// A natural spline whose knots the pilot chooses.
    Smooth,
}

/// A basis of functions of one number. None of them holds the constant.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Curve {
    /// `x, x², …`
    Powers { degree: usize },
    /// `scales[k + 1] p[k + 1] = (x − centres[k]) p[k] − scales[k] p[k − 1]`, with `p[0] = 1 / scales[0]`.
    Orthogonal { centres: Vec<f64>, scales: Vec<f64> },
    /// The knots include both bounds, beyond which the outer pieces go on.
    BSpline { degree: usize, knots: Vec<f64> },
    /// Cubic between the knots and straight beyond. Each function is 1 at one knot and 0 at the rest.
    Natural { knots: Vec<f64> },
}

impl CurveRequest {
    /// Settles the curve on these values. `None` if too few of them differ.
    pub fn settle(&self, mut values: Vec<f64>) -> Option<Curve> {
        values.sort_unstable_by(f64::total_cmp);
        let curve = match self {
            Self::Given(curve) => curve.clone(),
            Self::Orthogonal { degree } => {
                values.chunk_by(|a, b| a == b).nth(*degree)?;
                orthogonal(Array1::from(values), *degree)
            }
            Self::BSpline { degree, knots, bounds } => {
                let (least, most) = (*values.first()?, *values.last()?);
                // Where a knot lies beyond the rows, any bound beyond the knot gives the same fit.
                let margin = (most - least).max(1.0);
                let low = knots.first().filter(|&&k| k <= least).map_or(least, |k| k - margin);
                let high = knots.last().filter(|&&k| k >= most).map_or(most, |k| k + margin);
                let [low, high] = [bounds[0].unwrap_or(low), bounds[1].unwrap_or(high)];
                Curve::BSpline { degree: *degree, knots: [&[low], &knots[..], &[high]].concat() }
            }
            Self::Smooth => smooth(&values),
        };
        curve.is_valid().then_some(curve)
    }
}

/// Stieltjes' procedure, which gives the columns of R's `poly`.
fn orthogonal(x: Array1<f64>, degree: usize) -> Curve {
    let (mut centres, mut scales) = (Vec::new(), vec![(x.len() as f64).sqrt()]);
    let mut before = Array1::zeros(x.len());
    let mut current = Array1::from_elem(x.len(), scales[0].recip());
    for k in 0..degree {
        centres.push((&x * &current).dot(&current));
        let next = (&x - centres[k]) * &current - scales[k] * &before;
        scales.push(next.dot(&next).sqrt());
        before = std::mem::replace(&mut current, next / scales[k + 1]);
    }
    Curve::Orthogonal { centres, scales }
}

/// Knots at quantiles of the sorted values, more of them as there are more values.
fn smooth(sorted: &[f64]) -> Curve {
    let count = ((sorted.len() as f64).cbrt() as usize).clamp(3, 12);
    let share = |knot: usize| 0.025 + 0.95 * knot as f64 / (count - 1) as f64;
    let quantile = |knot| sorted.get((share(knot) * sorted.len() as f64) as usize).copied();
    let mut knots: Vec<f64> = (0..count).filter_map(quantile).collect();
    knots.dedup();
    if knots.len() < 2 { Curve::Powers { degree: 1 } } else { Curve::Natural { knots } }
}

impl Curve {
    pub fn is_valid(&self) -> bool {
        let has_degree = |degree: &usize| (1..=MAX_DEGREE).contains(degree);
        let has_knots = |knots: &[f64]| {
            (2..=MAX_KNOTS).contains(&knots.len())
                && knots.is_sorted_by(|a, b| a < b && (b - a).is_finite())
        };
        match self {
            Self::Powers { degree } => has_degree(degree),
            Self::Orthogonal { centres, scales } => {
                has_degree(&centres.len())
                    && scales.len() == centres.len() + 1
                    && scales.iter().all(|scale| scale.is_normal())
            }
            Self::BSpline { degree, knots } => has_degree(degree) && has_knots(knots),
            Self::Natural { knots } => has_knots(knots),
        }
    }

    pub fn width(&self) -> usize {
        match self {
            Self::Powers { degree } => *degree,
            Self::Orthogonal { centres, .. } => centres.len(),
            Self::BSpline { degree, knots } => knots.len() + degree - 2,
            Self::Natural { knots } => knots.len() - 1,
        }
    }

    /// A row for each value, and a column for each function.
    pub fn evaluate(&self, values: ArrayView1<'_, f64>) -> Array2<f64> {
        // Column 0 is the function that the constant makes needless.
        let mut basis = Array2::zeros((values.len(), self.width() + 1));
        let bends =
            if let Self::Natural { knots } = self { bends(knots) } else { Default::default() };
        for (mut row, &x) in basis.rows_mut().into_iter().zip(values) {
            let row = row.as_slice_mut().expect("a row of a row-major array");
            match self {
                Self::Powers { degree } => (1..=*degree).for_each(|k| row[k] = x.powi(k as i32)),
                Self::Orthogonal { centres, scales } => {
                    row[0] = scales[0].recip();
                    for (k, centre) in centres.iter().enumerate() {
                        let before = if k == 0 { 0.0 } else { scales[k] * row[k - 1] };
                        row[k + 1] = ((x - centre) * row[k] - before) / scales[k + 1];
                    }
                }
                Self::BSpline { degree, knots } => b_splines(row, x, *degree, knots),
                Self::Natural { knots } => natural_splines(row, x, knots, &bends),
            }
        }
        basis.slice_move(s![.., 1..])
    }
}

/// The piece between two knots that holds `x`, or the nearest one.
fn piece(knots: &[f64], x: f64) -> usize {
    knots[1..knots.len() - 1].partition_point(|&knot| knot <= x)
}

/// The recurrence of Cox and de Boor, with the bounds repeated.
fn b_splines(row: &mut [f64], x: f64, degree: usize, knots: &[f64]) {
    let piece = piece(knots, x);
    let active = &mut row[piece..=piece + degree];
    active[0] = 1.0;
    for order in 1..=degree {
        let mut carried = 0.0;
        for (j, value) in active[..order].iter_mut().enumerate() {
            let right = knots[(piece + j + 1).min(knots.len() - 1)];
            let left = knots[(piece + j + 1).saturating_sub(order)];
            let share = *value / (right - left);
            (*value, carried) = (carried + (right - x) * share, (x - left) * share);
        }
        active[order] = carried;
    }
}

/// The second derivative at each knot (a row) of each natural spline (a column). The slope must
/// be continuous at the inner knots, which is a tridiagonal system.
fn bends(knots: &[f64]) -> Array2<f64> {
    let count = knots.len();
    let gap = |k: usize| knots[k + 1] - knots[k];
    let (mut bends, mut above) = (Array2::zeros((count, count)), vec![0.0; count]);
    for k in 1..count - 1 {
        let mut right = -gap(k - 1) * &bends.row(k - 1);
        right[k - 1] += 6.0 / gap(k - 1);
        right[k] -= 6.0 / gap(k - 1) + 6.0 / gap(k);
        right[k + 1] += 6.0 / gap(k);
        let pivot = 2.0 * (gap(k - 1) + gap(k)) - gap(k - 1) * above[k - 1];
        above[k] = gap(k) / pivot;
        bends.row_mut(k).assign(&(right / pivot));
    }
    for k in (1..count - 1).rev() {
        let next = bends.row(k + 1).to_owned();
        bends.row_mut(k).scaled_add(-above[k], &next);
    }
    bends
}

fn natural_splines(row: &mut [f64], x: f64, knots: &[f64], bends: &Array2<f64>) {
    let k = piece(knots, x);
    let gap = knots[k + 1] - knots[k];
    let along = (x - knots[k]) / gap;
    // t³ − t within the piece, and its tangent outside.
    let cubic = |t: f64| {
        let inside = t.clamp(0.0, 1.0);
        gap * gap / 6.0 * (inside.powi(3) + 3.0 * inside * inside * (t - inside) - t)
    };
    let (left, right) = (cubic(1.0 - along), cubic(along));
    for (j, value) in row.iter_mut().enumerate() {
        *value = left * bends[(k, j)] + right * bends[(k + 1, j)];
    }
    row[k] += 1.0 - along;
    row[k + 1] += along;
}
