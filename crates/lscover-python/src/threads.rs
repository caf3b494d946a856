//! Running a call without the GIL, on threads that survive a fork.

use std::sync::{Arc, Mutex, PoisonError};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::convert::Failure;

/// The core keeps this many rows on the calling thread, so they need no pool to be woken.
const FEW_ROWS: usize = 1000;
/// For a job that may use other threads whatever its size.
pub const ANY_SIZE: usize = usize::MAX;

/// A forked child has none of its parent's threads, and would wait forever on rayon's global pool.
static POOL: Mutex<Option<(u32, Arc<ThreadPool>)>> = Mutex::new(None);

fn pool() -> PyResult<Arc<ThreadPool>> {
    let mut current = POOL.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, pool)) = current.as_ref().filter(|(owner, _)| *owner == std::process::id()) {
        return Ok(pool.clone());
    }
    let pool = ThreadPoolBuilder::new().build();
    let pool = Arc::new(pool.map_err(|error| PyRuntimeError::new_err(error.to_string()))?);
    // Dropping the parent's pool would signal threads that are not there.
    std::mem::forget(current.replace((std::process::id(), pool.clone())));
    Ok(pool)
}

/// Runs a job on `rows` rows.
pub fn run<T: Send>(
    py: Python<'_>,
    rows: usize,
    job: impl FnOnce() -> Result<T, Failure> + Send,
) -> PyResult<T> {
    if rows <= FEW_ROWS {
        return Ok(py.detach(job)?);
    }
    let pool = pool()?;
    Ok(py.detach(|| pool.install(job))?)
}
