//! Tests of the built `lscover` command.

mod errors;
mod faults;
mod files;
mod fit;
mod fuzz;
mod predict;
mod public_data;
mod support;
