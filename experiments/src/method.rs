//! The methods that a study can compare: what each guarantees, and where it applies.

use lscover::{Bound, Level};
use lscover_baselines::{Kernel, Region, SplitConformal, jackknife_plus_guarantee};
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

use crate::scenario::Scenario;

/// The order is that of the colours in a figure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, Display, EnumString)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Method {
    Mirror,
    Empirical,
    Refined,
    Theorem1,
    Split,
    LeaveOneOut,
    Gaussian,
    #[serde(rename = "jackknife+")]
    #[strum(serialize = "jackknife+")]
    JackknifePlus,
    Exact,
    LeastSquaresSet,
    KernelSet,
    KernelSetOuter,
    KernelSetInner,
    KernelSetSplit,
    KernelSetBonferroni,
    HighestDensity,
}

/// A method with the bandwidth that it uses, if it has a fixed one.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Variant {
    pub method: Method,
    pub bandwidth: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum KernelName {
    #[default]
    Gaussian,
    Epanechnikov,
}

impl From<KernelName> for Kernel {
    fn from(name: KernelName) -> Self {
        match name {
            KernelName::Gaussian => Self::Gaussian,
            KernelName::Epanechnikov => Self::Epanechnikov,
        }
    }
}

impl Method {
    pub fn bound(self) -> Option<Bound> {
        match self {
            Self::Mirror => Some(Bound::Mirror),
            Self::Refined => Some(Bound::Refined),
            Self::Theorem1 => Some(Bound::Theorem1),
            _ => None,
        }
    }

    /// Which kernel set this is, if it is one that runs once for each of the study's bandwidths.
    pub fn fixed_region(self) -> Option<Region> {
        match self {
            Self::KernelSet => Some(Region::Exact),
            Self::KernelSetOuter => Some(Region::Outer),
            Self::KernelSetInner => Some(Region::Inner),
            _ => None,
        }
    }

    pub fn is_interval(self) -> bool {
        matches!(self, Self::Exact | Self::JackknifePlus | Self::Gaussian)
    }

    /// Whether it is a set in the `(x, y)` plane.
    pub fn is_set(self) -> bool {
        self as usize >= Self::LeastSquaresSet as usize
    }

    /// The least coverage on any exchangeable data of `n` observations, if there is one.
    pub fn guarantee(self, level: Level, n: usize) -> Option<f64> {
        match self {
            Self::Empirical
            | Self::LeaveOneOut
            | Self::Gaussian
            | Self::KernelSetInner
            | Self::HighestDensity => None,
            Self::Split => Some(level.coverage(SplitConformal::held_out(n))),
            Self::KernelSetSplit => Some(level.coverage(n.div_ceil(2))),
            Self::JackknifePlus => Some(jackknife_plus_guarantee(level)),
            Self::Mirror
            | Self::Refined
            | Self::Theorem1
            | Self::Exact
            | Self::LeastSquaresSet
            | Self::KernelSet
            | Self::KernelSetOuter
            | Self::KernelSetBonferroni => Some(level.coverage(n)),
        }
    }

    /// What the method needs and the scenario lacks.
    pub fn unmet_need(self, scenario: &dyn Scenario) -> Option<&'static str> {
        let form = scenario.form();
        let is_scalar = self.is_interval() || self.is_set();
        if form.blocks && (is_scalar || self == Self::Mirror) {
            Some("observations that are single rows")
        } else if form.responses > 1 && is_scalar {
            Some("one response")
        } else if form.model.ridge > 0.0 && (self.is_set() || self == Self::Gaussian) {
            Some("a fit with no ridge penalty")
        } else if self.is_set() && (form.features != 1 || form.weighted) {
            Some("one feature and no weights")
        } else if self == Self::HighestDensity && scenario.density().is_none() {
            Some("a known density")
        } else {
            None
        }
    }
}
