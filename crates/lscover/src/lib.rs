//! How large can the error of a least-squares fit be on the next observation?
//!
//! This crate answers with intervals and thresholds that hold with a stated probability for any
//! distribution, from one fit. It asks only that the observations and the next one be exchangeable.
//!
//! ```
//! use lscover::{Level, Predictor, Rows, Settings, Side};
//! use ndarray::{Array2, array};
//!
//! let (x, y) = (Array2::zeros((4, 0)), array![0.0, 1.0, 2.0, 5.0]);
//! let predictor = Predictor::fit(Rows::new(x.view(), y.view())?, Settings::default())?;
//! let level = Level::new(0.8)?;
//!
//! // The next response is at most 5, and the next squared error at most 25, four times in five.
//! let new = Array2::zeros((1, 0));
//! let interval = predictor.intervals(&Rows::unlabelled(new.view()), level, Side::Upper)?[0];
//! assert!((interval.upper - 5.0).abs() < 1e-9);
//! assert!((predictor.threshold(level)?.value() - 25.0).abs() < 1e-9);
//! assert!(predictor.threshold(Level::new(0.9)?)?.unbounded().is_some());
//! # Ok::<(), lscover::Error>(())
//! ```
//!
//! The probability is an average over data sets, and is not conditional on the next regressors.
//! [`predictor`] lists the stronger guarantees. For a threshold alone, from arrays, there is also
//! [`Model::certify`].
//!
//! Each module uses only those above it:
//!
//! | module | holds |
//! |---|---|
//! | [`data`] | rows, blocks, and sources that stream them |
//! | [`kernels`] | vector arithmetic |
//! | [`fit`] | factors that merge, and the least-squares fit |
//! | [`score`] | each observation's cost, leverage and inflated cost |
//! | [`ranking`] | levels, pilots, order statistics and thresholds |
//! | [`interval`] | exact conformal intervals and p-values |
//! | [`predictor`], [`set`] | answers for new rows; the paper's prediction set |
//!
//! | word in the code | letter in the theory |
//! |---|---|
//! | cost | `q`, the squared norm of an observation's residual |
//! | leverage | `λ`, an eigenvalue of the observation's block of the hat matrix |
//! | odds | `g = λ / (1 − λ)`; the largest is `γ` |
//! | inflated cost | `b` |
//! | order | `k` |
//! | a new row's leverage | `h = x S⁻¹ xᵀ` |
//! | pull | `√(h / (1 + h))` |
//! | coupling | `v`, a fitted row's product with a new one, scaled |

mod certificate;
pub mod data;
pub mod error;
pub mod fit;
pub mod interrupt;
pub mod interval;
pub mod kernels;
pub mod predictor;
pub mod ranking;
pub mod score;
pub mod set;

pub use certificate::Certificate;
pub use data::blocks::Blocks;
pub use data::rows::Rows;
pub use error::{Error, Result};
pub use fit::model::Model;
pub use interval::{Interval, Side};
pub use ndarray;
pub use predictor::{Predictor, Settings};
pub use ranking::level::Level;
pub use ranking::threshold::Threshold;
pub use score::bound::Bound;
