//! The `lscover-experiments` command: Monte Carlo coverage studies.
//!
//! ```text
//! study (file → cells) → trial → run (tallies, checkpoints) → tables (CSVs) → figure
//! ```
//!
//! Each of those uses only the ones before it, and the modules `method`, `scenario`, `program` and
//! `values`. `command` uses them all.

mod command;
mod figure;
mod method;
mod program;
mod run;
mod scenario;
mod study;
mod tables;
mod trial;
mod values;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use command::{Arguments, dispatch};

/// A small replicate spends a quarter of its time in the system's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The exit status when a method falls below its guarantee. Other failures give 1, and usage 2.
const BELOW_GUARANTEE: u8 = 3;

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    lscover_output::run_command(|| -> Result<ExitCode> {
        rayon::ThreadPoolBuilder::new()
            .num_threads(arguments.threads.map_or(0, usize::from))
            .build_global()?;
        Ok(if dispatch(arguments.command)? { ExitCode::SUCCESS } else { BELOW_GUARANTEE.into() })
    })
}
