//! A progress bar, which shows only on a terminal and only once a step has taken a while.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const PATIENCE: Duration = Duration::from_millis(200);

pub struct Progress(ProgressBar);

impl Progress {
    pub fn new(step: &'static str) -> Self {
        Self(ProgressBar::no_length().with_message(step).with_finish(ProgressFinish::AndClear))
    }

    pub fn show(&self, done: u64, total: Option<u64>) {
        if self.0.is_hidden() || self.0.elapsed() < PATIENCE {
            return;
        }
        if self.0.position() == 0 {
            let template = if total.is_some() {
                "{msg} {wide_bar} {percent}%, {eta} left"
            } else {
                "{msg} {bytes}"
            };
            self.0.set_style(ProgressStyle::with_template(template).unwrap_or(self.0.style()));
        }
        self.0.update(|state| {
            state.set_len(total.unwrap_or(done));
            state.set_pos(done);
        });
    }
}
