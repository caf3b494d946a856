//! The methods that `lscover` is compared with, each useful alone.
//!
//! | method | guarantee at level `L` |
//! |---|---|
//! | [`KernelSet`], of Lei, Robins and Wasserman (2013) | at least `L` |
//! | [`KernelBand`], of Lei and Wasserman (2014) | at least `L`, overall or in each bin of `x` |
//! | [`SplitConformal`] | at least `L` |
//! | [`jackknife_plus`] | at least `2L − 1` |
//! | [`gaussian_intervals`] | none, unless the model is linear with Gaussian noise |

mod error;
mod kernel;
mod regression;

pub use error::{Error, Result};
pub use kernel::{
    Bandwidth, Kernel, KernelBand, KernelSet, MAX_BAND_FEATURES, MAX_DIMENSION, Region, Validity,
    Volume, exp_of_negative,
};
pub use regression::{
    SplitConformal, gaussian_intervals, jackknife_plus, jackknife_plus_guarantee,
};
