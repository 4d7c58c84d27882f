//! Scans of Parquet: selex's own decoder against the `parquet` crate's, and what a scan leaves unread.

use std::fs::File;
use std::sync::Arc;

use arrow_array::RecordBatch;
use parquet::arrow::ArrowWriter;
use parquet::basic::{Compression, Encoding};
use parquet::file::metadata::{PageIndexPolicy, ParquetMetaData, ParquetMetaDataReader};
use parquet::file::properties::{EnabledStatistics, WriterProperties, WriterPropertiesBuilder, WriterVersion};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;
use rstest::rstest;
use selex::condition::{CAST_INVALID_INPUT, FAILED_READ_FILE};
use selex::{DataFrame, Session};
use selex_tests::{batch, one_batch, session, shown};

use super::{Folder, assert_fails};

/// The columns of the random tables, as expressions of a small whole number `n`.
const COLUMNS: [(&str, &str); 15] = [
    ("b", "n % 3 = 0"),
    ("y", "tinyint(n % 100)"),
    ("i", "int(n) - 5"),
    ("l", "n * 1000003"),
    ("f", "float(n) / 2"),
    ("d", "CASE n % 7 WHEN 1 THEN double('nan') WHEN 2 THEN -0.0D ELSE n - 3.5D END"),
    ("d9", "cast(n - 4 AS DECIMAL(9, 2))"),
    ("d18", "cast(n - 4 AS DECIMAL(18, 2))"),
    ("d30", "cast(n - 4 AS DECIMAL(30, 2))"),
    ("day", "date_from_unix_date(n)"),
    ("at", "timestamp_seconds(n)"),
    ("s", "repeat(string(n), n % 4) || if(n % 5 = 0, 'é', '')"),
    ("bin", "binary(string(n))"),
    ("list", "array(n, NULL)"),
    ("pair", "named_struct('x', n, 'y', string(n))"),
];

const CONDITIONS: [&str; 24] = [
    "b",
    "y IN (1, 2, 70)",
    "i > 2",
    "i <= -3",
    "i = 0 OR i = 40",
    "i < 9000000000",
    "i IS NULL",
    "l IS NOT NULL",
    "l BETWEEN 2000000 AND 90000000",
    "f < 2",
    "d > 1e9",
    "d = 0",
    "d9 < 0",
    "d18 >= 1.005",
    "d30 < 3",
    "day > DATE '1970-01-05'",
    "at <= TIMESTAMP '1970-01-01 00:00:20'",
    "s > '2'",
    "s LIKE '%é'",
    "coalesce(s, '') = ''",
    "id % 37 = 0",
    "id > 300 AND id < 700",
    "y < i OR s IS NULL",
    "pair.x % 2 = 0",
];

fn write(folder: &Folder, rows: &RecordBatch, properties: WriterPropertiesBuilder) -> Vec<u8> {
    let mut writer = ArrowWriter::try_new(Vec::new(), rows.schema(), Some(properties.build())).unwrap();
    writer.write(rows).unwrap();
    let bytes = writer.into_inner().unwrap();
    folder.file("t.parquet", &bytes);
    bytes
}

fn table(session: &Session, folder: &Folder) -> DataFrame {
    session.read().load(folder.path("t.parquet")).unwrap()
}

fn with_setting(key: &str, value: impl ToString) -> Session {
    let session = session();
    session.set_conf(key, value).unwrap();
    session
}

fn paged(rows_per_page: usize) -> WriterPropertiesBuilder {
    WriterProperties::builder().set_data_page_row_count_limit(rows_per_page).set_write_batch_size(rows_per_page)
}

fn any_properties() -> impl Strategy<Value = WriterPropertiesBuilder> {
    let codecs = vec![
        Compression::UNCOMPRESSED,
        Compression::SNAPPY,
        Compression::SNAPPY,
        Compression::ZSTD(Default::default()),
        Compression::GZIP(Default::default()),
        Compression::LZ4_RAW,
        Compression::LZ4,
    ];
    let choices = (
        select(codecs),
        select(vec![WriterVersion::PARQUET_1_0, WriterVersion::PARQUET_2_0]),
        select(vec![0, 100, 1 << 20, 1 << 20]),
        select(vec![50, 333, 5000]),
        select(vec![700, 5000]),
        prop::bool::weighted(0.8),
    );
    choices.prop_map(|(codec, version, dictionary_bytes, page_rows, group_rows, is_plain)| {
        let properties = paged(page_rows)
            .set_compression(codec)
            .set_writer_version(version)
            .set_dictionary_enabled(dictionary_bytes > 0)
            .set_dictionary_page_size_limit(dictionary_bytes.max(1))
            .set_statistics_truncate_length(Some(2))
            .set_column_index_truncate_length(Some(2))
            .set_max_row_group_row_count(Some(group_rows));
        if is_plain { properties.set_encoding(Encoding::PLAIN) } else { properties }
    })
}

/// A table whose values come in runs or not, and are NULL in runs or not.
fn any_rows() -> impl Strategy<Value = RecordBatch> {
    let number =
        select(vec!["id div 40", "pmod(hash(id), 9)", "pmod(hash(id), 900)", "pmod(hash(id div 11), 60)", "3"]);
    let is_null = select(vec!["false", "hash(id, 1) % 20 = 0", "hash(id, 1) % 20 != 0", "id div 450 % 2 = 1", "true"]);
    (number, is_null, select(vec![1, 900, 2500])).prop_map(|(number, is_null, rows)| {
        let columns = COLUMNS.map(|(name, value)| format!("if({is_null}, NULL, {value}) AS {name}")).join(", ");
        batch(&format!("SELECT id, {columns} FROM (SELECT id, bigint({number}) AS n FROM range({rows}))"))
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, rng_seed: RngSeed::Fixed(17), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_filtered_scan_gives_what_the_plain_path_does(
        rows in any_rows(),
        properties in any_properties(),
        filters in prop::collection::vec(subsequence(&CONDITIONS[..], 0..3).prop_shuffle(), 4),
        batch_size in select(vec![97, 1000, 4096]),
    ) {
        let folder = Folder::new();
        write(&folder, &rows, properties);
        let plain = with_setting("selex.fastPaths", false);
        plain.set_conf("selex.rewrites", false).unwrap();
        let tables = [plain, with_setting("selex.batchSize", batch_size)].map(|session| table(&session, &folder));
        for conjuncts in filters {
            let condition = conjuncts.iter().fold("true".to_owned(), |all, more| format!("{all} AND ({more})"));
            let [expected, found] = tables.each_ref().map(|table| {
                let rows = table.filter(condition.as_str()).unwrap().select_expr(["*", "_metadata.row_index"]);
                one_batch(&rows.unwrap()).unwrap()
            });
            prop_assert!(found == expected, "{condition}");
        }
    }

    #[test]
    fn damage_is_never_an_internal_error(
        codec in select(vec![Compression::UNCOMPRESSED, Compression::SNAPPY]),
        has_dictionary: bool,
        changes in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 12),
    ) {
        let folder = Folder::new();
        let rows = batch("SELECT nullif(id % 9, 4) AS n, string(nullif(id div 7, 3)) AS s FROM range(300)");
        let sound = write(&folder, &rows, paged(100).set_compression(codec).set_dictionary_enabled(has_dictionary));
        let (start, size) = footer(&folder).row_group(0).column(1).byte_range();
        let session = session();
        for (place, byte) in changes {
            let mut damaged = sound.clone();
            damaged[place.index((start + size) as usize)] = byte;
            folder.file("t.parquet", damaged);
            if let Err(error) = table(&session, &folder).filter("n != 2").unwrap().collect() {
                prop_assert!(error.condition().starts_with("FAILED_READ_FILE"), "{error}");
            }
        }
    }
}

fn footer(folder: &Folder) -> ParquetMetaData {
    let reader = ParquetMetaDataReader::new().with_page_index_policy(PageIndexPolicy::Optional);
    reader.parse_and_finish(&File::open(folder.path("t.parquet")).unwrap()).unwrap()
}

/// Spoils the second half of a data page in each of `columns`, so that a query fails if it decodes one.
fn spoil(folder: &Folder, group: usize, page: usize, columns: &[usize]) {
    let footer = footer(folder);
    let mut bytes = std::fs::read(folder.path("t.parquet")).unwrap();
    for &column in columns {
        let page = &footer.page_index().unwrap().offset_index(group, column).unwrap().page_locations()[page];
        let size = page.compressed_page_size as usize;
        bytes[page.offset as usize..][size / 2..size].fill(0xFF);
    }
    folder.file("t.parquet", bytes);
}

/// Two row groups of four pages, of which the third of each is spoiled in the columns at `spoiled`.
fn spoiled_table(spoiled: &[usize]) -> Folder {
    let folder = Folder::new();
    let rows = batch("SELECT int(id) AS id, format_string('%05d', id) AS s FROM range(8000)");
    let properties = paged(1000).set_dictionary_enabled(false).set_compression(Compression::SNAPPY);
    write(&folder, &rows, properties.set_max_row_group_row_count(Some(4000)));
    spoil(&folder, 0, 2, spoiled);
    spoil(&folder, 1, 2, spoiled);
    folder
}

#[rstest]
#[case::count("SELECT count(*) FROM t", "8000")]
#[case::limit("SELECT s FROM t LIMIT 2", "00000; 00001")]
#[case::row_groups("SELECT count(s) FROM t WHERE id < 0", "0")]
#[case::pages("SELECT min(s), count(*) FROM t WHERE id BETWEEN 3000 AND 5999", "03000, 3000")]
#[case::widened("SELECT s FROM t WHERE 7998L < id", "07999")]
#[case::strings("SELECT id FROM t WHERE s = '00005' OR s = '07005'", "5; 7005")]
#[case::list("SELECT s FROM t WHERE id IN (5, NULL, 7005L)", "00005; 07005")]
#[case::nulls("SELECT count(*) FROM t WHERE s IS NULL", "0")]
fn statistics_spare_a_scan_the_pages_that_it_has_no_use_for(#[case] query: &str, #[case] expected: &str) {
    let folder = spoiled_table(&[0, 1]);
    let run = |query: &str| shown(&folder.sql(&session(), &query.replace("FROM t", "FROM '$/t.parquet'"))?);
    assert_eq!(run(query).unwrap(), expected);
    assert_fails(run("SELECT max(s) FROM t"), &["FAILED_READ_FILE", "t.parquet", "`s`"]);
}

#[rstest]
#[case::narrow_range("id BETWEEN 3010 AND 3012", "3, 03012")]
#[case::scattered_keys("id IN (1, 1999, 3000, 7999)", "4, 07999")]
fn the_keys_of_a_join_spare_the_other_side_its_pages(#[case] keys: &str, #[case] expected: &str) {
    let folder = spoiled_table(&[1]);
    let keys = one_batch(&session().sql(&format!("SELECT int(id) AS id FROM range(8000) WHERE {keys}")).unwrap());
    let session = session();
    session.from_batch(keys.unwrap()).unwrap().create_temp_view("keys").unwrap();
    let joined = folder.sql(&session, "SELECT count(*), max(s) FROM '$/t.parquet' JOIN keys USING (id)");
    assert_eq!(shown(&joined.unwrap()).unwrap(), expected);
}

#[test]
fn a_page_with_no_selected_row_is_not_decoded() {
    let folder = spoiled_table(&[1]);
    let strings = |condition| shown(&table(&session(), &folder).filter(condition)?.select(["s"])?);
    assert_eq!(strings("id % 4000 = 1999 OR id % 4000 = 3000").unwrap(), "01999; 03000; 05999; 07000");
    assert!(strings("id % 4000 = 2000").unwrap_err().is(FAILED_READ_FILE::NO_HINT));
}

#[rstest]
fn an_error_names_its_row_in_the_file(#[values(100, 4096)] batch_size: usize) {
    let folder = Folder::new();
    let rows = batch("SELECT id, if(id IN (10, 7001, 7500), 'x', string(id % 3)) AS s FROM range(9000)");
    write(&folder, &rows, paged(500).set_max_row_group_row_count(Some(3000)));
    let table = table(&with_setting("selex.batchSize", batch_size), &folder);
    let in_filter = table.filter("id > 6600 AND id % 2 = 1 AND int(s) > 0").unwrap();
    let after_filter = table.filter("id > 6600 AND id % 2 = 1").unwrap().select_expr(["int(s)"]).unwrap();
    for frame in [in_filter, after_filter] {
        let error = frame.collect().unwrap_err();
        assert!(error.is(CAST_INVALID_INPUT));
        assert_eq!(error.row(), Some(7001));
        assert_eq!(one_batch(&frame.limit(100)).unwrap().num_rows(), 100);
    }
    // The dictionary has the bad text, and no row that reaches the cast does.
    assert_eq!(table.filter("id BETWEEN 11 AND 7000 AND int(s) = 1").unwrap().count().unwrap(), 2330);
}

#[test]
fn a_condition_after_a_random_one_changes_none_of_its_numbers() {
    let folder = Folder::new();
    write(&folder, &batch("SELECT id FROM range(3000)"), paged(100).set_max_row_group_row_count(Some(1000)));
    let ids = |session| shown(&table(&session, &folder).filter("rand(7) < 0.5 AND id >= 2980").unwrap()).unwrap();
    assert_eq!(ids(session()), ids(with_setting("selex.rewrites", false)));
}

#[test]
fn a_list_is_read_across_short_and_long_gaps() {
    let folder = Folder::new();
    let rows = session().sql("SELECT id, array(id) AS list FROM range(90000)").unwrap();
    write(&folder, &one_batch(&rows).unwrap(), WriterProperties::builder());
    let session = with_setting("selex.batchSize", 1000);
    let picked = table(&session, &folder).filter("id IN (5, 20000, 39000, 89999)").unwrap();
    assert_eq!(shown(&picked.select_expr(["list[0]"]).unwrap()).unwrap(), "5; 20000; 39000; 89999");
}

#[test]
fn a_large_row_group_is_read_in_parts() {
    let folder = Folder::new();
    let rows = session().sql("SELECT int(id div 1000) AS n FROM range(600000)").unwrap();
    write(&folder, &one_batch(&rows).unwrap(), WriterProperties::builder());
    let picked = table(&session(), &folder).filter("n IN (0, 262, 599)").unwrap();
    let picked = picked.select_expr(["n", "_metadata.row_index AS i"]).unwrap();
    assert_eq!(shown(&picked.select_expr(["count(*)", "count_if(i div 1000 = n)"]).unwrap()).unwrap(), "3000, 3000");
}

#[rstest]
fn a_batch_of_long_strings_has_few_rows(
    #[values(EnabledStatistics::None, EnabledStatistics::Page)] statistics: EnabledStatistics,
    #[values(true, false)] fast_paths: bool,
) {
    let folder = Folder::new();
    let keys = arrow_array::Int32Array::from(vec![0; 300]);
    let text = arrow_array::StringArray::from(vec!["x".repeat(70_000)]);
    let column = arrow_array::DictionaryArray::new(keys, Arc::new(text));
    let rows = RecordBatch::try_from_iter([("s", Arc::new(column) as _)]).unwrap();
    write(&folder, &rows, WriterProperties::builder().set_statistics_enabled(statistics));
    let batches = table(&with_setting("selex.fastPaths", fast_paths), &folder).collect().unwrap();
    assert_eq!(batches.iter().map(RecordBatch::num_rows).sum::<usize>(), 300);
    assert!(batches.iter().all(|batch| batch.num_rows() < 150));
}

#[test]
fn a_file_that_is_rewritten_with_its_old_size_and_time_gets_its_new_footer() {
    let folder = Folder::new();
    write(&folder, &batch("SELECT 1 AS n"), WriterProperties::builder());
    let frame = table(&session(), &folder).filter("n = 2").unwrap();
    assert_eq!(frame.count().unwrap(), 0);
    let modified = folder.path("t.parquet").metadata().unwrap().modified().unwrap();
    write(&folder, &batch("SELECT 2 AS n"), WriterProperties::builder());
    File::options().write(true).open(folder.path("t.parquet")).unwrap().set_modified(modified).unwrap();
    assert_eq!(frame.count().unwrap(), 1);
}

#[rstest]
fn a_partition_that_fails_the_filter_is_not_opened(
    #[values("parquet", "json")] format: &str,
    #[values("p = 7", "p % 9 = 7 AND id >= 0", "string(p) LIKE '7%'", "p IN (7, 70)")] condition: &str,
) {
    let folder = Folder::new();
    let rows = session().sql("SELECT id, id % 10 AS p FROM range(100)").unwrap();
    rows.write().format(format).partition_by(["p"]).save(folder.path("t")).unwrap();
    folder.file(&format!("t/p=9/part-99999.{format}"), "still being copied");
    let mut reader = session().read().format(format).option("mode", "FAILFAST");
    if format == "json" {
        reader = reader.schema("id BIGINT, p INT");
    }
    let table = reader.load(folder.path("t")).unwrap();
    assert_eq!(shown(&table.filter(condition).unwrap().select_expr(["sum(id)"]).unwrap()).unwrap(), "520");
    assert_fails(table.filter("p = 9").unwrap().collect(), &["part-99999"]);
}
