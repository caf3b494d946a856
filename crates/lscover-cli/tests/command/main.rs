//! Tests of the built `lscover` command.

mod cases;
mod counting;
mod errors;
mod faults;
mod files;
mod fit;
mod fuzz;
mod predict;
mod public_data;
mod support;
