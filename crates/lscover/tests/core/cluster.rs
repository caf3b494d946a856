//! A predictor put together from partitions gives the answers of one that sees all the rows.

use lscover::data::OwnedRows;
use lscover::predictor::cluster::{Evidence, Part, Sketch};
use lscover::predictor::{Per, Settings};
use lscover::ranking::Pilot;
use lscover::{Level, Predictor, Side};

use crate::data::{assert_all_close, random, regression};
use crate::sources::every_kind;

/// The predictor, and the bytes of the evidence. Partitions end at `cuts`; groups have five rows.
fn on_cluster(
    data: &OwnedRows,
    settings: &Settings,
    cuts: &[usize],
    level: Level,
    side: Side,
) -> (Predictor<'static>, usize) {
    let size = if data.groups.is_some() { 5 } else { 1 };
    let partition = |span: &[usize]| {
        let mut rows = data.view().unwrap().select(&(span[0]..span[1]).collect::<Vec<_>>());
        let (first, count) = (span[0] / size, (span[1] - span[0]) / size);
        rows.groups.iter_mut().flatten().for_each(|code| *code -= first as u32);
        let own = |all: &Pilot| {
            Pilot::from_members(count, (0..count).filter(|i| all.contains(first + i)), 0).unwrap()
        };
        (rows, settings.pilot.as_ref().map(own), first)
    };
    let partitions: Vec<_> = cuts.windows(2).map(partition).collect();
    let parts = partitions.iter().map(|(rows, pilot, _)| {
        Part::of(&rows.view().unwrap(), &Settings { pilot: pilot.clone(), ..settings.clone() })
            .unwrap()
    });
    let predictor =
        parts.reduce(|a, b| a.merge(b).unwrap()).unwrap().solve(settings.clone()).unwrap();
    let shipped = Predictor::load(predictor.save(&[], &[]).unwrap()).unwrap();
    let scores: Vec<_> = partitions
        .iter()
        .map(|(rows, pilot, _)| shipped.score_part(&rows.view().unwrap(), pilot.clone()).unwrap())
        .collect();
    let sketches =
        scores.iter().map(|scored| Sketch::of(&shipped, scored, level, Some(side)).unwrap());
    let windows = sketches.reduce(|a, b| a.merge(b).unwrap()).unwrap().windows(&shipped).unwrap();
    let evidence = partitions.iter().zip(&scores).map(|((rows, _, first), scored)| {
        Evidence::of(&shipped, scored, &rows.view().unwrap(), &windows, *first).unwrap()
    });
    let mut bytes = Vec::new();
    ciborium::into_writer(&evidence.reduce(|a, b| a.merge(b).unwrap()).unwrap(), &mut bytes)
        .unwrap();
    predictor.accept(ciborium::from_reader(&bytes[..]).unwrap()).unwrap();
    (predictor, bytes.len())
}

fn answers(predictor: &Predictor<'_>, new: &OwnedRows, level: Level, side: Side) -> Vec<f64> {
    let intervals = predictor.intervals(&new.view().unwrap().slice(0..40), level, side).unwrap();
    let ends = intervals.iter().flat_map(|interval| [interval.lower, interval.upper]);
    let thresholds =
        predictor.thresholds(level).unwrap().into_iter().map(|threshold| threshold.value());
    ends.chain(thresholds).chain(predictor.greatest_leverage()).collect()
}

#[test]
fn partitions_give_the_answers_of_the_whole() {
    for (data, settings) in every_kind().into_iter().take(7).filter(|(_, s)| s.per == Per::Group) {
        let whole = Predictor::fit(&data, settings).unwrap();
        let sides = Side::ALL.into_iter().take(if data.groups.is_some() { 1 } else { 4 });
        for (side, level) in
            sides.flat_map(|side| [0.2, 0.8, 0.994].map(|l| (side, Level::new(l).unwrap())))
        {
            let (found, _) =
                on_cluster(&data, whole.settings(), &[0, 10, 10, 250, 600], level, side);
            assert_eq!(found.census(), whole.census());
            assert_all_close(
                &answers(&found, &data, level, side),
                &answers(&whole, &data, level, side),
                1e-8,
            );
        }
    }
}

#[test]
fn few_rows_travel_even_from_a_perfect_fit() {
    let noisy = regression(&mut random(0), 100_000, 3, 1);
    let perfect =
        OwnedRows { y: noisy.x.dot(&ndarray::array![[1.0], [2.0], [0.3]]), ..noisy.clone() };
    for data in [noisy, perfect] {
        let (found, bytes) = on_cluster(
            &data,
            &Settings::default(),
            &[0, 100, 60_000, 100_000],
            Level::USUAL,
            Side::Both,
        );
        assert!(bytes < 100_000 * 4 * 8 / 100, "{bytes}");
        let whole = Predictor::fit(&data, Settings::default()).unwrap();
        let [found, expected] =
            [&found, &whole].map(|predictor| answers(predictor, &data, Level::USUAL, Side::Both));
        assert_all_close(&found, &expected, 1e-8);
    }
}
