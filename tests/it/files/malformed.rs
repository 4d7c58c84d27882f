//! Which records count as malformed, whatever columns a query uses.

use rstest::rstest;
use selex_tests::shown;

use super::{Folder, assert_fails, read, reader};

const CSV: &str = "n,d\n1,2020-01-02\nx,2020-01-03\n5,02/01/2020\n";
const JSON: &str = r#"{"n": 1, "d": "2020-01-02"}
{"n": "x", "d": "2020-01-03"}
{"n": 5, "d": "02/01/2020"}"#;

#[rstest]
#[case("t.csv", CSV)]
#[case("t.json", JSON)]
fn every_column_is_checked_where_malformed_records_matter(#[case] name: &str, #[case] content: &str) {
    let folder = Folder::new();
    let path = folder.file(name, content);
    let kept = reader("").schema("n INT, d DATE, _corrupt_record STRING").load(&path).unwrap();
    assert_eq!(kept.filter("_corrupt_record IS NOT NULL").unwrap().count().unwrap(), 2);
    assert_eq!(shown(&kept.filter("_corrupt_record IS NULL").unwrap().select(["n"]).unwrap()).unwrap(), "1");

    let dropped = reader("mode=DROPMALFORMED").schema("n INT, d DATE").load(&path).unwrap();
    assert_eq!(dropped.count().unwrap(), 1);
    assert_eq!(shown(&dropped.select(["d"]).unwrap()).unwrap(), "2020-01-02");

    let explained = reader("").schema("n INT, d DATE").with_origin("o").load(&path).unwrap();
    assert_eq!(explained.filter("o.message IS NOT NULL").unwrap().count().unwrap(), 2);
}

#[test]
fn nested_fields_that_are_not_in_use_are_checked_too() {
    let folder = Folder::new();
    let path = folder.file("t.json", "{\"s\": {\"a\": 1, \"b\": 2}}\n{\"s\": {\"a\": 3, \"b\": \"x\"}}\n");
    let frame = reader("mode=DROPMALFORMED").schema("s STRUCT<b: INT, a: INT>").load(path).unwrap();
    assert_eq!(shown(&frame.select_expr(["s.a"]).unwrap()).unwrap(), "1");
}

#[test]
fn a_files_own_corrupt_record_column_does_not_hide_bad_records() {
    let typed = reader("").schema("n INT, _corrupt_record STRING");
    assert_fails(read(typed, "t.csv", "n,_corrupt_record\nx,y\n"), &["line 2"]);
}
