//! Files that were once misread or refused. Each gives the answer of a plain file of its values.

use serde_json::{Value, json};

use crate::support::*;

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(fixture_path(name)).unwrap()
}

fn text(name: &str) -> String {
    String::from_utf8(fixture(name)).unwrap()
}

fn fit(name: &str, options: &str) -> Value {
    Folder::with(fixture(name)).json(options)
}

#[track_caller]
fn assert_same_fit(found: &Value, expected: &Value) {
    assert_close(&[threshold(found)], &[threshold(expected)]);
    assert!(threshold(found).is_finite());
    for key in ["rows", "dropped_rows", "design_rank"] {
        assert_eq!(found[key], expected[key], "{key}");
    }
}

#[test]
fn a_file_gives_the_fit_of_its_plain_form() {
    let clean = text("footer.csv").replace("\nSource: a statistics office", "");
    let gaps = text("missing_dot.csv").replace(",.,", ",,");
    let money = text("currency.csv").replace("\"$", "").replace("0.00\"", "0");
    let money: String =
        money.lines().map(|line| line.replacen(',', ";", 1).replace(',', "") + "\n").collect();
    let cases = [
        ("footer.csv", "y", "", clean.clone()),
        ("units_row.txt", "y", "", clean),
        (
            "comment_header.txt",
            "y",
            "",
            text("comment_header.txt").replace("# day", "day").replace("# \n", ""),
        ),
        (
            "header_words.csv",
            "yes",
            "",
            text("header_words.csv").replace("\nyes,", "\nup,").replace(",yes\n", ",up\n"),
        ),
        ("missing_dot.csv", "y", "", gaps.clone()),
        ("missing_m999.csv", "y", "--na=-999", gaps),
        ("na_level.csv", "y", "--na=", text("na_level.csv").replace("NA,", "US,")),
        ("currency.csv", "price", "", money.replace(';', ",")),
        ("percent.csv", "y", "", text("percent.csv").replace('%', "")),
        ("usd_prefix.csv", "y", "", text("usd_prefix.csv").replace("USD ", "")),
        (
            "digit_labels.csv",
            "y",
            "",
            text("digit_labels.csv").replace("1Fam", "one").replace("2fmCon", "two"),
        ),
    ];
    for (name, response, options, plain) in cases {
        println!("{name}");
        let found = fit(name, &format!("--response {response} {options}"));
        assert_same_fit(&found, &Folder::with(plain).json(&format!("--response {response}")));
    }
    let report = Folder::with(fixture("currency.csv")).run("fit t.csv --response price");
    assert!(report.contains('$'), "{report}");
    assert_eq!(
        fit("compact_date.csv", "--response y")["ignored"],
        json!({"date": "dates or times"})
    );
}

#[test]
fn what_a_file_declares_reaches_the_model() {
    let terms = [
        ("bin_words2.parquet", "c=red"),
        ("pd_cat_int.parquet", "c=2"),
        ("str_zip.parquet", "c=94105"),
        ("str_NA.parquet", "c=NA"),
        ("duration.xlsx", "c"),
        ("chartfirst.xlsx", "c"),
        ("dur_resp.parquet", "x"),
        ("ts_inf.parquet", "x"),
    ];
    for (name, term) in terms {
        let found = fit(name, "--response y");
        assert!(found["coefficients"]["y"][term].is_f64() && found["rows"] == 300, "{name}");
    }
    for name in ["dask_index.parquet", "pd_named_index.parquet"] {
        assert_same_fit(&fit(name, "--response y"), &fit(name, "--response y --features x"));
    }
    assert_close(&[threshold(&fit("dask_index.parquet", "--response y"))], &[59.203_913_529_5]);
    assert_close(&[threshold(&fit("merged5.xlsx", "--response y --group c"))], &[256.627_146_676]);
    Folder::with(fixture("crc_bad.parquet")).refuses("fit t.csv --response y", "checksum");
}

#[test]
fn new_rows_are_read_as_the_fitted_ones_were_even_by_a_saved_model() {
    let european = generated("x;y", 30, |row| format!("1.{row:03},5;{row},5"));
    let cases: [(Vec<u8>, &str, Vec<u8>, &str); 4] = [
        (european.into(), "", "x\n1.234\n".into(), "x\n1234\n"),
        (fixture("pl.csv"), "", fixture("pl_new2.csv"), "x,city\n0.5,Poznań\n"),
        (
            fixture("na_level.csv"),
            "--na=",
            fixture("na_level_new.csv"),
            "x,region\n3,\"NA\"\n3,EU\n",
        ),
        (fixture("usd_prefix.csv"), "", "fee,x\nUSD 5,1\n".into(), "fee,x\n5,1\n"),
    ];
    for (fitted, options, new, plain) in cases {
        let folder = Folder::with(fitted).and("new.csv", new).and("plain.csv", plain);
        folder.run(&format!("fit t.csv --response y --save model {options}"));
        let predict = |line: &str| numbers(&table(&folder.run(line)), "prediction");
        let expected = predict(&format!("predict t.csv plain.csv --response y {options}"));
        assert_close(&predict(&format!("predict t.csv new.csv --response y {options}")), &expected);
        assert_close(&predict("predict model new.csv"), &expected);
    }
}

#[test]
fn a_new_row_of_only_commas_gets_a_row_with_a_note() {
    let new = "distance_km,stops,vehicle\n5,2,van\n,,\n\n6,2,van\n,,\n";
    let folder = Folder::with(DELIVERIES).and("new.csv", new);
    let found = table(&folder.run("predict t.csv new.csv --response minutes"));
    assert_eq!(
        found.iter().map(|row| row["note"].is_empty()).collect::<Vec<_>>(),
        [true, false, true]
    );
}

#[test]
fn late_bytes_that_do_not_decode_ask_for_the_encoding() {
    let early = generated("c,y", 60_000, |row| format!("a,{}", row % 97));
    let folder =
        Folder::with([early.as_bytes(), &b"\xd3\xf4\xe0,1\n\xce\xf0\xeb,2\n".repeat(9)].concat());
    folder.refuses("fit t.csv --response y", "--encoding");
    assert!(folder.json("--response y --encoding cp1251")["coefficients"]["y"]["c=Уфа"].is_f64());
}

#[test]
fn numbers_that_most_rows_lack_are_left_out_if_they_leave_no_row() {
    let line = |row: usize| format!("{},{row},{}", ["1.5,", ",2.5", ","][row % 3], row % 7);
    let found = Folder::with(generated("a,b,x,y", 60, line)).json("--response y");
    assert_eq!(found["ignored"], json!({"a": "most rows lack it", "b": "most rows lack it"}));
    let found = Folder::with(generated("a,b,x,y", 60, line)).json("--response y --ignore b");
    assert_eq!(found["rows"], 20);
}
