//! The command line.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::{Args, Parser, Subcommand};
use lscover::Level;
use lscover_columns::Decimal;

use crate::method::KernelName;
use crate::run::Shard;
use crate::study::Study;
use crate::values::Length;

const EXAMPLES: &str = "Examples:
  lscover-experiments reproduce --quick
  lscover-experiments run study.toml --out out
  lscover-experiments run study.toml --out out --shard 1/2
  lscover-experiments merge study.toml --out out
  lscover-experiments sets faithful.csv --x eruptions --y waiting

The exit status is 3 if a method falls below its guarantee.";

/// Monte Carlo coverage studies of least-squares bounds and their baselines.
#[derive(Parser)]
#[command(name = "lscover-experiments", version, after_help = EXAMPLES)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Threads to use; the results do not depend on it [default: all cores]
    #[arg(long, global = true, value_name = "T", value_parser = clap::value_parser!(u16).range(1..=4096))]
    pub threads: Option<u16>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Regenerate the paper's example and every built-in study
    Reproduce(ReproduceArguments),
    /// Run a study, resume it where it stopped, or extend it to more replicates
    Run {
        #[command(flatten)]
        source: StudySource,
        /// The folder for results and checkpoints
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
        /// Run only this share of the replicates, from 1; merge writes the results
        #[arg(long, value_name = "I/COUNT")]
        shard: Option<Shard>,
        /// Replace the results or checkpoints of a different study in DIR
        #[arg(long, conflicts_with = "shard")]
        overwrite: bool,
    },
    /// Write the results of a study from its finished shards
    Merge {
        #[command(flatten)]
        source: StudySource,
        /// The folder for results
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
        /// The folders that the shards were run into [default: DIR]
        #[arg(value_name = "SHARD_DIR")]
        from: Vec<PathBuf>,
        /// Replace the results of a different study in DIR
        #[arg(long)]
        overwrite: bool,
    },
    /// Check a study file, and run nothing
    Check {
        #[command(flatten)]
        source: StudySource,
        /// Also fail if run would lack --allow-programs
        #[arg(long)]
        to_run: bool,
    },
    /// Print the rows of one replicate, as the full run computes them
    Replay {
        #[command(flatten)]
        source: StudySource,
        /// The replicate, from 0
        #[arg(long)]
        replicate: u64,
        /// Also write the observations that it draws, as CSV
        #[arg(long, value_name = "FILE")]
        data: Option<PathBuf>,
    },
    /// Redraw every figure in a folder of results from its CSVs
    Plot {
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// The width of every figure, such as 85mm or 3.3in [default: each figure's own]
        #[arg(long, value_name = "LENGTH")]
        width: Option<Length>,
        /// The size of their type, in points [default: each figure's own]
        #[arg(long, value_name = "POINTS")]
        font_size: Option<f64>,
    },
    /// Draw the least-squares set and the kernel set of two columns of a table
    Sets(SetsArguments),
}

#[derive(Args)]
pub struct StudySource {
    /// The study file
    #[arg(value_name = "STUDY.toml")]
    pub study: PathBuf,
    /// The folder of the tables and programs that the study names [default: the study's own]
    #[arg(long, value_name = "DIR")]
    tables: Option<PathBuf>,
    /// Let the study start the programs that it names, which can do anything that you can
    #[arg(long)]
    allow_programs: bool,
    /// Keep the work done before a program's files were edited, as its answers are the same
    #[arg(long)]
    trust_edits: bool,
}

impl StudySource {
    pub fn load(&self) -> Result<Study> {
        let name = self.study.display().to_string();
        let text = std::fs::read_to_string(&self.study).with_context(|| name.clone())?;
        let tables = self.tables.as_deref().or(self.study.parent()).unwrap_or(Path::new(""));
        let mut study = Study::parse(&name, &text, tables)?;
        study.trusts_edits = self.trust_edits;
        Ok(study)
    }

    /// For a command that draws replicates, and so starts any programs.
    pub fn load_to_run(&self) -> Result<Study> {
        let study = self.load()?;
        if !self.allow_programs && !study.programs.is_empty() {
            let commands: Vec<_> =
                study.programs.iter().map(|p| format!("{:?}", p.command)).collect();
            bail!(
                "{} would start {}. If you trust it, give --allow-programs",
                study.name,
                commands.join(" and ")
            );
        }
        Ok(study)
    }
}

#[derive(Args)]
pub struct ReproduceArguments {
    /// Run a hundredth of the replicates, as a check that everything works
    #[arg(long)]
    pub quick: bool,
    /// The folder for results [default: results, or results-quick with --quick]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// The folder that scripts/export_tables.py wrote; without it one study is skipped
    #[arg(long, value_name = "DIR", default_value = "tables")]
    pub tables: PathBuf,
}

#[derive(Args)]
pub struct SetsArguments {
    /// The table: CSV, TSV, aligned text, Parquet or xlsx; - for standard input
    pub file: PathBuf,
    /// The regressor's column
    #[arg(long, value_name = "A")]
    pub x: String,
    /// The response's column
    #[arg(long, value_name = "B")]
    pub y: String,
    /// The probability with which each set must hold the next point
    #[arg(long, default_value = "0.95")]
    pub level: Level,
    /// One width, or one for each axis, chosen before seeing the data [default: tuned on a random half]
    #[arg(long, value_name = "H[,H]", value_delimiter = ',')]
    pub bandwidth: Vec<f64>,
    /// The kernel's shape
    #[arg(long, value_enum, default_value_t)]
    pub kernel: KernelName,
    /// The sheet, if the table is a workbook [default: the first that is not hidden]
    #[arg(long, value_name = "NAME")]
    pub sheet: Option<String>,
    /// The decimal mark, point or comma [default: worked out]
    #[arg(long, value_name = "MARK")]
    pub decimal: Option<Decimal>,
    /// Fit a line through the origin
    #[arg(long)]
    pub no_intercept: bool,
    /// The folder for the figures and tables
    #[arg(long, value_name = "DIR", default_value = "sets")]
    pub out: PathBuf,
}
