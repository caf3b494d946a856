//! What each measure is called, and where a row of results holds it.

use crate::study::Measure;
use crate::tables::{Quantile, Summary};

/// An estimate with its standard error, and the ends of its bar. Each is NaN if there is none.
#[derive(Clone, Copy)]
pub(super) struct Bar {
    pub value: f64,
    pub error: f64,
    pub low: f64,
    pub high: f64,
}

impl Bar {
    /// With two standard errors each way.
    pub fn of_mean(value: f64, error: f64) -> Self {
        Self { value, error, low: value - 2.0 * error, high: value + 2.0 * error }
    }
}

impl Measure {
    pub(super) fn label(self) -> &'static str {
        match self {
            Self::Coverage => "coverage",
            Self::Excess => "coverage − level",
            Self::CoverageRange => "a data set's coverage",
            Self::CoverageSd => "s.d. of a data set's coverage",
            Self::WorstBinCoverage => "coverage in the worst bin",
            Self::ReachedShare => "data sets that cover the level",
            Self::ThresholdCoverage => "coverage of the threshold",
            Self::UnboundedShare => "share unbounded",
            Self::AlarmShare => "data sets with a finding",
            Self::MeanLength => "mean length",
            Self::IntervalScore => "interval score",
            Self::Threshold => "threshold on the cost",
            Self::Width => "width",
            Self::Margin => "margin over reference",
            Self::WidthRatio => "width ÷ reference",
            Self::Area => "area",
            Self::StripArea => "strip area",
        }
    }

    pub(super) fn is_median(self) -> bool {
        matches!(
            self,
            Self::Threshold
                | Self::Width
                | Self::Margin
                | Self::WidthRatio
                | Self::Area
                | Self::StripArea
        )
    }

    /// A median's bar is the 10–90% range over data sets.
    pub(super) fn bar(self, row: &Summary, level: f64) -> Bar {
        let columns: &[_] = match self {
            Self::Coverage | Self::Excess => &[row.coverage, row.coverage_se],
            Self::CoverageRange => {
                &[row.coverage, row.coverage_se, row.coverage_q10, row.coverage_q90]
            }
            Self::CoverageSd => &[row.coverage_sd, row.coverage_sd_se],
            Self::WorstBinCoverage => &[row.worst_bin_coverage, row.worst_bin_coverage_se],
            Self::ReachedShare => &[row.reached_share, row.reached_share_se],
            Self::ThresholdCoverage => &[row.threshold_coverage, row.threshold_coverage_se],
            Self::UnboundedShare => &[row.unbounded_share, row.unbounded_share_se],
            Self::AlarmShare => &[row.alarm_share, row.alarm_share_se],
            Self::MeanLength => &[row.mean_length, row.mean_length_se],
            Self::IntervalScore => &[row.interval_score, row.interval_score_se],
            Self::Threshold => &[
                row.threshold_median,
                row.threshold_median_se,
                row.threshold_q10,
                row.threshold_q90,
            ],
            Self::Width => &[row.width_median, row.width_median_se, row.width_q10, row.width_q90],
            Self::Margin | Self::WidthRatio => {
                &[row.margin_median, row.margin_median_se, row.margin_q10, row.margin_q90]
            }
            Self::Area => &[row.area_median, row.area_median_se, row.area_q10, row.area_q90],
            Self::StripArea => &[
                row.strip_area_median,
                row.strip_area_median_se,
                row.strip_area_q10,
                row.strip_area_q90,
            ],
        };
        let (value, error) = (columns[0].get(), columns[1].get());
        match columns {
            [_, _, low, high] if self == Self::WidthRatio => {
                let [value, low, high] =
                    [value, low.get(), high.get()].map(|margin| (1.0 + margin).sqrt());
                Bar { value, error: error / (2.0 * value), low, high }
            }
            [_, _, low, high] => Bar { value, error, low: low.get(), high: high.get() },
            _ => Bar::of_mean(if self == Self::Excess { value - level } else { value }, error),
        }
    }

    /// NaN for a measure that has no distribution over data sets.
    pub(super) fn percentile(self, row: &Quantile) -> f64 {
        let columns = [
            (Self::Coverage, row.coverage),
            (Self::Threshold, row.threshold),
            (Self::Width, row.width),
            (Self::Margin, row.margin),
            (Self::Area, row.area),
            (Self::StripArea, row.strip_area),
        ];
        columns
            .iter()
            .find(|(measure, _)| *measure == self)
            .map_or(f64::NAN, |(_, found)| found.get())
    }

    /// The value to compare with, and its name.
    pub(super) fn baseline(self, level: f64) -> Option<(f64, &'static str)> {
        match self {
            Self::Coverage
            | Self::CoverageRange
            | Self::WorstBinCoverage
            | Self::ThresholdCoverage => Some((level, "level")),
            Self::Excess => Some((0.0, "level")),
            Self::WidthRatio => Some((1.0, "equal width")),
            _ => None,
        }
    }
}
