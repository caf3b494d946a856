//! A table as people really save it gives the clean file's result.

use crate::support::*;

fn each_line(change: impl Fn(usize, &str) -> String) -> String {
    DELIVERIES.lines().enumerate().map(|(index, line)| change(index, line) + "\n").collect()
}

#[test]
fn every_form_of_one_table_gives_one_result() {
    let utf16 = |text: String| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    let label = |index: usize, header: &str| {
        if index == 0 { header.into() } else { format!("\"{index}\",") }
    };
    let texts = [
        ("semicolons and decimal commas", DELIVERIES.replace(',', ";").replace('.', ",")),
        ("tabs", DELIVERIES.replace(',', "\t")),
        ("aligned", DELIVERIES.replace(',', "    ")),
        ("spaces around cells", DELIVERIES.replace(',', " , ")),
        ("a byte-order mark", format!("\u{feff}{DELIVERIES}")),
        ("CRLF", DELIVERIES.replace('\n', "\r\n")),
        ("CR", DELIVERIES.replace('\n', "\r")),
        ("no last line end", DELIVERIES.trim_end().into()),
        ("a title", format!("Deliveries, 2024\n\nExported by dispatch,,,\n{DELIVERIES}")),
        ("empty rows", DELIVERIES.replace('\n', "\n\n,,,\n")),
        ("empty last columns", DELIVERIES.replace('\n', ",,\n")),
        ("quotes", each_line(|_, line| format!("\"{}\"", line.replace(',', "\",\"")))),
        ("the index of pandas", each_line(|index, line| label(index, ",") + line)),
        ("the row names of R", each_line(|index, line| label(index, "") + line)),
    ];
    let binaries = [
        ("UTF-16", utf16(format!("\u{feff}{}", DELIVERIES.replace(',', "\t")))),
        ("Parquet", PARQUET.to_vec()),
        ("xlsx", WORKBOOK.to_vec()),
    ];
    let clean = Folder::with(DELIVERIES).json("--response minutes");
    for (name, bytes) in
        texts.map(|(name, text)| (name, text.into_bytes())).into_iter().chain(binaries)
    {
        let folder = Folder::with(bytes);
        let mut piped = folder.command("fit - --response Minutes --json");
        let piped =
            piped.stdin(std::fs::File::open(folder.path("t.csv")).unwrap()).output().unwrap();
        for found in
            [folder.json("--response minutes"), serde_json::from_slice(&piped.stdout).unwrap()]
        {
            for key in ["threshold", "coefficients", "observations", "dropped_rows"] {
                assert_eq!(found[key], clean[key], "{name}");
            }
        }
    }
}

#[test]
fn columns_with_no_header_go_by_position() {
    let found = Folder::with(DELIVERIES.split_once('\n').unwrap().1).json("--response 4");
    assert_eq!(
        found["threshold"],
        Folder::with(DELIVERIES).json("--response minutes")["threshold"]
    );
    assert!(found["coefficients"]["column_4"]["column_3=van"].is_f64());
}

#[test]
fn options_settle_what_a_file_leaves_open() {
    assert_eq!(
        Folder::with(WORKBOOK).json("--response minutes --sheet Trips")["observations"],
        200
    );
    let mixed = Folder::with(DELIVERIES.replacen("van", "Van", 9).replacen("bike", "bike.", 9));
    assert_eq!(mixed.json("--response minutes --letter-case ignore")["design_rank"], 5);
    assert_eq!(mixed.json("--response minutes --letter-case keep")["design_rank"], 7);

    let commas = Folder::with("y\n\"1,000\"\n\"3,000\"\n");
    for (mark, mean) in [("point", 2000.0), ("comma", 2.0)] {
        let found = commas.json(&format!("--response y --decimal {mark}"));
        assert_close(&[found["coefficients"]["y"]["intercept"].as_f64().unwrap()], &[mean]);
    }
    let notes = "1; 2; 3\n".repeat(300);
    let found = Folder::with(format!("{notes}x y\n1 2\n2 3\n")).json("--response y --header 301");
    assert_eq!(found["observations"], 2);
}

#[test]
fn names_and_stray_cells_that_look_like_something_else_are_read_rightly() {
    // Observations and rank.
    let cases = [
        (generated(",0,1", 9, |row| format!("{row},{},{}", row % 2, row % 4)), "1", [9, 2]),
        (
            generated("name,2019,2020,2021", 9, |row| format!("n{row},{row},{},1", row % 4)),
            "4",
            [9, 3],
        ),
        (
            generated("Index Level,c,y", 9, |row| format!("{row},Market 1{},1", row % 2)),
            "y",
            [9, 3],
        ),
        (
            generated("x,y,", 9, |row| format!("{row},1,{}", if row == 2 { "0.2" } else { "" })),
            "y",
            [9, 2],
        ),
        (generated("x,y,c", 9, |row| format!("{row},1,\"two\nlines, 1, 2\"")), "y", [9, 2]),
    ];
    for (text, response, expected) in cases {
        let found = Folder::with(&text).json(&format!("--response {response}"));
        assert_eq!(
            ["observations", "design_rank"].map(|key| found[key].as_u64().unwrap()),
            expected,
            "{text}"
        );
    }
}
