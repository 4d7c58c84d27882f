//! Parquet and Arrow files that other tools wrote, or that are damaged.

use rstest::rstest;
use selex_tests::{session, shown};

use super::{Folder, assert_fails, described, read, reader};

/// A file whose second column is renamed in its bytes, as selex writes no two columns of one name.
fn with_second_name(folder: &Folder, file: &str, name: &str) -> std::path::PathBuf {
    session().sql("SELECT 1 AS twin, 2 AS qqqq, 3 AS b").unwrap().write().save(folder.path(file)).unwrap();
    let bytes = std::fs::read(folder.path(file)).unwrap();
    folder.file(file, regex::bytes::Regex::new("qqqq").unwrap().replace_all(&bytes, name.as_bytes()))
}

#[rstest]
fn columns_of_one_name_keep_their_own_values(#[values("t.parquet", "t.arrow")] file: &str) {
    let folder = Folder::new();
    let frame = reader("").load(with_second_name(&folder, file, "twin")).unwrap();
    assert_eq!(described(&frame).unwrap(), "twin, twin, b: 1, 2, 3");
    assert_eq!(shown(&frame.select(["b"]).unwrap()).unwrap(), "3");
    let second = frame.to_df(["x", "y", "b"]).unwrap().select(["y"]).unwrap();
    assert_fails(shown(&second), &[file, "Several columns are called `twin`"]);
}

#[rstest]
fn a_name_in_another_letter_case_must_mean_one_column(#[values("t.parquet", "t.arrow")] file: &str) {
    let folder = Folder::new();
    let path = with_second_name(&folder, file, "TWIN");
    let read = |schema: &str| shown(&reader("").schema(schema).load(&path)?);
    assert_eq!(read("TWIN INT, B INT").unwrap(), "2, 3");
    assert_fails(read("Twin INT"), &[file, "Several columns are called `Twin`"]);
}

#[test]
fn damage_that_the_decoder_does_not_expect_is_blamed_on_the_file() {
    let (folder, query) = (Folder::new(), "SELECT cast(id % 2 AS DECIMAL(30, 2)) AS d FROM range(20)");
    session().sql(query).unwrap().write().save(folder.path("t.parquet")).unwrap();
    let mut bytes = std::fs::read(folder.path("t.parquet")).unwrap();
    // The first page is the dictionary. As an index page, it is skipped.
    assert_eq!(std::mem::replace(&mut bytes[5], 2), 4);
    assert_fails(read(reader(""), "t.parquet", bytes), &["FAILED_READ_FILE", "t.parquet cannot be read"]);
}
