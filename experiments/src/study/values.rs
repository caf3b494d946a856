//! Values in a study file that check their own range, so that a mistake is reported at its line.

use serde::Deserialize;

/// A whole number from `LEAST` to `MOST`.
#[derive(Clone, Copy, Debug, Deserialize)]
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
#[derive(Clone, Copy, Debug, Default, Deserialize)]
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

/// Names of columns.
#[derive(Debug, Default, Deserialize)]
#[serde(untagged, expecting = "expected a column's name in quotes, or a list of them")]
pub enum OneOrMany {
    One(String),
    Many(Vec<String>),
    #[default]
    #[serde(skip)]
    None,
}

impl OneOrMany {
    pub fn names(&self) -> Vec<String> {
        match self {
            Self::One(name) => vec![name.clone()],
            Self::Many(names) => names.clone(),
            Self::None => Vec::new(),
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
