//! What a file declares is used: its types, index, merged cells and checksums.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use arrow_array::{ArrayRef, Float64Array, RecordBatch};
use lscover_columns::{Kind, Table, Want};
use lscover_table::{ReadOptions, Source};
use parquet::arrow::ArrowWriter;

use crate::support::*;

#[test]
fn every_container_of_one_table_gives_its_cells() {
    let expected = [
        ("site", Kind::Category, ["north", "north", "north", "south"]),
        ("day", Kind::Time, ["2024-01-31", "2024-02-01", "2024-02-02", "2024-02-03"]),
        ("zip", Kind::Category, ["01234", "94105", "01234", "94105"]),
        ("x", Kind::Number, ["1.234", "2", "", "4"]),
        ("y", Kind::Number, ["1", "2", "3", "4"]),
    ];
    let expected =
        expected.map(|(name, kind, cells)| (name.into(), kind, cells.map(Into::into).into()));
    for extension in ["xlsx", "xls", "ods", "feather", "arrows"] {
        let bytes = fs::read(fixture(&format!("sites.{extension}"))).unwrap();
        assert_eq!(contents(&read(&bytes)), expected, "{extension}");
        assert_eq!(
            contents(&read(zstd::encode_all(&bytes[..], 1).unwrap())),
            expected,
            "{extension}"
        );
        assert_refused(try_read(&bytes[..bytes.len() * 3 / 4]), "damaged or cut short");
    }
}

#[test]
fn compressed_text_is_read_whole_or_refused() {
    let gzip = fs::read(fixture("plain.csv.gz")).unwrap();
    assert_eq!(cells(&read(&gzip), "y")[..2], [15.28, 23.56]);
    assert!(read(&gzip).description().ends_with("compressed by gzip"));
    let text = table_of(',', &made(200_000, |row| row.to_string()));
    let zstd = zstd::encode_all(text.as_bytes(), 1).unwrap();
    assert_eq!(cells(&read(&zstd), "x")[199_999], 199_999.0);
    for whole in [gzip, zstd] {
        assert_refused(try_read(&whole[..whole.len() - 5]), "damaged or cut short");
    }
}

#[test]
fn declared_types_are_kept() {
    let cases = [
        ("bin_words2.parquet", "c", Kind::Category, "red"),
        ("pd_cat_int.parquet", "c", Kind::Category, "0"),
        ("str_zip.parquet", "c", Kind::Category, "01234"),
        ("str_NA.parquet", "c", Kind::Category, "NA"),
        ("dur_resp.parquet", "y", Kind::Number, "92.16"),
        ("duration.xlsx", "c", Kind::Number, "76517.944"),
        ("chartfirst.xlsx", "x", Kind::Number, "0.126"),
        ("ts_inf.parquet", "x", Kind::Number, "0.126"),
    ];
    for (file, name, kind, first) in cases {
        let table = read_fixture(file);
        let found = column(&table, name);
        assert_eq!((found.kind, found.missing, table.rows()), (kind, 0, 300), "{file}");
        assert_eq!(shown(&table, name)[0], first, "{file}");
        assert_eq!(found.is_declared_category, file == "pd_cat_int.parquet");
    }
    assert_eq!(
        shown(&read_fixture("merged5.xlsx"), "c"),
        made(300, |row| format!("subj{}", row / 5))
    );
}

#[test]
fn the_index_of_pandas_is_known() {
    for (file, index) in [("dask_index", &[2][..]), ("pd_named_index", &[2]), ("str_NA", &[])] {
        let source =
            Source::open(&fixture(&format!("{file}.parquet")), &ReadOptions::default(), &[]);
        assert_eq!(source.unwrap().names().index, index);
    }
}

#[test]
fn a_flipped_bit_is_refused_by_its_checksum() {
    assert_refused(try_read(fs::read(fixture("crc_bad.parquet")).unwrap()), "checksum");
    // The sheet's last entry in the archive is in the directory, 30 bytes after its checksum.
    let mut workbook = fs::read(fixture("merged5.xlsx")).unwrap();
    let entry = memchr::memmem::rfind(&workbook, b"xl/worksheets/sheet1.xml").unwrap();
    workbook[entry - 30] ^= 1;
    assert_refused(try_read(workbook), "checksum");
}

fn write_part(folder: &Path, path: &str, name: &str, value: f64) {
    let path = folder.join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let cells: ArrayRef = Arc::new(Float64Array::from(vec![value; 2]));
    let batch = RecordBatch::try_from_iter([(name, cells)]).unwrap();
    let mut writer =
        ArrowWriter::try_new(fs::File::create(path).unwrap(), batch.schema(), None).unwrap();
    writer.write(&batch).unwrap();
    writer.close().unwrap();
}

#[test]
fn a_folder_is_its_parts_in_order_with_the_columns_of_their_paths() {
    let folder = tempfile::tempdir().unwrap();
    let read = || read_with(&folder, &ReadOptions::default(), Want::Any);
    assert_refused(read(), "no Parquet files");
    write_part(folder.path(), "city=A%20B/part.10.parquet", "y", 2.0);
    write_part(folder.path(), "city=A%20B/part.2.parquet", "y", 1.0);
    write_part(folder.path(), "city=__HIVE_DEFAULT_PARTITION__/0", "y", 3.0);
    write_part(folder.path(), "_temporary/part.3.parquet", "y", 9.0);
    assert_eq!(cells(&read().unwrap(), "y"), [1.0, 1.0, 2.0, 2.0, 3.0, 3.0]);
    assert_eq!(shown(&read().unwrap(), "city"), ["A B", "A B", "A B", "A B", "", ""]);

    write_part(folder.path(), "city=Z/0.parquet", "y", f64::INFINITY);
    assert_refused(read(), "row 5: expected a finite number");
    write_part(folder.path(), "city=Z/0.parquet", "z", 1.0);
    assert_refused(
        read(),
        "0.parquet\": its columns, or their types, are not those of the other parts",
    );
    fs::write(folder.path().join("city=Z/0.parquet"), "").unwrap();
    assert_refused(read(), "damaged or cut short");
}
