//! The second pass: each observation's scores, and the segment in which it is ranked.

use serde::{Deserialize, Serialize};

use crate::fit::Fit;
use crate::predictor::census::{Census, position};
use crate::predictor::settings::{Per, Settings};
use crate::score::BlockBound;
use crate::score::scored::{Scored, UNRANKED};
use crate::score::spectrum::{Misfit, inflate};
use crate::{Blocks, Error, Result, Rows};

/// All that it takes to score a batch.
#[derive(Clone, Copy)]
pub(super) struct Scorer<'a> {
    pub fit: &'a Fit,
    pub settings: &'a Settings,
    pub census: &'a Census,
}

impl Scorer<'_> {
    /// The rows start at index `first`, and must not part a group that is one observation.
    pub fn score(self, first: usize, rows: &Rows<'_>) -> Result<Scored> {
        let form = Census::of_form(rows).form();
        let is_known = |&code: &u32| (code as usize) < self.census.ranked.len();
        if form != self.census.form() || !rows.segments.into_iter().flatten().all(is_known) {
            return Err(Error::RowsChanged);
        }
        match rows.groups {
            Some(codes) if self.settings.per == Per::Group => self.score_groups(rows, codes),
            _ => self.score_rows(first, rows),
        }
    }

    fn segment(self, first: usize, rows: &Rows<'_>, row: usize) -> u32 {
        let is_ranked =
            rows.weight(row) > 0.0 && !self.settings.is_in_pilot(position(first, rows, row));
        if is_ranked { rows.segment(row) } else { UNRANKED }
    }

    fn score_rows(self, first: usize, rows: &Rows<'_>) -> Result<Scored> {
        let [misfits, mut leverages, mut inflated_costs] =
            self.fit.measure(rows, Misfit::Residuals)?;
        if self.settings.holds_out() {
            let spanned = self.fit.spans_rows(rows)?;
            // A row with no prediction is within no distance of it.
            for row in (0..rows.len()).filter(|&row| !spanned[row] && rows.weight(row) > 0.0) {
                (leverages[row], inflated_costs[row]) = (f64::INFINITY, f64::INFINITY);
            }
        } else {
            inflate(&mut inflated_costs, &leverages, self.settings.bound(false), self.fit.rounding);
        }
        let listed = if self.census.ranks_all_together(self.settings) { 0 } else { rows.len() };
        Ok(Scored {
            first,
            width: rows.y.ncols(),
            misfits,
            leverages,
            inflated_costs,
            root_weights: rows.weights.iter().flatten().map(|weight| weight.sqrt()).collect(),
            segments: (0..listed).map(|row| self.segment(first, rows, row)).collect(),
            groups: rows.groups.unwrap_or_default().to_vec(),
        })
    }

    fn score_groups(self, rows: &Rows<'_>, codes: &[u32]) -> Result<Scored> {
        let blocks = Blocks::from_codes(*rows, codes)?;
        let members = || (0..blocks.len()).map(|block| blocks.members(block));
        let (misfits, leverages, inflated_costs) = if self.settings.holds_out() {
            let rows = self.score_rows(0, rows)?;
            let largest = |members: &[usize]| {
                members.iter().map(|&row| rows.leverages[row]).fold(0.0, f64::max)
            };
            (
                blocks.sum(&rows.costs()),
                members().map(largest).collect(),
                blocks.sum(&rows.inflated_costs),
            )
        } else {
            let bound = BlockBound::try_from(self.settings.bound(true))?;
            let scores = self.fit.score_blocks(&blocks, bound)?;
            (scores.costs, scores.leverages, scores.inflated_costs)
        };
        // The rows that are ranked share one segment, whose code is below the mark of the others.
        let segment =
            |members: &[usize]| members.iter().map(|&row| self.segment(0, rows, row)).min();
        Ok(Scored {
            misfits,
            leverages,
            inflated_costs,
            segments: members().filter_map(segment).collect(),
            groups: members().map(|members| codes[members[0]]).collect(),
            ..Scored::default()
        })
    }
}

/// What is remembered of the scores when they are not kept.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// The greatest finite leverage of an observation.
    pub greatest_leverage: f64,
    /// How many of each segment's ranked observations have leverage 1.
    pub lone: Vec<usize>,
    /// How many have an infinite inflated cost.
    #[serde(default)]
    pub infinite: Vec<usize>,
    /// A sum of the residuals' sizes, each times a number from 1 to 2 that is set by its position.
    /// It tells whether some rows are the fitted ones. A cluster makes none.
    pub residual_checksum: Option<f64>,
}

impl Summary {
    pub(super) fn new(census: &Census) -> Self {
        let none = vec![0; census.ranked.len()];
        Self { lone: none.clone(), infinite: none, ..Self::default() }
    }

    /// Takes the observations after the first `seen`.
    pub(super) fn add(&mut self, fit: &Fit, seen: usize, scored: &Scored) {
        let checksum = self.residual_checksum.get_or_insert(0.0);
        for (i, &leverage) in scored.leverages.iter().enumerate() {
            *checksum += scored.cost(i).sqrt() * (1.0 + ((seen + i) % 128) as f64 / 128.0);
            if leverage > self.greatest_leverage && leverage.is_finite() {
                self.greatest_leverage = leverage;
            }
            if let Some(segment) = scored.segment(i) {
                self.lone[segment as usize] += usize::from(fit.rounding.up(leverage) >= 1.0);
                self.infinite[segment as usize] +=
                    usize::from(scored.inflated_costs[i].is_infinite());
            }
        }
    }

    /// Whether the two can be of the same rows, scored on different processors.
    pub(super) fn agrees_with(&self, other: &Self, fit: &Fit) -> bool {
        let noise = 2.0 * fit.rows as f64 * fit.rounding.slack(0.0, 1.0);
        let checksums = self.residual_checksum.zip(other.residual_checksum);
        checksums.is_none_or(|(own, other)| (own - other).abs() <= noise + 1e-10 * own)
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.greatest_leverage = self.greatest_leverage.max(other.greatest_leverage);
        let counts = self.lone.iter_mut().chain(&mut self.infinite);
        counts.zip(other.lone.iter().chain(&other.infinite)).for_each(|(own, other)| *own += other);
    }
}
