//! The Parquet that selex writes, as the `parquet` crate sees it: values, footer, statistics and page index.

use std::fs::{self, File};
use std::path::Path;

use arrow_array::RecordBatch;
use parquet::arrow::arrow_reader::{ArrowReaderOptions, ParquetRecordBatchReaderBuilder, RowSelection};
use parquet::basic::{BoundaryOrder, ColumnOrder};
use parquet::file::metadata::{PageIndexPolicy, ParquetMetaData};
use parquet::file::page_index::column_index::ColumnIndexMetaData;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rstest::rstest;
use selex::{DataFrame, DataType, Value};
use selex_tests::{one_batch, session, shown};

use super::Folder;

fn open(path: &Path) -> ParquetRecordBatchReaderBuilder<File> {
    let options = ArrowReaderOptions::new().with_page_index_policy(PageIndexPolicy::Optional);
    ParquetRecordBatchReaderBuilder::try_new_with_options(File::open(path).unwrap(), options).unwrap()
}

fn footer(frame: &DataFrame) -> ParquetMetaData {
    let folder = Folder::new();
    frame.write().save(folder.path("t.parquet")).unwrap();
    ParquetMetaData::clone(open(&folder.path("t.parquet")).metadata())
}

fn sql(query: &str) -> DataFrame {
    session().sql(query).unwrap()
}

fn read(reader: ParquetRecordBatchReaderBuilder<File>) -> RecordBatch {
    let schema = reader.schema().clone();
    let batches: Vec<_> = reader.with_batch_size(1 << 20).build().unwrap().map(Result::unwrap).collect();
    arrow_select::concat::concat_batches(&schema, &batches).unwrap()
}

fn column_index(footer: &ParquetMetaData, column: usize) -> Option<&ColumnIndexMetaData> {
    footer.page_index().unwrap().column_index(0, column)
}

#[test]
fn every_column_has_the_order_that_old_readers_know() {
    let folder = Folder::new();
    sql("SELECT 1.5D AS d, array(1.5F) AS f, 'x' AS s").write().save(folder.path("t.parquet")).unwrap();
    let bytes = fs::read(folder.path("t.parquet")).unwrap();
    // In Thrift's compact form: a list of three structs, each with only the field 1, `TYPE_ORDER`.
    assert!(bytes[..bytes.len() - 8].ends_with(&[0x3C, 0x1C, 0, 0, 0x1C, 0, 0, 0x1C, 0, 0, 0]));
    let reader = open(&folder.path("t.parquet"));
    let orders = reader.metadata().file_metadata().column_orders().unwrap();
    assert!(orders.iter().all(|order| matches!(order, ColumnOrder::TYPE_DEFINED_ORDER(_))));
}

#[test]
fn the_page_index_has_the_boolean_code_that_old_readers_know() {
    let folder = Folder::new();
    sql("SELECT 1 AS a, 'x' AS s").write().save(folder.path("t.parquet")).unwrap();
    let bytes = fs::read(folder.path("t.parquet")).unwrap();
    for chunk in open(&folder.path("t.parquet")).metadata().row_group(0).columns() {
        // The field 1 is a list of one element with the code 1, and that element is false.
        assert!(bytes[chunk.column_index_offset().unwrap() as usize..].starts_with(&[0x19, 0x11, 2]));
    }
}

#[rstest]
fn a_variant_reads_back_with_or_without_its_annotation(#[values(true, false)] annotates: bool) {
    let folder = Folder::new();
    let path = folder.path("t.parquet");
    sql("SELECT parse_json('[1]') AS v").write().option("annotateVariants", annotates).save(&path).unwrap();
    let reader = open(&path);
    let column = &reader.parquet_schema().root_schema().get_fields()[0];
    assert_eq!(column.get_basic_info().logical_type_ref().is_some(), annotates);
    let back = session().read().load(&path).unwrap();
    assert_eq!(shown(&back.select_expr(["typeof(v)", "v"]).unwrap()).unwrap(), "variant, [1]");
}

#[rstest]
#[case("true, false, NULL", Some((vec![0], vec![1])))]
#[case("-1Y, 5Y, NULL", Some(((-1_i32).to_le_bytes().into(), 5_i32.to_le_bytes().into())))]
#[case("0.0D, 0.0D, NULL", Some(((-0.0_f64).to_le_bytes().into(), 0.0_f64.to_le_bytes().into())))]
#[case("-2.5F, float('-0.0'), NULL", Some(((-2.5_f32).to_le_bytes().into(), 0.0_f32.to_le_bytes().into())))]
#[case("1D, double('NaN'), NULL", Some((1_f64.to_le_bytes().into(), f64::NAN.to_le_bytes().into())))]
#[case("1D, -double('NaN'), NULL", Some((1_f64.to_le_bytes().into(), f64::NAN.to_le_bytes().into())))]
#[case("decimal(-1) * 1e20BD, 0, NULL", Some(((-10_i128.pow(20)).to_be_bytes().into(), vec![0; 16])))]
#[case("'é', 'z', NULL", Some(("z".into(), "é".into())))]
#[case("'a', repeat('b', 300), NULL", Some(("a".into(), "b".repeat(300).into())))]
#[case("'a', repeat('b', 5000), NULL", Some(("a".into(), format!("{}c", "b".repeat(63)).into())))]
fn statistics_follow_that_order(#[case] values: &str, #[case] expected: Option<(Vec<u8>, Vec<u8>)>) {
    let footer = footer(&sql(&format!("SELECT explode(array({values}))")));
    let statistics = footer.row_group(0).column(0).statistics().unwrap();
    let bounds = statistics.min_bytes_opt().zip(statistics.max_bytes_opt());
    assert_eq!(bounds.map(|(min, max)| (min.to_vec(), max.to_vec())), expected);
    assert_eq!(statistics.null_count_opt(), Some(1));
}

#[rstest]
#[case("'a' || repeat('é', 40)", format!("a{}", "é".repeat(31)).into(), format!("a{}ê", "é".repeat(30)).into())]
#[case("unhex('01' || repeat('FF', 80))", [&[1][..], &[0xFF; 63]].concat(), vec![2])]
fn long_bounds_of_a_page_are_shortened(#[case] value: &str, #[case] min: Vec<u8>, #[case] max: Vec<u8>) {
    let footer = footer(&sql(&format!("SELECT {value}")));
    let Some(ColumnIndexMetaData::BYTE_ARRAY(index)) = column_index(&footer, 0) else { panic!("no index") };
    assert_eq!(index.min_value(0).unwrap(), min);
    assert_eq!(index.max_value(0).unwrap(), max);
}

#[test]
fn row_groups_are_large_and_sorted_pages_say_so() {
    let session = session();
    session.set_conf("selex.batchSize", 5000).unwrap();
    let columns = ["id", "-id", "id % 77777", "if(id = 5, double('NaN'), 1)"];
    let footer = footer(&session.range(0, 300_000, 1).unwrap().select_expr(columns).unwrap());
    assert_eq!(footer.num_row_groups(), 2);
    assert!(footer.row_group(0).num_rows() >= 1 << 18);
    let orders: Vec<_> = (0..4).map(|column| column_index(&footer, column)?.get_boundary_order()).collect();
    let expected = [BoundaryOrder::ASCENDING, BoundaryOrder::DESCENDING, BoundaryOrder::UNORDERED].map(Some);
    assert_eq!(orders, [&expected[..], &[None]].concat());
}

#[test]
fn field_ids_are_written() {
    let field = |name: &str, data_type: &str, metadata: &str| {
        format!(r#"{{"name": "{name}", "type": {data_type}, "nullable": true, "metadata": {{{metadata}}}}}"#)
    };
    let structure = |fields: &[String]| format!(r#"{{"type": "struct", "fields": [{}]}}"#, fields.join(","));
    let inner = structure(&[field("b", r#""long""#, r#""PARQUET:field_id": "9""#), field("c", r#""long""#, "")]);
    let json = structure(&[field("a", &inner, r#""parquet.field.id": 7"#)]);
    let Ok(DataType::Struct(schema)) = DataType::from_json(&json) else { panic!("no schema") };

    let footer = footer(&session().from_values([vec![Value::Null]], schema).unwrap());
    let outer = &footer.file_metadata().schema().get_fields()[0];
    assert_eq!(outer.get_basic_info().id(), 7);
    assert_eq!(outer.get_fields()[0].get_basic_info().id(), 9);
    assert!(!outer.get_fields()[1].get_basic_info().has_id());
}

/// Values of each physical type, and nested ones, from a number `n` that may be NULL.
const SHAPES: [&str; 11] = [
    "n % 3 = 0",
    "int(n % 2000000000) - 500",
    "n * -7",
    "n / 3",
    "float(n)",
    "cast(n - 99 AS DECIMAL(30, 4))",
    "string(n)",
    "repeat('é', int(n % 50)) || n",
    "cast(string(n) AS BINARY)",
    "array_repeat(nullif(n, 1), int(n % 4))",
    "if(n % 5 = 0, NULL, named_struct('m', map(id, array(string(n), NULL)), 'n', n))",
];

/// How many distinct numbers a stretch of rows has. Zero stands for NULLs.
fn cardinality() -> impl Strategy<Value = u64> {
    prop::sample::select(vec![0_u64, 1, 3, 300, 2500, 1 << 30])
}

/// Checks the bounds of each page against its values, as the crate reads them by the offset index.
fn check_pages(path: &Path) {
    let footer = open(path).metadata().clone();
    let rows = footer.row_group(0).num_rows() as usize;
    let pages = footer.page_index().unwrap().offset_index(0, 0).unwrap().page_locations();
    let all = read(open(path));
    for (page, location) in pages.iter().enumerate() {
        let start = location.first_row_index as usize;
        let end = pages.get(page + 1).map_or(rows, |next| next.first_row_index as usize);
        let selection = RowSelection::from_consecutive_ranges(std::iter::once(start..end), rows);
        let batch = read(open(path).with_row_selection(selection));
        assert!(batch == all.slice(start, end - start));

        let values = || session().from_batch(batch.clone()).unwrap();
        let found =
            |expression: &str| values().select_expr([expression]).unwrap().values().unwrap().remove(0).remove(0);
        let index = column_index(&footer, 0).unwrap();
        if footer.file_metadata().schema_descr().column(0).max_def_level() > 1 {
            continue;
        }
        assert_eq!(found("count_if(v IS NULL)"), Value::Long(index.null_count(page).unwrap()));
        match (index, found("min(v)"), found("max(v)")) {
            (_, Value::Null, _) => assert!(index.is_null_page(page)),
            (ColumnIndexMetaData::INT64(index), Value::Long(min), Value::Long(max)) => {
                assert_eq!((index.min_value(page), index.max_value(page)), (Some(&min), Some(&max)));
            }
            (ColumnIndexMetaData::DOUBLE(index), Value::Double(min), Value::Double(max)) => {
                assert_eq!((index.min_value(page), index.max_value(page)), (Some(&min), Some(&max)));
            }
            (ColumnIndexMetaData::BYTE_ARRAY(index), Value::String(min), Value::String(max)) => {
                assert!(index.min_value(page).unwrap() <= min.as_bytes());
                assert!(index.max_value(page).unwrap() >= max.as_bytes());
            }
            _ => assert!(!index.is_null_page(page)),
        }
    }
}

#[test]
fn dictionaries_that_are_too_large_together_give_way_to_plain_pages() {
    let session = session();
    session.set_conf("selex.batchSize", 5000).unwrap();
    let frame = session.range(0, 150_000, 1).unwrap().select_expr(["id DIV 2 AS v"]).unwrap();
    let folder = Folder::new();
    frame.write().save(folder.path("t.parquet")).unwrap();
    assert!(read(open(&folder.path("t.parquet"))).columns() == one_batch(&frame).unwrap().columns());
    check_pages(&folder.path("t.parquet"));
}

#[test]
fn variants_with_their_keys_in_javas_order_are_read() {
    // {"😀": 1, "～": 2}, where the emoji comes first in UTF-16 and last in UTF-8.
    let metadata = [&[1, 2, 0, 4, 7], "😀～".as_bytes()].concat();
    let value = vec![2, 2, 0, 1, 0, 2, 4, 12, 1, 12, 2];
    let columns = [("value", &value), ("metadata", &metadata)].map(|(name, bytes)| {
        (name, std::sync::Arc::new(arrow_array::BinaryArray::from_vec(vec![bytes])) as arrow_array::ArrayRef)
    });
    let parts = arrow_array::StructArray::from(RecordBatch::try_from_iter(columns).unwrap());
    let schema = one_batch(&sql("SELECT parse_json('1') AS v")).unwrap().schema();
    let arrow_schema::DataType::Struct(fields) = schema.field(0).data_type() else { panic!("no struct") };
    let ordered = fields.iter().map(|field| parts.column_by_name(field.name()).unwrap().clone()).collect();
    let variants = arrow_array::StructArray::new(fields.clone(), ordered, None);
    let from_arrow = session().from_batch(RecordBatch::try_new(schema, vec![std::sync::Arc::new(variants)]).unwrap());
    let from_values = session().from_values([vec![Value::Variant { value, metadata }]], "v VARIANT");
    for frame in [from_arrow, from_values] {
        let found = frame.unwrap().select_expr(["to_json(v)", "variant_get(v, '$.😀')", "variant_get(v, '$.～')"]);
        assert_eq!(shown(&found.unwrap()).unwrap(), r#"{"😀":1,"～":2}, 1, 2"#);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 30, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_parquet_crate_reads_what_was_written(
        shape in prop::sample::select(&SHAPES[..]),
        cardinalities in [cardinality(), cardinality(), cardinality()],
        stretch in prop_oneof![1..50_i64, 4000..18_000_i64],
        batch_size in prop::sample::select(vec![700, 4500, 32_768]),
        codec in prop::sample::select(vec!["none", "snappy", "zstd", "lz4"]),
    ) {
        let session = session();
        session.set_conf("selex.batchSize", batch_size).unwrap();
        let [first, second, third] = cardinalities;
        let cardinality = format!("nullif(array({first}, {second}, {third})[int(id DIV {stretch})], 0)");
        let number = format!("if(id % 11 = 5, NULL, id * 7919 % {cardinality}) AS n");
        let numbers = session.range(0, 3 * stretch, 1).unwrap().select_expr(["id", &number]).unwrap();
        let frame = numbers.select_expr([format!("{shape} AS v")]).unwrap();
        let folder = Folder::new();
        let path = folder.path("t.parquet");
        frame.write().option("compression", codec).save(&path).unwrap();

        let back = session.from_batch(read(open(&path))).unwrap();
        prop_assert!(back.values().unwrap() == frame.values().unwrap());
        check_pages(&path);
    }
}
