//! A mistake in a study file is reported with its line, before anything runs.

use crate::support::*;

#[test]
fn each_mistake_is_placed_and_the_choices_are_given() {
    let cases = [
        ("seed = -1", "line 1: "),
        ("replicates = 0", "line 2: expected a whole number from 1 to"),
        ("replicates = [", "line "),
        (
            "scenario = \"regresion\"",
            "line 4: unknown scenario `regresion`, expected one of `service-location`, `regression`",
        ),
        ("scenario = { features = 2 }", "line 4: missing field `name`"),
        (
            "scenario = { name = \"regression\", noise = \"loud\" }",
            "line 4: unknown choice `loud`, expected one of `gaussian`",
        ),
        (
            "scenario = { name = \"drift\", speed = 1 }",
            "line 4: unknown field `speed`, expected one of `features`",
        ),
        ("scenario = { name = \"drift\", shift = nan }", "line 4: expected a number from 0 to"),
        ("scenario = [\"drift\", \"drift\"]", "line 4: `drift` is listed twice"),
        (
            "scenario = { name = \"table\", file = \"no.csv\", response = \"y\" }",
            "line 4: no.csv: ",
        ),
        (
            "scenario = \"panel\"",
            "line 7: `mirror` does not apply to `panel`: it needs observations that are single rows",
        ),
        (
            "scenario = { name = \"regression\", features = 2000 }\nn = [1000000]",
            "line 5: one sample",
        ),
        (
            "scenario = { name = \"regression\", freedom = [2, 4] }",
            "line 4: sweeping `freedom` changes nothing: it needs noise or regressors",
        ),
        ("scenario = { name = \"regression\", gap = [2, 4] }", "it needs noise = \"two-branched"),
        ("scenario = { name = \"regression\", curvature = [2, 4] }", "it needs truth = "),
        ("n = []", "line 5: expected at least one entry"),
        ("n = [1]\nmethods = [\"split\"]", "line 5: `split` needs n of 2 or more"),
        ("levels = [95]", "line 6: expected a level strictly between 0 and 1"),
        ("levels = \"all\"", "line 6: expected a list of levels"),
        ("methods = [\"miror\"]", "line 7: unknown choice `miror`, expected one of `mirror`"),
        ("methods = [\"kernel-set\"]", "it needs one feature"),
        (
            "methods = [\"kernel-set\"]\nscenario = \"clusters\"",
            "line 7: `kernel-set` needs a list such as bandwidths",
        ),
        ("scenario = { name = \"drift\", shift = [1, -1] }", "line 4: expected a number from 0 to"),
        ("scenario = { name = \"drift\", shift = [] }", "line 4: expected a sweep of 1 to 1000"),
        ("scenario = { name = \"drift\", shift = [1, 1.0] }", "`drift shift=1` is listed twice"),
        (
            "bin_by = \"spread\"",
            "line 8: unknown column of `regression`: `spread`, expected one of `x1`",
        ),
        (
            "methods = [\"kernel-band\"]\nscenario = \"categories\"",
            "it needs at most five features",
        ),
        (
            "figure = [{ name = \"x\", show = [\"width\"], against = \"fredom\" }]",
            "line 8: unknown choice `fredom`",
        ),
        (
            "figure = [{ name = \"x\", show = [\"width\"], against = \"n\", width = \"8\" }]",
            "such as 85mm",
        ),
        ("programs.exact.command = [\"true\"]", "`exact` is built in"),
        ("programs.own.command = []", "expected a command such as"),
        ("reference = \"split\"", "line 8: the reference must be among the methods"),
        (
            "replicats = 5",
            "line 8: unknown field `replicats`, expected one of `seed`, `replicates`",
        ),
        (
            "figure = [{ name = \"../x\", show = [\"width\"], against = \"n\" }]",
            "line 8: expected a figure's name",
        ),
    ];
    for (changes, message) in cases {
        Lab::new(changes).refuses("run s.toml --out out", message);
    }
}

#[test]
fn a_sweep_is_allowed_if_any_combination_uses_it() {
    let scenario = r#"name = "regression", noise = ["gaussian", "heavy-tailed"], freedom = [2, 4]"#;
    assert!(
        Lab::new(&format!("scenario = {{ {scenario} }}")).run("check s.toml").contains("8 rows")
    );
}

/// Every study with one value replaced by an awkward one is either valid or refused in words.
#[test]
fn no_awkward_value_causes_a_panic() {
    let keys = [
        "seed",
        "replicates",
        "test_points",
        "scenario",
        "n",
        "levels",
        "methods",
        "bandwidths",
        "figure",
        "published",
        "bins",
        "confidence",
    ];
    let values = [
        "0",
        "1",
        "1.5",
        "inf",
        "\"\"",
        "[]",
        "[0]",
        "[1]",
        "[[]]",
        "[{}]",
        "{}",
        "[1e-300]",
        "[nan]",
        "1979-05-27",
    ];
    for (key, value) in keys.into_iter().flat_map(|key| values.map(|value| (key, value))) {
        let output =
            Lab::new(&format!("{key} = {value}")).command("run s.toml --out out").output().unwrap();
        let error = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.success() || error.starts_with("error: s.toml"),
            "{key} = {value}: {error}"
        );
    }
}
