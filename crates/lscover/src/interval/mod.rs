//! Exact full conformal intervals and p-values, once the new regressors are known.
//!
//! Add the new row to the fit, and score every row by its studentised residual. With `h` the new
//! row's leverage and `z` its residual over `√(1 + h)`, it scores no more than fitted row `i` while
//!
//! ```text
//! z ≤ tᵢ (√(1 + vᵢ²) − vᵢ),
//! ```
//!
//! where `tᵢ` is that row's studentised residual and `vᵢ = xᵢ S⁻¹ xᵀ / √((1 + h)(1 − λᵢ))` is its
//! *coupling* to the new row. The right-hand side is the row's *limit*. An interval ends at the
//! `k`-th smallest limit, and a p-value counts the limits that `z` stays within. [`Ladder`] explains
//! why only a few of them need be computed.

pub(crate) mod answer;
pub(crate) mod directions;
pub(crate) mod fitted_rows;
pub(crate) mod ladder;
pub(crate) mod limit;
pub(crate) mod lone;
pub(crate) mod new_rows;
mod p_value;
mod pages;
pub(crate) mod pruning;
pub(crate) mod score_index;
pub(crate) mod side;

pub use answer::{Interval, WhyInfinite};
pub use directions::Directions;
pub use ladder::{Ladder, Rung};
pub use lone::{LoneRows, OnlyRow};
pub use side::Side;
