//! Finding the table in a text file, and its cells in its lines.

use lscover_columns::{Need, Table, Want};
use lscover_table::{ReadOptions, Source};

use crate::support::*;

const CLEAN: &str = "x,c,y\n1.5,a,1\n2.5,b,2\n3.5,a,4\n4.5,b,8\n";

#[test]
fn what_is_around_a_table_is_skipped_and_reported() {
    let under = |lines: &str| CLEAN.replacen('\n', &format!("\n{lines}\n"), 1);
    let cases = [
        (format!("{CLEAN}\nSource: an office, 2024\n1) Provisional\n"), "footer from line 7"),
        (format!("{CLEAN},,\nCompiled by hand,,\n,,\n"), "footer from line 7"),
        (format!("{CLEAN}(4 rows)\n"), "footer from line 6"),
        (format!("{CLEAN}Total,,15\n"), "footer from line 6"),
        (under("km,,min"), "1 line of units"),
        (under("$,-,%"), "1 line of units"),
        (format!("```csv\n{CLEAN}```\n"), "footer from line 7"),
        (under("[km],,"), "1 line of units"),
        (under("# units\nm/s,name,m2\n---,---,---"), "3 lines of units"),
        (CLEAN.replace("3.5", "# checked\n3.5"), "1 line of comment"),
        (format!("# made today\n# {}", CLEAN.replace(',', " ")), "header on line 2"),
    ];
    for (text, description) in cases {
        let table = read(&text);
        assert_eq!(contents(&table), contents(&read(CLEAN)), "{text}");
        assert!(table.description().contains(description), "{text}: {}", table.description());
    }
    let clean = read_fixture("footer.csv");
    assert_eq!((clean.rows(), cells(&clean, "y")[59]), (60, 15.36));
    assert_eq!(contents(&read_fixture("units_row.txt")), contents(&clean));
    assert_eq!(contents(&read_fixture("comment_header.txt"))[2], contents(&clean)[2]);
    assert_eq!(cells(&read_fixture("comment_header.txt"), "day")[59], 59.0);
    let words =
        Source::open(&fixture("header_words.csv"), &ReadOptions::default(), &["yes".into()]);
    assert_eq!(words.unwrap().names().shown, ["truth", "yes", "no", "predicted"]);
}

#[test]
fn a_row_that_may_be_data_is_never_skipped() {
    let cases = [
        (format!("{CLEAN}5.5,a"), "line 6: expected 3 cells, found 2"),
        (format!("{CLEAN}\nS.5,a,3\n"), "line 7: expected a number"),
        (format!("{CLEAN}(S.5),a,3\n"), "line 6: expected a number"),
        (format!("{CLEAN}l0,,\n"), "line 6: expected a number"),
        (CLEAN.replace("1.5,a,1", "l.5,a,"), "line 2: expected a number"),
        ("c,y\nvan,1\nNew York,2\nNew Yo".into(), "line 4: expected 2 cells, found 1"),
        ("c,y\na,1\nb,2\nTotal,3\n\nSource: us\n".into(), "line 4: this row, \"Total\""),
        (table_of(',', &made(14, |row| row.to_string())) + "91,42\n", "data row 15 is the sum"),
    ];
    for (text, message) in cases {
        assert_refused(try_read(&text), message);
    }
    assert_eq!(read("c,y\na,1\nb,2\n\nNew York,\n").rows(), 3);
    assert_eq!(read("NA,NA\n1,2\n3,4\n").rows(), 3);
}

#[test]
fn quoted_text_is_kept_as_typed() {
    let table = read(
        "c, y\n\"He said, \"\"fine\"\"\", 1\n \"a, b\" , 2\n\"two\nlines\",3\n5\" nail,4\n\"Big\" Jim,5\n",
    );
    assert_eq!(
        shown(&table, "c"),
        ["He said, \"fine\"", "a, b", "two\nlines", "5\" nail", "\"Big\" Jim"]
    );
    assert_eq!([2, 3].map(|row| table.place(row)), ["line 4", "line 6"]);
    assert_refused(try_read("c,y\na,1\n\"b,2\n\"c,3\n"), "line 3: a quote opens here and swallows");
}

#[test]
fn quotes_and_lines_are_followed_across_chunks() {
    let labels = cycled(200_000, "a,\n\nb|5\" nail|c\r\n,d");
    let table = read(table_of(',', &labels));
    assert!(shown(&table, "x") == labels);
    assert_eq!(table.place(199_998), format!("line {}", 2 + 2 * 199_998));
}

#[test]
fn a_few_columns_of_a_wide_table_are_the_right_ones() {
    let cell = |row: usize, column: usize| match (row + column) % 997 {
        0 => "\"a,b\"".into(),
        1 => String::new(),
        _ => (row * column % 1013).to_string(),
    };
    let line = |row| made(9000, |column| cell(row, column)).join(",") + "\n";
    let text =
        made(9000, |column| format!("c{column}")).join(",") + "\n" + &made(80, line).concat();
    let read = |text: &str| {
        let file = saved(text);
        let needs = [8900, 3, 4500].map(|column| Need { column, want: Want::Verbatim });
        Source::open(file.path(), &ReadOptions::default(), &["c3".into()])?.read(&needs, &|_, _| {})
    };
    let table = read(&text).unwrap();
    for column in [8900, 3, 4500] {
        let expected = made(80, |row| cell(row, column).replace('"', ""));
        assert_eq!(shown(&table, &format!("c{column}")), expected);
    }
    let short = text.trim_end().rsplit_once(',').unwrap().0;
    assert_refused(read(short), "line 81: expected 9000 cells, found 8999");
}

#[test]
fn rows_that_wait_on_disk_come_back() {
    let file = saved(made(900_000, |row| format!("{row}\n")).concat());
    let source = Source::open(file.path(), &ReadOptions::default(), &[]).unwrap();
    let table = source.read(&vec![Need { column: 0, want: Want::Any }; 14], &|_, _| {}).unwrap();
    let mut found = Vec::new();
    table.read(899_999..900_000, &[13, 0], &mut found).unwrap();
    assert_eq!(found, [899_999.0; 2]);
    assert!(cells(&table, "column_1").into_iter().eq((0..900_000).map(f64::from)));
}

#[test]
fn bytes_are_decoded_or_refused() {
    assert_eq!(column(&read_fixture("pl.csv"), "city").labels[..2], ["Kraków", "Poznań"]);
    let late =
        [table_of(',', &cycled(90_000, "a")).as_bytes(), b"\xd3\xf4\xe0,1\n\xce\xf0\xeb,2\n"]
            .concat();
    assert_refused(
        try_read(&late),
        "line 90002: \"\u{fffd}\u{fffd}\u{fffd}\" is not valid UTF-8; name the file's encoding with --encoding",
    );
    let named = |bytes: &[u8], name: &str| {
        let options = ReadOptions { encoding: Some(name.into()), ..Default::default() };
        read_with(saved(bytes), &options, Want::Any)
    };
    assert_eq!(column(&named(&late, "cp1251").unwrap(), "x").labels, ["a", "Орл", "Уфа"]);
    assert_eq!(shown(&named(b"c,y\n\xe9,1\n", "latin-1").unwrap(), "c"), ["é"]);
    let utf16: Vec<u8> = CLEAN.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(contents(&named(&utf16, "utf-16le").unwrap()), contents(&read(CLEAN)));
    assert_refused(
        named(b"c,y\n\x81,1\n", "shift_jis"),
        "line 2: \"\u{fffd}\" is not valid Shift_JIS",
    );
    assert_refused(named(b"\xe9,y\n1,1\n", "utf-8"), "line 1: ");
    assert_refused(named(b"c,y\n", "morse"), "expected an encoding");
}

#[test]
fn totals_are_refused_wherever_they_are_and_however_rounded() {
    let shops = made(20, |row| format!("shop {row}x,{}.25,{}.51\n", row % 5, row % 4)).concat();
    let table = |above: &str, below: &str| format!("name,x,y\n{above}{shops}{below}");
    let cases = [
        (table("", "Total,45,40.2\nAverage,2.25,2.01\n"), "line 22: this row, \"Total\""),
        (table("", "Total,1,1\nMax,4.25,3.51\n"), "line 22: this row, \"Total\""),
        (table("", "Summe,45,40\n"), "data row 21 is the sum"),
        (table("", "Mittel,2.25,2.01\nSumme,45,40.2\nZahl,20,20\n"), "data row 22 is the sum"),
        (table("", &format!("Total,45,40.2\n{shops}Total,45,40.2\n")), "data row 21 is the sum"),
        (table("Summe,45,40\n", "Mittel,2.25,2.01\n"), "data row 1 is the sum"),
    ];
    for (text, message) in cases {
        assert_refused(try_read(&text), message);
    }
    assert_eq!(read(table("", "Total,1,2\nTotal,2,1\nTotal,3,3\n")).rows(), 23);
    assert_eq!(read(table("", "Max,1,2\nmall,45,90\n")).rows(), 22);
    let doubling = made(20, |row| format!("{},{}\n", 1 << row, 3 << row)).concat();
    assert_eq!(read(format!("x,y\n{doubling}")).rows(), 20);
}
