//! The same bytes however a study is run, and no work lost.

use std::path::Path;

use crate::support::*;

const TWO_CELLS: &str = "n = [19, 39]\nper_replicate = true\nreference = \"empirical\"\nbins = 3";

#[test]
fn threads_and_shards_change_no_byte() {
    let lab = Lab::new(TWO_CELLS);
    lab.run("run s.toml --out one --threads 1");
    lab.run("run s.toml --out five --threads 5");
    for (shard, out) in [("3/3", "a"), ("1/3", "b"), ("2/3", "a")] {
        lab.run(&format!("run s.toml --out {out} --shard {shard}"));
    }
    lab.run("merge s.toml --out merged a b");
    assert!(lab.files("one").contains_key(Path::new("replicates.csv")));
    assert!(lab.files("one") == lab.files("five") && lab.files("one") == lab.files("merged"));
}

#[test]
fn a_replicate_alone_equals_that_of_the_full_run() {
    let lab = Lab::new(TWO_CELLS);
    lab.run("run s.toml --out out");
    lab.write("alone.csv", &lab.run("replay s.toml --replicate 99"));
    let mut rows = lab.table("out/replicates.csv");
    rows.retain(|row| row["replicate"] == "99");
    assert_eq!((rows.len(), lab.table("alone.csv")), (4, rows));
}

#[test]
fn a_further_method_scenario_or_size_changes_no_other_result() {
    let before = Lab::new("").summary();
    let more = "methods = [\"split\", \"mirror\", \"exact\", \"empirical\"]\nn = [19, 39]\nscenario = [\"discrete\", \"regression\"]";
    let after = Lab::new(more).summary();
    let keeps = |old: &Row, new: &Row| {
        old.iter().all(|(name, value)| value.is_empty() || new[name] == *value)
    };
    assert!(before.iter().all(|old| after.iter().any(|new| keeps(old, new))));
}

#[test]
fn a_killed_run_resumes_to_the_same_bytes() {
    let study =
        "replicates = 6000\nn = [19, 29, 39, 49, 59, 69, 79, 89, 99, 999]\nper_replicate = true";
    let lab = Lab::new(study);
    let mut child = lab.command("run s.toml --out out --threads 1").spawn().unwrap();
    while !lab.path("out/checkpoints/shard-1-of-1/cell-7.bin").exists() {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::yield_now();
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(!lab.path("out/summary.csv").exists());

    lab.study(&format!("{study}\nseed = 2"));
    lab.refuses("run s.toml --out out", "`seed` has changed");
    lab.study(study);
    lab.write("out/.lscover-left-by-a-kill", "half a table");
    lab.run("run s.toml --out out");
    lab.run("run s.toml --out whole");
    assert!(lab.files("out") == lab.files("whole"));
}

#[test]
fn a_missing_doubled_or_damaged_shard_is_refused() {
    let lab = Lab::new("");
    lab.refuses("merge s.toml --out a", "found no shards");
    lab.run("run s.toml --out a --shard 2/2");
    lab.refuses("merge s.toml --out a", "shard 1/2 is missing");
    for (shard, out) in [("1/2", "a"), ("1/2", "b"), ("1/3", "c")] {
        lab.run(&format!("run s.toml --out {out} --shard {shard}"));
    }
    lab.refuses("merge s.toml --out a a b", "shard 1/2 is there twice");
    lab.refuses("merge s.toml --out a a c", "divide the study differently");
    lab.study("levels = [0.8]");
    lab.refuses("merge s.toml --out a", "`levels` has changed");
    lab.study("");

    let [first, second] =
        [1, 2].map(|shard| lab.path(&format!("a/checkpoints/shard-{shard}-of-2/cell-0.bin")));
    std::fs::copy(&first, &second).unwrap();
    lab.refuses("merge s.toml --out a", "a copy from another shard");
    let mut bytes = std::fs::read(&first).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    std::fs::write(&first, bytes).unwrap();
    lab.refuses("merge s.toml --out a", "is damaged");
    std::fs::remove_file(first).unwrap();
    lab.refuses("merge s.toml --out a", "shard 1/2 is not finished");
}

#[test]
fn damaged_work_is_refused_by_a_merge_and_done_again_by_a_run() {
    let lab = Lab::new(TWO_CELLS);
    lab.run("run s.toml --out fresh");
    lab.run("run s.toml --out out --shard 1/1");
    let folder = lab.path("out/checkpoints/shard-1-of-1");
    let mut files = lab.files("out/checkpoints/shard-1-of-1").into_iter();
    let (name, mut rows) = files.find(|(name, _)| name.extension().unwrap() == "csv").unwrap();
    // Still a table of the right shape, with one digit changed.
    let digit = rows.iter().rposition(u8::is_ascii_digit).unwrap();
    rows[digit] ^= 1;
    std::fs::write(folder.join(name), rows).unwrap();
    lab.refuses("merge s.toml --out out", ".csv is damaged; run the study with --shard 1/1");
    std::fs::write(folder.join("cell-1.bin"), "").unwrap();
    lab.run("run s.toml --out out");
    assert!(lab.files("out") == lab.files("fresh"));
}

#[test]
fn more_replicates_extend_a_finished_study_to_the_bytes_of_a_fresh_run() {
    let lab = Lab::new(TWO_CELLS);
    lab.run("run s.toml --out whole");
    for line in ["run s.toml --shard 1/2", "run s.toml --shard 2/2", "merge s.toml", "merge s.toml"]
    {
        lab.run(&format!("{line} --out shards"));
    }
    lab.run("run s.toml --out edited");
    lab.write("edited/replicates.csv", "not what was written");

    lab.study(&format!("{TWO_CELLS}\nreplicates = 333"));
    for line in [
        "run s.toml --shard 1/3",
        "run s.toml --shard 2/3",
        "run s.toml --shard 3/3",
        "merge s.toml",
    ] {
        lab.run(&format!("{line} --out shards"));
    }
    assert!(lab.path("shards/checkpoints/after-200/shard-1-of-3/cell-0-rows-200-244.csv").exists());
    std::fs::remove_dir_all(lab.path("shards/checkpoints")).unwrap();
    lab.run("run s.toml --out fresh");
    lab.run("run s.toml --out whole");
    lab.run("run s.toml --out edited");
    assert!(["whole", "shards", "edited"].iter().all(|out| lab.files(out) == lab.files("fresh")));
    lab.study(TWO_CELLS);
    lab.refuses("run s.toml --out whole", "`replicates` has changed");
}

/// The fixtures are all that format 1 left of this study: a shard's checkpoint, and finished results.
#[test]
fn folders_of_format_1_are_resumed_redrawn_and_extended() {
    let study = "n = [19]\nmethods = [\"exact\"]\nper_replicate = true";
    let lab = Lab::new(&format!("{study}\nreplicates = 6"));
    lab.copy_fixtures("format-1");
    lab.run("plot finished");
    assert!(lab.path("finished/coverage.pdf").exists());
    let old = &lab.table("finished/summary.csv")[0];

    lab.run("run s.toml --out started --shard 2/2");
    lab.run("merge s.toml --out started");
    let resumed = &lab.table("started/summary.csv")[0];
    assert!(old.iter().all(|(name, value)| resumed[name] == *value), "{old:?}, {resumed:?}");
    // The first three replicates were not measured at their test points, nor done again.
    let measured: Vec<bool> = lab
        .table("started/replicates.csv")
        .iter()
        .map(|row| !row["mean_length"].is_empty())
        .collect();
    assert_eq!(
        (measured, &*resumed["mean_length"]),
        (vec![false, false, false, true, true, true], "")
    );

    lab.study(&format!("{study}\nreplicates = 9"));
    lab.run("run s.toml --out finished");
    lab.run("run s.toml --out fresh");
    assert!(lab.files("finished") == lab.files("fresh"));
}

#[test]
fn finished_results_are_replaced_only_on_request_and_then_wholly() {
    let lab = Lab::new("per_replicate = true");
    lab.run("run s.toml --out out");
    lab.study("");
    lab.refuses("run s.toml --out out", "give --overwrite");
    lab.run("run s.toml --out out --overwrite");
    lab.run("run s.toml --out fresh");
    assert!(lab.files("out") == lab.files("fresh"));
}

/// The fixture holds the first 200 replicates of the small study, as shard 1/2.
#[test]
fn a_checkpoint_of_format_1_merges_with_new_work() {
    let lab = Lab::new("replicates = 400");
    let folder = lab.path("old/checkpoints/shard-1-of-2");
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join("cell-0.bin"), include_bytes!("checkpoint-format-1.bin")).unwrap();
    lab.run("run s.toml --out old --shard 2/2");
    lab.run("merge s.toml --out old");
    assert_eq!(lab.table("old/summary.csv"), lab.summary());
}

#[test]
fn results_replace_no_input_and_no_file_of_the_user_s() {
    let lab = Lab::new("");
    lab.write("summary.csv", DELIVERIES);
    lab.refuses("run s.toml --out .", "is not from an earlier run");
    lab.study(r#"scenario = { name = "table", file = "summary.csv", response = "minutes" }"#);
    lab.refuses("run s.toml --out . --overwrite", "is an input");
}
