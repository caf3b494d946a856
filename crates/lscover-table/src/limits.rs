//! The limits of reading.

/// The most columns that a file may have.
pub const MAX_FILE_COLUMNS: usize = 20_000;
/// The most bytes that one row of text may have.
pub const MAX_ROW_BYTES: usize = 16 << 20;
/// The most distinct labels that are listed for a column that was not asked for as a category.
pub const MAX_LABELS: usize = 250_000;
/// The most bytes that those labels may have together.
pub(crate) const MAX_LABEL_BYTES: usize = 32 << 20;
