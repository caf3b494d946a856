//! The baselines against their definitions and their guarantees.

mod bands;
mod regression;
mod sets;
mod support;
