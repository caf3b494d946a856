//! How large can the error of a least-squares fit be on the next observation?
//!
//! This crate answers with a threshold that holds with a stated probability for any distribution,
//! from one fit, with no data held out. If the `N` observations and the next one are exchangeable,
//! and `b₍ₖ₎` is the `k`-th smallest *inflated cost*, the next squared error `q` satisfies
//!
//! ```text
//! P(q ≤ b₍ₖ₎) ≥ k / (N + 1).
//! ```
//!
//! The probability is an average over data sets. It is not conditional on the data at hand, nor on
//! the next regressors.
//!
//! ```
//! use lscover::{Bound, Level, Model, Rows};
//! use ndarray::{Array2, array};
//!
//! let (x, y) = (Array2::zeros((4, 0)), array![0.0, 1.0, 2.0, 5.0]);
//! let rows = Rows::new(x.view(), y.view())?;
//! let certificate = Model::default().certify(&rows, Bound::Mirror)?;
//!
//! let threshold = certificate.threshold(Level::new(0.8)?);
//! assert!((threshold.value() - 25.0).abs() < 1e-9);
//! assert!(certificate.threshold(Level::new(0.9)?).unbounded().is_some());
//! # Ok::<(), lscover::Error>(())
//! ```
//!
//! Every caller takes one path, whole through [`Model::certify`] or batch by batch:
//!
//! ```text
//! Rows → Factor (merged over batches) → Fit → Spectra → Scores → Tail → Threshold
//! ```
//!
//! | word in the code | letter in the theory |
//! |---|---|
//! | cost | `q`, the squared norm of an observation's residual |
//! | leverage | `λ`, an eigenvalue of the observation's block of the hat matrix |
//! | odds | `g = λ / (1 − λ)`; the largest is `γ` |
//! | inflated cost | `b` |
//! | order | `k` |

mod block_spectrum;
mod blocks;
mod bound;
mod certificate;
mod error;
mod factor;
mod fit;
mod gram;
mod householder;
mod interval;
mod level;
mod load;
mod panel;
mod prefetch;
mod product;
mod rank;
mod rounding;
mod rows;
mod select;
mod set;
mod spectrum;
mod threshold;
mod vector;
mod workspace;

pub use blocks::Blocks;
pub use bound::{BlockBound, Bound};
pub use certificate::{Certificate, Model, Ranking};
pub use error::{Error, Input, Result};
pub use factor::{Factor, MAX_COLUMNS};
pub use fit::Fit;
pub use interval::{Interval, IntervalTest, Intervals, RowSource, Studentised, WholeLine};
pub use level::Level;
pub use ndarray;
pub use rows::{OwnedRows, Rows};
pub use select::order_statistic;
pub use set::{PlaneSet, PredictionSet};
pub use spectrum::{Scores, Spectra};
pub use threshold::{Tail, Threshold, Unbounded};
pub use vector::vectorised;
