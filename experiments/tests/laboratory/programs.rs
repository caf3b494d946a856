//! Outside programs as methods and scenarios. These use only sh and awk; CI runs the examples.

use crate::support::*;

/// The range of the fitted responses, which covers `(n − 1) / (n + 1)`: 0.95 at `n = 39`.
const RANGE: &str = r#"
NR == 1 { print "lower,upper"; next }
$3 != "" { if ($4 != "") exit 9; print low "," high; next }
$1 != replicate || NR == 2 { replicate = $1; low = high = $4; print $1 >> "asked" }
{ if ($4 + 0 < low + 0) low = $4; if ($4 + 0 > high + 0) high = $4 }
"#;

/// Uniform points, from a generator that every awk computes alike.
const UNIFORM: &str = r#"
function draw() { state = (state * 16807) % 2147483647; return state / 2147483647 }
NR == 1 { print "y,x1"; next }
{ state = $2 + 1; for (row = 0; row < $3 + $4; row++) printf "%.9f,%.9f\n", size * draw(), draw() }
"#;

const STUDY: &str = r#"methods = ["range", "exact"]
per_replicate = true
programs.range = { command = ["sh", "range.sh"], guaranteed = true, batch = 30, timeout = 3 }"#;
const RUN: &str = "run s.toml --allow-programs --out";

fn lab(changes: &str) -> Lab {
    let lab = Lab::new(&format!("{changes}\n{STUDY}"));
    lab.write("range.awk", RANGE);
    lab.write("range.sh", "awk -F, -f range.awk");
    lab.write("uniform.awk", UNIFORM);
    lab.write("uniform.sh", r#"awk -F, -v "$1" -f uniform.awk"#);
    lab
}

#[test]
fn a_study_file_alone_starts_nothing() {
    let lab = lab("");
    for line in ["run s.toml --out out", "replay s.toml --replicate 0", "check s.toml --to-run"] {
        lab.refuses(
            line,
            r#"would start ["sh", "range.sh"]. If you trust it, give --allow-programs"#,
        );
    }
    assert!(lab.run("check s.toml").contains("range.sh") && !lab.path("asked").exists());
}

#[test]
fn programs_take_part_in_sweeps_threads_shards_replays_and_the_verdict() {
    let scenario = "scenario = { name = \"uniform\", size = [1, 10] }\n\
                    programs.uniform = { command = [\"sh\", \"uniform.sh\"], features = 1 }";
    let lab = lab(scenario);
    assert!(lab.run(&format!("{RUN} one --threads 1")).contains("pass; none of 4 rows"));
    lab.run(&format!("{RUN} many --shard 1/2 --threads 7"));
    lab.run(&format!("{RUN} many --shard 2/2"));
    lab.run("merge s.toml --out merged many");
    assert!(lab.files("one") == lab.files("merged"));

    let range = &lab.table("one/summary.csv")[2];
    assert_coverage(range, 0.95, 0.0);
    assert!((number(range, "mean_length") - 9.5).abs() < 4.0 * number(range, "mean_length_se"));
    let replayed = lab.run("replay s.toml --replicate 77 --allow-programs");
    assert!(replayed.lines().all(|line| lab.read("one/replicates.csv").contains(line)));

    lab.study(&format!("{scenario}\n{STUDY}\nlevels = [0.99]"));
    assert_eq!(lab.command(&format!("{RUN} high")).output().unwrap().status.code(), Some(3));
}

#[test]
fn a_crash_a_hang_or_a_bad_answer_is_a_clear_error() {
    let answer = "awk -F, -f range.awk";
    let cases = [
        (
            "echo 'no such package' >&2; exit 4".into(),
            "exit status: 4. Its last words:\nno such package",
        ),
        ("exec sleep 600".into(), "it gave no answer in 3 s, and was stopped"),
        ("exec yes".into(), "it printed far more than an answer needs"),
        ("true".into(), "expected a header and 600 rows, found 0"),
        (format!("echo Loading; {answer}"), "first line is \"Loading\", and any logs must go to"),
        (format!("{answer} | sed '3s/.*/2,1/'"), "in row 2, found 2.0 and 1.0; an empty answer"),
        (format!("{answer} | sed '3s/.*/inf,inf/'"), "in row 2, found inf and inf"),
        (format!("{answer} | sed 1s/upper/hi/"), "expected a column `upper`, found lower, hi"),
        (format!("{answer} | sed '3s/,.*/,NaN/'"), "in row 2 of `upper`, found \"NaN\""),
    ];
    for (script, message) in cases {
        let lab = lab("");
        lab.write("range.sh", &script);
        let output = lab.command(&format!("{RUN} out --threads 1")).output().unwrap();
        let error = String::from_utf8_lossy(&output.stderr);
        let place = "error: regression, n = 39, replicates 0 to 29: the program `range`: ";
        assert!(error.starts_with(place) && error.contains(message), "{error}");
        assert!(output.status.code() == Some(1) && lab.files("out").is_empty());
    }
}

#[test]
fn no_replicate_is_asked_for_twice_after_a_crash_or_an_extension() {
    let lab = lab("");
    lab.write("range.sh", "grep -qx 89 asked && exit 1; awk -F, -f range.awk");
    assert!(!lab.command(&format!("{RUN} out --threads 1")).output().unwrap().status.success());
    lab.write("range.sh", "awk -F, -f range.awk");
    lab.refuses(&format!("{RUN} out"), "a program's file has changed (--trust-edits keeps");
    lab.run(&format!("{RUN} out --trust-edits --threads 1"));
    lab.study(&format!("{STUDY}\nreplicates = 250"));
    lab.run(&format!("{RUN} out --threads 1"));
    assert!(lab.read("asked").lines().eq((0..250).map(|replicate| replicate.to_string())));
    assert!(!lab.run(&format!("{RUN} fresh")).contains("nothing was simulated"));
    assert!(lab.run(&format!("{RUN} out")).contains("nothing was simulated"));
    assert!(lab.files("out") == lab.files("fresh"));
}

#[test]
fn an_empty_answer_has_no_length_and_covers_nothing() {
    let lab = lab("");
    lab.write("range.sh", "awk -F, -f range.awk | sed '2,$s/.*/inf,-inf/'");
    assert_eq!(lab.command(&format!("{RUN} out")).output().unwrap().status.code(), Some(3));
    let row = &lab.table("out/summary.csv")[0];
    assert_eq!([number(row, "coverage"), number(row, "mean_length")], [0.0; 2]);
}
