//! Predictors without their rows: saved to a file, or put together from parts.

use serde::{Deserialize, Serialize};

use crate::data::source::Source;
use crate::error::ensure;
use crate::fit::{Fit, SavedFit};
use crate::predictor::census::{Census, positions};
use crate::predictor::ends::{Ends, check_threshold};
use crate::predictor::fitting::Passes;
use crate::predictor::scoring::Summary;
use crate::predictor::settings::{Method, Settings};
use crate::predictor::state::{Predictor, Prepared};
use crate::ranking::Unbounded;
use crate::score::scored::{Scored, UNRANKED};
use crate::{Certificate, Error, Level, Model, Result, Side, Threshold};

/// A predictor as plain data. It gives the same thresholds and ends, at the levels and sides that
/// it was saved for, and no p-values.
///
/// Its [ladders](crate::interval::Ladder) hold the fitted rows that can decide an end, in a form
/// from which their regressors and responses can be worked out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SavedPredictor {
    /// The settings, with the pilot.
    pub settings: Settings,
    /// What was fitted, in counts.
    pub census: Census,
    /// The least-squares fit.
    pub fit: SavedFit,
    /// Where the ends come from.
    pub method: Method,
    /// A few facts about the scores, if they were ever in one place.
    pub summary: Option<Summary>,
    /// The thresholds at each level.
    pub thresholds: Vec<SavedThresholds>,
    /// The ends at each level and side.
    pub ends: Vec<Ends>,
}

/// The thresholds at one level.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SavedThresholds {
    /// The level.
    pub level: Level,
    /// One for each segment; without segments there is one.
    pub by_segment: Vec<Threshold>,
}

impl Predictor<'_> {
    /// Takes thresholds that were computed elsewhere.
    pub(super) fn remember(&self, level: Level, by_segment: Vec<Threshold>) -> Result<()> {
        ensure(by_segment.len() == self.census.ranked.len(), "a threshold for each segment")?;
        by_segment.iter().try_for_each(|threshold| match threshold {
            Threshold::Finite(value) => check_threshold(*value),
            Threshold::Unbounded(Unbounded::HighLeverage { observations, .. }) => {
                ensure(observations.is_sorted(), "observations in increasing order")
            }
            Threshold::Unbounded(Unbounded::TooFewObservations { .. }) => Ok(()),
        })?;
        self.prepared.thresholds.insert(level, by_segment);
        Ok(())
    }

    /// All that it takes to answer at each of these levels, on each of these sides.
    pub fn save(&self, levels: &[Level], sides: &[Side]) -> Result<SavedPredictor> {
        // The ends come first, since their scores then serve the thresholds too.
        let pairs = levels.iter().flat_map(|&level| sides.iter().map(move |&side| (level, side)));
        let ends = pairs.map(|(level, side)| Ok(Ends::clone(&*self.ends(level, side)?)));
        let ends = ends.collect::<Result<_>>()?;
        let thresholds =
            |&level| Ok(SavedThresholds { level, by_segment: self.thresholds(level)? });
        Ok(SavedPredictor {
            settings: self.settings.clone(),
            census: self.census.clone(),
            fit: SavedFit::from(&self.fit),
            method: self.method,
            thresholds: levels.iter().map(thresholds).collect::<Result<_>>()?,
            summary: match self.summary() {
                Err(Error::NoRows { .. }) => None,
                summary => Some(summary?.clone()),
            },
            ends,
        })
    }

    /// The same predictor with its rows, so that it answers at any level, and gives p-values. It
    /// reads them twice, and fits nothing. Fails if they are not the rows that were fitted.
    pub fn attach<'b>(self, source: impl Source + 'b) -> Result<Predictor<'b>> {
        let known = self.summary().ok().cloned();
        let Self { fit, settings, census: counted, .. } = self;
        let positions = positions(&source)?;
        let (census, whole_groups) = Passes::new(&source, &settings).finish()?;
        let is_same = (census.rows, census.form()) == (counted.rows, counted.form())
            && settings.pilot.as_ref().is_none_or(|pilot| pilot.observations() == positions)
            && (!census.segmented || census.ranked == counted.ranked);
        let (method, prepared) = (settings.method(census.grouped), Prepared::default());
        let source: Option<Box<dyn Source + 'b>> = Some(Box::new(source));
        let attached = Predictor { fit, settings, census, method, source, whole_groups, prepared };
        attached.scores()?;
        let found = attached.summary()?;
        match is_same && known.is_none_or(|known| known.agrees_with(found, &attached.fit)) {
            true => Ok(attached),
            false => Err(Error::RowsChanged),
        }
    }
}

impl Predictor<'static> {
    /// The predictor that was saved. Fails if its parts do not agree.
    pub fn load(saved: SavedPredictor) -> Result<Self> {
        let SavedPredictor { settings, census, fit, method, summary, thresholds, ends } = saved;
        let mut predictor = Self::without_rows(Fit::try_from(fit)?, settings, census)?;
        let Self { fit, settings, census, prepared, .. } = &predictor;
        let segments = census.ranked.len();
        ensure(
            [Method::Radius, settings.method(census.grouped)].contains(&method),
            "the settings' method",
        )?;
        if let Some(summary) = summary {
            ensure(summary.lone.len() == segments, "a count of lone rows for each segment")?;
            prepared.summary.get_or_init(|| summary);
        }
        for SavedThresholds { level, by_segment } in thresholds {
            predictor.remember(level, by_segment)?;
        }
        for ends in ends {
            ends.check(fit.centering.design(), fit.centering.responses(), segments)?;
            prepared.ends.insert((ends.level, ends.side), ends);
        }
        predictor.method = method;
        Ok(predictor)
    }

    /// The predictor of a fit and of each segment's threshold, such as a cluster's workers make.
    /// Its ends come from the thresholds. Fails if the parts do not agree.
    pub fn from_thresholds(
        fit: Fit,
        settings: Settings,
        census: Census,
        level: Level,
        by_segment: Vec<Threshold>,
    ) -> Result<Self> {
        let predictor = Self::without_rows(fit, settings, census)?;
        predictor.remember(level, by_segment)?;
        Ok(predictor)
    }

    /// The predictor of a certificate, whose rows had weights and groups as stated. Its ends come
    /// from the threshold, until [the rows are attached](Self::attach).
    pub fn from_certificate(
        certificate: Certificate,
        weighted: bool,
        grouped: bool,
    ) -> Result<Self> {
        let observations = certificate.observations();
        let (fit, bound, scores) = certificate.into_parts();
        let count = scores.costs.len();
        ensure(
            [scores.leverages.len(), scores.inflated_costs.len()] == [count; 2],
            "as many of each score",
        )?;
        // A certificate does not hold its penalty, which only a column that the fit lacks would need.
        let model = Model { intercept: fit.centering.intercept, ridge: 0.0 };
        let census = Census {
            rows: fit.rows,
            observations,
            weightless: count - observations,
            ranked: vec![observations],
            weighted,
            segmented: false,
            absorbed: fit.centering.absorbed.is_some(),
            grouped,
        };
        let predictor =
            Self::without_rows(fit, Settings { bound: Some(bound), ..model.into() }, census)?;
        let segment = |cost: &f64| if cost.is_nan() { UNRANKED } else { 0 };
        predictor.prepared.scored.get_or_init(|| Scored {
            segments: scores.inflated_costs.iter().map(segment).collect(),
            misfits: scores.costs,
            leverages: scores.leverages,
            inflated_costs: scores.inflated_costs,
            ..Scored::default()
        });
        Ok(predictor)
    }

    pub(super) fn without_rows(fit: Fit, settings: Settings, census: Census) -> Result<Self> {
        settings.check(census.grouped, Side::Both)?;
        let segments = census.ranked.len();
        ensure(segments == 1 || census.segmented && segments > 0, "a count for each segment")?;
        ensure(
            census.rows <= usize::MAX / 2
                && census.ranked.iter().all(|&count| count <= census.rows),
            "no more observations than rows",
        )?;
        let (whole_groups, prepared) = Default::default();
        Ok(Self {
            fit,
            settings,
            census,
            method: Method::Radius,
            source: None,
            whole_groups,
            prepared,
        })
    }
}
