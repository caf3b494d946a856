//! The command line.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};
use lscover::score::BlockBound;
use lscover::{Bound, Level, Model};
use lscover_plot::ImageFormat;
use lscover_table::{Decimal, LetterCase, ReadOptions, Request};

const FIT_EXAMPLES: &str = "Examples:
  lscover fit deliveries.csv --response minutes
  lscover fit deliveries.xlsx --response minutes --level 0.9 --plot coverage.svg
  lscover fit panel.csv --response weight --group animal --categorical diet
  lscover fit cities.csv --response lat,lon --intercept-only --weight pop
  gzip -dc big.csv.gz | lscover fit - --response 9 --json";

const PREDICT_EXAMPLES: &str = "Examples:
  lscover predict deliveries.csv new.csv --response minutes
  lscover predict deliveries.csv new.csv --response minutes --level 0.9 --out intervals.csv";

/// How large can the error of a least-squares fit be on the next observation?
///
/// Gives a bound that holds with a stated probability for any distribution, from one fit, with no
/// data held out. It assumes only that the observations are independent draws.
#[derive(Parser)]
#[command(name = "lscover", version, after_help = FIT_EXAMPLES)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Fit a table, and bound the error on the next observation
    #[command(after_help = FIT_EXAMPLES)]
    Fit(FitArguments),
    /// Fit a table, and give an interval for each row of another
    #[command(after_help = PREDICT_EXAMPLES)]
    Predict(PredictArguments),
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(lscover completions bash)")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct FitArguments {
    #[command(flatten)]
    pub model: ModelArguments,
    /// Print JSON in place of the report
    #[arg(long, help_heading = "Output")]
    pub json: bool,
    /// Write each observation's cost, leverage and inflated cost
    #[arg(long, value_name = "OUT.csv", help_heading = "Output")]
    pub costs: Option<PathBuf>,
    /// Draw coverage against the threshold, and residual against leverage
    #[arg(long, value_name = "OUT.svg|png", value_parser = image_path, help_heading = "Output")]
    pub plot: Option<(PathBuf, ImageFormat)>,
}

#[derive(Args)]
pub struct PredictArguments {
    #[command(flatten)]
    pub model: ModelArguments,
    /// The rows to predict; with the response, each also gets a p-value
    pub new: PathBuf,
    /// Write the table here, and not to standard output
    #[arg(long, value_name = "OUT.csv", help_heading = "Output")]
    pub out: Option<PathBuf>,
}

#[derive(Args)]
pub struct ModelArguments {
    /// The table to fit: CSV, TSV, aligned text, Parquet or xlsx; - for standard input
    pub file: PathBuf,
    /// The columns to predict, by name or by position from 1
    #[arg(long, required = true, value_name = "A[,B…]")]
    response: Vec<String>,
    /// The columns to predict from [default: every other column]
    #[arg(long, value_name = "C,…")]
    features: Option<Vec<String>>,
    /// Columns to leave out
    #[arg(long, value_name = "C,…")]
    ignore: Vec<String>,
    /// Use no features: fit a mean, or the best location
    #[arg(long, conflicts_with_all = ["features", "no_intercept", "categorical"])]
    intercept_only: bool,
    /// Fit no intercept
    #[arg(long)]
    no_intercept: bool,
    /// Columns whose values are categories, though they look like numbers, dates or ids
    #[arg(long, value_name = "C,…")]
    categorical: Vec<String>,
    /// Rows with the same value in this column form one observation
    #[arg(long, value_name = "C")]
    group: Option<String>,
    /// Multiply each row's squared error by this column; not a count of repeats
    #[arg(long, value_name = "C")]
    weight: Option<String>,
    /// Add λ‖β‖², the intercept excepted, to the sum of squares; do not tune it on this table
    #[arg(long, value_name = "λ", default_value_t = 0.0, allow_negative_numbers = true, value_parser = penalty)]
    ridge: f64,
    /// The probability with which the bound must hold
    #[arg(long, default_value = "0.95", allow_negative_numbers = true)]
    pub level: Level,
    /// auto is refined with --group, and mirror, the tightest, without
    #[arg(long, default_value = "auto", value_parser = ["auto", "mirror", "refined", "theorem1"])]
    bound: String,

    /// The separator: one character, tab, or space for aligned text [default: worked out]
    #[arg(long, value_parser = delimiter, help_heading = "Reading")]
    delimiter: Option<u8>,
    /// The decimal mark, point or comma [default: worked out]
    #[arg(long, value_name = "MARK", help_heading = "Reading")]
    decimal: Option<Decimal>,
    /// The line of FILE's header; 0 if it has none [default: worked out]
    #[arg(long, value_name = "LINE", help_heading = "Reading")]
    header: Option<usize>,
    /// The sheet of FILE, if it is a workbook [default: the first that is not hidden]
    #[arg(long, value_name = "NAME", help_heading = "Reading")]
    sheet: Option<String>,
    /// Whether labels such as male and Male are the same [default: stop and ask]
    #[arg(long, help_heading = "Reading", value_parser = PossibleValuesParser::new(["ignore", "keep"])
        .map(|case| if case == "ignore" { LetterCase::Ignore } else { LetterCase::Keep }))]
    letter_case: Option<LetterCase>,
}

impl ModelArguments {
    pub fn model(&self) -> Model {
        Model { intercept: !self.no_intercept, ridge: self.ridge }
    }

    pub fn bound(&self) -> lscover::Result<Bound> {
        match (self.bound.as_str(), self.group.is_some()) {
            ("auto", false) => Ok(Bound::default()),
            ("auto", true) => Ok(BlockBound::default().into()),
            (name, false) => name.parse(),
            (name, true) => BlockBound::try_from(name.parse::<Bound>()?).map(Bound::from),
        }
    }

    pub fn request(&self) -> Request {
        Request {
            responses: self.response.clone(),
            features: if self.intercept_only { Some(Vec::new()) } else { self.features.clone() },
            ignore: self.ignore.clone(),
            categorical: self.categorical.clone(),
            group: self.group.clone(),
            weight: self.weight.clone(),
            model: self.model(),
            letter_case: self.letter_case,
        }
    }

    pub fn read_options(&self) -> ReadOptions {
        let Self { delimiter, decimal, header, .. } = *self;
        ReadOptions { delimiter, decimal, header, sheet: self.sheet.clone() }
    }
}

fn image_path(text: &str) -> Result<(PathBuf, ImageFormat), &'static str> {
    let format =
        ImageFormat::of(text.as_ref()).ok_or("expected a name that ends in .svg or .png")?;
    Ok((text.into(), format))
}

fn penalty(text: &str) -> Result<f64, &'static str> {
    let penalty = text.parse().ok().filter(|penalty| (0.0..f64::INFINITY).contains(penalty));
    penalty.ok_or("expected a finite number of 0 or more")
}

fn delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        b"space" => Ok(b' '),
        &[byte] if !byte.is_ascii_alphanumeric() && !b"\"\r\n.+-".contains(&byte) => Ok(byte),
        _ => Err("expected tab, space, or one character that is no part of a number"),
    }
}
