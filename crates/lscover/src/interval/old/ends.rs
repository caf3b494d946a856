//! The ends of the intervals at one level, from the few rows that can decide them.

use std::collections::HashMap;
use std::fmt;

use super::{Query, RowSource, Studentised, Term, reaches};
use crate::fit::Fit;
use crate::kernels::vector::{add_scaled, vectorised};
use crate::ranking::order_statistic;
use crate::{Level, Result, Rows};

/// An interval that holds a new response with at least the probability asked for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    /// The fitted value.
    pub prediction: f64,
    /// The lower end.
    pub lower: f64,
    /// The upper end.
    pub upper: f64,
    /// Why the ends are infinite, if they are.
    pub whole_line: Option<WholeLine>,
}

/// Why an interval is the whole line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WholeLine {
    /// The level exceeds `N / (N + 1)`.
    TooFewObservations,
    /// More fitted rows have leverage 1 than the level can leave out.
    HighLeverage,
    /// The new row breaks a dependence that all the fitted rows have, so it has no unique prediction.
    OutsideSpan,
    /// The new row has weight 0, so no response is costly.
    ZeroWeight,
}

impl fmt::Display for WholeLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::TooFewObservations => "too few observations for this level",
            Self::HighLeverage => "too many fitted rows have leverage 1",
            Self::OutsideSpan => "outside the span of the fitted rows",
            Self::ZeroWeight => "the weight is 0",
        })
    }
}

/// Exact conformal intervals at one level. A prediction's time does not grow with `N`.
///
/// ```
/// use lscover::{Bound, Level, Model, Rows};
/// use ndarray::{Array1, Array2, array};
///
/// let x = Array2::from_shape_fn((40, 1), |(i, _)| i as f64);
/// let y = Array1::from_shape_fn(40, |i| 2.0 * i as f64 + (i % 3) as f64);
/// let rows = Rows::new(x.view(), y.view())?;
/// let certificate = Model::default().certify(&rows, Bound::Mirror)?;
/// let intervals = certificate.studentise(&rows)?.intervals(&rows, Level::new(0.9)?)?;
///
/// let at_ten = intervals.predict(&Rows::unlabelled(array![[10.0]].view()))?[0];
/// assert!(at_ten.lower < 20.0 && 22.0 < at_ten.upper && at_ten.upper < 22.5);
/// # Ok::<(), lscover::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Intervals {
    fit: Fit,
    ladder: Result<Ladder, WholeLine>,
}

/// The smaller a new row's pull, the narrower every bracket, and the fewer rows can be the `k`-th.
/// Those sets are nested, so each rung's is a prefix of one list.
#[derive(Clone, Debug, Default)]
struct Ladder {
    rungs: Vec<Rung>,
    sizes: Vec<f64>,
    /// One vector for each design column.
    directions: Vec<Vec<f64>>,
    /// How many identical rows each entry stands for; empty if all are distinct.
    repeats: Vec<usize>,
}

#[derive(Clone, Copy, Debug)]
struct Rung {
    /// Serves new rows of at most this pull.
    pull: f64,
    /// The length of the prefix. If 0, the brackets alone settle the reach.
    count: usize,
    /// Which of the prefix's reaches is the `k`-th of all.
    order: usize,
    /// The `k`-th reach is at most this.
    ceiling: f64,
}

const MAX_RUNGS: usize = 40;
/// With this few rows left, a further rung saves nothing.
const FEW: usize = 6;

impl Studentised {
    /// Prepares the intervals at `level` in `O(N)` time, reading only the rows that can matter.
    pub fn intervals(&self, source: &dyn RowSource, level: Level) -> Result<Intervals> {
        self.check_complete()?;
        let order = level.order(self.terms.len());
        let finite = self.terms.iter().filter(|term| term.size.is_finite()).count();
        let ladder = if order > self.terms.len() {
            Err(WholeLine::TooFewObservations)
        } else if order > finite {
            Err(WholeLine::HighLeverage)
        } else {
            Ok(self.ladder(source, order)?)
        };
        Ok(Intervals { fit: self.fit.clone(), ladder })
    }

    fn ladder(&self, source: &dyn RowSource, order: usize) -> Result<Ladder> {
        let (first, mut indices) = self.narrow(0..self.terms.len(), order, 1.0);
        let mut rungs = vec![first];
        // The rows that each rung is the last to need.
        let mut layers = Vec::new();
        while indices.len() > FEW && rungs.len() < MAX_RUNGS {
            let last = rungs[rungs.len() - 1];
            let (rung, kept) = self.narrow(indices.iter().copied(), last.order, last.pull / 1.5);
            let mut survivors = kept.iter().peekable();
            indices.retain(|index| survivors.next_if_eq(&index).is_none());
            layers.push(std::mem::replace(&mut indices, kept));
            rungs.push(rung);
        }
        layers.push(indices);

        let directions = vec![Vec::new(); self.fit.centering.design()];
        let mut ladder = Ladder { directions, ..Ladder::default() };
        for (rung, layer) in rungs.iter_mut().zip(&mut layers).rev() {
            layer.sort_unstable_by(|&a, &b| self.terms[a].size.total_cmp(&self.terms[b].size));
            self.extend(&mut ladder, source, layer)?;
            rung.count = ladder.sizes.len();
        }
        if ladder.repeats.iter().all(|&repeats| repeats == 1) {
            ladder.repeats.clear();
        }
        Ok(Ladder { rungs, ..ladder })
    }

    /// Of these rows, the ones whose reach can be the `order`-th smallest at this pull.
    fn narrow(
        &self,
        indices: impl Iterator<Item = usize> + Clone,
        order: usize,
        pull: f64,
    ) -> (Rung, Vec<usize>) {
        let bracket = |index: usize| Term::bracket(self.terms[index], pull);
        let mut ends: Vec<f64> = indices.clone().map(|index| bracket(index).0).collect();
        let floor = order_statistic(&mut ends, order);
        ends.iter_mut().zip(indices.clone()).for_each(|(end, index)| *end = bracket(index).1);
        let ceiling = order_statistic(&mut ends, order);
        let mut rung = Rung { pull, count: 0, order, ceiling };
        // In a perfect fit every row straddles, but they differ by less than the rounding.
        if ceiling - floor <= self.fit.rounding.slack(0.0, 0.0) {
            return (rung, Vec::new());
        }
        let straddles = |&index: &usize| {
            let (low, high) = bracket(index);
            rung.order -= usize::from(high < floor);
            floor <= high && low <= ceiling
        };
        let kept = indices.filter(straddles).collect();
        (rung, kept)
    }

    /// Appends rows given in order of size. Discrete data tie in their thousands, so identical
    /// rows share an entry.
    fn extend(&self, ladder: &mut Ladder, source: &dyn RowSource, indices: &[usize]) -> Result<()> {
        let mut same_size: HashMap<Vec<u64>, usize> = HashMap::new();
        let mut position = 0;
        self.visit_directions(source, indices, |size, direction| {
            position += 1;
            let ties_next =
                indices.get(position).is_some_and(|&next| self.terms[next].size == size);
            let mut entry = ladder.sizes.len();
            if ties_next || !same_size.is_empty() {
                let bits = direction.iter().map(|value| value.to_bits()).collect();
                entry = *same_size.entry(bits).or_insert(entry);
            }
            if !ties_next {
                same_size.clear();
            }
            if entry == ladder.sizes.len() {
                ladder.sizes.push(size);
                ladder.repeats.push(0);
                ladder.directions.iter_mut().zip(direction).for_each(|(all, &v)| all.push(v));
            }
            ladder.repeats[entry] += 1;
        })
    }
}

impl Intervals {
    /// The interval of each new row. If the fit was weighted, the new rows need their weights too.
    ///
    /// Fails on a wrong width or a value that is not finite.
    pub fn predict(&self, new: &Rows<'_>) -> Result<Vec<Interval>> {
        let fit = &self.fit;
        let (lower, upper) = (f64::NEG_INFINITY, f64::INFINITY);
        let whole_line = self.ladder.as_ref().err().copied();
        let unbounded = |&prediction| Interval { prediction, lower, upper, whole_line };
        let mut intervals: Vec<Interval> = fit.predict(new.x)?.iter().map(unbounded).collect();
        let Ok(ladder) = &self.ladder else { return Ok(intervals) };

        fit.for_each_tile(&new.regressors(), [&mut intervals], |work, _, [intervals]| {
            work.whiten(fit);
            let (mut direction, mut scratch) = (Vec::new(), Vec::new());
            for (row, interval) in intervals.iter_mut().enumerate() {
                let root_weight = work.tile.root_weight(row);
                match Query::new(fit, work, row, &mut direction) {
                    None => interval.whole_line = Some(WholeLine::OutsideSpan),
                    Some(_) if root_weight == 0.0 => {
                        interval.whole_line = Some(WholeLine::ZeroWeight)
                    }
                    Some(query) => {
                        let distance =
                            |reach: f64| (query.spread * reach + query.slack) / root_weight;
                        let (below, above) = ladder.reaches(&direction, query.pull, &mut scratch);
                        interval.lower = interval.prediction - distance(below);
                        interval.upper = interval.prediction + distance(above);
                    }
                }
            }
        });
        Ok(intervals)
    }

    /// The most fitted rows that any one prediction looks at.
    pub fn rows_kept(&self) -> usize {
        self.ladder.as_ref().map_or(0, |ladder| ladder.sizes.len())
    }
}

impl Ladder {
    /// The `k`-th smallest reach below and above.
    fn reaches(&self, direction: &[f64], pull: f64, scratch: &mut Vec<f64>) -> (f64, f64) {
        let rung = self.rungs[self.rungs.partition_point(|rung| rung.pull >= pull) - 1];
        if rung.count == 0 {
            return (rung.ceiling, rung.ceiling);
        }
        scratch.clear();
        scratch.resize(2 * rung.count, 0.0);
        let (below, above) = scratch.split_at_mut(rung.count);
        vectorised(
            #[inline(always)]
            || {
                for (column, &value) in self.directions.iter().zip(direction) {
                    add_scaled(above, value, column);
                }
                for ((below, above), &size) in below.iter_mut().zip(&mut *above).zip(&self.sizes) {
                    (*below, *above) = reaches(size, *above);
                }
            },
        );
        (self.select(below, rung.order), self.select(above, rung.order))
    }

    fn select(&self, reaches: &mut [f64], order: usize) -> f64 {
        if self.repeats.is_empty() {
            return order_statistic(reaches, order);
        }
        let mut counted: Vec<_> = reaches.iter().copied().zip(&self.repeats).collect();
        counted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let mut passed = 0;
        let found = counted.into_iter().find(|(_, repeats)| {
            passed += *repeats;
            passed >= order
        });
        found.map_or(f64::INFINITY, |(reach, _)| reach)
    }
}
