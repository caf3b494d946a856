//! Which ends of an interval are wanted.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::score::residual::Score;
use crate::{Error, Result};

/// Where the misses that a level allows may fall.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Side {
    /// On either side, in any proportion. Residuals are ranked by their size.
    #[default]
    Both,
    /// Above the upper end, which is then a guaranteed quantile. There is no lower end.
    Upper,
    /// Below the lower end. There is no upper end.
    Lower,
    /// At most half of them on each side.
    EqualTails,
}

impl Side {
    /// Every side.
    pub const ALL: [Self; 4] = [Self::Both, Self::Upper, Self::Lower, Self::EqualTails];

    /// The side's name, as [`FromStr`] reads it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Both => "both",
            Self::Upper => "upper",
            Self::Lower => "lower",
            Self::EqualTails => "equal-tails",
        }
    }

    /// The rankings that it takes, which share the misses equally.
    pub(crate) fn scores(self) -> &'static [Score] {
        match self {
            Self::Both => &[Score::Size],
            Self::Upper => &[Score::Excess],
            Self::Lower => &[Score::Shortfall],
            Self::EqualTails => &[Score::Shortfall, Score::Excess],
        }
    }
}

impl FromStr for Side {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let expected = "the side both, upper, lower or equal-tails";
        let side = Self::ALL.into_iter().find(|side| side.name() == name);
        side.ok_or_else(|| Error::UnknownName { expected, found: name.to_owned() })
    }
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
