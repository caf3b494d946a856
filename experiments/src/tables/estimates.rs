//! A row's estimates, from its tally.

use lscover::Level;
use lscover_table::CsvText;

use super::row::{Estimate, Table};
use super::schema::{Bin, Placed, Quantile, Summary};
use super::verdict::Ruling;
use crate::method::Procedure;
use crate::run::{PartShares, Tally, start_row};
use crate::study::{BinBy, Cell, Measure, Published, Variant};

pub(super) struct Tallied<'a> {
    pub cell: &'a Cell<'a>,
    pub variant: &'a Variant,
    pub level: Level,
    pub tally: &'a Tally,
}

fn with_error(found: Option<(f64, f64)>) -> [Estimate; 2] {
    <[_; 2]>::from(found.unzip()).map(Estimate)
}

impl Tallied<'_> {
    pub fn add(&self, text: &mut CsvText, values: &impl Table, parameters: &[&str]) {
        start_row(text, self.cell, self.variant, self.level);
        values.add_cells(text);
        for &name in parameters {
            text.text(self.cell.entry.parameters.get(name).map_or("", String::as_str));
        }
        text.end_row();
    }

    /// Whether every replicate was measured at its test points, as none of format 1 was.
    fn is_measured(&self) -> bool {
        self.tally.at_points.lengths.count == self.cell.study.replicates
    }

    fn quantiles(&self, measure: Measure, probabilities: &[f64]) -> Vec<Estimate> {
        let tally = &self.tally.overall;
        let width = |threshold: Option<f64>| threshold.map(|threshold| 2.0 * threshold.sqrt());
        let found = match measure {
            Measure::Coverage => probabilities.iter().map(|&p| tally.covered.quantile(p)).collect(),
            Measure::Threshold => tally.thresholds.quantiles(probabilities),
            Measure::Width => {
                tally.thresholds.quantiles(probabilities).into_iter().map(width).collect()
            }
            Measure::Margin => tally.margins.quantiles(probabilities),
            Measure::Area => tally.areas.quantiles(probabilities),
            Measure::StripArea => tally.strip_areas.quantiles(probabilities),
            _ => vec![None; probabilities.len()],
        };
        found.into_iter().map(Estimate).collect()
    }

    /// The median, its standard error, and the 10% and 90% quantiles.
    fn median(&self, measure: Measure) -> [Estimate; 4] {
        // The rank of the true median among the replicates has this standard deviation.
        let step = 0.5 / (self.cell.study.replicates as f64).sqrt();
        let found = self.quantiles(measure, &[0.5, 0.1, 0.9, 0.5 - step, 0.5 + step]);
        [found[0], Estimate(Some((found[4].get() - found[3].get()) / 2.0)), found[1], found[2]]
    }

    pub fn summary(&self, ruling: &Ruling) -> Summary {
        let (cell, Tally { overall, at_points }) = (self.cell, self.tally);
        let (covered, replicates) = (&overall.covered, cell.study.replicates as f64);
        let remaining = cell.form.population.map(|population| population - cell.n);
        let share = |share: f64| (share, (share * (1.0 - share) / replicates).sqrt());
        let measured = |found: Option<(f64, f64)>| with_error(found.filter(|_| self.is_measured()));
        let promise = cell.promise(self.variant, self.level);
        let mut row = Summary {
            guarantee: promise.map(|promise| promise.coverage),
            promise: promise.map_or(String::new(), |promise| promise.sense.to_string()),
            verdict: ruling.word.into(),
            judged_against: Estimate(ruling.closest.map(|(_, claim)| claim)),
            replicates: cell.study.replicates as usize,
            test_points: cell.test_points,
            reference: cell.study.reference.clone().unwrap_or_default(),
            method_label: self.variant.label.clone(),
            coverage: Estimate(covered.mean()),
            coverage_se: Estimate(covered.standard_error()),
            coverage_sd: Estimate(covered.spread(remaining)),
            coverage_sd_se: Estimate(covered.spread_error(remaining)),
            coverage_q10: Estimate(covered.quantile(0.1)),
            coverage_q90: Estimate(covered.quantile(0.9)),
            threshold_coverage: Estimate(overall.within_threshold.mean()),
            threshold_coverage_se: Estimate(overall.within_threshold.standard_error()),
            ..Summary::default()
        };
        let reached = covered.reaching(self.level.order(cell.test_points - 1)).mean();
        let alarms = covered.mean().filter(|_| self.variant.procedure == Procedure::Checks);
        [row.judged_coverage, row.judged_coverage_se] =
            with_error(ruling.closest.map(|(found, _)| found));
        [row.unbounded_share, row.unbounded_share_se] =
            with_error(Some(share(overall.unbounded as f64 / replicates)));
        [row.reached_share, row.reached_share_se] = with_error(reached.map(share));
        [row.alarm_share, row.alarm_share_se] = with_error(alarms.map(|quiet| share(1.0 - quiet)));
        [row.mean_length, row.mean_length_se] = measured(Some(at_points.lengths.estimate()));
        [row.interval_score, row.interval_score_se] = measured(Some(at_points.scores.estimate()));
        [row.worst_bin_coverage, row.worst_bin_coverage_se] =
            measured(PartShares::worst(&at_points.bins));
        [row.threshold_median, row.threshold_median_se, row.threshold_q10, row.threshold_q90] =
            self.median(Measure::Threshold);
        [row.width_median, row.width_median_se, row.width_q10, row.width_q90] =
            self.median(Measure::Width);
        [row.margin_median, row.margin_median_se, row.margin_q10, row.margin_q90] =
            self.median(Measure::Margin);
        [row.area_median, row.area_median_se, row.area_q10, row.area_q90] =
            self.median(Measure::Area);
        [row.strip_area_median, row.strip_area_median_se, row.strip_area_q10, row.strip_area_q90] =
            self.median(Measure::StripArea);
        row
    }

    pub fn bins(&self, edges: &[f64]) -> Vec<Bin> {
        let by = match self.cell.entry.bin_by.filter(|_| self.is_measured()) {
            None => return Vec::new(),
            Some(BinBy::Spread) => "spread",
            Some(BinBy::Feature(feature)) => &self.cell.entry.feature_names[feature],
        };
        let edges = [&[f64::NEG_INFINITY], edges, &[f64::INFINITY]].concat();
        let bin = |(index, shares): (usize, &PartShares)| {
            let [coverage, coverage_se] = with_error(Some(shares.estimate()?));
            let [low, high] = [index, index + 1].map(|edge| Estimate(edges.get(edge).copied()));
            let points = shares.points() as usize;
            Some(Bin { by: by.into(), bin: index + 1, low, high, points, coverage, coverage_se })
        };
        self.tally.at_points.bins.iter().enumerate().filter_map(bin).collect()
    }

    pub fn percentiles(&self) -> Vec<Quantile> {
        use Measure::{Area, Coverage, Margin, StripArea, Threshold, Width};
        let probabilities: Vec<f64> = (1..100).map(|percent| f64::from(percent) / 100.0).collect();
        let columns = [Coverage, Threshold, Width, Margin, Area, StripArea]
            .map(|measure| self.quantiles(measure, &probabilities));
        let row = |(index, &probability): (usize, &f64)| {
            let [coverage, threshold, width, margin, area, strip_area] =
                columns.each_ref().map(|column| column[index]);
            let reference = self.cell.study.reference.clone().unwrap_or_default();
            Quantile {
                reference,
                probability,
                coverage,
                threshold,
                width,
                margin,
                area,
                strip_area,
            }
        };
        probabilities.iter().enumerate().map(row).collect()
    }

    pub fn place(&self, &Published { measure, value, .. }: &Published) -> Placed {
        const STEPS: u32 = 1000;
        let steps: Vec<f64> = (1..=STEPS).map(|step| f64::from(step) / f64::from(STEPS)).collect();
        let below =
            self.quantiles(measure, &steps).iter().filter(|found| found.get() <= value).count();
        Placed { measure: measure.to_string(), value, share_below: below as f64 / f64::from(STEPS) }
    }
}
