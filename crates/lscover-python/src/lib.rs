//! `lscover._native`: the Rust crates' types, for the Python package to wrap. It only translates.

mod agreement;
mod answers;
mod arrays;
mod bytes;
mod checksum;
mod cluster;
mod failure;
mod fitting;
mod frame;
mod kernel;
mod model;
mod options;
mod plane;
mod stored;
mod threads;

/// The system's allocator maps a large result afresh, and its page faults take a third of the time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        agreement::{Agreed, Agreement, roll, sample, tallies},
        answers::{
            check, costs, distribution, ends, new_columns, p_values, predictions, radii, sheet,
        },
        checksum::checksum,
        cluster::{accept, evidence, factor, merge, ship, sketch, solve, windows},
        failure::MissingCell,
        fitting::{check_finite, fit_arrays, fit_table, pilot_rows},
        frame::may_hold_ids,
        kernel::{KernelBand, KernelSet},
        model::Model,
        options::{check_settings, level_value, needed_columns},
        plane::{PlaneSet, in_least_squares_set},
        stored::{Certificate, Fit, load, restore_arrays, restore_table, write_file},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const MAX_COLUMNS: usize = lscover::fit::MAX_COLUMNS;
}
