//! Observations that are single rows, borrowed from the caller's arrays.

use std::ops::Range;

use ndarray::{Array1, Array2, ArrayView, ArrayView1, ArrayView2, Axis, Dimension, Ix1, Ix2, s};
use serde::{Deserialize, Serialize};

use crate::error::Input;
use crate::{Error, Result};

/// `ArrayView` with its element type spelt out, which lets the lifetime of [`Rows`] shrink.
type View<'a, D> = ndarray::ArrayBase<ndarray::ViewRepr<&'a f64>, D, f64>;

/// Regressors, responses and optional weights, one observation a row. Nothing is copied, and any
/// memory order will do.
#[derive(Clone, Copy, Debug)]
pub struct Rows<'a> {
    pub(crate) x: View<'a, Ix2>,
    pub(crate) y: View<'a, Ix2>,
    pub(crate) weights: Option<View<'a, Ix1>>,
    pub(crate) segments: Option<&'a [u32]>,
    pub(crate) groups: Option<&'a [u32]>,
    pub(crate) levels: Option<&'a [u32]>,
    pub(crate) unseen: Option<&'a [f64]>,
}

impl<'a> Rows<'a> {
    /// `x` has one column a regressor, without a column for the intercept; it may have none.
    /// `y` is a vector, or a matrix with one column a response.
    ///
    /// Fails if the shapes disagree. Values that are not finite are found when the rows are used.
    pub fn new<D: Dimension>(x: ArrayView2<'a, f64>, y: ArrayView<'a, f64, D>) -> Result<Self> {
        let y = match y.ndim() {
            1 => y.into_dimensionality::<Ix1>().map(|y| y.insert_axis(Axis(1))),
            _ => y.into_dimensionality::<Ix2>(),
        };
        let y = y.ok().filter(|y| y.ncols() > 0).ok_or(Error::NoResponse)?;
        check_rows(Input::Y, x.nrows(), y.nrows())?;
        Ok(Self::plain(x, y))
    }

    /// New rows, whose responses are not known yet.
    pub fn unlabelled(x: ArrayView2<'a, f64>) -> Self {
        Self::plain(x, x.slice_move(s![.., ..0]))
    }

    fn plain(x: ArrayView2<'a, f64>, y: ArrayView2<'a, f64>) -> Self {
        Self { x, y, weights: None, segments: None, groups: None, levels: None, unseen: None }
    }

    /// Multiplies each row's cost by its weight, or leaves the rows unweighted for `None`.
    ///
    /// A weight is part of its observation. It is not a count of repeats, and must not depend on
    /// the other rows or on the row's position. Fails on a negative or non-finite weight.
    pub fn weighted(self, weights: impl Into<Option<ArrayView1<'a, f64>>>) -> Result<Self> {
        let weights = weights.into();
        if let Some(weights) = weights {
            check_rows(Input::Weights, self.len(), weights.len())?;
            if let Some(row) = weights.iter().position(|w| !(0.0..f64::INFINITY).contains(w)) {
                return Err(Error::Weight { row, value: weights[row] });
            }
        }
        Ok(Self { weights, ..self })
    }

    /// Gives each row the code of its segment, counted from 0, so that a predictor's level holds
    /// within each. A segment must be a fixed function of its row.
    pub fn in_segments(self, codes: impl Into<Option<&'a [u32]>>) -> Result<Self> {
        Ok(Self { segments: self.one_each(Input::Segments, codes.into())?, ..self })
    }

    /// Gives each row the code of its group, counted from 0. A predictor then takes the groups,
    /// and not the rows, to be exchangeable.
    pub fn in_groups(self, codes: impl Into<Option<&'a [u32]>>) -> Result<Self> {
        Ok(Self { groups: self.one_each(Input::Groups, codes.into())?, ..self })
    }

    /// Gives each row the code of its level in a category that is *absorbed*: the fit is that with
    /// an indicator column for every level, at the cost of the fit with none. Codes count from 0,
    /// and a new row with any other code has a level that was never seen.
    pub fn in_levels(self, codes: impl Into<Option<&'a [u32]>>) -> Result<Self> {
        Ok(Self { levels: self.one_each(Input::Levels, codes.into())?, ..self })
    }

    /// Gives each new row the sum of its squares in columns that the fit lacks: 1 for each
    /// category that was never seen.
    pub fn with_unseen(self, squares: impl Into<Option<&'a [f64]>>) -> Result<Self> {
        let unseen = self.one_each(Input::X, squares.into())?;
        match unseen.into_iter().flatten().find(|square| !(0.0..f64::INFINITY).contains(*square)) {
            Some(&found) => Err(Error::UnseenSquares { found }),
            None => Ok(Self { unseen, ..self }),
        }
    }

    fn one_each<T>(&self, input: Input, values: Option<&'a [T]>) -> Result<Option<&'a [T]>> {
        values.map_or(Ok(()), |values| check_rows(input, self.len(), values.len()))?;
        Ok(values)
    }

    /// The code of a row's segment; 0 if there are none.
    pub(crate) fn segment(&self, row: usize) -> u32 {
        self.segments.map_or(0, |codes| codes[row])
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.x.nrows()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The regressors and weights without the responses.
    pub(crate) fn regressors(&self) -> Self {
        Self { y: self.y.slice_move(s![.., ..0]), ..*self }
    }

    /// The regressors.
    pub fn x(&self) -> ArrayView2<'a, f64> {
        self.x
    }

    /// The responses, one a column.
    pub fn y(&self) -> ArrayView2<'a, f64> {
        self.y
    }

    /// The weight of a row; 1 if there are no weights.
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }

    /// The rows in `range`, which must lie within these.
    #[must_use]
    pub fn slice(&self, range: Range<usize>) -> Self {
        let mut part = *self;
        part.x.slice_axis_inplace(Axis(0), range.clone().into());
        part.y.slice_axis_inplace(Axis(0), range.clone().into());
        if let Some(weights) = &mut part.weights {
            weights.slice_axis_inplace(Axis(0), range.clone().into());
        }
        part.segments = self.segments.map(|codes| &codes[range.clone()]);
        part.groups = self.groups.map(|codes| &codes[range.clone()]);
        part.levels = self.levels.map(|codes| &codes[range.clone()]);
        part.unseen = self.unseen.map(|squares| &squares[range]);
        part
    }

    /// A copy of the rows at `indices`, which must lie within these.
    pub fn select(&self, indices: &[usize]) -> OwnedRows {
        let pick = |matrix: ArrayView2<'_, f64>| {
            Array2::from_shape_fn((indices.len(), matrix.ncols()), |(i, j)| matrix[(indices[i], j)])
        };
        let weights = self.weights.map(|weights| indices.iter().map(|&i| weights[i]).collect());
        let codes = |codes: &[u32]| indices.iter().map(|&i| codes[i]).collect();
        OwnedRows {
            x: pick(self.x),
            y: pick(self.y),
            weights,
            segments: self.segments.map(codes),
            groups: self.groups.map(codes),
            levels: self.levels.map(codes),
            unseen: self.unseen.map(|squares| indices.iter().map(|&i| squares[i]).collect()),
        }
    }

    /// Fails on the first value that is NaN or infinite.
    pub fn check_finite(&self) -> Result<()> {
        match self.x.iter().chain(self.y).all(|value| value.is_finite()) {
            true => Ok(()),
            false => Err(self.explain_non_finite()),
        }
    }

    /// Why a result computed from these rows is not finite. Looking only after the fact keeps the
    /// check off the fast path.
    pub(crate) fn explain_non_finite(&self) -> Error {
        let find = |input, values: ArrayView2<'_, f64>| {
            let ((row, column), &value) = values.indexed_iter().find(|(_, v)| !v.is_finite())?;
            Some(Error::NonFinite { input, row, column, value })
        };
        find(Input::X, self.x).or_else(|| find(Input::Y, self.y)).unwrap_or(Error::Overflow)
    }
}

/// [`Rows`] that own their arrays.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct OwnedRows {
    /// The regressors.
    pub x: Array2<f64>,
    /// The responses, one a column.
    pub y: Array2<f64>,
    /// The weights, if any.
    pub weights: Option<Array1<f64>>,
    /// See [`Rows::in_segments`].
    pub segments: Option<Vec<u32>>,
    /// See [`Rows::in_groups`].
    pub groups: Option<Vec<u32>>,
    /// See [`Rows::in_levels`].
    pub levels: Option<Vec<u32>>,
    /// See [`Rows::with_unseen`].
    pub unseen: Option<Vec<f64>>,
}

impl OwnedRows {
    /// Adds rows of the same form.
    pub fn append(&mut self, later: Self) -> Result<()> {
        fn extend<T>(own: &mut Option<Vec<T>>, later: Option<Vec<T>>) {
            own.iter_mut().zip(later).for_each(|(own, later)| own.extend(later));
        }
        let mut appended =
            self.x.append(Axis(0), later.x.view()).and(self.y.append(Axis(0), later.y.view()));
        if let Some((own, later)) = self.weights.as_mut().zip(later.weights) {
            appended = appended.and(own.append(Axis(0), later.view()));
        }
        extend(&mut self.segments, later.segments);
        extend(&mut self.groups, later.groups);
        extend(&mut self.levels, later.levels);
        extend(&mut self.unseen, later.unseen);
        appended.map_err(|_| Error::RowsChanged)
    }

    /// Borrows the arrays; with no column in `y` the rows are unlabelled.
    /// Fails as [`Rows::new`] and [`Rows::weighted`] do.
    pub fn view(&self) -> Result<Rows<'_>> {
        let rows = match self.y.ncols() {
            0 => Rows::unlabelled(self.x.view()),
            _ => Rows::new(self.x.view(), self.y.view())?,
        };
        rows.weighted(self.weights.as_ref().map(|weights| weights.view()))?
            .in_segments(self.segments.as_deref())?
            .in_groups(self.groups.as_deref())?
            .in_levels(self.levels.as_deref())?
            .with_unseen(self.unseen.as_deref())
    }
}

pub(crate) fn check_rows(input: Input, expected: usize, found: usize) -> Result<()> {
    if expected == found { Ok(()) } else { Err(Error::RowCount { input, expected, found }) }
}

pub(crate) fn check_columns(input: Input, expected: usize, found: usize) -> Result<()> {
    if expected == found { Ok(()) } else { Err(Error::ColumnCount { input, expected, found }) }
}

/// Fails unless new rows have this input just if the fitted ones had.
pub(crate) fn check_present(input: Input, had: bool, has: bool) -> Result<()> {
    match (had, has) {
        (true, false) => Err(Error::Lacking { input }),
        (false, true) => Err(Error::Unexpected { input }),
        _ => Ok(()),
    }
}

/// Codes index tables, so they may not pass the number of rows by much.
pub(crate) fn code_limit(rows: usize) -> usize {
    rows.saturating_add(1 << 20).min(u32::MAX as usize)
}

pub(crate) fn check_codes(input: Input, codes: Option<&[u32]>, limit: usize) -> Result<()> {
    match codes.and_then(|codes| codes.iter().max()) {
        Some(&code) if code as usize >= limit => {
            Err(Error::Code { input, limit, found: code as usize })
        }
        _ => Ok(()),
    }
}
