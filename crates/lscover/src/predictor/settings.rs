//! What to fit, and which guarantee to give.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::fit::factor::check_ridge;
use crate::ranking::Pilot;
use crate::ranking::target::Target;
use crate::score::BlockBound;
use crate::{Bound, Error, Level, Model, Result, Side};

/// All that is fixed before the data are seen. Weights, segments and groups come with the rows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// What to fit.
    pub model: Model,
    /// How to inflate the costs. `None` takes the tightest bound that is proved for the data's form.
    pub bound: Option<Bound>,
    /// With a confidence, the level holds for this very fit with that probability, and not only on
    /// average over data sets. Only the pilot is then fitted.
    pub confidence: Option<Level>,
    /// What the level is about, where the rows are in groups.
    pub per: Per,
    /// Draws the pilot, if one is needed and none is given.
    pub seed: u64,
    /// Observations that are not ranked.
    pub pilot: Option<Pilot>,
    /// Fits the pilot alone even where the guarantee does not need that, as split conformal
    /// prediction does. No leverage can then make a threshold unbounded.
    pub holds_out_ranked: bool,
}

/// What is covered, where the rows are in groups.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Per {
    /// All the rows of a new group at once.
    #[default]
    Group,
    /// One row, drawn at random, of a new group. Only the pilot's groups are then fitted.
    Row,
}

/// Where the ends of a predictor's intervals come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// Full conformal prediction: the ranked rows are fitted too.
    Exact,
    /// A quantile of the studentised residuals of rows that were held out of the fit.
    HeldOut,
    /// The threshold: no residual can pass the root of its observation's cost.
    Radius,
}

impl Settings {
    /// Fails on a bad penalty, or a combination that has no proof. It needs no data.
    pub fn check(&self, grouped: bool, side: Side) -> Result<()> {
        let refuse = |reason| Err(Error::Unproved { reason });
        check_ridge(self.model.ridge)?;
        if self.per == Per::Row && !grouped {
            return refuse("a guarantee per row is for rows in groups; name the groups");
        }
        if self.per == Per::Row && self.confidence.is_some() {
            return refuse(
                "a confidence is proved for exchangeable observations, and the rows of one group \
                 are not; ask for a confidence or for a guarantee per row",
            );
        }
        if self.holds_out() && self.bound.is_some() {
            return refuse(
                "a bound inflates the costs of fitted rows, but a confidence and a guarantee per \
                 row rank rows that are held out; leave the bound at auto",
            );
        }
        if grouped {
            BlockBound::try_from(self.bound(grouped))?;
        }
        if self.method(grouped) == Method::Radius && side != Side::Both {
            return refuse(
                "a whole group is ranked by its sum of squares, which has no side; ask for both \
                 sides, or for a guarantee per row",
            );
        }
        Ok(())
    }

    /// The bound that inflates the costs, unless rows are held out.
    pub fn bound(&self, grouped: bool) -> Bound {
        self.bound.unwrap_or(if grouped { Bound::Refined } else { Bound::Mirror })
    }

    /// Whether only the pilot is fitted.
    pub fn holds_out(&self) -> bool {
        self.holds_out_ranked || self.confidence.is_some() || self.per == Per::Row
    }

    /// The fewest ranked observations, in a segment, that give each response finite ends of its own.
    pub fn ranked_needed(&self, level: Level, side: Side, responses: usize) -> u64 {
        self.target(level).split(responses * side.scores().len()).least_ranked()
    }

    /// The pilot to fit when the other observations are held out. It is half of them; or fewer, down
    /// to a fifth, if that leaves the [number needed](Self::ranked_needed) where a half would not.
    pub fn default_pilot(
        &self,
        observations: usize,
        level: Level,
        side: Side,
        responses: usize,
    ) -> Pilot {
        let needed = self.ranked_needed(level, side, responses);
        let spare = (observations as u64).saturating_sub(needed) as usize;
        let half = (observations / 2).max(1);
        let size = if spare >= observations.div_ceil(5) { half.min(spare) } else { half };
        Pilot::new(observations, size, self.seed)
    }

    pub(super) fn target(&self, level: Level) -> Target {
        Target { level, confidence: self.confidence }
    }

    pub(super) fn method(&self, grouped: bool) -> Method {
        match (grouped && self.per == Per::Group, self.holds_out()) {
            (true, _) => Method::Radius,
            (false, true) => Method::HeldOut,
            (false, false) => Method::Exact,
        }
    }

    pub(super) fn check_pilot(&self, expected: usize) -> Result<()> {
        match self.pilot.as_ref().map(Pilot::observations) {
            Some(found) if found != expected => Err(Error::PilotSize { expected, found }),
            _ => Ok(()),
        }
    }

    pub(super) fn is_in_pilot(&self, observation: usize) -> bool {
        self.pilot.as_ref().is_some_and(|pilot| pilot.contains(observation))
    }
}

impl From<Model> for Settings {
    fn from(model: Model) -> Self {
        Self { model, ..Self::default() }
    }
}

impl Per {
    /// Its name, as [`FromStr`] reads it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Group => "group",
            Self::Row => "row",
        }
    }
}

impl FromStr for Per {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let expected = "a guarantee per group or per row";
        let per = [Self::Group, Self::Row].into_iter().find(|per| per.name() == name);
        per.ok_or_else(|| Error::UnknownName { expected, found: name.to_owned() })
    }
}

impl fmt::Display for Per {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
