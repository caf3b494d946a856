//! The core crate against its definitions, its guarantee and its documented cases.

mod absorbed;
mod cases;
mod cluster;
mod counting;
mod data;
mod definitions;
mod errors;
mod held_out;
mod intervals;
mod invariance;
mod oracle;
mod parts;
mod ranked;
mod rounding;
mod saved;
mod sets;
mod sources;
mod supplement;
mod wide;
