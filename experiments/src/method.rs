//! The methods that a study can compare: what each does, promises and needs.
//!
//! docs/experiments.md walks through adding one. No match on a [`Procedure`] has a catch-all arm,
//! so the compiler lists every place that must decide about a new one.

use lscover::{Bound, Level};
use lscover_baselines::{
    Kernel, MAX_BAND_FEATURES, Region, SplitConformal, Validity, jackknife_plus_guarantee,
};
use serde::{Deserialize, Serialize};

use crate::scenario::Form;

/// The chance of any finding that the checks allow themselves, when there is nothing to find.
const FALSE_ALARMS_OF_CHECKS: f64 = 0.01;

/// A method that is built in.
pub struct Method {
    /// In a study file and in the tables.
    pub name: &'static str,
    /// In figures.
    pub label: &'static str,
    /// Its colour, marker and dash. No two methods share a marker.
    pub style: usize,
    pub procedure: Procedure,
}

#[rustfmt::skip]
pub const METHODS: &[Method] = {
    use {Exact as E, Procedure as P, Set as S};
    const fn method(name: &'static str, label: &'static str, style: usize, procedure: P) -> Method {
        Method { name, label, style, procedure }
    }
    &[
        method("mirror", "mirror bound", 0, P::Threshold(Score::Inflated(Bound::Mirror))),
        method("empirical", "raw empirical cost", 1, P::Threshold(Score::Cost)),
        method("refined", "refined bound", 2, P::Threshold(Score::Inflated(Bound::Refined))),
        method("theorem1", "Theorem 1 bound", 3, P::Threshold(Score::Inflated(Bound::Theorem1))),
        method("split", "split conformal", 4, P::Split),
        method("leave-one-out", "leave-one-out cost", 5, P::Threshold(Score::LeaveOneOut)),
        method("gaussian", "Gaussian theory", 6, P::Gaussian),
        method("jackknife+", "jackknife+", 8, P::JackknifePlus),
        method("exact", "exact interval", 7, P::Exact(E::TwoSided)),
        method("exact-by-bin", "exact, by segment", 17, P::Exact(E::ByBin)),
        method("exact-upper", "exact upper bound", 18, P::Exact(E::Upper)),
        method("exact-lower", "exact lower bound", 28, P::Exact(E::Lower)),
        method("exact-equal-tails", "exact, equal tails", 29, P::Exact(E::EqualTails)),
        method("exact-joint", "exact, jointly", 22, P::Exact(E::Joint)),
        method("with-confidence", "with confidence", 24, P::Exact(E::WithConfidence)),
        method("per-row", "one row of a group", 25, P::Exact(E::PerRow)),
        method("learned", "learned interval", 10, P::Learned { leaks: false }),
        method("leaky", "learned, with a leak", 14, P::Learned { leaks: true }),
        method("kernel-band", "kernel band", 11, P::Band(Validity::Marginal)),
        method("kernel-band-local", "local kernel band", 12, P::Band(Validity::Local)),
        method("least-squares-set", "least-squares set", 9, P::Set(S::LeastSquares)),
        method("kernel-set", "kernel set", 19, P::Set(S::Kernel(Region::Exact))),
        method("kernel-set-outer", "outer kernel set", 21, P::Set(S::Kernel(Region::Outer))),
        method("kernel-set-inner", "inner kernel set", 23, P::Set(S::Kernel(Region::Inner))),
        method("kernel-set-split", "kernel set, by a split", 20, P::Set(S::KernelBySplit)),
        method("kernel-set-bonferroni", "kernel set, Bonferroni", 13, P::Set(S::KernelByBonferroni)),
        method("highest-density", "true densest region", 15, P::Set(S::HighestDensity)),
        method("checks", "lscover check", 27, P::Checks),
    ]
};

impl Method {
    /// The style of a study's first outside program. Those after it are free too.
    pub const OUTSIDE_STYLE: usize = 30;

    pub fn named(name: &str) -> Option<&'static Self> {
        METHODS.iter().find(|method| method.name == name)
    }
}

/// What a method does with a data set.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Procedure {
    /// An order statistic of these scores bounds the next cost.
    Threshold(Score),
    Split,
    Gaussian,
    JackknifePlus,
    /// An answer of lscover's predictor.
    Exact(Exact),
    /// With a leak, the rows that chose the model are also ranked.
    Learned {
        leaks: bool,
    },
    Band(Validity),
    /// A set in the `(x, y)` plane.
    Set(Set),
    /// The checks of the assumption. A data set with no finding counts as covered.
    Checks,
    /// The study's program with this index.
    Outside {
        program: usize,
        is_guaranteed: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Score {
    Cost,
    LeaveOneOut,
    Inflated(Bound),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exact {
    TwoSided,
    /// The study's bins are the segments.
    ByBin,
    Upper,
    Lower,
    EqualTails,
    Joint,
    WithConfidence,
    PerRow,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Set {
    LeastSquares,
    Kernel(Region),
    KernelBySplit,
    KernelByBonferroni,
    HighestDensity,
}

/// What theory promises on exchangeable data: this much coverage, in this sense.
#[derive(Clone, Copy, Debug)]
pub struct Promise {
    pub coverage: f64,
    pub sense: Sense,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
pub enum Sense {
    #[strum(to_string = "on average")]
    OnAverage,
    /// Also among the new rows that have a prediction, which leaves out unseen categories.
    #[strum(to_string = "inside the span")]
    InsideSpan,
    #[strum(to_string = "in each bin")]
    InEachBin,
    /// Each end is passed at most half as often as the level allows.
    #[strum(to_string = "in each tail")]
    InEachTail,
    /// For the data set at hand, with the study's confidence.
    #[strum(to_string = "with confidence")]
    WithConfidence,
}

/// How a method takes the study's list of bandwidths.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bandwidths {
    /// It runs once for each, and needs the list or else chooses its own.
    Each {
        are_needed: bool,
    },
    /// It runs once, and chooses among them.
    Candidates {
        are_needed: bool,
    },
    Unused,
}

impl Procedure {
    pub fn promise(self, level: Level, n: usize, form: &Form) -> Option<Promise> {
        let ranking = |ranked: usize| Some((level.coverage(ranked), Sense::OnAverage));
        let at_level = |sense: Sense| Some((level.value(), sense));
        let promise = match self {
            Self::Threshold(Score::Cost | Score::LeaveOneOut)
            | Self::Gaussian
            | Self::Learned { leaks: true }
            | Self::Set(Set::Kernel(Region::Inner) | Set::HighestDensity)
            | Self::Outside { is_guaranteed: false, .. } => None,
            Self::Threshold(Score::Inflated(_))
            | Self::Set(Set::LeastSquares | Set::KernelByBonferroni)
            | Self::Set(Set::Kernel(Region::Exact | Region::Outer)) => ranking(n),
            Self::Split => ranking(SplitConformal::held_out(n)),
            Self::Set(Set::KernelBySplit) => ranking(n.div_ceil(2)),
            Self::JackknifePlus => Some((jackknife_plus_guarantee(level), Sense::OnAverage)),
            // A row alone in its category is not ranked, so the number ranked varies.
            Self::Exact(Exact::TwoSided | Exact::Upper | Exact::Lower) => {
                if form.may_have_lone_rows { at_level(Sense::InsideSpan) } else { ranking(n) }
            }
            Self::Exact(Exact::ByBin) => at_level(Sense::InEachBin),
            Self::Exact(Exact::EqualTails) => at_level(Sense::InEachTail),
            Self::Exact(Exact::WithConfidence) => at_level(Sense::WithConfidence),
            Self::Exact(Exact::Joint | Exact::PerRow)
            | Self::Learned { leaks: false }
            | Self::Band(_)
            | Self::Outside { is_guaranteed: true, .. } => at_level(Sense::OnAverage),
            Self::Checks => {
                form.has_even_errors.then_some((1.0 - FALSE_ALARMS_OF_CHECKS, Sense::OnAverage))
            }
        };
        promise.map(|(coverage, sense)| Promise { coverage, sense })
    }

    /// The first thing that the method needs and the scenario lacks.
    pub fn unmet_need(self, form: &Form) -> Option<&'static str> {
        let rows = (!form.blocks, "observations that are single rows");
        let one = (form.responses == 1, "one response");
        let no_ridge = (form.model.ridge == 0.0, "a fit with no ridge penalty");
        let planar = (form.features == 1 && !form.weighted, "one feature and no weights");
        let few = (
            form.features <= MAX_BAND_FEATURES && !form.weighted,
            "at most five features, and no weights",
        );
        let needs: &[(bool, &str)] = match self {
            Self::Threshold(Score::Cost | Score::LeaveOneOut)
            | Self::Threshold(Score::Inflated(Bound::Refined | Bound::Theorem1))
            | Self::Split => &[],
            Self::Threshold(Score::Inflated(Bound::Mirror)) | Self::Exact(Exact::Joint) => &[rows],
            Self::Exact(Exact::PerRow) => &[(form.blocks, "groups"), one],
            Self::Checks => &[one],
            Self::Exact(Exact::ByBin) => &[rows, one, (form.features > 0, "a feature to bin")],
            Self::Exact(Exact::TwoSided | Exact::Upper | Exact::Lower)
            | Self::Exact(Exact::EqualTails | Exact::WithConfidence)
            | Self::JackknifePlus
            | Self::Learned { .. }
            | Self::Outside { .. } => &[rows, one],
            Self::Gaussian => &[rows, one, no_ridge],
            Self::Band(_) => &[rows, one, few],
            Self::Set(Set::HighestDensity) => {
                &[rows, one, no_ridge, planar, (form.has_density, "a known density")]
            }
            Self::Set(
                Set::LeastSquares | Set::Kernel(_) | Set::KernelBySplit | Set::KernelByBonferroni,
            ) => &[rows, one, no_ridge, planar],
        };
        needs.iter().find(|(is_met, _)| !is_met).map(|&(_, need)| need)
    }

    pub fn bandwidths(self) -> Bandwidths {
        match self {
            Self::Set(Set::Kernel(_)) => Bandwidths::Each { are_needed: true },
            Self::Band(_) => Bandwidths::Each { are_needed: false },
            Self::Set(Set::KernelByBonferroni) => Bandwidths::Candidates { are_needed: true },
            Self::Set(Set::KernelBySplit) => Bandwidths::Candidates { are_needed: false },
            Self::Set(Set::LeastSquares | Set::HighestDensity)
            | Self::Threshold(_)
            | Self::Split
            | Self::Gaussian
            | Self::JackknifePlus
            | Self::Exact(_)
            | Self::Learned { .. }
            | Self::Checks
            | Self::Outside { .. } => Bandwidths::Unused,
        }
    }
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

#[cfg(test)]
mod tests {
    use super::{METHODS, Method};

    #[test]
    fn no_two_methods_share_a_name_label_style_or_procedure() {
        for (index, a) in METHODS.iter().enumerate() {
            assert!(a.style < Method::OUTSIDE_STYLE, "{}", a.name);
            for b in &METHODS[..index] {
                let same = [a.name == b.name, a.label == b.label, a.style == b.style];
                assert!(same == [false; 3] && a.procedure != b.procedure, "{}", a.name);
            }
        }
    }
}
