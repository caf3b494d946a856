//! Cells to typed columns, whatever the format.
//!
//! A pass over the file stores each column under a guessed [`field::Reading`], and tallies what its
//! cells could mean. A tally is a sum over the rows, so their order cannot change it. The column is
//! judged from its tally alone, and if that overturns the guess, the file is read again.
//!
//! The guarantee needs two tables that differ in one row never to be read in two different ways. So
//! every rule that counts has a dead band, in which it asks the user.

mod decimal;
pub(crate) mod decoder;
pub(crate) mod field;
pub(crate) mod judge;
mod kind;
pub(crate) mod labels;
pub(crate) mod tally;
