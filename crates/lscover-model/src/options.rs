//! What a user asks for. Each field is an option of the command, and a keyword in Python.

use std::str::FromStr;

use lscover::predictor::Per;
use lscover::{Bound, Level, Model, Settings, Side};

use crate::data::levels::LetterCase;
use crate::formula::Formula;
use crate::{Error, Result};

/// The model and the guarantee. A column is given by name, in any letter case, or by position
/// from 1; an entry of a list may hold several, between commas.
#[derive(Clone, Debug)]
pub struct Options {
    /// Such as `log(price) ~ carat * cut`, in place of `responses` and `features`.
    pub formula: Option<String>,
    /// The columns to predict.
    pub responses: Vec<String>,
    /// The columns to predict from; `None` for every other column that can be a feature.
    pub features: Option<Vec<String>>,
    /// Columns that are no features.
    pub ignore: Vec<String>,
    /// Features that are categories, though they look like numbers, dates or ids.
    pub categorical: Vec<String>,
    /// Whether to fit an intercept.
    pub intercept: bool,
    /// The ridge penalty.
    pub ridge: Ridge,
    /// Whether a pilot share of the rows chooses the features, a map of the response and a spread.
    pub learn: bool,
    /// The share of the rows that chose the features before they reached this crate. They are
    /// [those of the pilot](crate::Plan::pilot_rows), and are never ranked. `learn` sets its own share.
    pub pilot_share: Option<f64>,
    /// What becomes of a row that lacks a feature. `None` keeps it under `learn`, and else drops it.
    pub missing: Option<Missing>,
    /// What to make of labels such as `male` and `Male`.
    pub letter_case: LetterCase,
    /// The column of weights.
    pub weight: Option<String>,
    /// The column whose equal values make one observation.
    pub group: Option<String>,
    /// What the guarantee is for, if there are groups.
    pub per: Per,
    /// The column within each of whose values the level must hold.
    pub by: Option<String>,
    /// The probabilities with which the answers must hold; at least one.
    pub levels: Vec<Level>,
    /// Which ends an interval has.
    pub side: Side,
    /// The probability with which this very fit must reach the level.
    pub confidence: Option<Level>,
    /// The bound; `None` for the tightest that is proved.
    pub bound: Option<Bound>,
    /// With the rows' positions, it decides every random choice.
    pub seed: u64,
    /// The column by which the checks order the rows.
    pub time: Option<String>,
    /// Whether the checks read unused columns whatever their names, and not just likely ids and dates.
    pub inspects_all: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            formula: None,
            responses: Vec::new(),
            features: None,
            ignore: Vec::new(),
            categorical: Vec::new(),
            intercept: true,
            ridge: Ridge::Fixed(0.0),
            learn: false,
            pilot_share: None,
            missing: None,
            letter_case: LetterCase::default(),
            weight: None,
            group: None,
            per: Per::Group,
            by: None,
            levels: vec![Level::USUAL],
            side: Side::Both,
            confidence: None,
            bound: None,
            seed: 0,
            time: None,
            inspects_all: false,
        }
    }
}

impl Options {
    /// Refuses settings that do not go together. It reads no data.
    pub fn check(&self) -> Result<()> {
        let names_columns = !self.responses.is_empty() || self.features.is_some();
        let is_repeated = |(at, level)| self.levels[..at].contains(level);
        let conflicts = [
            (
                self.formula.is_some() && names_columns,
                "a formula takes the place of --response and --features",
            ),
            (
                self.formula.is_none() && self.responses.is_empty(),
                "expected --response or --formula, to say what is predicted",
            ),
            (
                self.pilot_share.is_some_and(|share| !(0.0 < share && share < 1.0)),
                "expected the pilot's share to lie strictly between 0 and 1",
            ),
            (self.levels.is_empty(), "expected at least one level"),
            (self.levels.iter().enumerate().any(is_repeated), "expected each level once"),
            (
                self.learn && (self.ridge != Ridge::Fixed(0.0) || !self.intercept),
                "--learn chooses its own penalty and intercept",
            ),
            (
                self.learn && self.missing == Some(Missing::Drop),
                "--learn keeps the rows that lack a feature, since only its pilot may choose the features",
            ),
        ];
        if let Some((_, conflict)) = conflicts.into_iter().find(|(holds, _)| *holds) {
            return Err(Error::Options(conflict.into()));
        }
        Ok(self.settings().check(self.group.is_some(), self.side)?)
    }

    /// The names that a table's header should hold, which help a reader to find it.
    pub fn expected_names(&self) -> Vec<String> {
        let lists = self.responses.iter().chain(self.features.iter().flatten());
        let listed =
            lists.flat_map(|list| list.split(',').chain([list.as_str()])).map(str::to_owned);
        listed.chain(self.formula.iter().flat_map(|text| Formula::words(text))).collect()
    }

    pub(crate) fn keeps_missing(&self) -> bool {
        self.learn || self.missing == Some(Missing::Keep)
    }

    /// The core's settings, before a pilot has chosen anything.
    pub(crate) fn settings(&self) -> Settings {
        let ridge = if let Ridge::Fixed(penalty) = self.ridge { penalty } else { 0.0 };
        Settings {
            model: Model { intercept: self.intercept, ridge },
            bound: self.bound,
            confidence: self.confidence,
            per: self.per,
            seed: self.seed,
            // A learnt model's columns are local, so a whole group's leverage would pass any bound.
            holds_out_ranked: self.learn && self.group.is_some(),
            ..Settings::default()
        }
    }
}

/// The `λ` of a penalty `λ‖β‖²`, the intercept excepted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ridge {
    /// Chosen before the data were seen.
    Fixed(f64),
    /// Chosen by a pilot share of the rows, which keeps the guarantee.
    Auto,
}

impl FromStr for Ridge {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.parse() {
            Ok(penalty) if (0.0..f64::INFINITY).contains(&penalty) => Ok(Self::Fixed(penalty)),
            _ if text == "auto" => Ok(Self::Auto),
            _ => Err(unknown("a finite number of 0 or more, or auto, for the ridge penalty", text)),
        }
    }
}

/// What becomes of a row that lacks a feature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Missing {
    /// It is not fitted, and a new one gets no prediction.
    Drop,
    /// A missing category is a level, and a missing number a 0 with an indicator beside it.
    Keep,
}

impl FromStr for Missing {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text {
            "drop" => Ok(Self::Drop),
            "keep" => Ok(Self::Keep),
            _ => Err(unknown("drop or keep for missing cells", text)),
        }
    }
}

impl FromStr for LetterCase {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text {
            "ignore" => Ok(Self::Ignore),
            "keep" => Ok(Self::Keep),
            _ => Err(unknown("ignore or keep for the letter case", text)),
        }
    }
}

fn unknown(expected: &str, found: &str) -> Error {
    Error::Options(format!("expected {expected}, found {found:?}"))
}
