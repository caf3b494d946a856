//! The `lscover` command.

mod arguments;
mod check;
mod fit;
mod json;
mod plot;
mod predict;
mod reading;
mod terminal;

use std::io::Write;
use std::process::ExitCode;

use arguments::{Arguments, Command};
use clap::CommandFactory;

/// By default glibc returns large blocks to the system at once, and `--learn` then spends a third of
/// its time in page faults.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code, reason = "the standard library cannot tune the allocator")]
fn reuse_freed_memory() {
    // SAFETY: `mallopt` takes two numbers, and no other thread has started.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 32 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 64 << 20);
    }
}

fn main() -> ExitCode {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    reuse_freed_memory();
    let (command, given) = Arguments::read();
    lscover_output::run_command(|| -> anyhow::Result<ExitCode> {
        match command {
            Command::Fit(arguments) => fit::run(&arguments)?,
            Command::Predict(arguments) => predict::run(&arguments, &given)?,
            Command::Check(arguments) => check::run(&arguments)?,
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Arguments::command(), "lscover", &mut script);
                std::io::stdout().write_all(&script)?;
            }
        }
        Ok(ExitCode::SUCCESS)
    })
}
