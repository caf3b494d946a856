//! Whether the guarantee fits the data: drift, dependence, uneven coverage and shift.

mod dependence;
pub(crate) mod drift;
pub(crate) mod evidence;
pub(crate) mod finding;
mod rank_tests;
mod run;
pub(crate) mod shift;
pub(crate) mod uneven;

pub use run::Checks;
