//! The coverage level, and the order statistic that it asks for.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// Decimal places that fit a `u64`. Further ones round the level up, which is the safe side.
const PLACES: usize = 19;

/// A probability strictly between 0 and 1, held as an exact fraction.
///
/// In floating point `0.68 × 75` exceeds 51, and its ceiling is one too many. A level is therefore
/// the decimal that was written, also when it arrives as an `f64`.
///
/// ```
/// let level = lscover::Level::new(0.68)?;
/// assert_eq!(level.order(74), 51);
/// # Ok::<(), lscover::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Level {
    numerator: u64,
    denominator: u64,
}

impl Level {
    /// The shortest decimal that rounds to `value`. Fails outside (0, 1).
    pub fn new(value: f64) -> Result<Self> {
        // `Display` for `f64` prints that decimal, and never an exponent.
        let text = value.to_string();
        Self::from_decimal(&text).ok_or(Error::Level { found: text })
    }

    /// The level `numerator / denominator`. Fails outside (0, 1).
    pub fn ratio(numerator: u64, denominator: u64) -> Result<Self> {
        if numerator == 0 || numerator >= denominator {
            return Err(Error::Level { found: format!("{numerator}/{denominator}") });
        }
        Ok(Self { numerator, denominator })
    }

    fn from_decimal(text: &str) -> Option<Self> {
        let digits = text.trim_start_matches('0').strip_prefix('.')?.trim_end_matches('0');
        if !digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let kept = &digits[..digits.len().min(PLACES)];
        let numerator = kept.parse::<u64>().ok()? + u64::from(digits.len() > PLACES);
        Self::ratio(numerator, 10_u64.pow(kept.len() as u32)).ok()
    }

    /// `k = ⌈level × (N + 1)⌉`. A result of `N + 1` means that no finite threshold exists.
    pub fn order(self, observations: usize) -> usize {
        let scaled = u128::from(self.numerator) * (observations as u128 + 1);
        scaled.div_ceil(u128::from(self.denominator)) as usize
    }

    /// `k / (N + 1)`: the coverage that is guaranteed, which is at least the level.
    pub fn coverage(self, observations: usize) -> f64 {
        self.order(observations) as f64 / (observations as f64 + 1.0)
    }

    /// The least `N` at which a threshold can be finite.
    pub fn least_observations(self) -> u64 {
        self.numerator.div_ceil(self.denominator - self.numerator)
    }

    /// The level as a floating-point number.
    pub fn value(self) -> f64 {
        self.numerator as f64 / self.denominator as f64
    }
}

/// Reads a decimal such as `0.95`, or a fraction such as `19/20`.
impl FromStr for Level {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let fraction = || {
            let (numerator, denominator) = text.split_once('/')?;
            Self::ratio(numerator.parse().ok()?, denominator.parse().ok()?).ok()
        };
        Self::from_decimal(text)
            .or_else(fraction)
            .or_else(|| Self::new(text.parse().ok()?).ok())
            .ok_or_else(|| Error::Level { found: text.to_owned() })
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value().fmt(f)
    }
}
