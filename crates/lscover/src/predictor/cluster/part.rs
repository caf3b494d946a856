//! The fit of a cluster's partitions, and their scores.

use serde::{Deserialize, Serialize};

use crate::fit::QrFactor;
use crate::predictor::census::{Census, positions};
use crate::predictor::fitting::Passes;
use crate::predictor::scoring::Scorer;
use crate::predictor::settings::{Per, Settings};
use crate::predictor::state::Predictor;
use crate::ranking::Pilot;
use crate::score::Scored;
use crate::{Error, Model, Result, Rows, Side};

/// What some partitions contribute to the fit. Empty ones contribute nothing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Part(Option<(Census, QrFactor)>);

impl Part {
    /// The part of one partition. The settings hold its own share of the pilot, if there is one.
    pub fn of(rows: &Rows<'_>, settings: &Settings) -> Result<Self> {
        settings.check(rows.groups.is_some(), Side::Both)?;
        if settings.per == Per::Row || rows.levels.is_some() {
            let reason =
                "a guarantee per row, and an absorbed category, need the rows in one place";
            return Err(Error::Unproved { reason });
        }
        if rows.is_empty() {
            return Ok(Self(None));
        }
        // The penalty is added once, to the whole.
        let model = Model { ridge: 0.0, ..settings.model };
        let settings = Settings { model, ..settings.clone() };
        settings.check_pilot(positions(rows)?)?;
        let mut passes = Passes::new(rows, &settings);
        let factor = passes.factor()?;
        Ok(Self(Some((passes.finish()?.0, factor))))
    }

    /// The part of the partitions of both. Fails if their columns differ.
    pub fn merge(self, other: Self) -> Result<Self> {
        match (self.0, other.0) {
            (Some((mut census, factor)), Some((later, later_factor))) => {
                census.add(later)?;
                Ok(Self(Some((census, factor.merge(later_factor)?))))
            }
            (first, second) => Ok(Self(first.or(second))),
        }
    }

    /// The predictor of all the partitions. It answers once it has
    /// [accepted the evidence](Predictor::accept) for a level.
    pub fn solve(self, settings: Settings) -> Result<Predictor<'static>> {
        let (census, factor) = self.0.ok_or(Error::NoObservations)?;
        let fit = census.solve(factor, settings.model.ridge)?;
        let method = settings.method(census.grouped);
        let predictor = Predictor::without_rows(fit, Settings { pilot: None, ..settings }, census)?;
        Ok(Predictor { method, ..predictor })
    }
}

impl Predictor<'_> {
    /// The scores of one partition, with the pilot that its [`Part`] had.
    pub fn score_part(&self, rows: &Rows<'_>, pilot: Option<Pilot>) -> Result<Scored> {
        let settings = Settings { pilot, ..self.settings.clone() };
        Scorer { fit: &self.fit, settings: &settings, census: &self.census }.score(0, rows)
    }
}
