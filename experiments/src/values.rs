//! Values in a study file that check their own range, so that a mistake is reported at its line.

use serde::{Deserialize, Serialize};

/// A whole number from `LEAST` to `MOST`.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(try_from = "i64")]
pub struct Count<const LEAST: usize, const MOST: usize>(pub usize);

impl<const LEAST: usize, const MOST: usize> TryFrom<i64> for Count<LEAST, MOST> {
    type Error = String;

    fn try_from(value: i64) -> Result<Self, String> {
        let count = usize::try_from(value).ok().filter(|count| (LEAST..=MOST).contains(count));
        count
            .map(Self)
            .ok_or(format!("expected a whole number from {LEAST} to {MOST}, found {value}"))
    }
}

/// A number from 0 to `MOST`.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
#[serde(try_from = "f64")]
pub struct Amount<const MOST: u64 = 1_000_000_000_000>(pub f64);

impl<const MOST: u64> TryFrom<f64> for Amount<MOST> {
    type Error = String;

    fn try_from(value: f64) -> Result<Self, String> {
        match (0.0..=MOST as f64).contains(&value) {
            true => Ok(Self(value)),
            false => Err(format!("expected a number from 0 to {MOST}, found {value}")),
        }
    }
}

/// A number from 0.05 to `MOST`, for a parameter that has no meaning at 0.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(try_from = "f64")]
pub struct Positive<const MOST: u64 = 1_000_000_000_000>(pub f64);

impl<const MOST: u64> TryFrom<f64> for Positive<MOST> {
    type Error = String;

    fn try_from(value: f64) -> Result<Self, String> {
        let within = Some(value).filter(|value| (0.05..=MOST as f64).contains(value));
        within.map(Self).ok_or(format!("expected a number from 0.05 to {MOST}, found {value}"))
    }
}

/// Names of columns.
#[derive(Debug, Deserialize, Serialize)]
#[serde(untagged, expecting = "expected a column's name in quotes, or a list of them")]
pub enum OneOrMany {
    One(String),
    Many(Vec<String>),
}

impl Default for OneOrMany {
    fn default() -> Self {
        Self::Many(Vec::new())
    }
}

impl OneOrMany {
    pub fn names(&self) -> Vec<String> {
        match self {
            Self::One(name) => vec![name.clone()],
            Self::Many(names) => names.clone(),
        }
    }
}

/// The levels of a study.
#[derive(Debug, Deserialize)]
#[serde(untagged, expecting = "expected a list of levels such as [0.95], or \"every-order\"")]
pub enum Levels {
    Listed(Vec<f64>),
    /// `k / (N + 1)` for each `k` from 1 to `N`.
    Every(#[allow(dead_code, reason = "it checks the word")] EveryOrder),
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum EveryOrder {
    EveryOrder,
}

/// A length on paper, in points.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Length(pub f64);

impl TryFrom<String> for Length {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl std::str::FromStr for Length {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let units = [("pt", 1.0), ("in", 72.0), ("cm", 72.0 / 2.54), ("mm", 72.0 / 25.4)];
        let points = |&(unit, size): &(&str, f64)| {
            Some(size * text.strip_suffix(unit)?.trim().parse::<f64>().ok()?)
        };
        let points =
            units.iter().find_map(points).filter(|points| (72.0..=2880.0).contains(points));
        points.map(Self).ok_or(format!(
            "expected a width of 1 to 40 inches, such as 85mm, 8.5cm, 3.3in or 240pt, found {text:?}"
        ))
    }
}

/// Fails unless a name can be a file's, and a word in a list.
pub fn check_name(what: &str, name: &str) -> Result<(), String> {
    let is_plain = name.starts_with(char::is_alphanumeric)
        && name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
    let message = || format!("expected {what} of letters, digits, - and _, found {name:?}");
    if is_plain { Ok(()) } else { Err(message()) }
}
