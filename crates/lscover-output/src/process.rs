//! How a command that writes files ends: on an error, a closed pipe or an interrupt.

use std::error::Error;
use std::io::{self, Write};
use std::process::ExitCode;
use std::sync::Mutex;

use lscover_columns::text::printable;

use crate::error::{self, Problem};
use crate::file::unfinished;

/// Runs a command's `main`, and prints its error once. A closed pipe is no error, and an interrupt
/// removes every [`OutputFile`](crate::OutputFile) that is not complete.
pub fn run_command<E: AsRef<dyn Error>>(main: impl FnOnce() -> Result<ExitCode, E>) -> ExitCode {
    static PANIC: Mutex<String> = Mutex::new(String::new());
    keeping_nohup(clean_up_on_signals);
    // A reader's panic on a damaged file becomes an error, so nothing is printed until it escapes.
    std::panic::set_hook(Box::new(|panic| {
        if let Ok(mut message) = PANIC.lock() {
            *message = panic.to_string();
        }
    }));
    let message = match std::panic::catch_unwind(std::panic::AssertUnwindSafe(main)) {
        Ok(Ok(code)) => return code,
        Ok(Err(error)) => {
            let chain = || std::iter::successors(Some(error.as_ref()), |&error| error.source());
            if chain().any(is_closed_pipe) {
                return ExitCode::SUCCESS;
            }
            chain().map(ToString::to_string).collect::<Vec<_>>().join(": ")
        }
        Err(_) => format!(
            "this is a bug; please report it: {}",
            PANIC.lock().map_or(String::new(), |m| m.clone())
        ),
    };
    let lines: Vec<String> = message.lines().map(printable).collect();
    let _ = writeln!(io::stderr(), "error: {}", lines.join("\n"));
    ExitCode::FAILURE
}

fn clean_up_on_signals() {
    // Without a handler an interrupt still ends the process, so a failure to set it is let pass.
    let _ = ctrlc::set_handler(|| {
        let unfinished = unfinished();
        unfinished.iter().for_each(|path| drop(std::fs::remove_file(path)));
        let _ = writeln!(io::stderr(), "interrupted");
        std::process::exit(130);
    });
}

/// Sets handlers, and leaves SIGHUP ignored if it was, as it is under `nohup`.
#[cfg(unix)]
#[allow(unsafe_code, reason = "the standard library cannot ask how a signal is handled")]
fn keeping_nohup(set_handlers: fn()) {
    // SAFETY: ignoring a signal runs none of our code.
    let ignore_hangups = || unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) };
    let were_ignored = ignore_hangups() == libc::SIG_IGN;
    set_handlers();
    if were_ignored {
        ignore_hangups();
    }
}

#[cfg(not(unix))]
fn keeping_nohup(set_handlers: fn()) {
    set_handlers();
}

fn is_closed_pipe(error: &(dyn Error + 'static)) -> bool {
    let io_error = match error.downcast_ref() {
        Some(error::Error { problem: Problem::Io(error), .. }) => Some(error),
        _ => error.downcast_ref::<io::Error>(),
    };
    io_error.is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
