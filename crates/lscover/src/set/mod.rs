//! The paper's prediction set: the candidates whose score is not among the largest.
//!
//! An observation's score, among the `N + 1`, is twice its cost at the fit without it less its cost
//! at the fit with it. The supremum of the cost over the set is itself a threshold.

mod membership;
mod plane;
mod supremum;

pub use membership::PredictionSet;
pub use plane::PlaneSet;
