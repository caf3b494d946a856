//! Faults and limits. Each ends in a clear message, with no file half written or left behind.
#![cfg(unix)]

use std::io::Write;
use std::process::{Child, Output, Stdio};

use crate::support::*;

fn long_table() -> String {
    generated("x,y", 200_000, |row| format!("{},{}", row % 101, row % 7))
}

/// Runs the command after a shell has set some limits.
fn limited(folder: &Folder, limits: &str, line: &str) -> Output {
    let script = format!("{limits}; exec \"$0\" {line}");
    folder.start("sh").args(["-c", &script, BINARY]).env("RAYON_NUM_THREADS", "2").output().unwrap()
}

fn piped(folder: &Folder, line: &str) -> Child {
    let mut command = folder.command(line);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

#[test]
fn a_truncated_binary_file_is_called_damaged() {
    for whole in [PARQUET, WORKBOOK] {
        Folder::with(&whole[..whole.len() / 2])
            .refuses("fit t.csv --response minutes", "damaged or cut short");
    }
}

#[test]
fn a_file_that_grows_while_it_is_read_is_refused() {
    let folder = Folder::with(long_table().repeat(20).replace("\nx,y", ""));
    let mut child = piped(&folder, "fit t.csv --response y --costs c.csv");
    let mut file = std::fs::File::options().append(true).open(folder.path("t.csv")).unwrap();
    while child.try_wait().unwrap().is_none() {
        file.write_all(b"1,2\n").unwrap();
    }
    assert_refused(&child.wait_with_output().unwrap(), "changed while it was being read");
    assert_eq!(folder.names(), ["t.csv"]);
}

#[test]
fn a_write_that_fails_keeps_the_old_output() {
    let folder = Folder::with(long_table()).and("c.csv", "old");
    let output = limited(
        &folder,
        "trap '' XFSZ; ulimit -f 200",
        "fit t.csv --response y --costs c.csv --plot p.svg",
    );
    assert_refused(&output, "c.csv: ");
    assert_eq!(
        (folder.read("c.csv"), folder.names()),
        ("old".into(), vec!["c.csv".into(), "t.csv".into()])
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error() {
    let folder = Folder::with(DELIVERIES);
    assert_refused(
        &limited(&folder, ":", "fit t.csv --response minutes > /dev/full"),
        "No space left",
    );
    folder.refuses("fit t.csv --response minutes --costs /dev/full --plot p.svg", "No space left");
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = Folder::with(long_table());
    let mut child = piped(&folder, "predict t.csv t.csv --response y");
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}

#[test]
fn an_interrupt_leaves_nothing() {
    let folder = Folder::with("");
    let mut child = piped(&folder, "fit - --response y --costs c.csv");
    // The write returns once the command has started to read, and the pipe then stays open.
    let mut input = child.stdin.take().unwrap();
    input.write_all(long_table().as_bytes()).unwrap();
    assert_eq!(folder.names().len(), 2);
    assert!(
        folder
            .start("sh")
            .args(["-c", &format!("kill -INT {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(130), &b"interrupted\n"[..]));
    assert_eq!(folder.names(), ["t.csv"]);
}

#[test]
#[cfg(target_os = "linux")]
fn input_past_each_limit_is_refused_within_a_cap_on_memory_and_time() {
    let wide = |columns: usize| {
        let names: String = (1..columns).map(|column| format!(",x{column}")).collect();
        generated(&format!("y{names}"), 3, |_| vec!["1"; columns].join(","))
    };
    let levels = |count: usize| {
        generated("g,c,d,e,y", 100_000, |row| format!("{row},{0},{0},{0},1", row % count))
    };
    let cases = [
        (wide(20_001), "", "the limit is 20000"),
        (wide(5002), "", "the limit is 5000;"),
        (levels(3000), "--categorical c,d,e", "the limit is 5000;"),
        (levels(900), "--features d --categorical d --group c", "the limit for groups"),
        (format!("x,y\n1,2\n1,2\n{}", "1".repeat(40 << 20)), "", "longer than 16 MB"),
    ];
    for (text, options, message) in cases {
        let folder = Folder::with(text);
        let line = format!("fit t.csv --response y --costs c.csv {options}");
        assert_refused(&limited(&folder, "ulimit -d 500000; ulimit -t 10", &line), message);
        assert_eq!(folder.names(), ["t.csv"]);
    }
}
