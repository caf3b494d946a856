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
    for (count, features) in
        [(100, 5), (2000, 20), (1_000_000, 20), (200_000, 100), (20_000, 500), (6000, 2000)]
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

    let (x, y) = (draw((300_000, 20)), draw((300_000, 1)));
    let rows = Rows::new(x.view(), y.view())?;
    let threshold =
        |rows| median(|| Predictor::fit(rows, Settings::default())?.threshold(level).map(drop));
    println!("300000 × 20: a predictor with its threshold {:.1?}", threshold(rows)?);
    let codes = |code: &dyn Fn(u32) -> u32| (0..300_000).map(code).collect::<Vec<_>>();
    let groups = [2, 4, 15, 30].map(|size| (size, codes(&|row| row / size)));
    for (size, codes) in &groups {
        println!("  in groups of {size}: {:.1?}", threshold(rows.in_groups(&codes[..])?)?);
    }
    let levels = [900, 100_000].map(|count| (count, codes(&|row| row % count)));
    for (count, codes) in &levels {
        println!(
            "  with a category of {count} levels: {:.1?}",
            threshold(rows.in_levels(&codes[..])?)?
        );
    }
    Ok(())
}
