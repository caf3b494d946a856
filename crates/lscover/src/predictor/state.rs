//! What a predictor holds, and how it comes by it.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use crate::data::rows::check_present;
use crate::data::source::{Source, Step, for_each_batch, spans};
use crate::error::Input;
use crate::fit::Fit;
use crate::interval::fitted_rows::FittedRows;
use crate::interval::score_index::ScoreIndex;
use crate::predictor::census::{Census, positions};
use crate::predictor::ends::Ends;
use crate::predictor::fitting::Passes;
use crate::predictor::scoring::{Scorer, Summary};
use crate::predictor::settings::{Method, Per, Settings};
use crate::ranking::Ranking;
use crate::score::Scored;
use crate::score::residual::Score;
use crate::{Error, Level, Result, Rows, Side, Threshold};

/// A fit that answers for new rows: thresholds, intervals and p-values.
///
/// It prepares each answer when it is first asked for, in `O(N)` time, and keeps what it prepared.
/// After that the time for a new row does not grow with `N`.
///
/// ```
/// use lscover::{Level, Predictor, Rows, Settings, Side};
/// use ndarray::{Array1, Array2, array};
///
/// let x = Array2::from_shape_fn((40, 1), |(i, _)| i as f64);
/// let y = Array1::from_shape_fn(40, |i| 2.0 * i as f64 + (i % 3) as f64);
/// let predictor = Predictor::fit(Rows::new(x.view(), y.view())?, Settings::default())?;
///
/// let new = array![[10.0]];
/// let at_ten = predictor.intervals(&Rows::unlabelled(new.view()), Level::new(0.9)?, Side::Both)?[0];
/// assert!(at_ten.lower < 20.0 && 22.0 < at_ten.upper && at_ten.upper < 22.5);
/// # Ok::<(), lscover::Error>(())
/// ```
pub struct Predictor<'a> {
    pub(super) fit: Fit,
    pub(super) settings: Settings,
    pub(super) census: Census,
    pub(super) method: Method,
    pub(super) source: Option<Box<dyn Source + 'a>>,
    /// For groups, spans of rows that part none of them.
    pub(super) whole_groups: Vec<Range<usize>>,
    pub(super) prepared: Prepared,
}

/// All that is computed on demand. No lock is held while computing, since a thread that waits for
/// its helpers may take up another caller's work.
#[derive(Default)]
pub(super) struct Prepared {
    pub scored: OnceLock<Scored>,
    pub summary: OnceLock<Summary>,
    pub rows_rechecked: OnceLock<()>,
    pub thresholds: Cache<Level, Vec<Threshold>>,
    pub ends: Cache<(Level, Side), Ends>,
    /// By segment: of the inflated costs for `None`, and else of a response's held-out residuals.
    pub rankings: Cache<Option<(usize, Score)>, Vec<Ranking>>,
    pub indices: Cache<(usize, Score), ScoreIndex>,
}

impl<'a> Predictor<'a> {
    /// Fits the source in one pass, or two if a category is absorbed. Fails on settings that have no proof, and on empty or
    /// non-finite input.
    pub fn fit(source: impl Source + 'a, settings: Settings) -> Result<Self> {
        Self::fit_boxed(Box::new(source), settings)
    }

    fn fit_boxed(source: Box<dyn Source + 'a>, mut settings: Settings) -> Result<Self> {
        let (grouped, positions) = (source.groups().is_some(), positions(&*source)?);
        settings.check(grouped, Side::Both)?;
        if settings.holds_out() && settings.pilot.is_none() {
            settings.pilot = Some(settings.default_pilot(positions, Level::USUAL, Side::Both, 1));
        }
        settings.check_pilot(positions)?;
        let mut passes = Passes::new(&*source, &settings);
        let factor = passes.factor()?;
        let (census, whole_groups) = passes.finish()?;
        let fit = census.solve(factor, 0.0)?;
        let (method, is_in_memory) = (settings.method(grouped), source.is_in_memory());
        let (source, prepared) = (Some(source), Prepared::default());
        let predictor = Self { fit, settings, census, method, source, whole_groups, prepared };
        if is_in_memory {
            predictor.scores()?;
        }
        Ok(predictor)
    }

    /// The coefficients, and point predictions.
    pub fn least_squares(&self) -> &Fit {
        &self.fit
    }

    /// The settings, with the pilot that was drawn.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// What was fitted, in counts.
    pub fn census(&self) -> &Census {
        &self.census
    }

    /// Where the ends of its intervals come from.
    pub fn method(&self) -> Method {
        self.method
    }

    /// Whether it can read the fitted rows, and so answer at any level.
    pub fn has_rows(&self) -> bool {
        self.source.is_some()
    }

    /// The scores of all the observations, which are kept from now on. Fails without the rows.
    pub fn scores(&self) -> Result<&Scored> {
        self.scores_for("the scores")
    }

    pub(super) fn scores_for(&self, what: &'static str) -> Result<&Scored> {
        if let Some(scored) = self.prepared.scored.get() {
            return Ok(scored);
        }
        let mut all = Scored::default();
        self.score_batches(what, |scored| {
            all.append(scored);
            Ok::<_, Error>(())
        })?;
        Ok(self.prepared.scored.get_or_init(|| all))
    }

    pub(super) fn score_batches<E: From<Error>>(
        &self,
        what: &'static str,
        mut take: impl FnMut(Scored) -> Result<(), E>,
    ) -> Result<(), E> {
        let source = self.source(what)?;
        let scorer = Scorer { fit: &self.fit, settings: &self.settings, census: &self.census };
        let work = |first, rows: &Rows<'_>| scorer.score(first, rows);
        let take = |_, scored| take(scored);
        if self.ranks_groups() {
            for_each_batch(source, Step::Scoring, self.whole_groups.iter().cloned(), work, take)
        } else {
            for_each_batch(source, Step::Scoring, spans(source), work, take)
        }
    }

    pub(super) fn source(&self, what: &'static str) -> Result<&dyn Source> {
        self.source.as_deref().ok_or(Error::NoRows { what })
    }

    /// Whether each score is that of a whole group.
    pub fn ranks_groups(&self) -> bool {
        self.census.grouped && self.settings.per == Per::Group
    }

    /// The responses and scores that the ends on a side rank by; none if they come from a threshold.
    pub(super) fn rankings_for(&self, side: Option<Side>) -> Vec<(usize, Score)> {
        let scores = side.filter(|_| self.method != Method::Radius).map_or(&[][..], Side::scores);
        let of_response = |response| scores.iter().map(move |&score| (response, score));
        (0..self.fit.centering.responses()).flat_map(of_response).collect()
    }

    /// The fitted rows, for exact intervals and their p-values.
    pub(super) fn fitted_rows(&self, what: &'static str) -> Result<FittedRows<'_>> {
        let (source, scored) = (self.source(what)?, self.scores_for(what)?);
        let fitted = FittedRows { fit: &self.fit, scored, source, ranked: &self.census.ranked };
        if source.is_in_memory() && self.prepared.rows_rechecked.get().is_none() {
            if source.len() != scored.len() {
                return Err(Error::RowsChanged);
            }
            let check =
                |first: usize, rows: &Rows<'_>| fitted.check_unchanged(rows, |row| first + row);
            for_each_batch(
                source,
                Step::Scoring,
                spans(source),
                check,
                |_, ()| Ok::<_, Error>(()),
            )?;
            self.prepared.rows_rechecked.get_or_init(|| ());
        }
        Ok(fitted)
    }

    /// Fails unless the new rows have weights and segments just if the fitted ones had. They need
    /// groups only where `with_groups` says so.
    pub fn check_new(&self, new: &Rows<'_>, with_groups: bool) -> Result<()> {
        let Census { weighted, segmented, grouped, .. } = self.census;
        check_present(Input::Weights, weighted, new.weights.is_some())?;
        check_present(Input::Segments, segmented, new.segments.is_some())?;
        check_present(Input::Groups, grouped, new.groups.is_some() || grouped && !with_groups)
    }

    pub(super) fn check_side(&self, side: Side) -> Result<()> {
        self.settings.check(self.census.grouped, side)?;
        match self.method == Method::Radius && side != Side::Both {
            true => Err(Error::NoRows { what: "one-sided ends" }),
            false => Ok(()),
        }
    }

    /// Whether each new row has a unique prediction.
    pub(super) fn spans(&self, new: &Rows<'_>) -> Result<Vec<bool>> {
        let mut spanned = self.fit.spans_rows(new)?;
        if let Some(squares) = new.unseen.filter(|_| self.settings.model.ridge == 0.0) {
            spanned.iter_mut().zip(squares).for_each(|(is, &square)| *is &= square == 0.0);
        }
        Ok(spanned)
    }
}

impl fmt::Debug for Predictor<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Predictor");
        fields.field("census", &self.census).field("method", &self.method).finish_non_exhaustive()
    }
}

/// Values that took a pass to compute, oldest first.
pub(super) struct Cache<K, V>(Mutex<Vec<(K, Arc<V>)>>);

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: PartialEq, V> Cache<K, V> {
    pub fn entries(&self) -> MutexGuard<'_, Vec<(K, Arc<V>)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn get(&self, key: &K) -> Option<Arc<V>> {
        self.entries().iter().find(|(known, _)| known == key).map(|(_, value)| Arc::clone(value))
    }

    /// Keeps an earlier value of this key, if another thread has made one.
    pub fn insert(&self, key: K, value: V) -> Arc<V> {
        let mut entries = self.entries();
        let known = entries.iter().position(|(known, _)| *known == key);
        let index = known.unwrap_or_else(|| {
            entries.push((key, Arc::new(value)));
            entries.len() - 1
        });
        Arc::clone(&entries[index].1)
    }

    pub fn get_or_make(&self, key: K, make: impl FnOnce() -> Result<V>) -> Result<Arc<V>> {
        match self.get(&key) {
            Some(value) => Ok(value),
            None => Ok(self.insert(key, make()?)),
        }
    }

    /// Forgets the oldest values beyond a total size, so that a sweep over levels does not keep all.
    pub fn trim(&self, limit: usize, size: impl Fn(&V) -> usize) {
        let mut entries = self.entries();
        let mut total: usize = entries.iter().map(|(_, value)| size(value)).sum();
        while total > limit && !entries.is_empty() {
            total -= size(&entries.remove(0).1);
        }
    }
}
