//! The first pass: factors the rows that are fitted, and counts the observations that are ranked.

use std::ops::Range;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use crate::data::source::{Source, Step, for_each_batch, spans};
use crate::error::Input;
use crate::fit::QrFactor;
use crate::predictor::settings::{Per, Settings};
use crate::{Error, Result, Rows};

/// Codes index tables, so they may pass the number of rows by only this much.
const SPARE_CODES: usize = 1 << 20;

/// What was fitted, in counts. An observation is a row, or a group if there are groups.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Census {
    /// All the rows.
    pub rows: usize,
    /// The observations of positive weight, those of the pilot among them.
    pub observations: usize,
    /// The observations of weight 0, which count for nothing.
    pub weightless: usize,
    /// How many observations each segment ranks. Without segments there is one count.
    pub ranked: Vec<usize>,
    /// Whether the rows had weights.
    pub weighted: bool,
    /// Whether they had segments.
    pub segmented: bool,
    /// Whether they had groups.
    pub grouped: bool,
}

/// What the first pass finds.
pub(super) struct FirstPass {
    pub census: Census,
    /// `None` unless it was asked for.
    pub factor: Option<QrFactor>,
    /// For groups, spans of rows that part none of them.
    pub whole_groups: Vec<Range<usize>>,
}

/// Consecutive rows of one group and segment, all of positive weight or all of none.
struct Run {
    start: usize,
    group: usize,
    segment: usize,
    has_weight: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Group {
    Unseen,
    Weightless,
    In(u32),
}

/// The groups met so far.
#[derive(Default)]
struct Roll {
    groups: Vec<Group>,
    /// The segments of a group after its first.
    further_segments: FxHashSet<(usize, usize)>,
    last: Option<usize>,
    is_scattered: bool,
    /// Rows at which a group starts, about a batch apart.
    cuts: Vec<usize>,
}

impl FirstPass {
    pub fn over(source: &dyn Source, settings: &Settings, with_factor: bool) -> Result<Self> {
        let (groups, limit) = (source.groups(), code_limit(source));
        let mut roll = Roll { groups: vec![Group::Unseen; groups.unwrap_or(0)], ..Roll::default() };
        let (mut census, mut total) = (Census::default(), None::<QrFactor>);
        let work = |first: usize, rows: &Rows<'_>| {
            check_codes(Input::Segments, rows.segments, limit)?;
            check_codes(Input::Groups, rows.groups, groups.unwrap_or(0))?;
            let factor = with_factor.then(|| factor(settings, first, rows)).transpose()?;
            Ok((Census::of_batch(settings, first, rows), runs(first, rows), factor))
        };
        for_each_batch(source, Step::Fitting, spans(source), work, |_, (part, runs, factor)| {
            census.add(part)?;
            for run in runs {
                roll.add(&run, settings, source.batch_rows(), &mut census)?;
            }
            total = match (total.take(), factor) {
                (Some(earlier), Some(factor)) => Some(earlier.merge(factor)?),
                (_, factor) => factor,
            };
            Ok::<_, Error>(())
        })?;
        if census.rows == 0 {
            return Err(Error::NoObservations);
        }
        if census.grouped != groups.is_some() {
            return Err(Error::RowsChanged);
        }
        Ok(Self { whole_groups: roll.spans(census.rows), census, factor: total })
    }
}

/// The number of positions that a pilot is drawn from.
pub(super) fn positions(source: &dyn Source) -> Result<usize> {
    match (source.groups(), code_limit(source)) {
        (Some(groups), limit) if groups > limit => {
            Err(Error::Code { input: Input::Groups, limit, found: groups - 1 })
        }
        (groups, _) => Ok(groups.unwrap_or(source.len())),
    }
}

fn code_limit(source: &dyn Source) -> usize {
    source.len().saturating_add(SPARE_CODES).min(u32::MAX as usize)
}

fn check_codes(input: Input, codes: Option<&[u32]>, limit: usize) -> Result<()> {
    match codes.and_then(|codes| codes.iter().max()) {
        Some(&code) if code as usize >= limit => {
            Err(Error::Code { input, limit, found: code as usize })
        }
        _ => Ok(()),
    }
}

/// The position of a row's observation, for the pilot.
pub(super) fn position(first: usize, rows: &Rows<'_>, row: usize) -> usize {
    rows.groups.map_or(first + row, |codes| codes[row] as usize)
}

fn factor(settings: &Settings, first: usize, rows: &Rows<'_>) -> Result<QrFactor> {
    if !settings.holds_out() {
        return QrFactor::new(rows, settings.model.intercept);
    }
    let is_fitted = |&row: &usize| settings.is_in_pilot(position(first, rows, row));
    let pilot = rows.select(&(0..rows.len()).filter(is_fitted).collect::<Vec<_>>());
    QrFactor::new(&pilot.view()?, settings.model.intercept).map_err(|error| match error {
        // Its row is counted among the pilot's.
        Error::NonFinite { .. } => rows.explain_non_finite(),
        error => error,
    })
}

fn runs(first: usize, rows: &Rows<'_>) -> Vec<Run> {
    let Some(groups) = rows.groups else { return Vec::new() };
    let kind =
        |row: usize| (groups[row] as usize, rows.segment(row) as usize, rows.weight(row) > 0.0);
    let run = |row: usize| {
        let (group, segment, has_weight) = kind(row);
        Run { start: first + row, group, segment, has_weight }
    };
    (0..rows.len()).filter(|&row| row == 0 || kind(row) != kind(row - 1)).map(run).collect()
}

impl Census {
    /// Groups are left to the [`Roll`], since one may span several batches.
    fn of_batch(settings: &Settings, first: usize, rows: &Rows<'_>) -> Self {
        let last_segment =
            rows.segments.and_then(|codes| codes.iter().max()).map_or(0, |&code| code);
        let mut census = Self {
            rows: rows.len(),
            ranked: vec![0; last_segment as usize + 1],
            weighted: rows.weights.is_some(),
            segmented: rows.segments.is_some(),
            grouped: rows.groups.is_some(),
            ..Self::default()
        };
        if census.grouped {
            return census;
        }
        if census.ranks_all_together(settings) {
            (census.observations, census.ranked[0]) = (rows.len(), rows.len());
            return census;
        }
        for row in (0..rows.len()).filter(|&row| rows.weight(row) > 0.0) {
            census.observations += 1;
            census.ranked[rows.segment(row) as usize] +=
                usize::from(!settings.is_in_pilot(first + row));
        }
        census.weightless = rows.len() - census.observations;
        census
    }

    pub(super) fn ranks_all_together(&self, settings: &Settings) -> bool {
        !self.weighted && !self.segmented && settings.pilot.is_none()
    }

    /// Whether the rows have weights, segments and groups.
    pub(super) fn form(&self) -> [bool; 3] {
        [self.weighted, self.segmented, self.grouped]
    }

    fn add(&mut self, later: Self) -> Result<()> {
        if self.rows == 0 {
            *self = later;
            return Ok(());
        }
        self.rows += later.rows;
        self.observations += later.observations;
        self.weightless += later.weightless;
        self.ranked.resize(self.ranked.len().max(later.ranked.len()), 0);
        self.ranked.iter_mut().zip(&later.ranked).for_each(|(count, more)| *count += more);
        if self.form() == later.form() { Ok(()) } else { Err(Error::RowsChanged) }
    }
}

impl Roll {
    fn add(
        &mut self,
        run: &Run,
        settings: &Settings,
        batch: usize,
        census: &mut Census,
    ) -> Result<()> {
        let group = &mut self.groups[run.group];
        if self.last.replace(run.group) != Some(run.group) {
            self.is_scattered |= *group != Group::Unseen;
            if self.cuts.last().is_none_or(|&cut| run.start - cut >= batch) {
                self.cuts.push(run.start);
            }
        }
        if *group == Group::Unseen {
            *group = Group::Weightless;
            census.weightless += 1;
        }
        let is_new_to_segment = match *group {
            _ if !run.has_weight => false,
            Group::In(segment) if segment as usize == run.segment => false,
            Group::In(_) if settings.per == Per::Group => {
                return Err(Error::GroupAcrossSegments { row: run.start });
            }
            Group::In(_) => self.further_segments.insert((run.group, run.segment)),
            _ => {
                *group = Group::In(run.segment as u32);
                census.weightless -= 1;
                census.observations += 1;
                true
            }
        };
        census.ranked[run.segment] +=
            usize::from(is_new_to_segment && !settings.is_in_pilot(run.group));
        Ok(())
    }

    fn spans(mut self, rows: usize) -> Vec<Range<usize>> {
        if self.is_scattered {
            self.cuts.truncate(1);
        }
        let ends = self.cuts.iter().skip(1).chain([&rows]);
        self.cuts.iter().zip(ends).map(|(&start, &end)| start..end).collect()
    }
}
