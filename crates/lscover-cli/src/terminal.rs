//! What only a terminal gets: a progress bar, and reports wrapped to its width.

use std::io::Write;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use console::Term;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const PATIENCE: Duration = Duration::from_millis(200);

/// In a file or a pipe a paragraph stays one line, so that a search finds a phrase whole.
pub fn show(mut stream: Term, report: &str) -> std::io::Result<()> {
    match stream.size_checked().filter(|_| stream.is_term()) {
        Some((_, width)) => {
            stream.write_all(lscover_model::wrapped(report, width.into()).as_bytes())
        }
        None => stream.write_all(report.as_bytes()),
    }
}

/// One bar for each step in turn. It shows only once the work has taken a while.
#[derive(Clone)]
pub struct Progress {
    start: Instant,
    bar: Arc<Mutex<Option<ProgressBar>>>,
}

impl Progress {
    pub fn new() -> Self {
        Self { start: Instant::now(), bar: Arc::default() }
    }

    pub fn show(&self, step: &'static str, done: u64, total: Option<u64>) {
        if self.start.elapsed() < PATIENCE {
            return;
        }
        let mut current = self.bar.lock().unwrap_or_else(PoisonError::into_inner);
        current.take_if(|bar| bar.message() != step);
        let bar = current.get_or_insert_with(|| {
            let template = if total.is_some() {
                "{msg} {wide_bar} {percent}%, {eta} left"
            } else {
                "{msg} {bytes}"
            };
            let bar = ProgressBar::no_length().with_finish(ProgressFinish::AndClear);
            let style = ProgressStyle::with_template(template).unwrap_or(bar.style());
            bar.with_style(style).with_message(step)
        });
        bar.update(|state| {
            state.set_len(total.unwrap_or(done));
            state.set_pos(done);
        });
    }

    pub fn for_model(&self) -> lscover_model::Progress {
        let progress = self.clone();
        Arc::new(move |step, done, total| {
            progress.show(step, done as u64, Some(total as u64));
            true
        })
    }

    /// Takes the bar away, before anything is printed.
    pub fn clear(&self) {
        self.bar.lock().unwrap_or_else(PoisonError::into_inner).take();
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.clear();
    }
}
