//! Typed columns to guaranteed intervals: formulas, designs, checks and saved models.
//!
//! The command, Python and the laboratory all take this one path, which knows no file format:
//!
//! ```text
//! Options + names → Plan → typed columns → records → design → predictor → Answers
//! ```
//!
//! ```
//! use lscover_model::{Fitted, Frame, Options};
//!
//! let frame = Frame::default()
//!     .with_numbers("size", (1..=60).map(f64::from))?
//!     .with_labels("city", (0..60).map(|row| Some(["Lyon", "Nice"][row % 2])))?
//!     .with_numbers("price", (1..=60).map(|size| f64::from(size * (20 + size % 3))))?;
//! let options = Options { formula: Some("log(price) ~ log(size) + city".into()), ..Options::default() };
//! let fitted = Fitted::new(&options, &frame)?;
//!
//! let new = Frame::default().with_numbers("size", [30.0])?.with_labels("city", [Some("Nice")])?;
//! let answers = fitted.predict(&new, &fitted.question())?;
//! assert!((570.0..600.0).contains(&answers.numbers("lower").unwrap()[0]));
//! # Ok::<(), lscover_model::Error>(())
//! ```

mod answer;
mod assess;
mod check;
pub mod cluster;
mod data;
mod design;
mod error;
mod fit;
mod formula;
mod options;
mod report;
mod roles;
mod saved;
mod words;

pub use data::levels::LetterCase;
pub use error::{Error, Result};
pub use fit::fitted::Fitted;
pub use fit::observations::Progress;
pub use lscover_columns::Frame;
pub use options::{Missing, Options, Ridge};
pub use roles::hints::may_be_no_feature;
pub use roles::plan::Plan;
pub use saved::SIGNATURE;
pub use words::wrapped;

/// New rows, and the answers for them.
pub mod answers {
    pub use crate::answer::Question;
    pub use crate::answer::new_rows::{NewRows, Purpose, Request};
    pub use crate::answer::outcome::{Coverage, LevelOutcome, Outcome};
    pub use crate::answer::sheet::{Answers, Cells};
}

/// What a report says of a fit, as numbers.
pub mod assessment {
    pub use crate::assess::assessment::{Accuracy, Assessment, Guarantee};
    pub use crate::assess::effects::{Effect, Example};
    pub use crate::assess::typical::Typical;
    pub use crate::fit::fitted::Account;
    pub use crate::roles::screening::LeftOut;
}

/// Whether the guarantee fits the data.
pub mod checks {
    pub use crate::check::Checks;
    pub use crate::check::drift::Drift;
    pub use crate::check::finding::{Finding, FindingKind};
    pub use crate::check::shift::Observed;
    pub use crate::check::uneven::{Part, Split};
}
