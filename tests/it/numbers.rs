//! Casts and arithmetic on columns long enough for the vectorized paths, against plain Rust and against single rows.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Float32Type, Float64Type, Int32Type, Int64Type};
use arrow_array::{ArrayRef, Decimal128Array, Float64Array, Int32Array, Int64Array, RecordBatch, StringArray};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rstest::rstest;
use selex::Projection;
use selex_tests::{batch, one_batch, session, shown_batch};

/// Several blocks, and some rows more.
const ROWS: usize = 300;

fn evaluate(columns: &[ArrayRef], expression: &str) -> ArrayRef {
    let batch = RecordBatch::try_from_iter(["a", "b"].into_iter().zip(columns.iter().cloned())).unwrap();
    Projection::compile(batch.schema(), [expression]).unwrap().evaluate(&batch).unwrap().column(0).clone()
}

fn strings(texts: impl IntoIterator<Item = impl AsRef<str>>) -> ArrayRef {
    Arc::new(StringArray::from_iter_values(texts))
}

fn column<S: Strategy>(value: S) -> impl Strategy<Value = Vec<S::Value>> {
    prop::collection::vec(value, ROWS)
}

/// Short, long and broken numbers. Each column has one kind, as the longest value of a block chooses its path.
fn number_texts() -> impl Strategy<Value = Vec<String>> {
    prop_oneof![
        column("-?[0-9]{1,7}"),
        column("-?[0-9]{0,3}\\.?[0-9]{0,3}"),
        column("-?[0-9]{1,20}"),
        column("-?[0-9]{0,10}\\.?[0-9]{0,10}"),
        column("[-./:0-9é]{0,8}"),
        column("[0-9]{0,8}[-./:é]{0,2}[0-9]{0,4}\\.?[0-9]{0,4}"),
    ]
}

/// Integers of every length up to a limit that is drawn for the column.
fn integers() -> impl Strategy<Value = Vec<i64>> {
    (0..64).prop_flat_map(|least| column((any::<i64>(), least..64).prop_map(|(bits, shift)| bits >> shift)))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn text_is_read_as_rust_reads_it(texts in number_texts()) {
        let read = |to: &str| evaluate(&[strings(&texts)], &format!("try_cast(a AS {to})"));
        let (longs, doubles, floats) = (read("BIGINT"), read("DOUBLE"), read("FLOAT"));
        let longs = longs.as_primitive::<Int64Type>().iter();
        let doubles = doubles.as_primitive::<Float64Type>().iter().zip(floats.as_primitive::<Float32Type>());
        for ((text, long), (double, float)) in texts.iter().zip(longs).zip(doubles) {
            prop_assert_eq!(long, text.parse().ok(), "{}", text);
            prop_assert_eq!(double.map(f64::to_bits), text.parse().ok().map(f64::to_bits), "{}", text);
            prop_assert_eq!(float.map(f32::to_bits), text.parse().ok().map(f32::to_bits), "{}", text);
        }
    }

    #[test]
    fn plain_decimals_are_read_as_spaced_ones_are(texts in number_texts(), scale in 0..20u8, whole in 1..19u8) {
        let cast = format!("try_cast(a AS DECIMAL({}, {scale}))", whole + scale);
        let spaced = strings(texts.iter().map(|text| format!(" {text}")));
        prop_assert_eq!(&evaluate(&[strings(&texts)], &cast), &evaluate(&[spaced], &cast));
    }

    #[test]
    fn integers_and_decimals_print_as_arrow_prints_them(numbers in integers(), scale in 0..17i8) {
        let longs = Arc::new(Int64Array::from(numbers.clone()));
        prop_assert_eq!(&evaluate(&[longs], "string(a)"), &strings(numbers.iter().map(i64::to_string)));

        let decimals = Decimal128Array::from_iter_values(numbers.into_iter().map(i128::from));
        let decimals = decimals.with_precision_and_scale(20, scale).unwrap();
        let expected = strings((0..ROWS).map(|row| decimals.value_as_string(row)));
        prop_assert_eq!(&evaluate(&[Arc::new(decimals)], "string(a)"), &expected);
    }

    #[test]
    fn doubles_survive_text(bits in column(any::<u64>())) {
        let doubles: ArrayRef = Arc::new(bits.into_iter().map(f64::from_bits).filter(|x| !x.is_nan()).map(Some).collect::<Float64Array>());
        prop_assert_eq!(&evaluate(std::slice::from_ref(&doubles), "double(string(a))"), &doubles);
    }

    #[test]
    fn doubles_without_an_exponent_print_as_rust_prints_them(seeds in column((-3.0..7.0f64, 0..20usize, any::<bool>()))) {
        let double = |&(exponent, digits, negative): &(f64, usize, bool)| {
            let magnitude = match digits {
                19 => 0.0,
                18 => 2f64.powi((exponent * 3.0) as i32),
                _ => format!("{:.digits$e}", 10f64.powf(exponent)).parse::<f64>().unwrap().min(9_999_999.999_999_998),
            };
            if negative { -magnitude } else { magnitude }
        };
        let doubles: Vec<f64> = seeds.iter().map(double).collect();
        let expected = strings(doubles.iter().map(|double| format!("{double:?}")));
        prop_assert_eq!(&evaluate(&[Arc::new(Float64Array::from(doubles))], "string(a)"), &expected);
    }

    #[test]
    fn a_filter_keeps_what_arrow_keeps(numbers in column(any::<Option<i32>>()), start in 0..100usize, least: i32) {
        let longs: Int64Array = numbers.iter().map(|number| Some(i64::from(number.unwrap_or(0)) << 20)).collect();
        let (ints, wide) = (longs.unary::<_, Int32Type>(|long| (long >> 20) as i32), longs.unary::<_, Decimal128Type>(|long| i128::from(long) << 40));
        let columns: [(_, ArrayRef); 4] =
            [("a", Arc::new(ints)), ("b", Arc::new(longs)), ("c", Arc::new(Int32Array::from(numbers))), ("d", Arc::new(wide))];
        let input = RecordBatch::try_from_iter(columns).unwrap().slice(start, ROWS - start);
        let keep = input.column(0).as_primitive::<Int32Type>().iter().map(|number| number.map(|number| number > least)).collect();
        let kept = session().from_batch(input.clone()).unwrap().filter(format!("a > {least}").as_str()).unwrap();
        let (found, expected) = (one_batch(&kept).unwrap(), arrow_select::filter::filter_record_batch(&input, &keep).unwrap());
        prop_assert_eq!(found.columns(), expected.columns());
    }

    #[test]
    fn a_long_list_holds_what_its_items_equal(numbers in integers(), items in prop::collection::vec(-300..300i64, 17..40), far: bool) {
        let items: Vec<i64> = items.into_iter().chain(far.then_some(i64::MAX)).collect();
        let numbers: Vec<i64> = numbers.iter().flat_map(|&number| [number, number % 400]).collect();
        let list = items.iter().map(|item| format!("{item}L")).collect::<Vec<_>>().join(", ");
        let found = evaluate(&[Arc::new(Int64Array::from(numbers.clone()))], &format!("a IN ({list})"));
        prop_assert!(found.as_boolean().values().iter().eq(numbers.iter().map(|number| items.contains(number))));
    }

    #[test]
    fn a_double_becomes_the_decimal_that_its_text_does(numbers in integers(), places in 0..9, scale in 0..8) {
        let doubles: [ArrayRef; 1] = [Arc::new(numbers.iter().map(|&n| Some(n as f64 / 10f64.powi(places))).collect::<Float64Array>())];
        let cast = |value: &str| evaluate(&doubles, &format!("try_cast({value} AS DECIMAL(20, {scale}))"));
        prop_assert_eq!(&cast("a"), &cast("string(a)"));
    }

    #[test]
    fn integers_divide_as_rust_divides_them(dividends in integers(), divisors in integers()) {
        let columns = [&dividends, &divisors].map(|values| Arc::new(Int64Array::from(values.clone())) as ArrayRef);
        let check = |expression: &str, expected: fn(i64, i64) -> Option<i64>| {
            let expected: Int64Array = dividends.iter().zip(&divisors).map(|(&a, &b)| expected(a, b)).collect();
            assert_eq!(evaluate(&columns, expression).as_primitive(), &expected, "{expression}");
        };
        check("try_add(a, b)", i64::checked_add);
        check("try_subtract(a, b)", i64::checked_sub);
        check("try_multiply(a, b)", i64::checked_mul);
        check("try_mod(a, b)", i64::checked_rem);
        check("a div nullif(b, 0)", i64::checked_div);
        check("pmod(a, nullif(b, 0))", |a, b| a.checked_rem(b).map(|r| if r < 0 { r.wrapping_add(b) % b } else { r }));
    }

    #[test]
    fn strings_are_equal_as_in_rust(pairs in column(("(0123456789abcd)?[ab]{0,3}", "(0123456789abcd)?[ab]{0,3}"))) {
        let columns = [strings(pairs.iter().map(|pair| &pair.0)), strings(pairs.iter().map(|pair| &pair.1))];
        let check = |expression: &str, expected: &dyn Fn(&str, &str) -> bool| {
            let expected: Vec<_> = pairs.iter().map(|(a, b)| Some(expected(a, b))).collect();
            assert_eq!(evaluate(&columns, expression).as_boolean().iter().collect::<Vec<_>>(), expected, "{expression}");
        };
        check("a = b", &|a, b| a == b);
        check("'ab' <> a", &|a, _| a != "ab");
        check("a IN ('', 'b', '0123456789abcdaba')", &|a, _| ["", "b", "0123456789abcdaba"].contains(&a));
        // Some of these differ only after their first 15 bytes.
        let items: Vec<&str> = pairs[..12].iter().map(|(_, b)| b.as_str()).collect();
        check(&format!("a IN ('{}')", items.join("', '")), &|a, _| items.contains(&a));
        for needle in ["dab", "a0123456789abcd", "0123456789abcdb", "bb"] {
            check(&format!("a LIKE '%{needle}%'"), &|a, _| a.contains(needle));
        }
    }

    #[test]
    fn small_decimals_round_as_large_ones_do(numbers in integers(), scale in 0..7) {
        // One large value sends the whole column down the general path.
        let decimals = |last: i128| {
            let digits = numbers.iter().map(|&number| i128::from(number >> 17) * 5).chain([last]);
            [Arc::new(Decimal128Array::from_iter_values(digits).with_precision_and_scale(30, 6).unwrap()) as ArrayRef]
        };
        for function in ["round", "bround", "floor", "ceil"] {
            let rounded = |last| evaluate(&decimals(last), &format!("{function}(a, {scale})")).slice(0, ROWS);
            prop_assert_eq!(&rounded(0), &rounded(1 << 80));
        }
    }

    #[test]
    fn decimal_products_are_exact(left in integers(), right in integers()) {
        let decimals = |values: &[i64]| {
            let digits = Decimal128Array::from_iter_values(values.iter().map(|&value| i128::from(value / 10)));
            Arc::new(digits.with_precision_and_scale(18, 3).unwrap()) as ArrayRef
        };
        let products = evaluate(&[decimals(&left), decimals(&right)], "a * b");
        let expected: Vec<i128> = left.iter().zip(&right).map(|(a, b)| i128::from(a / 10) * i128::from(b / 10)).collect();
        prop_assert_eq!(&products.as_primitive::<Decimal128Type>().values()[..], expected);
    }
}

#[test]
fn a_bad_value_in_a_long_column_names_its_row() {
    let texts = strings((0..ROWS).map(|row| if row == 200 { "12x".to_owned() } else { row.to_string() }));
    let batch = RecordBatch::try_from_iter([("a", texts)]).unwrap();
    let error = Projection::compile(batch.schema(), ["int(a)"]).unwrap().evaluate(&batch).unwrap_err();
    assert_eq!((error.condition(), error.row(), error.value()), ("CAST_INVALID_INPUT", Some(200), Some("12x")));
}

#[rstest]
#[case::char_pads("'ab'", "CHAR(4)", Ok("ab  "))]
#[case::varchar_cuts_spaces("'äb   '", "VARCHAR(3)", Ok("äb "))]
#[case::too_long("'abcd'", "VARCHAR(3)", Err("EXCEED_LIMIT_LENGTH"))]
#[case::lengths_inside("array(1, 22)", "ARRAY<CHAR(2)>", Ok("[1 , 22]"))]
#[case::narrows("300L", "SMALLINT", Ok("300"))]
#[case::overflows("300L", "TINYINT", Err("CAST_OVERFLOW"))]
#[case::needs_a_cast("'1'", "INT", Err("INCOMPATIBLE_DATA_FOR_TABLE.CANNOT_SAFELY_CAST"))]
#[case::null_inside("named_struct('x', int(NULL))", "STRUCT<x: INT NOT NULL>", Err("NOT_NULL_ASSERT_VIOLATION"))]
#[case::null_outside("if(false, named_struct('x', int('1')), NULL)", "STRUCT<x: INT NOT NULL>", Ok("NULL"))]
fn store_assignment(#[case] value: &str, #[case] to: &str, #[case] expected: Result<&str, &str>) {
    let input = batch(&format!("SELECT {value} AS a"));
    let stored = Projection::builder(input.schema()).output_schema(format!("a {to}").as_str()).compile(["a"]);
    let stored = stored.and_then(|projection| projection.evaluate(&input));
    assert_eq!(stored.as_ref().map(shown_batch).as_deref().map_err(|error| error.condition()), expected);
}

#[rstest]
#[case::cut_and_to_the_right(
    (2, 6, false),
    "+---+--------+\n|  n|    text|\n+---+--------+\n|  1|数据类型|\n|  2|  a\\n...|\n+---+--------+\nonly showing top 2 rows"
)]
#[case::whole_and_to_the_left(
    (3, 0, false),
    "+---+---------+\n|n  |text     |\n+---+---------+\n|1  |数据类型 |\n|2  |a\\nlonger|\n|3  |NULL     |\n+---+---------+\n"
)]
#[case::vertical((1, 20, true), "-RECORD 0--------\n n    | 1        \n text | 数据类型 \nonly showing top 1 row")]
fn show_lays_out_a_table(#[case] (rows, truncate, vertical): (usize, usize, bool), #[case] expected: &str) {
    let frame =
        session().sql("SELECT * FROM VALUES (1, '数据类型'), (2, 'a\\nlonger'), (3, NULL) AS t(n, text)").unwrap();
    assert_eq!(frame.show_string(rows, truncate, vertical).unwrap(), expected);
}
