//! Times the library from Rust: `cargo bench -p lscover`. scripts/benchmark has the peers.

use std::hint::black_box;
use std::time::{Duration, Instant};

use lscover::{Bound, Level, Model, Predictor, Rows, Settings, Side};
use ndarray::Array2;
use ndarray_rand::RandomExt;
use rand::SeedableRng;

fn median(mut job: impl FnMut() -> lscover::Result<()>) -> lscover::Result<Duration> {
    let (start, mut times) = (Instant::now(), Vec::new());
    while start.elapsed() < Duration::from_secs(1) {
        let before = Instant::now();
        job()?;
        times.push(before.elapsed());
    }
    times.sort();
    Ok(times[times.len() / 2])
}

fn main() -> lscover::Result<()> {
    let mut random = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(0);
    let mut draw = |shape| Array2::random_using(shape, rand_distr::StandardNormal, &mut random);
    let (model, level) = (Model::default(), Level::new(0.95)?);
    for (count, features) in [(100, 5), (2000, 20), (1_000_000, 20), (200_000, 100), (20_000, 500)]
    {
        let (x, y, new) = (draw((count, features)), draw((count, 1)), draw((1000, features)));
        let new_y = draw((1000, 1));
        let rows = Rows::new(x.view(), y.view())?;
        let fit = median(|| model.fit(&rows).map(drop))?;
        let certify = median(|| {
            black_box(model.certify(&rows, Bound::Mirror)?.threshold(level));
            Ok(())
        })?;
        let predictor = || Predictor::fit(rows, Settings::default());
        let threshold = median(|| predictor()?.threshold(level).map(drop))?;
        let prepared = median(|| predictor()?.prepare(level, Side::Both))?;
        let (predictor, new) = (predictor()?, Rows::new(new.view(), new_y.view())?);
        let interval = median(|| predictor.intervals(&new, level, Side::Both).map(drop))? / 1000;
        let p_value = median(|| predictor.p_values(&new, Side::Both).map(drop))? / 1000;
        println!(
            "{count} × {features}: fit {fit:.1?}, certify {certify:.1?}; a predictor with its \
             threshold {threshold:.1?}, ready for intervals {prepared:.1?}; one interval \
             {interval:.1?}, one p-value {p_value:.1?}"
        );
    }
    Ok(())
}
