//! Bad input is refused in words that name the cause, and nothing is written.

use crate::support::*;

#[test]
fn a_bad_file_is_named_with_its_line_and_cause() {
    let late =
        generated("x,y", 300_000, |row| format!("{},1", if row == 299_990 { "1O" } else { "10" }));
    let units = generated("x,y", 30, |row| format!("{row} {},1", ["km", "km", "mi"][row % 3]));
    let twelve = |line: fn(usize) -> String| generated("x,y", 12, line);
    let sums = twelve(|row| format!("{row},{}", row + 1)) + "66,78\n";
    let brackets = twelve(|row| format!("({row}.5),1"));
    let unknowns = twelve(|row| if row < 7 { "unknown,1".into() } else { format!("{row},1") });
    let cases = [
        (&sums[..], "data row 13 is the sum of others"),
        (&brackets, "found \"(0.5)\""),
        (&unknowns, "found \"unknown\""),
        (
            "n,x,y\na,1,1\nb,2,2\nc,2,2\nAverage,1.7,1.7\nSource: us,,\n",
            "line 5: this row, \"Average\"",
        ),
        ("x;y\n1.200;1\n950;2\n", "the mark in \"1.200\""),
        (
            "x,y\n1,2\n2,3\nx,y\n3,3\n",
            "line 4: expected a number in column \"y\", found \"y\"; remove",
        ),
        ("x,y,c\n1,1,a\n1,2,\"\n2,3,a\n3,4,\"\n", "line 3: a quote opens here and swallows"),
        ("x,y\n1,2,5\n3,4,9\n", "line 1: expected 3 cells, found 2"),
        ("x,y,notes\n1,2\n3,4\n", "line 2: expected 3 cells, found 2"),
        ("", "has no data rows"),
        ("x,y\n", "has no data rows"),
        ("y\n1\ninf\n3\n", "line 3: expected a finite number in column \"y\", found \"inf\""),
        ("x,y\n1,2\n1e999,3\n", "line 3: expected a finite number in column \"x\""),
        ("x,y\n1,2\n2,3\nl0,4\n", "line 4: expected a number in column \"x\", found \"l0\""),
        (&late, "line 299992: expected a number in column \"x\", found \"1O\""),
        (&units, "line 4: expected a number with the unit \"km\" in column \"x\", found \"2 mi\""),
        ("x,y\n1,2\n2,3\n4", "line 4: expected 2 cells, found 1"),
        ("x,y\n1,2\n2,3\n\"4,5\n", "line 4: a quote opens here"),
        ("x,y\n1,NA\n2,NA\n", "no complete row: column \"y\""),
        ("x,y\na,1\nb,2\nTotal,3\n", "line 4: this row, \"Total\""),
        ("y\n\"1,000\"\n\"2,500\"\n", "--decimal"),
        ("y,y\n1,2\n", "several columns named \"y\""),
        ("x,yy\n1,2\n", "did you mean \"yy\"?"),
        ("y\n1e200\n-1e200\n", "overflows"),
    ];
    for (text, message) in cases {
        Folder::with(text).refuses("fit t.csv --response y --costs c.csv --plot p.svg", message);
    }
}

#[test]
fn bad_options_are_named() {
    let folder = Folder::with("g,w,y\na,1,1\nb,-1,2\n");
    let cases = [
        ("--level 95", "strictly between 0 and 1"),
        ("--ridge -1", "finite number of 0 or more"),
        ("--bound best", "mirror, refined, theorem1"),
        ("--group g --bound mirror", "single rows only"),
        ("--weight w", "line 3: expected a weight of 0 or more in column \"w\", found -1"),
        ("--features y", "both a response and a feature"),
        ("--plot p.gif", ".svg"),
        ("--encoding morse", "expected an encoding"),
        ("--costs ./t.csv", "is an input"),
        ("--costs p.svg --plot p.svg", "named for two outputs"),
        ("--costs -", "name a file"),
        ("--costs nowhere/c.csv", "nowhere/c.csv: "),
    ];
    for (options, message) in cases {
        folder.refuses(&format!("fit t.csv --response y {options}"), message);
    }
    folder.refuses("fit absent.csv --response y", "absent.csv: ");
    let folder = folder.and("new.csv", "g\na\n");
    folder
        .refuses("predict t.csv new.csv --response y --out o.csv", "new.csv: has no column \"w\"");
    folder.refuses("predict t.csv new.csv --response y --out new.csv", "is an input");
    Folder::with(WORKBOOK)
        .refuses("fit t.csv --response y", "--sheet can choose among [\"First 50\"]");
    Folder::with(WORKBOOK)
        .refuses("fit t.csv --response y --sheet Q2", "[\"Trips\", \"First 50\"]");
}
