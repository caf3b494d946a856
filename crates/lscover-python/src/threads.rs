//! Running a call without the GIL, on threads that survive a fork and stop at Ctrl-C.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::Duration;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::failure::Result;

/// The core keeps this many rows on the calling thread, so they need no pool to be woken.
const FEW_ROWS: usize = 1000;
/// About the arithmetic of a hundredth of a second.
const LITTLE_WORK: usize = 1 << 26;
/// How often a waiting caller looks for a signal.
const PATIENCE: Duration = Duration::from_millis(50);

struct Pool {
    /// A forked child has none of its parent's threads, and would wait on them forever.
    process: u32,
    threads: ThreadPool,
    stop: Arc<AtomicBool>,
}

/// Each call in progress holds a reference to its pool.
static POOL: Mutex<Option<Arc<Pool>>> = Mutex::new(None);

fn pool() -> PyResult<Arc<Pool>> {
    let mut current = POOL.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(pool) = current.as_ref().filter(|pool| pool.process == std::process::id()) {
        return Ok(pool.clone());
    }
    let stop = Arc::new(AtomicBool::new(false));
    let flag = stop.clone();
    let builder = ThreadPoolBuilder::new();
    let threads = builder.start_handler(move |_| lscover::interrupt::watch(flag.clone())).build();
    let threads = threads.map_err(|error| PyRuntimeError::new_err(error.to_string()))?;
    let pool = Arc::new(Pool { process: std::process::id(), threads, stop });
    // Dropping the parent's pool would signal threads that are not there.
    std::mem::forget(current.replace(pool.clone()));
    Ok(pool)
}

/// Later calls get new threads. The old ones stop once no other caller waits for them.
fn retire(pool: &Arc<Pool>) {
    POOL.lock().unwrap_or_else(PoisonError::into_inner).take_if(|own| Arc::ptr_eq(own, pool));
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.stop.store(true, Ordering::Relaxed);
    }
}

/// For work that reports its progress, and so can stop between its steps.
pub fn progress() -> lscover_model::Progress {
    Arc::new(|_, _, _| {
        lscover::interrupt::checkpoint();
        true
    })
}

/// Whether a job on so many rows and columns is over before a signal could matter.
pub fn is_brief(rows: usize, columns: usize) -> bool {
    rows <= FEW_ROWS
        && (rows + columns).saturating_mul(columns.saturating_mul(columns)) <= LITTLE_WORK
}

/// Runs a job, on this thread if it `is_brief`. It owns all that it reads, so that at a signal the
/// caller can leave without waiting for it.
pub fn run<T: Send + 'static>(
    py: Python<'_>,
    is_brief: bool,
    job: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    if is_brief {
        return py.detach(job);
    }
    let (pool, (sender, receiver)) = (pool()?, mpsc::sync_channel(1));
    pool.threads.spawn(move || drop(sender.send(catch_unwind(AssertUnwindSafe(job)))));
    let receiver = Mutex::new(receiver);
    loop {
        let wait =
            || receiver.lock().unwrap_or_else(PoisonError::into_inner).recv_timeout(PATIENCE);
        if let Ok(outcome) = py.detach(wait) {
            return outcome.unwrap_or_else(|panic| resume_unwind(panic));
        }
        py.check_signals().inspect_err(|_| retire(&pool))?;
    }
}
