//! The command line.

use std::path::PathBuf;
use std::str::FromStr;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::parser::ValueSource;
use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};
use lscover::predictor::Per;
use lscover::{Bound, Level, Side};
use lscover_columns::Decimal;
use lscover_model::{LetterCase, Missing, Options, Ridge};
use lscover_plot::ImageFormat;
use lscover_table::ReadOptions;

const FIT_EXAMPLES: &str = "Examples:
  lscover fit deliveries.csv --response minutes
  lscover fit deliveries.xlsx --response minutes --learn --by vehicle --save deliveries.lscover
  lscover fit diamonds.csv --formula 'log(price) ~ log(carat) * cut' --plot coverage.svg
  lscover fit panel.csv --response weight --group animal --per row
  lscover fit cities.csv --response lat,lon --intercept-only --weight pop";

const PREDICT_EXAMPLES: &str = "Examples:
  lscover predict deliveries.csv new.csv --response minutes --level 0.8,0.95 --out intervals.csv
  lscover predict deliveries.lscover new.csv --keep order_id";

const CHECK_EXAMPLES: &str = "Examples:
  lscover check sales.csv --response price --time sold --plot check.svg
  lscover check sales.csv this_month.csv --response price --json";

/// How large can the error of a least-squares fit be on the next observation?
///
/// Gives a bound that holds with a stated probability for any distribution, from one fit. It assumes
/// only that the observations are independent draws, and checks that.
#[derive(Parser)]
#[command(name = "lscover", version, after_help = FIT_EXAMPLES)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
}

/// The options of [`ModelArguments`] that were typed, and not left at their defaults.
pub struct Given(pub Vec<String>);

impl Arguments {
    /// Exits with status 2 on a bad command line.
    pub fn read() -> (Command, Given) {
        let matches = Self::command().get_matches();
        let command = Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()).command;
        let model = ModelArguments::augment_args(clap::Command::new("model"));
        let given = matches.subcommand().filter(|(name, _)| *name == "predict").map(|(_, own)| {
            let is_typed = |id: &str| own.value_source(id) == Some(ValueSource::CommandLine);
            let typed = model.get_arguments().filter(|option| is_typed(option.get_id().as_str()));
            typed.filter_map(|option| Some(option.get_long()?.to_owned())).collect()
        });
        (command, Given(given.unwrap_or_default()))
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// Fit a table, and bound the error on the next observation
    #[command(after_help = FIT_EXAMPLES, mut_arg("response", |a| a.required_unless_present("formula")))]
    Fit(FitArguments),
    /// Give an interval for each row of NEW, from a table or a saved model
    #[command(after_help = PREDICT_EXAMPLES)]
    Predict(PredictArguments),
    /// Test whether the guarantee fits a table, and new rows if there are any
    #[command(after_help = CHECK_EXAMPLES, mut_arg("response", |a| a.required_unless_present("formula")))]
    Check(CheckArguments),
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(lscover completions bash)")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct FitArguments {
    /// The table to fit: text, Parquet, Arrow or a workbook; - for standard input
    pub file: PathBuf,
    #[command(flatten)]
    pub model: ModelArguments,
    #[command(flatten)]
    pub reading: ReadingArguments,
    /// Print JSON in place of the report
    #[arg(long, help_heading = "Output")]
    pub json: bool,
    /// Write the model, for `predict MODEL NEW` and for Python
    #[arg(long, value_name = "MODEL", help_heading = "Output")]
    pub save: Option<PathBuf>,
    /// Write each observation's cost, leverage and inflated cost
    #[arg(long, value_name = "OUT.csv", help_heading = "Output")]
    pub costs: Option<PathBuf>,
    /// Draw coverage and leverage; with --learn, the intervals and the main columns' effects
    #[arg(long, value_name = "OUT.svg|png|pdf", value_parser = image_path, help_heading = "Output")]
    pub plot: Option<(PathBuf, ImageFormat)>,
}

#[derive(Args)]
pub struct PredictArguments {
    /// The table to fit, or a model that `fit --save` wrote
    #[arg(value_name = "FILE|MODEL")]
    pub file: PathBuf,
    /// The rows to predict; with the response, each also gets a p-value
    pub new: PathBuf,
    #[command(flatten)]
    pub model: ModelArguments,
    #[command(flatten)]
    pub reading: ReadingArguments,
    /// Columns of NEW to copy to the output as they are typed, such as ids
    #[arg(long, value_name = "C,…", help_heading = "Output")]
    pub keep: Vec<String>,
    /// Write the table here, and not to standard output
    #[arg(long, value_name = "OUT.csv", value_parser = csv_path, help_heading = "Output")]
    pub out: Option<PathBuf>,
}

#[derive(Args)]
pub struct CheckArguments {
    /// The table to fit
    pub file: PathBuf,
    /// New rows with their response, whose coverage is then tested too
    pub new: Option<PathBuf>,
    #[command(flatten)]
    pub model: ModelArguments,
    #[command(flatten)]
    pub reading: ReadingArguments,
    /// Print JSON in place of the report
    #[arg(long, help_heading = "Output")]
    pub json: bool,
    /// Draw the errors against time and the prediction, and coverage by segment
    #[arg(long, value_name = "OUT.svg|png|pdf", value_parser = image_path, help_heading = "Output")]
    pub plot: Option<(PathBuf, ImageFormat)>,
}

#[derive(Args)]
#[command(next_help_heading = "Model")]
pub struct ModelArguments {
    /// The columns to predict, by name or by position from 1
    #[arg(long, value_name = "A[,B…]")]
    response: Vec<String>,
    /// The columns to predict from [default: every other column]
    #[arg(long, value_name = "C,…")]
    features: Option<Vec<String>>,
    /// The model as R writes it, such as 'log(y) ~ a * b + s(c)', in place of those two
    #[arg(long, conflicts_with_all = ["response", "features", "intercept_only"])]
    formula: Option<String>,
    /// Let a pilot share of the rows learn curves, a scale and a spread; the guarantee stays exact
    #[arg(long, conflicts_with_all = ["ridge", "no_intercept"])]
    learn: bool,
    /// Columns to leave out
    #[arg(long, value_name = "C,…")]
    ignore: Vec<String>,
    /// Columns whose values are categories, though they look like numbers, dates or ids
    #[arg(long, value_name = "C,…")]
    categorical: Vec<String>,
    /// Use no features: fit a mean, or the best location
    #[arg(long, conflicts_with_all = ["features", "no_intercept", "categorical"])]
    intercept_only: bool,
    /// Fit no intercept
    #[arg(long)]
    no_intercept: bool,
    /// Add λ‖β‖², the intercept excepted, to the sum of squares; auto lets a pilot choose λ
    #[arg(long, value_name = "λ|auto", default_value = "0", allow_negative_numbers = true)]
    ridge: Ridge,
    /// Multiply each row's squared error by this column; not a count of repeats
    #[arg(long, value_name = "C")]
    weight: Option<String>,
    /// Whether rows that lack a feature are fitted and answered [default: keep with --learn, else drop]
    #[arg(long, value_parser = among::<Missing>(&["drop", "keep"]))]
    missing: Option<Missing>,
    /// Whether labels such as male and Male are the same
    #[arg(long, default_value = "ignore", value_parser = among::<LetterCase>(&["ignore", "keep"]))]
    letter_case: LetterCase,
    /// Decides which rows form a pilot
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,

    /// The probability with which the answer must hold; predict gives an interval for each
    #[arg(long, value_name = "L[,L…]", default_value = "0.95", value_delimiter = ',')]
    #[arg(allow_negative_numbers = true, help_heading = "Guarantee")]
    pub level: Vec<Level>,
    /// Which ends an interval has
    #[arg(long, default_value = "both", help_heading = "Guarantee")]
    #[arg(value_parser = among::<Side>(&["both", "upper", "lower", "equal-tails"]))]
    pub side: Side,
    /// Make the level hold within each value of this column, such as each region
    #[arg(long, value_name = "C", help_heading = "Guarantee")]
    by: Option<String>,
    /// Make this very fit reach the level, with this probability; rows are held out for it
    #[arg(long, value_name = "C", help_heading = "Guarantee")]
    confidence: Option<Level>,
    /// Rows with one value in this column are one subject, and the guarantee is for new subjects;
    /// for a guarantee in each of its values, see --by
    #[arg(long, value_name = "C", help_heading = "Guarantee")]
    group: Option<String>,
    /// With --group: cover all the rows of a new group at once, or one of them
    #[arg(long, default_value = "group", value_parser = among::<Per>(&["group", "row"]), help_heading = "Guarantee")]
    per: Per,
    /// auto is refined with --group, and mirror, the tightest, without
    #[arg(long, default_value = "auto", value_parser = ["auto", "mirror", "refined", "theorem1"], help_heading = "Guarantee")]
    bound: String,
    /// The column by which the checks order the rows [default: a date column, else the file's order]
    #[arg(long, value_name = "C", help_heading = "Guarantee")]
    time: Option<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Reading")]
pub struct ReadingArguments {
    /// The separator: one character, tab, or space for aligned text [default: worked out]
    #[arg(long, value_parser = delimiter)]
    delimiter: Option<u8>,
    /// The decimal mark, point or comma [default: worked out]
    #[arg(long, value_name = "MARK")]
    decimal: Option<Decimal>,
    /// The line of FILE's header; 0 if it has none [default: worked out]
    #[arg(long, value_name = "LINE")]
    header: Option<usize>,
    /// The sheet of FILE, if it is a workbook [default: the first that is not hidden]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// What marks a missing cell, in place of NA and its like; an empty cell always does
    #[arg(long, value_name = "MARK,…", value_delimiter = ',', allow_hyphen_values = true)]
    na: Option<Vec<String>>,
    /// The text's encoding, such as windows-1250 [default: worked out]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
}

impl ModelArguments {
    pub fn options(&self) -> lscover::Result<Options> {
        Ok(Options {
            formula: self.formula.clone(),
            responses: self.response.clone(),
            features: if self.intercept_only { Some(Vec::new()) } else { self.features.clone() },
            ignore: self.ignore.clone(),
            categorical: self.categorical.clone(),
            intercept: !self.no_intercept,
            ridge: self.ridge,
            learn: self.learn,
            missing: self.missing,
            letter_case: self.letter_case,
            weight: self.weight.clone(),
            group: self.group.clone(),
            per: self.per,
            by: self.by.clone(),
            levels: self.level.clone(),
            side: self.side,
            confidence: self.confidence,
            bound: Bound::parse_or_auto(&self.bound)?,
            seed: self.seed,
            time: self.time.clone(),
            ..Options::default()
        })
    }
}

impl ReadingArguments {
    pub fn options(&self) -> ReadOptions {
        let Self { delimiter, decimal, header, .. } = *self;
        let (sheet, encoding) = (self.sheet.clone(), self.encoding.clone());
        ReadOptions {
            delimiter,
            decimal,
            header,
            sheet,
            missing_marks: self.na.clone(),
            encoding,
            ..ReadOptions::default()
        }
    }
}

/// Lists the names in the help and the completions, and leaves their meaning to `T`.
fn among<T>(names: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err: std::error::Error + Send + Sync> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names).try_map(|name| name.parse::<T>())
}

fn image_path(text: &str) -> Result<(PathBuf, ImageFormat), &'static str> {
    let format =
        ImageFormat::of(text.as_ref()).ok_or("expected a name that ends in .svg, .png or .pdf")?;
    Ok((text.into(), format))
}

fn csv_path(text: &str) -> Result<PathBuf, &'static str> {
    let is_binary =
        [".xlsx", ".xls", ".ods", ".parquet"].iter().any(|end| text.to_lowercase().ends_with(end));
    if is_binary {
        Err("the output is CSV, so expected a name such as out.csv")
    } else {
        Ok(text.into())
    }
}

fn delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        b"space" => Ok(b' '),
        &[byte] if !byte.is_ascii_alphanumeric() && !b"\"\r\n.+-".contains(&byte) => Ok(byte),
        _ => Err("expected tab, space, or one character that is no part of a number"),
    }
}
