//! The subcommands.

mod arguments;
mod reproduce;
mod sets;
mod study;

use std::io::Write;

use anyhow::{Result, ensure};
pub use arguments::Arguments;
use arguments::Command;
use lscover_output::{OutputFile, check_outputs};
use study::Keep;

use crate::figure::{self, Size};
use crate::run;

/// Whether every guarantee that was tested held.
pub fn dispatch(command: Command) -> Result<bool> {
    let keep = |overwrite: bool| if overwrite { Keep::NoResults } else { Keep::Everything };
    match command {
        Command::Reproduce(arguments) => return reproduce::run(&arguments),
        Command::Run { source, out, shard: None, overwrite } => {
            return study::whole(&source.load_to_run()?, &out, keep(overwrite));
        }
        Command::Run { source, out, shard: Some(shard), .. } => {
            study::shard(&source.load_to_run()?, &out, shard)?
        }
        Command::Merge { source, out, from, overwrite } => {
            return study::merge(&source.load()?, &out, &from, keep(overwrite));
        }
        Command::Check { source, to_run } => {
            let study = if to_run { source.load_to_run() } else { source.load() }?;
            let rows: usize = study.cells().iter().map(|cell| cell.rows().count()).sum();
            let mut text =
                format!("{rows} rows of results, {} replicates each\n", study.replicates);
            text.extend(study.programs.iter().map(|p| format!("  starts {:?}\n", p.command)));
            study::say(&study, &text)?;
        }
        Command::Replay { source, replicate, data } => {
            let study = source.load_to_run()?;
            let last = study.replicates - 1;
            ensure!(replicate <= last, "the study's replicates are numbered 0 to {last}");
            let inputs = study.inputs().chain([source.study.clone()]).collect::<Vec<_>>();
            check_outputs(
                data.as_deref().as_slice(),
                &inputs.iter().map(AsRef::as_ref).collect::<Vec<_>>(),
            )?;
            // The data come first, since they are wanted most when a method fails on them.
            if let Some(path) = data {
                OutputFile::save(&path, run::replay_data(&study, replicate)?.as_bytes())?;
            }
            std::io::stdout().write_all(run::replay(&study, replicate)?.as_bytes())?;
        }
        Command::Plot { folder, width, font_size } => {
            figure::redraw_all(&folder, Size { width: width.map(|width| width.0), font_size })?;
        }
        Command::Sets(arguments) => sets::run(&arguments)?,
    }
    Ok(true)
}
