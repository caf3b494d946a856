//! Rows that are read a batch at a time give the answers of rows in memory, from few readings.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use lscover::data::{Batch, OwnedRows, Source, Step};
use lscover::predictor::Per;
use lscover::ranking::Pilot;
use lscover::{Blocks, Error, Level, Model, Predictor, Result, Settings, Side};

use crate::data::{assert_all_close, random, regression, weights};

#[derive(Default)]
pub struct Streamed {
    rows: Mutex<OwnedRows>,
    is_in_memory: bool,
    cancels: bool,
    read: AtomicUsize,
    longest: AtomicUsize,
    fetched: AtomicUsize,
}

pub fn streamed(rows: &OwnedRows) -> Streamed {
    Streamed { rows: Mutex::new(rows.clone()), ..Streamed::default() }
}

impl Source for Streamed {
    fn len(&self) -> usize {
        self.rows.lock().unwrap().len()
    }

    fn read(&self, span: Range<usize>) -> Result<Batch<'_>> {
        self.read.fetch_add(span.len(), Relaxed);
        self.longest.fetch_max(span.len(), Relaxed);
        Ok(Batch::Owned(self.rows.lock().unwrap().fetch(&span.collect::<Vec<_>>())?))
    }

    fn fetch(&self, indices: &[usize]) -> Result<OwnedRows> {
        assert!(indices.is_sorted_by(|a, b| a < b));
        self.fetched.fetch_add(indices.len(), Relaxed);
        self.rows.lock().unwrap().fetch(indices)
    }

    fn groups(&self) -> Option<usize> {
        self.rows.lock().unwrap().groups()
    }

    fn batch_rows(&self) -> usize {
        (self.len() / 20).max(37)
    }

    fn is_in_memory(&self) -> bool {
        self.is_in_memory
    }

    fn progress(&self, _: Step, _: usize, _: usize) -> Result<()> {
        if self.cancels { Err(Error::Cancelled) } else { Ok(()) }
    }
}

/// Six hundred rows under each kind of guarantee.
pub fn every_kind() -> Vec<(OwnedRows, Settings)> {
    let plain = regression(&mut random(0), 600, 3, 1);
    let mut rich = regression(&mut random(1), 600, 3, 2);
    rich.x.column_mut(2).iter_mut().enumerate().for_each(|(row, x)| *x = f64::from(row == 5));
    rich.weights = Some(weights(&mut random(2), 600).mapv(|weight| weight.floor()));
    rich.segments = Some((0..600).map(|row| row / 5 % 2).collect());
    let together =
        OwnedRows { groups: Some((0..600).map(|row| row / 5).collect()), ..rich.clone() };
    let scattered =
        OwnedRows { groups: Some((0..600).map(|row| row % 90).collect()), ..plain.clone() };
    let confident = Settings { confidence: Some(Level::new(0.9).unwrap()), ..Settings::default() };
    vec![
        (plain, Model { intercept: false, ridge: 2.0 }.into()),
        (rich.clone(), Settings::default()),
        (rich.clone(), Settings { pilot: Some(Pilot::new(600, 100, 3)), ..Settings::default() }),
        (rich, confident.clone()),
        (together.clone(), Settings::default()),
        (together.clone(), confident),
        (together, Settings { per: Per::Row, ..Settings::default() }),
        (scattered, Settings::default()),
    ]
}

#[test]
fn batches_give_the_answers_of_one_array_in_two_passes() {
    let level = Level::new(0.8).unwrap();
    for (kind, (data, settings)) in every_kind().into_iter().enumerate() {
        let (source, mut new) =
            (streamed(&data), data.view().unwrap().select(&[0, 1, 2, 3, 4, 77]));
        new.y += 0.1;
        let answers = |source: &dyn Source| {
            let (predictor, new) =
                (Predictor::fit(source, settings.clone()).unwrap(), new.view().unwrap());
            let mut numbers = Vec::new();
            let observe = |scored: &lscover::score::Scored| {
                numbers
                    .extend((0..scored.len()).flat_map(|i| [scored.id(i) as f64, scored.cost(i)]));
                Ok::<_, Error>(())
            };
            let thresholds = predictor.survey(&[level], observe).unwrap().remove(0);
            assert!(thresholds.iter().all(|threshold| threshold.unbounded().is_none()), "{kind}");
            numbers.extend(thresholds.iter().map(|threshold| threshold.value()));
            let intervals = predictor.intervals(&new, level, Side::Both).unwrap();
            numbers.extend(intervals.iter().flat_map(|interval| [interval.lower, interval.upper]));
            numbers.extend(predictor.p_values(&new, Side::Both).unwrap());
            (predictor.census().clone(), numbers)
        };
        let (found, expected) = (answers(&source), answers(&data));
        assert_eq!((found.0, source.read.into_inner()), (expected.0, 1200));
        assert_all_close(&found.1, &expected.1, 1e-8);
        assert_eq!(
            source.longest.into_inner() > 45,
            kind == 7,
            "only scattered groups are read whole"
        );
    }
}

#[test]
fn a_long_source_is_surveyed_in_batches_and_gives_the_certificate() {
    let data = regression(&mut random(0), 1_100_000, 1, 1);
    let (source, mut seen) = (streamed(&data), 0);
    let predictor = Predictor::fit(&source, Settings::default()).unwrap();
    let thresholds = predictor.survey(&[Level::USUAL], |scored| {
        assert_eq!((scored.id(0), scored.len()), (seen, 55_000));
        seen += scored.len();
        Ok::<_, Error>(())
    });
    let certificate = Model::default().certify(&data.view().unwrap(), Default::default()).unwrap();
    let greatest = certificate.scores().leverages.iter().copied().fold(0.0, f64::max);
    let found = [thresholds.unwrap()[0][0].value(), predictor.greatest_leverage().unwrap()];
    assert_all_close(&found, &[certificate.threshold(Level::USUAL).value(), greatest], 1e-9);
    assert_eq!(source.read.load(Relaxed), 2 * seen);
}

#[test]
fn blocks_give_the_threshold_of_their_certificate() {
    let data = regression(&mut random(0), 300, 2, 1);
    let blocks = Blocks::from_labels(data.view().unwrap(), (0..300).map(|row| row % 70)).unwrap();
    let certificate = Model::default().certify_blocks(&blocks, Default::default()).unwrap();
    let predictor = Predictor::fit(&blocks, Settings::default()).unwrap();
    assert_eq!(predictor.threshold(Level::USUAL), Ok(certificate.threshold(Level::USUAL)));
}

#[test]
fn a_p_value_reads_few_rows_however_many_tie_with_it() {
    let mut data = regression(&mut random(0), 20_000, 2, 1);
    (data.x, data.y) = (data.x.signum(), data.y.signum());
    let (source, rows) = (streamed(&data), data.view().unwrap());
    let predictor = Predictor::fit(&source, Settings::default()).unwrap();
    predictor.p_values(&rows.slice(0..0), Side::Both).unwrap();
    source.fetched.store(0, Relaxed);
    let found = predictor.p_values(&rows.slice(0..10), Side::Both).unwrap();
    assert!(source.fetched.load(Relaxed) <= 10 * 8);
    // A tie counts in the new row's favour, and no other pattern's residual is near.
    let costs = predictor.scores().unwrap().costs();
    for (own, p_value) in costs.iter().zip(found) {
        let at_least = costs.iter().filter(|&cost| cost >= own).count();
        assert_eq!(p_value, (1 + at_least) as f64 / 20_001.0);
    }
}

#[test]
fn p_values_fetch_no_row_twice() {
    let data = regression(&mut random(0), 20_000, 5, 1);
    let (source, rows) = (streamed(&data), data.view().unwrap());
    let predictor = Predictor::fit(&source, Settings::default()).unwrap();
    source.fetched.store(0, Relaxed);
    for first in (0..20_000).step_by(1000) {
        predictor.p_values(&rows.slice(first..first + 1000), Side::Both).unwrap();
    }
    assert_eq!(source.fetched.load(Relaxed), 20_000);
}

#[test]
fn rows_that_changed_after_the_fit_are_noticed() {
    let data = regression(&mut random(0), 300, 2, 1);
    // Arrays are read whole again; a file only where its rows are needed.
    for (is_in_memory, changed) in [(true, 0..1), (false, 0..300)] {
        let source = Streamed { is_in_memory, ..streamed(&data) };
        let predictor = Predictor::fit(&source, Settings::default()).unwrap();
        predictor.threshold(Level::USUAL).unwrap();
        changed.for_each(|row| source.rows.lock().unwrap().x[(row, 0)] *= 1.000001);
        assert_eq!(predictor.prepare(Level::USUAL, Side::Both), Err(Error::RowsChanged));
    }
}

#[test]
fn a_source_can_cancel_and_a_bad_value_is_placed_in_the_whole() {
    let mut data = regression(&mut random(0), 300, 2, 1);
    let cancelling = Streamed { cancels: true, ..streamed(&data) };
    assert_eq!(Predictor::fit(cancelling, Settings::default()).unwrap_err(), Error::Cancelled);
    data.x[(250, 1)] = f64::NAN;
    for confidence in [None, Some(Level::USUAL)] {
        let predictor =
            Predictor::fit(streamed(&data), Settings { confidence, ..Settings::default() });
        let error = predictor.and_then(|predictor| predictor.threshold(Level::USUAL)).unwrap_err();
        assert!(matches!(error, Error::NonFinite { row: 250, column: 1, .. }), "{error}");
    }
}
