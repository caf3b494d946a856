//! Tests of the built `lscover-experiments` command.

mod figures;
mod guarantees;
mod mistakes;
#[cfg(unix)]
mod processes;
#[cfg(unix)]
mod programs;
mod results;
mod runs;
mod support;
