//! `lscover._native`: the core's types, for the Python package to wrap. It only translates.

mod batches;
mod certificate;
mod convert;
mod fit;
mod intervals;
mod kernel;
mod threads;

/// The system's allocator maps a large result afresh, and its page faults take a third of the time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        batches::{Factor, Tail},
        certificate::{Certificate, certify, rank_of},
        fit::Fit,
        intervals::{IntervalTest, Intervals, Studentised},
        kernel::KernelSet,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
