//! Output files that appear whole or not at all, and how a command ends.

mod destination;
mod error;
mod file;
mod process;

pub use destination::check_outputs;
pub use error::{Error, Problem, Result};
pub use file::{OutputFile, remove_unfinished};
pub use process::run_command;
