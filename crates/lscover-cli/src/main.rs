//! The `lscover` command.

mod arguments;
mod explain;
mod fit;
mod json;
mod model;
mod plot;
mod predict;
mod progress;
mod radius;
mod report;

use std::io::Write;
use std::process::ExitCode;

use arguments::{Arguments, Command};
use clap::{CommandFactory, Parser};

fn main() -> ExitCode {
    let command = Arguments::parse().command;
    lscover_output::run_command(|| -> anyhow::Result<ExitCode> {
        match command {
            Command::Fit(arguments) => fit::run(&arguments)?,
            Command::Predict(arguments) => predict::run(&arguments)?,
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Arguments::command(), "lscover", &mut script);
                std::io::stdout().write_all(&script)?;
            }
        }
        Ok(ExitCode::SUCCESS)
    })
}
