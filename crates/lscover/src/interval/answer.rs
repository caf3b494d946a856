//! The answer for one response of one new row.

use std::fmt;

use serde::{Deserialize, Serialize};

/// An interval that holds a new response with at least the probability asked for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    /// The fitted value. Outside the span it is only one of many that fit equally well.
    pub prediction: f64,
    /// The lower end.
    pub lower: f64,
    /// The upper end.
    pub upper: f64,
    /// `h = w x S⁻¹ xᵀ`, how far the new row lies from the fitted ones. Infinite outside their span.
    pub leverage: f64,
    /// Why an end that was asked for is infinite, if one is.
    pub infinite: Option<WhyInfinite>,
}

/// Why an end of an interval is infinite.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WhyInfinite {
    /// Too few observations are ranked with the new one, as in a small or unseen segment.
    TooFew {
        /// How many are.
        found: usize,
        /// The fewest that support the level.
        needed: u64,
        /// Rows that do not count, since they have leverage 1.
        lone: usize,
    },
    /// The new row's prediction rests on rows of leverage 1, more than the level can leave out.
    RestsOnLoneRows {
        /// How many of them.
        rows: usize,
    },
    /// The ends come from a threshold, which high leverages have made unbounded.
    HighLeverage {
        /// How many observations have an infinite inflated cost.
        found: usize,
        /// How many the level can leave out.
        allowed: usize,
    },
    /// The new row breaks a dependence that all the fitted rows have, so it has no unique prediction.
    OutsideSpan,
    /// The new row has weight 0, so no response is costly.
    ZeroWeight,
}

impl fmt::Display for WhyInfinite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::TooFew { found, needed, lone } => {
                write!(
                    f,
                    "this level needs at least {needed} observations, and there are {found}"
                )?;
                if lone > 0 { write!(f, " beside {lone} of leverage 1") } else { Ok(()) }
            }
            Self::RestsOnLoneRows { rows } => write!(
                f,
                "the prediction rests on {rows} of the fitted rows of leverage 1, \
                 more than this level can leave out"
            ),
            Self::HighLeverage { found, allowed } => write!(
                f,
                "the threshold is unbounded: too much leverage in {found} of the observations, \
                 where this level allows {allowed}"
            ),
            Self::OutsideSpan => f.write_str("outside the span of the fitted rows"),
            Self::ZeroWeight => f.write_str("the weight is 0"),
        }
    }
}
