//! `_metadata` and the `input_file_` functions.

use rstest::rstest;
use selex::Result;
use selex_tests::{session, shown};

use super::{Folder, assert_fails};

/// The rows of `sql` over two files, with `$` in place of their folder.
fn rows(sql: &str) -> Result<String> {
    let folder = Folder::new();
    folder.file("a.csv", "n\n1\n");
    folder.file("b c.csv", "n\n2\n3\n");
    let session = session();
    folder.sql(&session, "CREATE TEMPORARY VIEW v (m) AS FROM '$'")?;
    let root = folder.path("").display().to_string();
    Ok(shown(&folder.sql(&session, sql)?)?.replace(&root, "$/"))
}

#[rstest]
#[case("SELECT *, _metadata.file_name FROM '$'", "1, a.csv; 2, b%20c.csv; 3, b%20c.csv")]
#[case("SELECT _metadata.* EXCEPT (file_modification_time) FROM '$/a.csv'", "file:$/a.csv, a.csv, 4, 0, 4")]
#[case("SELECT _metadata.file_modification_time > DATE '2020-01-01' FROM '$/a.csv'", "true")]
#[case("SELECT t.* FROM '$' t WHERE t._metadata.file_size = 4", "1")]
#[case("SELECT _metadata.file_size FROM (SELECT n + 1 AS m FROM '$' LIMIT 2) t", "4; 6")]
#[case("SELECT r, _metadata.file_size FROM (SELECT rank() OVER (ORDER BY n) r FROM '$')", "1, 4; 2, 6; 3, 6")]
#[case("FROM '$' |> SELECT n |> ORDER BY _metadata.file_size DESC, n", "2; 3; 1")]
#[case("SELECT _metadata.file_size, count(*) FROM '$' GROUP BY 1 ORDER BY 1", "4, 1; 6, 2")]
#[case("SELECT _metadata.file_size FROM range(2) LEFT JOIN '$' ON id = n ORDER BY id", "NULL; 4")]
#[case("SELECT a._metadata.file_size, b._metadata.file_size FROM '$' a JOIN '$' b ON a.n = 1 AND b.n = 2", "4, 6")]
#[case(
    "SELECT a._metadata.file_size, b._metadata.file_size FROM (SELECT int(n) m FROM '$') a \
     RIGHT JOIN '$' b ON m + 1 = n ORDER BY n",
    "NULL, 4; 4, 6; 6, 6"
)]
#[case(
    "SELECT _metadata.file_size, count(*) FROM '$' GROUP BY ROLLUP (_metadata.file_size) ORDER BY 1",
    "NULL, 3; 4, 1; 6, 2"
)]
#[case("SELECT x, _metadata.file_size FROM '$/a.csv' LATERAL VIEW explode(array(7, 8)) t AS x", "7, 4; 8, 4")]
#[case(
    "SELECT x, _metadata.file_size, input_file_block_length() FROM '$/a.csv', LATERAL explode(array(n)) t(x)",
    "1, 4, 4"
)]
#[case("SELECT n FROM '$' f WHERE EXISTS (SELECT 1 FROM range(5) WHERE id = f._metadata.file_size)", "1")]
#[case("SELECT * FROM '$/a.csv', LATERAL (SELECT _metadata.file_size)", "1, 4")]
#[case("SELECT n FROM '$' JOIN range(5) ON id = _metadata.file_size", "1")]
#[case(
    "SELECT input_file_name(), input_file_block_start(), input_file_block_length() FROM '$/./a.csv'",
    "file://$/a.csv, 0, 4"
)]
#[case("SELECT input_file_name(), input_file_block_start(), input_file_block_length()", ", -1, -1")]
#[case("SELECT input_file_block_length() FROM v WHERE input_file_name() LIKE '%c.csv'", "6; 6")]
#[case("SELECT input_file_block_length() FROM (FROM v UNION ALL SELECT 'x')", "4; 6; 6; -1")]
#[case("SELECT input_file_block_length(), count(*) FROM v GROUP BY 1 ORDER BY 1", "4, 1; 6, 2")]
#[case("SELECT input_file_block_length(), count(*) FROM v", "-1, 3")]
#[case("SELECT input_file_block_length() FROM (SELECT count(*) FROM v)", "-1")]
#[case("SELECT input_file_block_length(), _metadata.file_size FROM '$/a.csv' WHERE n IN (FROM v)", "4, 4")]
#[case("SELECT 1 AS _metadata, _metadata.file_size FROM '$/a.csv'", "1, 4")]
#[case("SELECT n, _metadata.file_size FROM cast_columns(TABLE '$/a.csv', map('n', 'int'))", "1, 4")]
#[case(
    "FROM '$/a.csv' |> CALL cast_columns(map('n', 'date'), errors => 'bad') |> CALL flatten_structs(explode => 'bad') \
     |> SELECT _metadata.file_name, input_file_block_length(), bad_value",
    "a.csv, 4, 1"
)]
fn a_row_knows_its_file(#[case] sql: &str, #[case] expected: &str) {
    assert_eq!(rows(sql).unwrap(), expected);
}

#[rstest]
#[case("SELECT _metadata FROM v", "UNRESOLVED_COLUMN")]
#[case("SELECT _metadata FROM '$' a, '$' b", "AMBIGUOUS_REFERENCE")]
#[case("SELECT _metadata.file_name FROM '$' GROUP BY n", "MISSING_AGGREGATION")]
#[case("SELECT input_file_name() FROM '$' a, '$' b", "MULTI_SOURCES_UNSUPPORTED_FOR_EXPRESSION")]
fn a_row_of_no_one_file_is_refused(#[case] sql: &str, #[case] condition: &str) {
    assert_fails(rows(sql), &[condition]);
}

#[test]
fn frames_reach_the_metadata_of_parquet() -> Result<()> {
    let folder = Folder::new();
    let session = session();
    session.range(0, 300_000, 1)?.write().parquet(folder.path("t.parquet"))?;
    let frame = session.read().parquet(folder.path("t.parquet"))?;
    assert!(!frame.explain_string(true)?.contains("_metadata"));
    assert_eq!(
        frame.select(["_metadata"])?.schema().to_ddl(),
        "_metadata STRUCT<file_path: STRING NOT NULL, file_name: STRING NOT NULL, file_size: BIGINT NOT NULL, \
         file_block_start: BIGINT NOT NULL, file_block_length: BIGINT NOT NULL, \
         file_modification_time: TIMESTAMP NOT NULL, row_index: BIGINT NOT NULL> NOT NULL"
    );
    let changed = frame.with_column("twice", selex::expr("id * 2"))?.select(["twice"])?;
    assert_eq!(changed.filter("twice = 2 * _metadata.row_index")?.count()?, 300_000);
    assert_eq!(shown(&frame.limit(2).select([frame.col("_metadata.row_index")?])?)?, "0; 1");
    Ok(())
}

#[test]
fn a_column_of_that_name_comes_first() {
    let folder = Folder::new();
    folder.file("t.csv", "_metadata\nmine\n");
    let frame = folder.sql(&session(), "SELECT _metadata, __metadata.file_name FROM '$/t.csv'").unwrap();
    assert_eq!(shown(&frame).unwrap(), "mine, t.csv");
}
