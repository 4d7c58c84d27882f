//! The files that version 0.1.0 wrote open whole, and can be appended to.

use std::fs;
use std::path::Path;

use rstest::rstest;
use selex::{DataFrame, DataFrameReader};
use selex_tests::{repository, session, shown};

use super::Folder;

const FLAT: &[&str] = &["flat.sql"];
const NESTED: &[&str] = &["flat.sql", "nested.sql"];
const ALL: &[&str] = &["flat.sql", "nested.sql", "arrow.sql"];

/// The rows that `write.sh` wrote with these files of columns.
fn rows(column_files: &[&str]) -> DataFrame {
    let read = |name| fs::read_to_string(repository("tests/fixtures/v0.1.0").join(name)).unwrap();
    let columns: String = column_files.iter().map(read).collect();
    session().sql("VALUES (0), (1), (2) AS t(id)").unwrap().select_expr(columns.lines()).unwrap()
}

fn copy(from: &Path, to: &Path) {
    if from.is_file() {
        fs::copy(from, to).unwrap();
        return;
    }
    fs::create_dir(to).unwrap();
    for entry in fs::read_dir(from).unwrap() {
        let name = entry.unwrap().file_name();
        copy(&from.join(&name), &to.join(&name));
    }
}

/// Text needs a schema, and the other formats must give their own.
fn reader(name: &str, rows: &DataFrame) -> DataFrameReader {
    let reader = session().read();
    if name.contains(".parquet") || name.contains(".arrow") {
        reader
    } else {
        reader.option("header", true).schema(rows.schema())
    }
}

#[rstest]
#[case("t.csv", FLAT)]
#[case("t.tsv", FLAT)]
#[case("t.csv.gz", FLAT)]
#[case("t.csv.zst", FLAT)]
#[case("excel.csv", FLAT)]
#[case("t.jsonl", NESTED)]
#[case("t.jsonl.gz", NESTED)]
#[case("t.jsonl.zst", NESTED)]
#[case("none.parquet", NESTED)]
#[case("snappy.parquet", NESTED)]
#[case("gzip.parquet", NESTED)]
#[case("zstd.parquet", NESTED)]
#[case("lz4.parquet", NESTED)]
#[case("t.arrow", ALL)]
#[case("t.arrows", ALL)]
#[case("appended.csv.gz", FLAT)]
#[case("appended.jsonl", FLAT)]
#[case("appended.parquet", FLAT)]
#[case("appended.arrow", FLAT)]
#[case("partitioned.csv.gz", FLAT)]
#[case("partitioned.jsonl", FLAT)]
#[case("partitioned.parquet", FLAT)]
#[case("partitioned.arrow", FLAT)]
fn old_output_opens_whole_and_takes_more(#[case] name: &str, #[case] column_files: &[&str]) {
    let folder = Folder::new();
    let path = folder.path(name);
    copy(&repository("tests/fixtures/v0.1.0/files").join(name), &path);
    let rows = rows(column_files);
    let assert_holds = |copies: usize| {
        let mut back = reader(name, &rows).load(&path).unwrap().select(rows.columns()).unwrap();
        if name.starts_with("t.jsonl") {
            // JSON has one `null`, and in a variant column it reads as the variant null.
            back = back.with_column("document", selex::expr("if(is_variant_null(document), NULL, document)")).unwrap();
        }
        assert_eq!(back.schema().as_nullable().to_ddl(), rows.schema().as_nullable().to_ddl());
        let mut expected = rows.clone();
        for _ in 1..copies {
            expected = expected.union(&rows).unwrap();
        }
        if name.starts_with("partitioned") {
            expected = expected.order_by(["id"]).unwrap();
        }
        assert_eq!(shown(&back).unwrap(), shown(&expected).unwrap());
    };
    let copies = if name.starts_with("appended") { 2 } else { 1 };
    assert_holds(copies);

    let partition_by = name.starts_with("partitioned").then_some("id");
    rows.write().option("header", true).mode("append").partition_by(partition_by).save(&path).unwrap();
    assert_holds(copies + 1);
}
