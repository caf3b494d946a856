//! The `lscover-experiments` command: Monte Carlo coverage studies.
//!
//! ```text
//! study file → cells (scenario × N) → trials → tallies (checkpointed) → CSVs → figures
//! ```

mod arguments;
mod figure;
mod method;
mod plane;
mod report;
mod reproduce;
mod run;
mod scenario;
mod study;
mod trial;

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use arguments::{Arguments, Command};
use clap::Parser;
use run::Shard;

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

/// Whether every guarantee that was tested held.
fn dispatch(command: Command) -> Result<bool> {
    match command {
        Command::Reproduce(arguments) => return reproduce::run(&arguments),
        Command::Run { source, out, shard: None, overwrite } => {
            let study = source.load()?;
            let verdict = run::whole(&study, &out, overwrite)?;
            return verdict.announce(&study.name);
        }
        Command::Run { source, out, shard: Some(shard), overwrite } => {
            let study = source.load()?;
            run::claim(&study, &out, overwrite)?;
            run::simulate(&study, &out, shard)?;
        }
        Command::Merge { source, out, from, overwrite } => {
            let study = source.load()?;
            report::check_folder(&study, &out, overwrite)?;
            let shards =
                Shard::find(if from.is_empty() { std::slice::from_ref(&out) } else { &from })?;
            return report::write(&study, &shards, &out)?.announce(&study.name);
        }
        Command::Check { source } => {
            let study = source.load()?;
            let rows: usize = study.cells().iter().map(|cell| cell.rows().count()).sum();
            writeln!(
                std::io::stdout(),
                "{}: {rows} rows of results, {} replicates each",
                study.name,
                study.replicates
            )?;
        }
        Command::Replay { source, replicate } => {
            std::io::stdout().write_all(&run::replay(&source.load()?, replicate)?)?;
        }
        Command::Plot { folder } => figure::redraw_all(&folder)?,
        Command::Sets(arguments) => plane::run(&arguments)?,
    }
    Ok(true)
}
