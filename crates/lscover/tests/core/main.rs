//! The core crate against its definitions, its guarantee and its documented cases.

mod cases;
mod counting;
mod data;
mod definitions;
mod errors;
mod intervals;
mod invariance;
mod oracle;
mod parts;
mod rounding;
mod sets;
mod supplement;
