//! What the answers for a table of new rows came to.

use std::collections::BTreeMap;

use lscover::Level;

/// How intervals fared against the responses that were then seen.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Coverage {
    /// The rows that have a response, and all that the guarantee needs of them; or the groups, if
    /// the guarantee is for whole groups.
    pub rows: usize,
    /// How many of them lie in their interval.
    pub covered: usize,
    /// The same two counts over one row of each observation, since a group's rows go together.
    pub(crate) independent: (usize, usize),
    /// The rows whose interval is finite, and the sums of their widths and interval scores.
    pub(crate) finite: usize,
    pub(crate) widths: f64,
    pub(crate) scores: f64,
}

impl Coverage {
    /// The share that is covered.
    pub fn share(&self) -> f64 {
        self.covered as f64 / self.rows as f64
    }

    /// The mean width of the finite intervals.
    pub fn mean_width(&self) -> Option<f64> {
        (self.finite > 0).then(|| self.widths / self.finite as f64)
    }

    /// Their mean width, plus `2 / (1 − level)` times the mean distance of a miss.
    pub fn interval_score(&self) -> Option<f64> {
        (self.finite > 0).then(|| self.scores / self.finite as f64)
    }

    /// Counts an interval of this width, which the response lies `miss` beyond.
    pub(crate) fn add(&mut self, width: f64, miss: f64, level: Level, is_independent: bool) {
        let (covered, trials) = (usize::from(miss == 0.0), usize::from(is_independent));
        let mut one =
            Self { rows: 1, covered, independent: (trials, trials * covered), ..Self::default() };
        if width.is_finite() {
            (one.finite, one.widths, one.scores) =
                (1, width, width + 2.0 / (1.0 - level.value()) * miss);
        }
        self.merge(&one);
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        self.rows += other.rows;
        self.covered += other.covered;
        self.independent.0 += other.independent.0;
        self.independent.1 += other.independent.1;
        self.finite += other.finite;
        self.widths += other.widths;
        self.scores += other.scores;
    }
}

/// The answers at one level.
#[derive(Clone, Debug)]
pub struct LevelOutcome {
    /// The level.
    pub level: Level,
    /// Each reason for an infinite end, and in how many rows.
    pub infinite: BTreeMap<String, usize>,
    /// By the code of the segment; 0 if there are none.
    pub(crate) coverage: BTreeMap<u32, Coverage>,
}

impl LevelOutcome {
    /// Over all the segments; `None` if no row has a response.
    pub fn coverage(&self) -> Option<Coverage> {
        let mut all = Coverage::default();
        self.coverage.values().for_each(|part| all.merge(part));
        (all.rows > 0).then_some(all)
    }
}

/// What the answers for a table of new rows came to.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// The number of new rows.
    pub rows: usize,
    /// How many lie far outside the fitted ones.
    pub far_rows: usize,
    /// Whether some row got no answer for lack of a feature.
    pub lacks_features: bool,
    /// Whether coverage counts whole groups, and not rows.
    pub counts_groups: bool,
    /// One for each level that was asked for.
    pub levels: Vec<LevelOutcome>,
}

impl Outcome {
    pub(crate) fn merge(&mut self, later: Self) {
        self.rows += later.rows;
        self.far_rows += later.far_rows;
        self.lacks_features |= later.lacks_features;
        self.counts_groups = later.counts_groups;
        if self.levels.is_empty() {
            self.levels = later.levels;
            return;
        }
        for (own, later) in self.levels.iter_mut().zip(later.levels) {
            later
                .infinite
                .into_iter()
                .for_each(|(why, rows)| *own.infinite.entry(why).or_default() += rows);
            later
                .coverage
                .iter()
                .for_each(|(&code, part)| own.coverage.entry(code).or_default().merge(part));
        }
    }
}
