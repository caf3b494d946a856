//! What a pilot share of the rows chooses for least squares: the features, the ridge penalty, a map
//! of the response, and a spread that sets each row's weight.
//!
//! [`Learned::fit`] is given the pilot's rows and no others, and returns a fixed function of a row.
//! Least squares may then fit *every* row, and keeps its guarantee if it ranks those outside the
//! pilot. So nothing here can cost coverage: a poor choice only makes the intervals wider.
//!
//! ```text
//! inputs → coordinates → smooth features (lines, bends, a kernel at landmarks) ─┐
//!        └─────────────→ boosted trees, less the smooth fit ────────────────────┴→ design row
//! held-out errors of those two → spread → weight
//! ```
//!
//! ```
//! use lscover_learn::{Input, Learned, PilotRows};
//! use ndarray::{Array1, Axis, array};
//!
//! let x = Array1::linspace(-3.0, 3.0, 100).insert_axis(Axis(1));
//! let y = x.column(0).mapv(f64::sin);
//! let inputs = [Input::Number];
//! let pilot = PilotRows { inputs: &inputs, x: x.view(), y: y.view(), weights: None, groups: None };
//! let learned = Learned::fit(&pilot, 0, &|_| true)?;
//!
//! let design = learned.expand(array![[0.5], [f64::NAN]].view(), None);
//! assert_eq!(design.x.dim(), (2, learned.width()));
//! assert!(design.x.iter().all(|value| value.is_finite()));
//! # Ok::<(), lscover_learn::Error>(())
//! ```

mod boosting;
mod encoding;
mod error;
mod fit;
mod growing;
mod kernel;
mod learned;
mod levels;
mod likelihood;
mod matrix;
mod pilot;
mod response;
mod ridge;
mod smooth;
mod spread;
mod summary;
mod trees;
mod tuning;
mod warp;

pub use error::{Error, Result};
pub use learned::{Expanded, Learned};
pub use pilot::{Input, PilotRows, pilot_size};
pub use ridge::choose_ridge;
pub use summary::Summary;
pub use warp::Warp as ResponseMap;
