//! The one object that answers for new rows, whatever the guarantee.
//!
//! Every guarantee is a choice of the rows that are *fitted* and the rows that are *ranked*:
//!
//! | settings | fitted | ranked with a new row |
//! |---|---|---|
//! | none | all | all of positive weight |
//! | segments | all | those of its segment |
//! | a pilot | all | those outside the pilot |
//! | a confidence | the pilot | those outside the pilot |
//! | per row | the pilot's groups | the rows of the other groups, each group with equal mass |

mod census;
pub mod cluster;
mod diagnosis;
mod ends;
mod fitting;
mod intervals;
mod p_values;
mod saved;
mod scoring;
mod settings;
mod state;
mod thresholds;

pub use census::Census;
pub use diagnosis::Diagnosis;
pub use ends::{Ends, Rule};
pub use saved::{SavedPredictor, SavedThresholds};
pub use scoring::Summary;
pub use settings::{Method, Per, Settings};
pub use state::Predictor;
