//! The model layer, on tables in memory.

mod checks;
mod columns;
mod formulas;
mod pilots;
mod reports;
mod saved;
mod support;
