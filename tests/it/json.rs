//! JSON: round trips, agreement with serde_json, expanding columns, and independence of a row from its neighbours.

use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, StringArray};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rstest::rstest;
use selex::{DataFrame, DataType, Field, JsonExpansion, Projection, Session, StructType, Value};
use selex_tests::{session, shown, shown_batch};
use serde_json::{Value as Json, json};

fn batch_of(texts: &[impl AsRef<str>]) -> RecordBatch {
    RecordBatch::try_from_iter([("j", Arc::new(StringArray::from_iter_values(texts)) as ArrayRef)]).unwrap()
}

fn documents(texts: &[impl AsRef<str>]) -> DataFrame {
    session().from_batch(batch_of(texts)).unwrap()
}

fn any_json(keys: &'static str) -> impl Strategy<Value = Json> {
    let scalar = prop_oneof![
        Just(Json::Null),
        any::<bool>().prop_map(Json::from),
        prop_oneof![any::<i64>(), -9..99_i64].prop_map(Json::from),
        (-999..9999, 1..4).prop_map(|(digits, scale)| json!((f64::from(digits) + 0.5) / f64::from(1 << scale))),
        "(?s).{0,40}|[a-z]{0,3}".prop_map(Json::from),
    ];
    scalar.prop_recursive(4, 24, 4, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Json::from),
            prop::collection::vec((keys, inner), 0..4).prop_map(Json::from_iter),
        ]
    })
}

/// Objects over a few keys, so that they resemble one another; some have repeated keys, and some are damaged.
fn messy_document() -> impl Strategy<Value = String> {
    let member = ("[abc]", any_json("[abc]")).prop_map(|(key, value)| format!("\"{key}\":{value}"));
    let damage = prop::option::weighted(0.3, (any::<prop::sample::Index>(), "[\\[\\]{},:\"x0 \\\\]?"));
    (prop::collection::vec(member, 0..4), damage).prop_map(|(members, damage)| {
        let mut text = format!("{{{}}}", members.join(","));
        if let Some((place, patch)) = damage {
            let start = text.floor_char_boundary(place.index(text.len()));
            text.replace_range(start..text.ceil_char_boundary(start + 1), &patch);
        }
        text
    })
}

fn any_type() -> impl Strategy<Value = DataType> {
    use DataType::*;
    let scalars =
        vec![Boolean, Byte, Int, Long, Float, Double, DataType::decimal(20, 9), DataType::STRING, Binary, Date];
    prop::sample::select([scalars, vec![Timestamp, TimestampNtz]].concat()).prop_recursive(3, 12, 3, |inner| {
        prop_oneof![
            inner.clone().prop_map(|element| DataType::array(element, true)),
            inner.clone().prop_map(|value| DataType::map(DataType::STRING, value, true)),
            prop::collection::btree_map("[a-c é\"]{1,40}", inner, 1..4).prop_map(|fields| {
                DataType::structure(fields.into_iter().map(|(name, data_type)| Field::new(name, data_type, true)))
            }),
        ]
    })
}

fn value_of(data_type: &DataType) -> BoxedStrategy<Value> {
    let millis = || (-60_000_000_000_000..250_000_000_000_000_i64).prop_map(|millis| millis * 1000);
    let value = match data_type.clone() {
        DataType::Boolean => any::<bool>().prop_map(Value::Boolean).boxed(),
        DataType::Byte => any::<i8>().prop_map(Value::Byte).boxed(),
        DataType::Int => any::<i32>().prop_map(Value::Int).boxed(),
        DataType::Long => any::<i64>().prop_map(Value::Long).boxed(),
        DataType::Float => any::<f32>().prop_map(Value::Float).boxed(),
        DataType::Double => prop_oneof![any::<f64>(), -1e6..1e6].prop_map(Value::Double).boxed(),
        DataType::Decimal(digits) => any::<i64>().prop_map(move |value| Value::Decimal(value.into(), digits)).boxed(),
        DataType::Binary => any::<Vec<u8>>().prop_map(Value::Binary).boxed(),
        DataType::Date => (-700_000..2_900_000).prop_map(Value::Date).boxed(),
        DataType::Timestamp => millis().prop_map(Value::Timestamp).boxed(),
        DataType::TimestampNtz => millis().prop_map(Value::TimestampNtz).boxed(),
        DataType::Array(of) => prop::collection::vec(value_of(&of.element), 0..4).prop_map(Value::Array).boxed(),
        DataType::Map(of) => prop::collection::btree_map("(?s).{0,4}", value_of(&of.value), 0..3)
            .prop_map(|entries| Value::Map(entries.into_iter().map(|(key, value)| (key.into(), value)).collect()))
            .boxed(),
        DataType::Struct(fields) => {
            Vec::from_iter(fields.iter().map(|field| value_of(&field.data_type))).prop_map(Value::Struct).boxed()
        }
        _ => "(?s).{0,40}".prop_map(Value::String).boxed(),
    };
    prop_oneof![1 => Just(Value::Null), 7 => value].boxed()
}

const SCHEMA: &str =
    "a STRUCT<a: BIGINT, b: STRING, c: ARRAY<BIGINT>>, b MAP<STRING, STRING>, c ARRAY<STRUCT<a: DOUBLE>>";

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Default::default() })]

    #[test]
    fn from_json_undoes_to_json(
        (data_type, values) in any_type().prop_flat_map(|of| (Just(of.clone()), prop::collection::vec(value_of(&of), 1..12))),
    ) {
        let (schema, rows) = (StructType::new().add("x", data_type, true), Vec::from_iter(values.into_iter().map(|x| vec![x])));
        let frame = session().from_values(rows.clone(), schema.clone()).unwrap();
        let again = frame.select_expr([format!("from_json(to_json(struct(x)), '{}').x", schema.to_ddl())]).unwrap();
        prop_assert_eq!(again.values().unwrap(), rows);
    }

    #[test]
    fn the_scanner_agrees_with_serde_json(values in prop::collection::vec(any_json("(?s).{0,5}"), 1..12), pretty: bool) {
        let text = |value| if pretty { format!("{:#}", json!({"v": [value]})) } else { json!({"v": [value]}).to_string() };
        let frame = documents(&Vec::from_iter(values.iter().map(text)));
        let copies = ["get_json_object(j, '$.v')", "from_json(j, 'v STRING').v", "to_json(parse_json(j):v)"];
        for (row, value) in frame.select_expr(copies).unwrap().texts().unwrap().into_iter().zip(&values) {
            for copy in row {
                prop_assert_eq!(serde_json::from_str::<Json>(&copy.unwrap()).unwrap(), json!([value]));
            }
        }
    }

    #[test]
    fn doubles_are_rounded_correctly(texts in prop::collection::vec("-?[1-9][0-9]{0,11}\\.[0-9]{1,12}|0\\.[0-9]{1,18}", 200)) {
        let read = documents(&[format!("[{}]", texts.join(","))]).select_expr(["from_json(j, 'ARRAY<DOUBLE>')"]).unwrap();
        let expected = texts.iter().map(|text| Value::Double(text.parse().unwrap()));
        prop_assert_eq!(read.values().unwrap(), [[Value::Array(expected.collect())]]);
    }

    /// Readers learn from earlier rows, share passes and skip unused fields. None of that may show.
    #[test]
    fn a_row_is_read_the_same_alone_and_in_company(texts in prop::collection::vec(messy_document(), 1..16)) {
        let items = [
            format!("from_json(j, '{SCHEMA}').a.b"),
            format!("from_json(j, '{SCHEMA}').c"),
            "from_json(j, 'a BIGINT, b STRING, _corrupt_record STRING')".to_owned(),
            "get_json_object(j, '$.a.b')".to_owned(),
            "get_json_object(j, '$.b[1]')".to_owned(),
            "get_json_object(j, '$.c[*].a')".to_owned(),
        ];
        let plain = || Projection::builder("j STRING").conf("selex.rewrites", false).conf("selex.fastPaths", false).compile(&items).unwrap();
        let alone = Vec::from_iter(texts.iter().map(|text| shown_batch(&plain().evaluate(&batch_of(&[text])).unwrap())));
        let (projection, batch) = (Projection::compile("j STRING", &items).unwrap(), batch_of(&texts));
        for _ in 0..3 {
            prop_assert_eq!(shown_batch(&projection.evaluate(&batch).unwrap()), alone.join("; "));
        }
    }

    #[test]
    fn inference_agrees_with_schema_of_json(objects in prop::collection::vec(any_json("[abc]"), 1..12)) {
        let texts = Vec::from_iter(objects.iter().chain(&objects).map(|value| json!({"v": value, "w": 1}).to_string()));
        let all = selex::call_function("schema_of_json", [selex::lit(format!("[{}]", texts.join(",")))]);
        let expected = shown(&documents(&[""]).select([all]).unwrap()).unwrap();
        let read = session().read().json_texts(&documents(&texts)).unwrap();
        prop_assert_eq!(format!("ARRAY<{}>", DataType::from(read.schema())), expected);
    }

    #[test]
    fn errors_keeps_every_row_and_lists_those_that_would_raise(texts in prop::collection::vec(messy_document(), 1..8)) {
        let schemas = vec![("j".to_owned(), selex::Schema::parse("a BIGINT, b STRING").unwrap().spark.into())];
        let mut strict = JsonExpansion::new();
strict.schemas = schemas;
        let raises = |text| documents(&[text]).from_json_with(["j"], &strict).unwrap().collect().is_err();
        let listed = documents(&texts).from_json_with(["j"], &strict.clone().errors("e"));
        let failed: Vec<Vec<Value>> = listed.unwrap().select_expr(["size(e) > 0"]).unwrap().values().unwrap();
        prop_assert_eq!(failed, Vec::from_iter(texts.iter().map(|text| vec![Value::Boolean(raises(text))])));
    }
}

#[rstest]
#[case(&[r#"{"b": 1}"#, " ", "null", r#"{"a": [true], "b": 2.5}"#], "a ARRAY<BOOLEAN>,b DOUBLE", "NULL, 1.0; NULL, NULL; NULL, NULL; [true], 2.5")]
#[case(&[r#"{"a": 1}"#, r#"{"A": "x"}"#], "A STRING,a BIGINT", "NULL, 1; x, NULL")]
#[case(&[r#"{"a.b": 1, "e": {}}"#], "`a.b` BIGINT,e MAP<STRING, STRING>", "1, {}")]
#[case(&[r#"{"a": 1}"#, r#"{"a": {"b": 2}}"#], "a STRING", r#"1; {"b": 2}"#)]
#[case(&["[1]", "[]", "null"], "j ARRAY<BIGINT>", "[1]; []; NULL")]
#[case(&["1", "99999999999999999999"], "j DECIMAL(20,0)", "1; 99999999999999999999")]
#[case(&[""], "j STRING", "NULL")]
#[case(&[r#"{"a": 1}"#, r#"{"a": ""}"#], "a STRING", "1; ")]
#[case(&[r#"{"": 1}"#], "`` BIGINT", "1")]
#[case(&[r#"{"a": 12345678.90}"#, r#"{"a": "n/a"}"#], "a STRING", "12345678.90; n/a")]
fn a_column_is_expanded(#[case] texts: &[&str], #[case] schema: &str, #[case] rows: &str) {
    let expanded = documents(texts).from_json(["j"]).unwrap();
    assert_eq!((expanded.schema().to_ddl(), shown(&expanded).unwrap()), (schema.to_owned(), rows.to_owned()));
}

#[rstest]
fn text_that_would_be_lost_is_an_error_at_its_row(
    #[values("oops", r#"{"a": 1"#, r#"{"a": 1} {"a": 2}"#, "[1]", "5")] bad: &str,
) {
    let frame = documents(&[r#"{"a": 1}"#, r#"{"a": 2}"#, bad]);
    let error = frame.from_json(["j"]).and_then(|expanded| expanded.collect()).unwrap_err();
    assert!(error.condition().starts_with("MALFORMED_RECORD_IN_PARSING"), "{error}");
    assert_eq!((error.row(), error.value()), (Some(2), Some(bad)));
}

#[test]
fn fields_that_only_later_steps_use_are_read() {
    let texts = [
        r#"{"a": {"a": 1, "b": "x"}, "c": [{"a": 2}]}"#,
        r#"{"a": {"a": 0}}"#,
        r#"{"a": {"b": "y", "a": 3}, "b": {"k""#,
    ];
    let parsed = documents(&texts).select_expr([format!("from_json(j, '{SCHEMA}') p")]).unwrap();
    let picked = parsed.filter("p.a.a > 0").unwrap().select_expr(["upper(p.a.b)", "p.c"]).unwrap();
    assert_eq!(shown(&picked).unwrap(), "X, [{2.0}]; Y, NULL");
}

/// Reading a batch checks its variants with parquet-variant.
#[rstest]
fn a_parsed_variant_is_valid_at_every_width(#[values(0, 1, 255, 256, 9000)] count: usize) {
    let members = (0..count).map(|at| (format!("k{at:05}"), json!([at * at * at, "é".repeat(at % 40), 0.5])));
    let document = json!({"a": Json::from_iter(members), "b": vec![true; count]});
    let parsed = selex_tests::one_batch(&documents(&[document.to_string()]).select_expr(["parse_json(j) v"]).unwrap());
    let again = session().from_batch(parsed.unwrap()).unwrap().select_expr(["to_json(v)"]).unwrap();
    assert_eq!(shown(&again).unwrap(), document.to_string());
}

#[rstest]
#[case("a TINYINT", "200")]
#[case("a TIMESTAMP", "1700000000000000")]
#[case("a INTERVAL", r#""junk""#)]
fn a_value_that_its_type_would_change_is_an_error(#[case] schema: &str, #[case] value: &str) {
    let schemas = vec![("j".to_owned(), selex::Schema::parse(schema).unwrap().spark.into())];
    let mut how = JsonExpansion::new();
    how.schemas = schemas;
    let error =
        documents(&[format!(r#"{{"a": {value}}}"#)]).from_json_with(["j"], &how).unwrap().collect().unwrap_err();
    assert!(error.condition().starts_with("MALFORMED_RECORD_IN_PARSING"), "{error}");
}

#[rstest]
#[case(&["[1]", "404 Not Found"], "ARRAY<BIGINT>")]
#[case(&[r#"{"a": 1}"#, r#"{"a": "x", "z": 1}{"a": 3}"#], "STRUCT<a: BIGINT>")]
fn a_document_that_text_follows_changes_no_type(#[case] texts: &[&str], #[case] expected: &str) {
    assert_eq!(documents(texts).infer_json_schema("j").unwrap().to_string(), expected);
}

#[test]
fn the_errors_need_a_name_of_their_own() {
    let how = JsonExpansion::new().errors("e");
    let error = documents(&[r#"{"e": 1}"#]).from_json_with(["j"], &how).unwrap_err();
    assert_eq!(error.condition(), "COLUMN_ALREADY_EXISTS");
    let error = Projection::builder("a INT").output_schema("e INT").errors("e").compile(["a"]).unwrap_err();
    assert_eq!(error.condition(), "COLUMN_ALREADY_EXISTS");
}

#[test]
fn prefixes_keep_columns_apart() {
    let frame = session().sql(r#"SELECT '{"a": 1}' x, 0 n, '{"a": 2}' y"#).unwrap();
    assert_eq!(frame.from_json(["x", "y"]).unwrap().columns(), ["a", "n", "a"]);
    let prefixed = frame.from_json_with(["y", "x"], &JsonExpansion::new().prefix(true)).unwrap();
    assert_eq!(prefixed.columns(), ["x_a", "n", "y_a"]);
}

#[rstest]
#[case(r#"named_struct('n', 1, 'p', '{"x": 2}')"#, &["j.p"], "j STRUCT<n: INT, p: STRUCT<x: BIGINT>>", "{1, {2}}")]
#[case(r#"array('{"x": 1}', NULL, '{"y": 2}')"#, &["j"], "j ARRAY<STRUCT<x: BIGINT, y: BIGINT>>", "[{1, NULL}, NULL, {NULL, 2}]")]
#[case("array(named_struct('p', array('[1]')), NULL)", &["j.p"], "j ARRAY<STRUCT<p: ARRAY<ARRAY<BIGINT>>>>", "[{[[1]]}, NULL]")]
#[case("to_json(named_struct('n', 1, 'p', to_json(map('x', 2))))", &["j", "j.p"], "n BIGINT,p STRUCT<x: BIGINT>", "1, {2}")]
#[case("to_json(named_struct('n', 1, 'p', to_json(map('x', 2))))", &["j", "p"], "n BIGINT,x BIGINT", "1, 2")]
fn text_is_expanded_at_any_depth(
    #[case] value: &str,
    #[case] paths: &[&str],
    #[case] schema: &str,
    #[case] rows: &str,
) {
    let frame = session().sql(&format!("SELECT {value} AS j")).unwrap();
    let listed = frame.from_json_with(paths, &JsonExpansion::new().errors("e")).unwrap();
    for expanded in [frame.from_json(paths).unwrap(), listed.filter("size(e) = 0").unwrap().drop(["e"]).unwrap()] {
        assert_eq!(expanded.schema().as_nullable().to_ddl(), schema);
        assert_eq!(shown(&expanded).unwrap(), rows);
    }
}

#[test]
fn errors_keep_the_text_and_the_fields_that_fit() {
    let texts = [r#"{"a": "x", "d": "31/12/2024"}"#, r#"{"a": 1, "d": "#, r#"{"a": 2}"#];
    let schema = selex::Schema::parse("a INT, d DATE").unwrap().spark.into();
    let how = JsonExpansion::new().errors("e").schema("j", schema).option("dateFormat", "dd/MM/yyyy");
    let parsed = documents(&texts).from_json_with(["j"], &how).unwrap();
    assert_eq!(
        shown(&parsed.select_expr(["a", "d", "e.column", "e.value"]).unwrap()).unwrap(),
        format!("NULL, 2024-12-31, [j], [{}]; NULL, NULL, [j], [{}]; 2, NULL, [], []", texts[0], texts[1])
    );
}

#[test]
fn bad_text_in_an_array_names_its_path_and_row() {
    let frame = documents(&["1", "oops"]).select_expr(["array(struct('2' p), struct(j p)) a"]).unwrap();
    let error = frame.from_json(["a.p"]).unwrap_err();
    assert_eq!((error.column(), error.row()), (Some("a.p"), Some(1)));
    let listed = frame.from_json_with(["a.p"], &JsonExpansion::new().errors("e")).unwrap();
    let cells = listed.select_expr(["a.p", "e.column", "e.value"]).unwrap();
    assert_eq!(shown(&cells).unwrap(), "[2, 1], [], []; [2, NULL], [a.p], [oops]");
}

#[test]
fn each_bad_text_in_a_struct_is_listed_once() {
    let frame = documents(&["oops", "1"]).select_expr(["if(j = '', NULL, struct(j p, j q, 0 n)) s"]).unwrap();
    let listed = frame.from_json_with(["s.p", "s.q"], &JsonExpansion::new().errors("e")).unwrap();
    let cells = listed.select_expr(["s", "e.column"]).unwrap();
    assert_eq!(shown(&cells).unwrap(), "{NULL, NULL, 0}, [s.p, s.q]; {1, 1, 0}, []");
}

fn in_small_strips(texts: &str) -> DataFrame {
    let session = session();
    session.set_conf("selex.batchSize", 100).unwrap();
    session.range(0, 12_000, 1).unwrap().select_expr([format!("{texts} AS j")]).unwrap()
}

#[test]
fn a_key_that_only_the_last_row_has_is_kept() {
    let frame = in_small_strips(r#"if(id = 11999, '{"a": 0.5, "last": true}', '{"a": ' || id || '}')"#);
    assert_eq!(frame.infer_json_schema("j").unwrap().to_string(), "STRUCT<a: DOUBLE, last: BOOLEAN>");
}

/// Each case is 12,000 documents, in which `#` stands for the value of the expression.
#[rstest]
#[case::ids(r#"{"m": {"u#": 1}}"#, "id", "STRUCT<m: MAP<STRING, BIGINT>>")]
#[case::ids_that_recur(r#"{"m": {"u#": 1}}"#, "id % 1200", "STRUCT<m: MAP<STRING, BIGINT>>")]
#[case::rare_names(r#"{"m": {"u#": 1}}"#, "if(id < 50, id, 0)", "STRUCT<m: MAP<STRING, BIGINT>>")]
#[case::dates(
    r##"{"m": [{"#": {"n": 0.5}}]}"##,
    "date_from_unix_date(int(id % 9))",
    "STRUCT<m: ARRAY<MAP<STRING, STRUCT<n: DOUBLE>>>>"
)]
#[case::paths(r#"{"m": {"src/#": {"lib/#": true}}}"#, "id % 20", "STRUCT<m: MAP<STRING, MAP<STRING, BOOLEAN>>>")]
#[case::names_in_a_map(
    r#"{"m": {"src/#": {"on": {"name#": 1}}}}"#,
    "id % 40",
    "STRUCT<m: MAP<STRING, STRUCT<on: MAP<STRING, BIGINT>>>>"
)]
#[case::at_the_top(r#"{"u#": [1]}"#, "id", "MAP<STRING, ARRAY<BIGINT>>")]
#[case::few_dates(r##"{"m": {"#": 1}}"##, "2023 + id % 2", "STRUCT<m: STRUCT<`2023`: BIGINT, `2024`: BIGINT>>")]
#[case::large_integer_and_fraction("[#]", "if(id = 9000, '9007199254740993', '1.5')", "ARRAY<DECIMAL(17,1)>")]
#[case::late_scale("[#]", "if(id = 9000, '0.125', if(id = 1, '9007199254740993', '1.5'))", "ARRAY<DECIMAL(19,3)>")]
#[case::long_fraction("[#]", "if(id = 9000, '3.14159265358979323846', '1')", "ARRAY<DECIMAL(21,20)>")]
#[case::doubles("[#]", "id / 7e5", "ARRAY<DOUBLE>")]
#[case::huge_integer("[#]", "if(id = 9000, repeat('9', 39), '1')", "ARRAY<STRING>")]
#[case::huge_exponent("[#]", "if(id = 9000, '1e400', '1e300')", "ARRAY<STRING>")]
#[case::empty_objects(r#"{"m": {}, "n": #}"#, "id", "STRUCT<m: MAP<STRING, STRING>, n: BIGINT>")]
fn own_inference_is_the_same_on_any_threads(#[case] document: &str, #[case] filler: &str, #[case] expected: &str) {
    for (threads, fast_paths) in [(1, true), (3, true), (2, false)] {
        let frame = in_small_strips(&format!("replace('{document}', '#', string({filler}))"));
        frame.session().set_conf("selex.threads", threads).unwrap();
        frame.session().set_conf("selex.fastPaths", fast_paths).unwrap();
        assert_eq!(frame.infer_json_schema("j").unwrap().to_string(), expected);
        assert_eq!(shown(&frame.select_expr(["schema_of_json_agg(j)"]).unwrap()).unwrap(), expected);
    }
}

#[rstest]
#[case::sparse("'\"f' || id % 300 || '\": 1'", 300)]
#[case::wide("if(id < 3, array_join(transform(sequence(1, 2000), n -> '\"f' || n || '\": 1'), ','), '')", 2000)]
fn records_stay_structs(#[case] members: &str, #[case] fields: usize) {
    let frame =
        in_small_strips(&format!(r#"'{{"r": ' || nvl(nullif('{{' || {members} || '}}', '{{}}'), 'null') || '}}'"#));
    assert_eq!(frame.from_json(["j"]).unwrap().flatten().unwrap().columns().len(), fields);
}

#[test]
fn each_group_has_its_schema() {
    let rows = r#"VALUES (1, '{"a": 1}'), (1, 'oops'), (1, '{"b": "00501"}'), (2, NULL), (3, '[1]') AS t(g, j)"#;
    let schemas = session().sql(&format!("SELECT schema_of_json_agg(j) FROM {rows} GROUP BY g ORDER BY g")).unwrap();
    assert_eq!(shown(&schemas).unwrap(), "STRUCT<a: BIGINT, b: STRING>; NULL; ARRAY<BIGINT>");
}

#[rstest]
#[case("PERMISSIVE", "NULL, 1; NULL, 2; NULL, 3; {\"a\", NULL")]
#[case("DROPMALFORMED", "1; 2; 3")]
fn a_frame_of_strings_is_read_as_lines(#[case] mode: &str, #[case] rows: &str) {
    let lines = documents(&[r#"{"a": 1}"#, "", r#"[{"a": 2}, {"a": 3}]"#, r#"{"a""#]);
    assert_eq!(shown(&Session::new().read().option("mode", mode).json_texts(&lines).unwrap()).unwrap(), rows);
}

#[rstest]
fn a_thousand_levels_fit_a_small_stack(
    #[values(("[", "]"), (r#"{"a":"#, "}"))] brackets: (&'static str, &'static str),
) {
    let check = move || {
        let nested = |levels: usize| format!("{}1{}", brackets.0.repeat(levels), brackets.1.repeat(levels));
        let frame = documents(&[nested(1000), nested(1001)]);
        for copy in ["get_json_object(j, '$')", "to_json(variant_strip_nulls(try_parse_json(j)))"] {
            assert_eq!(shown(&frame.select_expr([copy]).unwrap()).unwrap(), nested(1000) + "; NULL");
        }
        let again = frame.limit(1).from_json(["j"]).unwrap().select_expr(["to_json(struct(*))"]).unwrap();
        assert!(shown(&again).unwrap().replace('\\', "").contains(&nested(1000 - 60)));
        let types = [format!("schema_of_json('{}')", nested(1000)), "schema_of_variant(parse_json(j))".to_owned()];
        assert_eq!(shown(&frame.limit(1).select_expr(types).unwrap()).unwrap().matches('<').count(), 2000);
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(check).unwrap().join().unwrap();
}
