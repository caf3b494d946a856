//! Times the library from Rust: `cargo bench -p lscover`. scripts/benchmark has the peers.

use std::hint::black_box;
use std::time::{Duration, Instant};

use lscover::{Bound, Level, Model, Rows};
use ndarray::Array2;
use rand::{Rng, SeedableRng};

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
    let mut draw =
        |shape| Array2::from_shape_simple_fn(shape, || random.sample(rand_distr::StandardNormal));
    let (model, level) = (Model::default(), Level::new(0.95)?);
    for (count, features) in [(100, 5), (2000, 20), (1_000_000, 20), (200_000, 100), (20_000, 500)]
    {
        let (x, y, new) = (draw((count, features)), draw((count, 1)), draw((1000, features)));
        let rows = Rows::new(x.view(), y.view())?;
        let fit = median(|| model.fit(&rows).map(drop))?;
        let certify = median(|| {
            black_box(model.certify(&rows, Bound::Mirror)?.threshold(level));
            Ok(())
        })?;
        let certificate = model.certify(&rows, Bound::Mirror)?;
        let prepare = || certificate.studentise(&rows)?.intervals(&rows, level);
        let (preparing, intervals) = (median(|| prepare().map(drop))?, prepare()?);
        let each = median(|| intervals.predict(&Rows::unlabelled(new.view())).map(drop))? / 1000;
        println!(
            "{count} × {features}: fit {fit:.1?}, certify {certify:.1?}, prepare intervals {preparing:.1?}, one interval {each:.1?}"
        );
    }
    Ok(())
}
