//! Parquet and Arrow files that other tools wrote, or that are damaged.

use std::path::PathBuf;
use std::sync::Arc;

use arrow_array::types::Int32Type;
use arrow_array::{
    ArrayRef, Decimal128Array, DictionaryArray, DurationMillisecondArray, Float64Array, Int32Array, Int64Array,
    NullArray, RecordBatch, StringArray, StructArray, TimestampMillisecondArray, TimestampNanosecondArray,
};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::data_type::{ByteArray, ByteArrayType, FixedLenByteArrayType};
use parquet::file::metadata::{
    ColumnChunkMetaDataBuilder, KeyValue, ParquetMetaData, ParquetMetaDataReader, ParquetMetaDataWriter,
};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use rstest::rstest;
use selex::condition::{CANNOT_MERGE_SCHEMAS, FAILED_READ_FILE, NOT_IMPLEMENTED};
use selex_tests::{session, shown};

use super::{Folder, assert_fails, described, read, reader};

/// A file whose second column is renamed in its bytes, as selex writes no two columns of one name.
fn with_second_name(folder: &Folder, file: &str, name: &str) -> PathBuf {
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

fn batch_of(columns: Vec<(&str, ArrayRef)>) -> RecordBatch {
    RecordBatch::try_from_iter_with_nullable(columns.into_iter().map(|(name, column)| (name, column, true))).unwrap()
}

/// A file as the `parquet` crate writes it, with its Arrow schema in the footer.
fn parquet_of(batch: &RecordBatch) -> Vec<u8> {
    let properties = WriterProperties::builder().set_compression(Compression::BROTLI(Default::default())).build();
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties)).unwrap();
    writer.write(batch).unwrap();
    writer.into_inner().unwrap()
}

fn stream_of(batch: &RecordBatch) -> Vec<u8> {
    let mut writer = arrow_ipc::writer::StreamWriter::try_new(Vec::new(), &batch.schema()).unwrap();
    writer.write(batch).unwrap();
    writer.into_inner().unwrap()
}

/// A file of one row, whose leaves all hold bytes and are required.
fn parquet_of_bytes(message: &str, values: &[&[u8]], notes: Vec<KeyValue>) -> Vec<u8> {
    let schema = Arc::new(parse_message_type(message).unwrap());
    let properties = WriterProperties::builder().set_key_value_metadata(Some(notes)).build();
    let mut writer = SerializedFileWriter::new(Vec::new(), schema, Arc::new(properties)).unwrap();
    let mut group = writer.next_row_group().unwrap();
    for value in values {
        let mut column = group.next_column().unwrap().unwrap();
        let bytes = ByteArray::from(value.to_vec());
        if value.len() == 12 {
            column.typed::<FixedLenByteArrayType>().write_batch(&[bytes.into()], None, None).unwrap();
        } else {
            column.typed::<ByteArrayType>().write_batch(&[bytes], None, None).unwrap();
        }
        column.close().unwrap();
    }
    group.close().unwrap();
    writer.into_inner().unwrap()
}

/// The file `bytes` with another footer after its own.
fn with_footer(mut bytes: Vec<u8>, change: impl FnOnce(ParquetMetaData) -> ParquetMetaData) -> Vec<u8> {
    let folder = Folder::new();
    let file = std::fs::File::open(folder.file("t", &bytes)).unwrap();
    let footer = change(ParquetMetaDataReader::new().parse_and_finish(&file).unwrap());
    ParquetMetaDataWriter::new(&mut bytes, &footer).finish().unwrap();
    bytes
}

fn change_first_column(
    footer: ParquetMetaData,
    change: impl FnOnce(ColumnChunkMetaDataBuilder) -> ColumnChunkMetaDataBuilder,
) -> ParquetMetaData {
    let mut builder = footer.into_builder();
    let mut groups = builder.take_row_groups();
    let column = &mut groups[0].columns_mut()[0];
    *column = change(column.clone().into_builder()).build().unwrap();
    builder.set_row_groups(groups).build()
}

#[test]
fn parquets_annotations_decide_the_types() {
    let message = "message m { required binary e (ENUM); required group s {
        required fixed_len_byte_array(12) i (INTERVAL);
        required group v (VARIANT) { required binary metadata; required binary value; } } }";
    let interval = [14_u32, 3, 1500].map(u32::to_le_bytes).concat();
    let damaged_note = KeyValue::new("ARROW:schema".to_owned(), "not a schema".to_owned());
    let bytes = parquet_of_bytes(message, &[b"red", &interval, &[1, 0, 0], &[12, 7]], vec![damaged_note]);
    let folder = Folder::new();
    let frame = reader("").load(folder.file("t.parquet", bytes)).unwrap();
    assert_eq!(frame.schema().to_ddl(), "e STRING,s STRUCT<i: INTERVAL, v: VARIANT>");
    assert_eq!(shown(&frame).unwrap(), "red, {1 years 2 months 3 days 1.5 seconds, 7}");
}

#[test]
fn the_stored_arrow_schema_gives_only_the_meaning_of_bare_integers() {
    let prices = Decimal128Array::from(vec![150]).with_precision_and_scale(20, 2).unwrap();
    let prices = DictionaryArray::<Int32Type>::new(vec![0].into(), Arc::new(prices));
    let batch = batch_of(vec![("p", Arc::new(prices)), ("d", Arc::new(DurationMillisecondArray::from(vec![1000])))]);
    let expected = "p, d: 1.50, INTERVAL '0 00:00:01' DAY TO SECOND";
    assert_eq!(read(reader(""), "t.parquet", parquet_of(&batch)).unwrap(), expected);
}

#[test]
fn a_dictionary_at_offset_zero_is_none() {
    let batch = batch_of(vec![("b", Arc::new(arrow_array::BooleanArray::from(vec![true, false])))]);
    let bytes = with_footer(parquet_of(&batch), |footer| {
        change_first_column(footer, |column| column.set_dictionary_page_offset(Some(0)))
    });
    assert_eq!(read(reader(""), "t.parquet", bytes).unwrap(), "b: true; false");
}

#[test]
fn a_writers_own_field_in_the_footer_is_skipped() {
    let mut bytes = with_footer(parquet_of(&batch_of(vec![("n", Arc::new(Int32Array::from(vec![7])))])), |footer| {
        change_first_column(footer, |column| column.set_bloom_filter_length(Some(0x7654321)))
    });
    // In Thrift, that length is an integer of four bytes. It becomes a list of three bytes.
    let field = bytes.windows(4).rposition(|window| window == [0xC2, 0x8C, 0xAA, 0x76]).unwrap() - 1;
    bytes[field] = bytes[field] & 0xF0 | 9;
    bytes[field + 1..field + 5].copy_from_slice(&[0x33, 0, 0x1D, 0x1D]);
    assert_eq!(read(reader(""), "t.parquet", bytes).unwrap(), "n: 7");
}

#[test]
fn row_groups_count_and_not_the_total_in_the_footer() {
    let mut bytes = parquet_of(&batch_of(vec![("n", Arc::new(Int32Array::from(vec![1, 2, 3])))]));
    // In Thrift, the total of 3 rows stands just before the list of one row group.
    let total = bytes.windows(4).rposition(|window| window == [0x16, 6, 0x19, 0x1C]).unwrap();
    bytes[total + 1] = 0;
    assert_eq!(read(reader(""), "t.parquet", bytes).unwrap(), "n: 1; 2; 3");
}

#[rstest]
fn nanoseconds_are_cut_only_when_asked(#[values(parquet_of, stream_of)] write: fn(&RecordBatch) -> Vec<u8>) {
    let times = |nanoseconds| batch_of(vec![("t", Arc::new(TimestampNanosecondArray::from(vec![nanoseconds])))]);
    assert_eq!(read(reader(""), "t", write(&times(5000))).unwrap(), "t: 1970-01-01 00:00:00.000005");
    assert_fails(read(reader(""), "t", write(&times(5001))), &["`t`", "truncateNanoseconds"]);
    let nested = batch_of(vec![("s", Arc::new(StructArray::from(times(5001))))]);
    assert_fails(read(reader(""), "t", write(&nested)), &["`s`", "truncateNanoseconds"]);
    let cut = read(reader("truncateNanoseconds=true"), "t", write(&times(5001)));
    assert_eq!(cut.unwrap(), "t: 1970-01-01 00:00:00.000005");
    assert_eq!(read(reader("").schema("t BIGINT"), "t", write(&times(5001))).unwrap(), "t: 5001");
}

#[rstest]
#[case("DATE'2020-01-02'", "TIMESTAMP_NTZ", Some("2020-01-02 00:00:00"))]
#[case("DATE'2020-01-02'", "INT", Some("18263"))]
#[case("'s'", "BINARY", Some("[73]"))]
#[case("1Y", "DECIMAL(12,2)", Some("1.00"))]
#[case("1S", "DOUBLE", Some("1.0"))]
#[case("1", "TINYINT", Some("1"))]
#[case("300", "TINYINT", None)]
#[case("1L", "DOUBLE", None)]
#[case("DATE'2020-01-02'", "TIMESTAMP", None)]
fn a_given_schema_may_ask_for_another_type(#[case] value: &str, #[case] wanted: &str, #[case] expected: Option<&str>) {
    let folder = Folder::new();
    session().sql(&format!("SELECT {value} AS c")).unwrap().write().save(folder.path("t.parquet")).unwrap();
    let found = shown(&reader("").schema(format!("c {wanted}")).load(folder.path("t.parquet")).unwrap());
    match expected {
        Some(expected) => assert_eq!(found.unwrap(), expected),
        None => assert!(found.unwrap_err().is(FAILED_READ_FILE::PARQUET_COLUMN_DATA_TYPE_MISMATCH)),
    }
}

#[test]
fn milliseconds_are_read_as_their_stored_integer() {
    let times = batch_of(vec![("t", Arc::new(TimestampMillisecondArray::from(vec![1500])))]);
    assert_eq!(read(reader("").schema("t BIGINT"), "t", parquet_of(&times)).unwrap(), "t: 1500");
}

#[rstest]
#[case("1", "DATE'2020-01-02'", None)]
#[case("DATE'2020-01-02'", "1", None)]
#[case("array(1L)", "array(TIMESTAMP'2020-01-02')", None)]
#[case("INTERVAL 1 DAY", "5L", None)]
#[case("int(NULL)", "DATE'2020-01-02'", Some("NULL; 2020-01-02"))]
#[case("INTERVAL 1 YEAR", "INTERVAL 5 MONTH", Some("INTERVAL '1-0' YEAR TO MONTH; INTERVAL '0-5' YEAR TO MONTH"))]
fn an_appended_value_is_never_read_as_another(
    #[case] first: &str,
    #[case] second: &str,
    #[case] expected: Option<&str>,
) {
    let folder = Folder::new();
    for value in [first, second] {
        let frame = session().sql(&format!("SELECT {value} AS c")).unwrap();
        frame.write().mode("append").parquet(folder.path("t")).unwrap();
    }
    let found = reader("").load(folder.path("t"));
    match expected {
        Some(expected) => assert_eq!(shown(&found.unwrap()).unwrap(), expected),
        None => assert!(found.unwrap_err().is(CANNOT_MERGE_SCHEMAS)),
    }
}

#[test]
fn a_folder_has_the_columns_of_all_its_files() {
    let decimal =
        |precision| Arc::new(Decimal128Array::from(vec![150]).with_precision_and_scale(precision, 2).unwrap());
    let text = || Arc::new(StringArray::from(vec!["x"]));
    let first = batch_of(vec![
        ("none", Arc::new(NullArray::new(1))),
        ("guessed", Arc::new(Float64Array::from(vec![None]))),
        ("price", decimal(5)),
        ("n", Arc::new(Int32Array::from(vec![1]))),
    ]);
    let second = batch_of(vec![
        ("none", text()),
        ("guessed", text()),
        ("price", decimal(12)),
        ("n", Arc::new(Int64Array::from(vec![2]))),
        ("added", text()),
    ]);
    let folder = Folder::new();
    folder.file("1.parquet", parquet_of(&first));
    folder.file("2.parquet", parquet_of(&second));
    let frame = reader("").load(folder.path("")).unwrap();
    assert_eq!(frame.schema().to_ddl(), "none STRING,guessed STRING,price DECIMAL(12,2),n BIGINT,added STRING");
    assert_eq!(shown(&frame).unwrap(), "NULL, NULL, 1.50, 1, NULL; x, x, 1.50, 2, x");
    assert_eq!(reader("mergeSchema=false").load(folder.path("")).unwrap().columns().len(), 4);
    let error = reader("mergeSchema=true").load(folder.path("")).unwrap_err();
    assert!(error.is(CANNOT_MERGE_SCHEMAS) && error.message().contains("`n`"), "{error}");
}

#[test]
fn an_arrow_stream_must_end_where_its_file_does() {
    let whole = stream_of(&batch_of(vec![("n", Arc::new(Int32Array::from(vec![1])))]));
    let unmarked = &whole[..whole.len() - 8];
    assert_fails(read(reader(""), "t.arrows", unmarked), &["cut off", "requireEndMarker"]);
    assert_eq!(read(reader("requireEndMarker=false"), "t.arrows", unmarked).unwrap(), "n: 1");
    assert_fails(read(reader(""), "t.arrows", whole.repeat(2)), &["more data follows"]);
}

#[test]
fn a_big_endian_stream_is_refused() {
    // A flatbuffer of a message whose header is a schema with no fields, and with the endianness 1.
    let words: [u16; 28] = [16, 0, 10, 12, 8, 10, 4, 0, 12, 0, 16, 0, 4, 1, 8, 12, 8, 4, 8, 0, 8, 0, 1, 0, 0, 0, 0, 0];
    let message: Vec<u8> = words.into_iter().flat_map(u16::to_le_bytes).collect();
    let stream = [&[0xFF; 4][..], &(message.len() as u32).to_le_bytes(), &message].concat();
    let error = read(reader(""), "t.arrows", stream).unwrap_err();
    assert!(error.is(NOT_IMPLEMENTED), "{error}");
}
