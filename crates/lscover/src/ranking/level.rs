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
#[serde(try_from = "Fraction")]
pub struct Level {
    numerator: u64,
    denominator: u64,
}

/// A level as it is read from a file, before it is checked.
#[derive(Deserialize)]
struct Fraction {
    numerator: u64,
    denominator: u64,
}

impl TryFrom<Fraction> for Level {
    type Error = Error;

    fn try_from(fraction: Fraction) -> Result<Self> {
        Self::ratio(fraction.numerator, fraction.denominator)
    }
}

impl PartialEq for Level {
    fn eq(&self, other: &Self) -> bool {
        u128::from(self.numerator) * u128::from(other.denominator)
            == u128::from(other.numerator) * u128::from(self.denominator)
    }
}

impl Eq for Level {}

impl Level {
    /// 0.95.
    pub const USUAL: Self = Self { numerator: 95, denominator: 100 };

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

    /// The level at which each of `parts` statements must hold for all to hold at this one, by
    /// Bonferroni's inequality: `1 − (1 − level) / parts`.
    ///
    /// ```
    /// assert_eq!(lscover::Level::new(0.9)?.split(2), lscover::Level::new(0.95)?);
    /// # Ok::<(), lscover::Error>(())
    /// ```
    #[must_use]
    pub fn split(self, parts: usize) -> Self {
        let (misses, whole) = (self.denominator - self.numerator, u128::from(self.denominator));
        let whole = whole * parts.max(1) as u128;
        let denominator = u64::try_from(whole).unwrap_or(u64::MAX);
        // Where the fraction does not fit, fewer misses are the safe side.
        let misses = (u128::from(misses) * u128::from(denominator) / whole).max(1) as u64;
        Self { numerator: denominator - misses, denominator }
    }

    /// `(1 − level)(N + 1) − 1`, how many observations may lie above the threshold, in whole
    /// parts of `1 / unit`. `None` if it is negative.
    pub(crate) fn allowed_above(self, observations: usize, unit: u64) -> Option<u128> {
        let (whole, unit) = (u128::from(self.denominator), u128::from(unit));
        let misses = (whole - u128::from(self.numerator)) * (observations as u128 + 1);
        Some((misses / whole).checked_sub(1)? * unit + misses % whole * unit / whole)
    }

    /// `1 − level`, with all its digits.
    pub(crate) fn complement(self) -> f64 {
        (self.denominator - self.numerator) as f64 / self.denominator as f64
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
