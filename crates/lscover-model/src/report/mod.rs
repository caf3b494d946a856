//! Reports for people. Each paragraph is one line, which a front end may [wrap](crate::wrapped).

mod checks;
mod guarantee;
mod heading;
mod predictions;
mod summary;
