//! From tallies to a folder of CSVs, which are all that figures and the report read.

mod betting;
mod estimates;
mod folder;
mod plane;
mod plans;
mod row;
mod schema;
mod verdict;

pub use folder::{check_folder, figure_files, replicates_in, write};
pub use plane::{Comparison, PLANE_FIGURES, PLANE_TABLES, SLICES, thresholds_in_words, widths};
pub use plans::read_plans;
pub use row::{Key, Row, Table, read, read_keyed};
pub use schema::{Bin, Datum, Placed, Quantile, Slice, Summary, Threshold, View};
pub use verdict::Verdict;
