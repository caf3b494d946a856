//! Stopping long work whose caller has given up on it, as at Ctrl-C in an interpreter.
//!
//! A program that wants this gives the threads of its own pool a flag. Once the flag is set they
//! unwind, with no message, at their next tile of rows. Other threads never do.

use std::cell::OnceCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

thread_local! {
    static FLAG: OnceCell<Arc<AtomicBool>> = const { OnceCell::new() };
}

/// Makes this thread unwind at each [`checkpoint`] that it meets after `flag` is set.
pub fn watch(flag: Arc<AtomicBool>) {
    FLAG.with(|own| drop(own.set(flag)));
}

/// Unwinds if this thread [watches](watch) a flag that is set.
pub fn checkpoint() {
    if FLAG.with(|own| own.get().is_some_and(|flag| flag.load(Ordering::Relaxed))) {
        std::panic::resume_unwind(Box::new(crate::Error::Cancelled));
    }
}
