//! Figures and tables that are fit to go in a paper.

use crate::support::*;

const SWEEP: &str = r#"scenario = { name = "regression", label = "50% & <more> \\input{x}", noise = ["gaussian", "skewed"], scale = [1, 4] }
figure = [{ name = "f", show = ["width", "coverage_sd"], against = "scale", width = "85mm", font_size = 8 }]"#;

fn page_size(lab: &Lab) -> [f64; 2] {
    let pdf = String::from_utf8_lossy(&std::fs::read(lab.path("out/f.pdf")).unwrap()).into_owned();
    let mut sides = pdf.split("/MediaBox [0 0 ").nth(1).unwrap().split([' ', ']']);
    [(); 2].map(|()| sides.next().unwrap().parse().unwrap())
}

#[test]
fn a_pdf_has_the_width_that_the_study_or_the_command_asks_for() {
    let lab = Lab::new(SWEEP);
    lab.run("run s.toml --out out");
    assert!((page_size(&lab)[0] - 85.0 / 25.4 * 72.0).abs() < 0.01);
    lab.run("plot out --width 6in --font-size 10");
    assert!((page_size(&lab)[0] - 432.0).abs() < 0.01);
    lab.refuses("plot out --width 1in --font-size 30", "expected a width of 16 to 1000 times");
}

#[test]
fn a_pdf_keeps_the_transparency_of_the_dots() {
    let lab = Lab::new("");
    lab.write("t.csv", DELIVERIES);
    lab.run("sets t.csv --x distance_km --y minutes");
    let pdf = std::fs::read(lab.path("sets/data.pdf")).unwrap();
    assert!(String::from_utf8_lossy(&pdf).contains("/ca 0.85"));
}

#[test]
fn a_parameter_is_an_axis_and_the_table_has_errors_and_plain_text() {
    let lab = Lab::new(SWEEP);
    let summary = lab.summary();
    let (svg, table) = (lab.read("out/f.svg"), lab.read("out/f.tex"));
    // Two measures by two noises, with the scale on the axis and not in the titles.
    assert_eq!(svg.lines().filter(|line| *line == "scale").count(), 4);
    assert!(svg.contains("mirror bound") && !svg.contains("scale="));
    assert!(
        table.contains(r"50\% \& $<$more$>$ \textbackslash{}input\{x\} noise=skewed"),
        "{table}"
    );
    let [width, error] = ["width_median", "width_median_se"].map(|name| number(&summary[1], name));
    let row = format!("mirror bound & $1$ & ${width:.3}$ ({error:.3}) & $0.0");
    assert!(table.contains(&row), "{row} in {table}");
    assert_eq!(table.matches(") \\\\\n").count(), 8, "every spread has its error");
}

#[test]
fn three_measures_fit_a_page_and_show_their_medians_and_infinite_values() {
    let lab = Lab::new(
        r#"n = [5, 39]
figure = [{ name = "f", show = ["coverage", "width", "threshold_coverage"], against = "n", width = "85mm" }, { name = "d", show = ["width"], against = "distribution" }]"#,
    );
    lab.run("run s.toml --out out");
    let count = |file: &str, text: &str| lab.read(file).lines().filter(|l| *l == text).count();
    // Five observations are too few for either method.
    assert_eq!([count("out/f.svg", "median width"), count("out/f.svg", "∞")], [1, 2]);
    assert_eq!([count("out/d.svg", "median width"), count("out/d.svg", "width")], [0, 2]);
    assert!(page_size(&lab)[1] < 500.0);
    assert!(lab.read("out/f.tex").contains(r"coverage of\\the threshold"));
}
