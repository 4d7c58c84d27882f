//! Compares `unsafe` code with safe code that does the same. `docs/limits.md` lists the other tests that do so.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, StringArray, UInt32Array};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use rstest::rstest;
use selex_expr::kernel::columns;
use selex_expr::{CallSite, Environment, Registry};
use selex_tests::{session, shown};
use selex_types::DataType;
use selex_types::condition::INTERNAL_ERROR;
use selex_types::layout::{self, Bytes, BytesBuilder};

/// A slice of a column, with values on both sides of the length that is copied in one move.
fn strings() -> impl Strategy<Value = StringArray> {
    (vec(prop::option::of("[aé😀]{0,3}|[ab]{28,36}"), 3..40), 0..3usize)
        .prop_map(|(texts, start)| StringArray::from(texts.clone()).slice(start, texts.len() - 2))
}

/// The rows that a file of these bytes gives.
fn read_csv(bytes: &[u8]) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    shown(
        &session()
            .read()
            .schema("a STRING, b STRING")
            .option("escape", "\"")
            .option("mode", "PERMISSIVE")
            .csv(file.path())
            .unwrap(),
    )
    .unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn strings_are_taken_as_arrow_takes_them(column in strings(), picks in vec(any::<Index>(), 0..60)) {
        let rows: Vec<u32> = picks.iter().map(|pick| pick.index(column.len()) as u32).collect();
        let taken = layout::take(&column, rows.clone()).unwrap();
        taken.to_data().validate_full().unwrap();
        prop_assert_eq!(&taken, &arrow_select::take::take(&column, &UInt32Array::from(rows), None).unwrap());
    }

    #[test]
    fn a_builder_accepts_what_arrow_accepts(values in vec(vec(prop::sample::select(&b"a\xC3\xA9"[..]), 0..3), 0..4)) {
        let builder = || BytesBuilder::from_iter(values.iter().map(Vec::as_slice));
        let expected = StringArray::try_from_binary(builder().into_binaries(None).unwrap().as_binary().clone());
        prop_assert_eq!(builder().into_strings(None).ok().map(|built| built.as_string().clone()), expected.ok());
    }

    #[test]
    fn a_slice_is_rebuilt_from_its_own_bytes(column in strings()) {
        let bytes = Bytes::new(&column);
        let joined = selex_formats::columns::joined(&column);
        prop_assert_eq!(str::from_utf8(bytes.all()), Ok(joined));
        let rebuilt = StringArray::try_new(bytes.rebased_offsets(), bytes.all().into(), None).unwrap();
        let masked = layout::with_nulls(&(std::sync::Arc::new(rebuilt) as _), column.nulls().cloned());
        masked.to_data().validate_full().unwrap();
        prop_assert_eq!(masked.as_string::<i32>(), &column);
    }

    #[test]
    fn json_bytes_are_classified_as_one_by_one(block in prop::array::uniform16(prop_oneof![any::<u8>(), 0x1E..0x24u8, Just(b'\\')])) {
        let bits = |test: fn(u8) -> bool| block.iter().rev().fold(0, |bits, &byte| bits << 1 | u32::from(test(byte)));
        let expected = (bits(|byte| byte == b'"'), bits(|byte| byte == b'\\' || byte < 0x20));
        prop_assert_eq!(selex_text::json::classify(&block), expected);
    }

    #[test]
    fn a_csv_file_gives_the_values_that_were_put_in_it(rows in vec(("[aé]{1,70}", "a[a,\"]{0,70}"), 1..6)) {
        let text: String = rows.iter().map(|(a, b)| format!("{a},\"{}\"\n", b.replace('"', "\"\""))).collect();
        let expected: Vec<String> = rows.iter().map(|(a, b)| format!("{a}, {b}")).collect();
        prop_assert_eq!(read_csv(text.as_bytes()), expected.join("; "));
    }

    #[test]
    fn bytes_of_a_file_that_are_not_utf8_are_replaced(bytes in vec(prop::sample::select(&b"a,\n\xC3\xA9\xE2\xF0\x9F"[..]), 0..80)) {
        let replaced = String::from_utf8_lossy(&bytes);
        prop_assert_eq!(read_csv(&bytes), read_csv(replaced.as_bytes()));
    }
}

/// The kernels after it would read such a column as if it were what its type says.
#[rstest]
#[case::too_short(layout::primitive(Vec::<i64>::new(), None))]
#[case::too_narrow(layout::primitive(vec![1_i8], None))]
fn a_kernel_that_gives_the_wrong_column_is_an_error(#[case] result: ArrayRef) -> selex::Result<()> {
    let registry = Registry::build(|r| {
        let kernel = columns(move |_| Ok(result.clone()));
        r.function("wrong", "It should give one BIGINT.").overload([], DataType::Long, kernel);
    });
    let env = Environment {
        registry: &registry,
        settings: Default::default(),
        sql: None,
        evaluate: selex_eval::evaluate_constant,
        parse_type: |_, _| Ok(DataType::Null),
    };
    let call = env.bind(registry.get("wrong").unwrap(), "wrong", Vec::new(), CallSite::default())?;
    let error = selex_eval::evaluate_constant(&call.expr).unwrap_err();
    assert!(error.is(INTERNAL_ERROR), "{error}");
    Ok(())
}
