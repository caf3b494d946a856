//! A run among other processes: a second run, a hang-up, and Slurm.

use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command, Stdio};

use crate::support::*;

const PROGRAM: &str = env!("CARGO_BIN_EXE_lscover-experiments");
const RUN: &str = "run s.toml --allow-programs --out out";

/// A run under nohup that is under way, and stays so until there is a file `go`.
fn held_run(options: &str) -> (Lab, Child) {
    let lab = Lab::new(
        "methods = [\"slow\"]\nprograms.slow = { command = [\"sh\", \"slow.sh\"], timeout = 60 }",
    );
    let script = r#"touch started; until [ -e go ] || [ ! -e started ]; do sleep 0.05; done
        awk -F, 'NR == 1 { print "lower,upper" } NR > 1 && $3 != "" { print "-inf,inf" }'"#;
    lab.write("slow.sh", script);
    let mut command = Command::new("nohup");
    command
        .current_dir(lab.path(""))
        .arg(PROGRAM)
        .args(format!("{RUN} {options}").split_whitespace());
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while !lab.path("started").exists() {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    (lab, child)
}

#[test]
fn a_run_keeps_its_folder_to_itself_and_outlives_a_hang_up_under_nohup() {
    let (lab, mut child) = held_run("");
    for line in [RUN, &format!("{RUN} --shard 1/2"), "merge s.toml --out out"] {
        lab.refuses(line, "another run is using out;");
    }
    let hang_up = Command::new("sh").args(["-c", &format!("kill -HUP {}", child.id())]).status();
    lab.write("go", "");
    assert!(hang_up.unwrap().success() && child.wait().unwrap().success());
    assert_eq!(number(&lab.table("out/summary.csv")[0], "mean_length"), f64::INFINITY);
}

#[test]
fn a_shard_runs_once_at_a_time() {
    let (lab, mut child) = held_run("--shard 1/2");
    lab.refuses(&format!("{RUN} --shard 1/2"), "another run is using out/checkpoints/shard-1-of-2");
    lab.write("go", "");
    lab.run(&format!("{RUN} --shard 2/2"));
    assert!(child.wait().unwrap().success());
}

#[test]
fn what_a_program_started_ends_on_a_timeout_or_an_interrupt() {
    for (timeout, code) in [(2, 1), (60, 130)] {
        let program = format!("{{ command = [\"sh\", \"own.sh\"], timeout = {timeout} }}");
        let lab = Lab::new(&format!("methods = [\"own\"]\nprograms.own = {program}"));
        lab.write("own.sh", "(exec > pipe; sleep 20; echo survived) & wait");
        assert!(Command::new("mkfifo").arg(lab.path("pipe")).status().unwrap().success());
        let mut run = lab.command(&format!("{RUN} --threads 1"));
        let mut run = run.stderr(Stdio::null()).spawn().unwrap();
        // The pipe opens once the grandchild runs, and closes when that has ended.
        let pipe = std::fs::File::open(lab.path("pipe")).unwrap();
        if code == 130 {
            Command::new("sh").args(["-c", &format!("kill -INT {}", run.id())]).status().unwrap();
        }
        assert_eq!(run.wait().unwrap().code(), Some(code));
        assert_eq!(std::io::read_to_string(pipe).unwrap(), "");
    }
}

/// Stands in for sbatch: notes the array that it is asked for, and runs the job at once.
const SBATCH: &str = r#"#!/usr/bin/env bash
array=$SBATCH_ARRAY_INX
until [ "$1" = /dev/stdin ]; do [[ $1 == --array=* ]] && array=${1#*=}; shift; done
shift; cat > job; echo "array $array" >> submitted
export SLURM_CPUS_ON_NODE=1
[ -n "$array" ] || sh job "$@" >&2
for task in $(range=${array%\%*}; [ -z "$range" ] || seq "${range#1-}"); do
    SLURM_ARRAY_TASK_ID=$task sh job "$@" >&2
done
echo 7
"#;

#[test]
fn slurm_study_throttles_its_array_and_merges_whatever_it_inherits() {
    let lab = Lab::new("");
    for (name, script) in [("sbatch", SBATCH), ("scontrol", "#!/bin/sh\necho 'MaxArraySize   = 5'")]
    {
        lab.write(name, script);
        std::fs::set_permissions(lab.path(name), PermissionsExt::from_mode(0o755)).unwrap();
    }
    let submit = |line: &str| {
        let output = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../scripts/slurm-study"))
            .current_dir(lab.path(""))
            .env("PATH", format!("{}:{}", lab.path("").display(), std::env::var("PATH").unwrap()))
            .envs([("LSCOVER_EXPERIMENTS", PROGRAM), ("SLURM_ARRAY_TASK_ID", "2")])
            .args(line.split_whitespace())
            .output();
        String::from_utf8(output.unwrap().stderr).unwrap()
    };
    assert!(submit("s.toml out 5").contains("MaxArraySize of 5 allows at most 4 shards, found 5"));
    assert!(submit("s.toml out 4 --array=1-3").contains("expected --array=1-4%T"));
    assert!(submit("s.toml out 4 --array=1-4%2 --time=1").contains("pass for the"));
    assert_eq!(lab.read("submitted"), "array 1-4%2\narray \n");
    assert_eq!(lab.table("out/summary.csv")[0]["replicates"], "200");
}
