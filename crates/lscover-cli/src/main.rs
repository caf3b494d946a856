//! The `lscover` command.

mod arguments;
mod check;
mod fit;
mod json;
mod plot;
mod predict;
mod reading;
mod terminal;

use std::io::Write;
use std::process::ExitCode;

use arguments::{Arguments, Command};
use clap::CommandFactory;

/// The system's allocator hands large blocks back at once, and `--learn` then spends a third of its
/// time in page faults.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let (command, given) = Arguments::read();
    lscover_output::run_command(|| -> anyhow::Result<ExitCode> {
        match command {
            Command::Fit(arguments) => fit::run(&arguments)?,
            Command::Predict(arguments) => predict::run(&arguments, &given)?,
            Command::Check(arguments) => check::run(&arguments)?,
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Arguments::command(), "lscover", &mut script);
                std::io::stdout().write_all(&script)?;
            }
        }
        Ok(ExitCode::SUCCESS)
    })
}
