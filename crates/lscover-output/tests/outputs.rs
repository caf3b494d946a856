//! Outputs behave as the shell's redirections do. A test that needs a process of its own starts
//! this program again, to run `child`.
#![cfg(unix)]

use std::fs;
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::{Command, ExitCode, Output};

use lscover_output::{OutputFile, Problem, check_outputs, remove_unfinished, run_command};

/// Writes a line to the output `$OUT` between two on standard output, and sends itself `$SIGNAL`.
#[test]
#[ignore = "the other tests start it"]
fn child() {
    let Some(path) = std::env::var_os("OUT") else { return };
    run_command(|| -> Result<ExitCode, Box<dyn std::error::Error>> {
        writeln!(std::io::stdout(), "\nbefore")?;
        let file = OutputFile::holding(Path::new(&path), b"rows\n")?;
        if let Ok(signal) = std::env::var("SIGNAL") {
            let kill = format!("kill -{signal} {}; sleep 1", std::process::id());
            Command::new("sh").args(["-c", &kill]).status()?;
        }
        file.commit()?;
        writeln!(std::io::stdout(), "after")?;
        std::process::exit(0)
    });
    std::process::exit(1)
}

/// Runs a script in which `child` is a command.
fn shell(folder: &Path, script: &str) -> Output {
    let script = script.replace("child", "\"$0\" --ignored --exact child");
    let mut command = Command::new("sh");
    command.args(["-c", &script]).arg(std::env::current_exe().unwrap());
    command.current_dir(folder).output().unwrap()
}

fn names(folder: &Path) -> Vec<String> {
    let name = |entry: std::io::Result<fs::DirEntry>| entry.unwrap().file_name().into_string();
    fs::read_dir(folder).unwrap().map(|entry| name(entry).unwrap()).collect()
}

#[test]
fn an_open_descriptor_is_written_through() {
    let cases = [
        ("OUT=/dev/stdout child >> log", true, "before\nrows\nafter\n"),
        ("OUT=/dev/stdout child > log", false, "before\nrows\nafter\n"),
        ("OUT=/dev/stdout child | cat >> log", true, "before\nrows\nafter\n"),
        ("OUT=log child >> log", true, "before\nrows\nafter\n"),
        ("OUT=/dev/stderr child 2>> log", true, "old\nrows\n"),
        ("OUT=/dev/fd/3 child 3>> log", true, "old\nrows\n"),
    ];
    for (script, keeps_old, end) in cases {
        let folder = tempfile::tempdir().unwrap();
        assert!(shell(folder.path(), &format!("echo old > log; {script}")).status.success());
        let log = fs::read_to_string(folder.path().join("log")).unwrap();
        assert!(log.starts_with("old\n") == keeps_old && log.ends_with(end), "{script}: {log:?}");
        assert_eq!(names(folder.path()), ["log"]);
    }
}

#[test]
fn a_read_only_file_is_replaced_only_if_the_shell_could_write_it() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out");
    fs::write(&path, "old").unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o444)).unwrap();
    let may_write = shell(folder.path(), "printf '' >> out").status.success();
    assert_eq!(OutputFile::save(&path, b"new").is_ok(), may_write);
    assert_eq!(fs::read_to_string(&path).unwrap(), if may_write { "new" } else { "old" });
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o444);
}

#[test]
fn a_dangling_link_gets_its_file_and_stays_a_link() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    for (link, target) in [("out", "next"), ("next", "real"), ("lost", "no/file"), ("loop", "loop")]
    {
        symlink(target, at(link)).unwrap();
    }
    OutputFile::save(&at("out"), b"rows").unwrap();
    assert_eq!(fs::read(at("real")).unwrap(), b"rows");
    assert!(["lost", "loop"].iter().all(|link| OutputFile::save(&at(link), b"rows").is_err()));
    assert!(["out", "next", "lost", "loop"].iter().all(|link| at(link).is_symlink()));
}

#[test]
fn an_ignored_hangup_stays_ignored_and_other_signals_still_clean_up() {
    for (script, code, left) in [
        ("trap '' HUP; OUT=out SIGNAL=HUP child", 0, &["out"][..]),
        ("trap '' HUP; OUT=out SIGNAL=TERM child", 130, &[]),
    ] {
        let folder = tempfile::tempdir().unwrap();
        assert_eq!(shell(folder.path(), script).status.code(), Some(code), "{script}");
        assert_eq!(names(folder.path()), left);
    }
}

#[test]
fn what_a_killed_process_leaves_can_be_cleared() {
    let folder = tempfile::tempdir().unwrap();
    shell(folder.path(), "echo old > out; OUT=out SIGNAL=KILL child");
    assert_eq!(names(folder.path()).len(), 2);
    remove_unfinished(folder.path()).unwrap();
    assert_eq!(names(folder.path()), ["out"]);
    assert_eq!(fs::read(folder.path().join("out")).unwrap(), b"old\n");
}

#[test]
fn a_file_of_an_input_folder_is_no_output() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    let script = "mkdir -p in/a; touch in/a/part far other; ln -s ../far in/link; ln -s .. in/a/up";
    assert!(shell(folder.path(), script).status.success());
    let check = |output: &str| check_outputs(&[&at(output)], &[&at("in")]);
    for output in ["in/a/part", "in/link", "far"] {
        assert!(matches!(check(output).unwrap_err().problem, Problem::IsInput), "{output}");
    }
    assert!(check("other").is_ok() && check("in/new.csv").is_ok());
}
