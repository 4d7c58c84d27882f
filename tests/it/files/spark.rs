//! Folders that Apache Spark 4.3 wrote from `tests/fixtures/spark/rows.sql`.

use rstest::rstest;
use selex::DataFrame;
use selex_tests::{repository, session, shown};

use super::{Folder, assert_fails, reader};

fn fixture(name: &str) -> std::path::PathBuf {
    repository("tests/fixtures/spark").join(name)
}

fn rows() -> DataFrame {
    session().sql(&std::fs::read_to_string(fixture("rows.sql")).unwrap()).unwrap()
}

#[test]
fn parquet_has_sparks_schema_and_values_and_so_has_a_copy() {
    let (folder, original) = (Folder::new(), reader("").load(fixture("parquet")).unwrap());
    original.write().parquet(folder.path("copy")).unwrap();
    for frame in [original, reader("").load(folder.path("copy")).unwrap()] {
        assert_eq!(frame.schema(), rows().schema().as_nullable());
        assert_eq!(shown(&frame).unwrap(), shown(&rows()).unwrap());
    }
}

#[rstest]
#[case("json", "", &[])]
#[case("csv", "", &["bytes", "list", "lookup", "place"])]
fn text_has_sparks_values(#[case] name: &str, #[case] options: &str, #[case] left_out: &[&str]) {
    let expected = rows().drop(left_out).unwrap();
    let found = reader(options).schema(expected.schema()).load(fixture(name)).unwrap();
    assert_eq!(shown(&found).unwrap(), shown(&expected).unwrap());
}

#[test]
fn sparks_escapes_need_their_option_only_in_a_file_that_was_renamed() {
    let folder = Folder::new();
    let part = "part-00000-4c58dc49-685c-4f5a-b926-e1ff201e0443-c000.csv";
    let text = |name: &str, content: &str| shown(&reader("").load(folder.file(name, content))?);
    assert_eq!(text(part, "a,b\n1,\"C:\\\\x, \\\"y\\\"\"\n").unwrap(), r#"1, C:\x, "y""#);
    assert_eq!(text(part, "a,b\n1,\"say \"\"y\"\"\"\n").unwrap(), r#"1, say "y""#);
    assert_fails(text("t.csv", "a,b\n1,\"\\\"y\\\"\"\n"), &["line 2", "escape='\\'"]);
}

#[rstest]
#[case::int96("Paris", "Europe/Paris")]
#[case::micros("Los_Angeles", "America/Los_Angeles")]
fn the_legacy_calendar_is_rebased_at_any_depth(#[case] name: &str, #[case] zone: &str) {
    let session = session();
    session.set_conf("spark.sql.session.timeZone", zone).unwrap();
    let frame = session.read().parquet(fixture("legacy").join(name)).unwrap();
    let column = |sql: &str| shown(&frame.select_expr([sql]).unwrap()).unwrap();
    assert!(column("text").starts_with("0001-01-01 00:00:00; 0100-03-01 12:00:00"));
    for timestamp in ["t", "ntz", "map_values(nested.m)[0]"] {
        assert_eq!(column(timestamp), column("text"), "{timestamp}");
    }
    for date in ["d", "nested.d[0]", "map_keys(nested.m)[0]"] {
        assert_eq!(column(date), column("left(text, 10)"), "{date}");
    }
}

#[test]
fn folders_give_partition_columns() {
    let frame = reader("").load(fixture("partitioned")).unwrap();
    assert_eq!(frame.schema().to_ddl(), "id INT,day DATE,note STRING");
    assert_eq!(shown(&frame).unwrap(), "2, 1900-01-01, two\nlines; 1, 2024-02-29, Says \"go\", twice; 3, NULL, NULL");
}

#[test]
fn shredded_variants_are_put_together() {
    let expected = [
        r#"{"id":1,"price":1.5,"tags":["a",null],"user":{"name":"Ada","score":1.0}}"#,
        r#"{"id":2,"tags":[],"user":{"admin":true,"name":7}}"#,
        r#"{"id":null,"user":{"name":"Bo"}}"#,
        "NULL",
    ];
    let (folder, original) = (Folder::new(), reader("").load(fixture("variant")).unwrap());
    original.write().parquet(folder.path("copy")).unwrap();
    for frame in [original, reader("").load(folder.path("copy")).unwrap()] {
        assert_eq!((frame.schema().to_ddl(), shown(&frame).unwrap()), ("doc VARIANT".to_owned(), expected.join("; ")));
    }
}
