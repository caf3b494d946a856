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
//! Rows → QrFactor (merged over batches) → Fit → Spectra → Scores → Tail → Threshold
//! ```
//!
//! | word in the code | letter in the theory |
//! |---|---|
//! | cost | `q`, the squared norm of an observation's residual |
//! | leverage | `λ`, an eigenvalue of the observation's block of the hat matrix |
//! | odds | `g = λ / (1 − λ)`; the largest is `γ` |
//! | inflated cost | `b` |
//! | order | `k` |

mod certificate;
pub mod data;
pub mod error;
pub mod fit;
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
