//! The three bounds, each a small function of an observation's leverages.

use std::f64::consts::FRAC_1_SQRT_2;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// How to inflate the cost of an observation that is a single row.
///
/// Choose before you see the data: the least of several bounds carries no guarantee. On the same
/// data `Mirror ≤ Refined ≤ Theorem1`, so there is no reason to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Bound {
    /// The cost at the fit mirrored in its leave-one-out fit. Finite for leverage below 23/32.
    #[default]
    Mirror,
    /// The supplement's `q̃`. Finite for leverage below `√2 − 1`.
    Refined,
    /// The paper's simple formula. Finite for leverage below 1/7.
    Theorem1,
}

/// How to inflate the cost of an observation that is a block of rows.
///
/// The mirror bound is false for blocks, so it cannot be asked for:
///
/// ```compile_fail
/// let bound = lscover::score::BlockBound::Mirror;
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BlockBound {
    /// See [`Bound::Refined`].
    #[default]
    Refined,
    /// See [`Bound::Theorem1`].
    Theorem1,
}

impl Bound {
    /// The factor by which a row's cost grows at this leverage; infinite past the bound's limit.
    ///
    /// ```
    /// assert!((lscover::Bound::Mirror.factor(0.25) - 25.0 / 9.0).abs() < 1e-12);
    /// ```
    #[inline(always)]
    pub fn factor(self, leverage: f64) -> f64 {
        let spectral = |bound: BlockBound| 1.0 + leverage * bound.excess(leverage, leverage);
        match self {
            Self::Mirror => mirror_factor(leverage),
            Self::Refined => spectral(BlockBound::Refined),
            Self::Theorem1 => spectral(BlockBound::Theorem1),
        }
    }

    /// The leverage from which an inflated cost is infinite.
    pub fn leverage_limit(self) -> f64 {
        match self {
            Self::Mirror => 23.0 / 32.0,
            Self::Refined => FRAC_1_SQRT_2 / (1.0 + FRAC_1_SQRT_2),
            Self::Theorem1 => 1.0 / 7.0,
        }
    }

    /// Reads a bound's name, or `auto` for none in particular.
    pub fn parse_or_auto(name: &str) -> Result<Option<Self>> {
        (name != "auto").then(|| name.parse()).transpose()
    }

    /// The bound's name, as [`FromStr`] reads it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Mirror => "mirror",
            Self::Refined => "refined",
            Self::Theorem1 => "theorem1",
        }
    }
}

/// `1 / ψ(λ)²`. The proof's margin falls to 3·10⁻⁶, so never round or retune these constants.
#[inline(always)]
fn mirror_factor(leverage: f64) -> f64 {
    let (top, bottom) = if leverage <= 0.25 {
        (1.0 + leverage, 1.0 - leverage)
    } else {
        (25.0, 23.0 - 32.0 * leverage)
    };
    let ratio = top / bottom;
    if leverage < Bound::Mirror.leverage_limit() { ratio * ratio } else { f64::INFINITY }
}

impl BlockBound {
    /// `(factor − 1) / λ` along a direction of leverage `λ`, in a block whose largest is `largest`.
    /// In this form a direction of tiny leverage needs no division by it.
    #[inline(always)]
    pub(crate) fn excess(self, leverage: f64, largest: f64) -> f64 {
        let (top, bottom) = match self {
            Self::Theorem1 => (6.0, 1.0 - leverage),
            Self::Refined => {
                let slope = 4.0 + 2.0 * largest / (1.0 - largest);
                // The theory's `a`, times 1 − λ.
                let steepness = 1.0 - leverage + slope * leverage;
                (2.0 * slope + steepness, 2.0 * (1.0 - leverage) - leverage * steepness)
            }
        };
        let excess = top / bottom;
        let finite = largest < Bound::from(self).leverage_limit() && bottom > 0.0;
        if finite { excess } else { f64::INFINITY }
    }
}

impl From<BlockBound> for Bound {
    #[inline(always)]
    fn from(bound: BlockBound) -> Self {
        match bound {
            BlockBound::Refined => Self::Refined,
            BlockBound::Theorem1 => Self::Theorem1,
        }
    }
}

impl TryFrom<Bound> for BlockBound {
    type Error = Error;

    fn try_from(bound: Bound) -> Result<Self> {
        match bound {
            Bound::Mirror => Err(Error::MirrorOnBlocks),
            Bound::Refined => Ok(Self::Refined),
            Bound::Theorem1 => Ok(Self::Theorem1),
        }
    }
}

impl FromStr for Bound {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        [Self::Mirror, Self::Refined, Self::Theorem1]
            .into_iter()
            .find(|bound| bound.name() == name)
            .ok_or_else(|| Error::UnknownBound { found: name.to_owned() })
    }
}

impl fmt::Display for Bound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
