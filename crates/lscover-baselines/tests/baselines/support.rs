use lscover::Level;
use lscover_baselines::Kernel;
use ndarray::Array2;
use ndarray_rand::RandomExt;
use rand::SeedableRng;
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

pub const KERNELS: [Kernel; 2] = [Kernel::Gaussian, Kernel::Epanechnikov];

pub fn gaussian(seed: u64, rows: usize, columns: usize) -> Array2<f64> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    Array2::random_using((rows, columns), StandardNormal, &mut random)
}

pub fn level(value: f64) -> Level {
    Level::new(value).unwrap()
}
