//! Each fitted observation's cost, its leverage, and the cost as a bound inflates it.

pub(crate) mod block_spectrum;
mod block_work;
pub(crate) mod bound;
pub(crate) mod excess;
mod groups;
pub(crate) mod residual;
pub(crate) mod scored;
pub(crate) mod spectrum;

pub use bound::BlockBound;
pub use scored::Scored;
pub use spectrum::{Scores, Spectra};
