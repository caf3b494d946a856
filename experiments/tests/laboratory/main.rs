//! Tests of the built `lscover-experiments` command.

mod mistakes;
mod results;
mod runs;
mod support;
