//! Decimals have 64 bits up to 18 digits, and 128 past that. Nothing that a user sees may depend on which.

use std::sync::Arc;

use arrow_array::{ArrayRef, Decimal32Array, Decimal64Array, Decimal128Array, RecordBatch};
use rstest::rstest;
use selex::Projection;
use selex_tests::{session, shown, shown_batch};
use selex_types::condition::INVALID_ARROW_DATA;

/// Enough for a fused loop.
const ROWS: usize = 1100;
/// Precisions and scales on both sides of the change of width, and at the limits.
const TYPES: [(u8, i8); 8] = [(3, 2), (9, 0), (17, 2), (18, 0), (18, 18), (19, 2), (32, 4), (38, 10)];

fn decimals(digits: impl Into<Decimal128Array>, (precision, scale): (u8, i8)) -> ArrayRef {
    Arc::new(digits.into().with_precision_and_scale(precision, scale).unwrap())
}

/// The extremes of the type and some NULLs, among values of every length up to `longest`.
fn samples(of: (u8, i8), longest: u8, seed: u128) -> ArrayRef {
    let longest = of.0.min(longest);
    let greatest = 10i128.pow(longest.into()) - 1;
    let value = |row: usize| {
        let bits = (row as u128 + seed).wrapping_mul(0x9E37_79B9_7F4A_7C15_F39C_C060_5CED_C835) as i128;
        match (row + seed as usize) % 23 {
            1..4 => greatest,
            4..7 => -greatest,
            _ => bits % 10i128.pow(1 + row as u32 % u32::from(longest)),
        }
    };
    // One divisor of zero, even under a NULL, would send the whole batch down the general path.
    let values = (0..ROWS).map(value).map(|digits| if digits == 0 { 8 } else { digits });
    let nulls = (0..ROWS).map(|row| !(row + seed as usize).is_multiple_of(23));
    decimals(Decimal128Array::new(values.collect(), Some(nulls.collect())), of)
}

fn evaluate(columns: &[ArrayRef], expression: &str, fast_paths: bool) -> selex::Result<RecordBatch> {
    let batch = RecordBatch::try_from_iter(["a", "b"].into_iter().zip(columns.iter().cloned())).unwrap();
    Projection::builder(batch.schema()).conf("selex.fastPaths", fast_paths).compile([expression])?.evaluate(&batch)
}

#[rstest]
fn arithmetic_in_any_width_gives_what_256_bits_do(
    #[values(
        "try_add(a, b)",
        "try_subtract(a, b)",
        "try_multiply(a, try_subtract(1, b))",
        "try_divide(a, b)",
        "try_mod(a, b)"
    )]
    sql: &str,
    #[values(5, 38)] longest: u8,
) {
    for left in TYPES {
        for right in TYPES {
            let columns = [samples(left, longest, 0), samples(right, longest, 2)];
            let fast = evaluate(&columns, sql, true).unwrap();
            assert_eq!(fast, evaluate(&columns, sql, false).unwrap(), "{left:?} and {right:?}");
        }
    }
}

#[rstest]
fn a_cast_between_widths_gives_what_one_through_text_does(#[values(5, 38)] longest: u8) {
    for from in TYPES {
        let column = [samples(from, longest, 0)];
        let targets = TYPES.map(|(precision, scale)| format!("DECIMAL({precision},{scale})"));
        for to in targets.iter().map(String::as_str).chain(["DOUBLE"]) {
            let direct = evaluate(&column, &format!("try_cast(a AS {to})"), true).unwrap();
            let through_text = evaluate(&column, &format!("try_cast(string(a) AS {to})"), true).unwrap();
            assert_eq!(direct.column(0), through_text.column(0), "{from:?} to {to}");
        }
    }
}

#[rstest]
#[case("cast(array(x) AS ARRAY<DECIMAL(19,2)>)", "[-9999999999999999.99]")]
#[case("cast(map(x, struct(x)) AS MAP<DECIMAL(30,2), STRUCT<y: DECIMAL(19,2)>>)[x].y", "-9999999999999999.99")]
#[case("concat(array(x), array(100000000000000000.00))", "[-9999999999999999.99, 100000000000000000.00]")]
#[case("x - 0.01, round(x), x < -9999999999999999.985", "-10000000000000000.00, -10000000000000000, true")]
#[case("x = -9999999999999999.9900, x IN (1e20BD, -9999999999999999.99)", "true, true")]
#[case("from_json(to_json(array(x)), 'ARRAY<DECIMAL(18,2)>')", "[-9999999999999999.99]")]
#[case("from_csv(to_csv(struct(x)), 'y DECIMAL(18,2)').y", "-9999999999999999.99")]
#[case("to_json(map(x, x::VARIANT))", r#"{"-9999999999999999.99":-9999999999999999.99}"#)]
#[case("sum(x), avg(x), max(x)", "-9999999999999999.99, -9999999999999999.990000, -9999999999999999.99")]
#[case("count(*) OVER (ORDER BY x RANGE BETWEEN 1 PRECEDING AND 1 FOLLOWING)", "1")]
fn the_longest_narrow_decimal_goes_everywhere(#[case] items: &str, #[case] expected: &str) {
    let rows = "SELECT (id - 9999999999999999.99)::DECIMAL(18,2) x FROM range(1)";
    assert_eq!(shown(&session().sql(&format!("SELECT {items} FROM ({rows})")).unwrap()).unwrap(), expected);
}

#[rstest]
#[case(1000, 3)]
#[case(-1000, 3)]
#[case((1 << 64) + 5, 18)]
#[case(10i128.pow(20), 20)]
fn a_value_past_its_precision_is_refused_unless_it_is_null(#[case] digits: i128, #[case] precision: u8) {
    let mut values = vec![1; ROWS];
    values[700] = digits;
    let column = [decimals(values.clone(), (precision, 0))];
    for sql in ["a + 1", "a * a + a", "string(a)"] {
        let error = evaluate(&column, sql, true).unwrap_err();
        assert!(error.is(INVALID_ARROW_DATA), "{error}");
        assert_eq!(error.row(), Some(700));
    }

    let hidden = Decimal128Array::new(values.into(), Some((0..ROWS).map(|row| row != 700).collect()));
    let sums = evaluate(&[decimals(hidden, (precision, 0))], "(a + 1) * a", true).unwrap();
    assert_eq!(shown_batch(&sums.slice(699, 3)), "2; NULL; 2");
}

#[test]
fn a_host_may_give_decimals_of_any_width() {
    let columns: [ArrayRef; 2] = [
        Arc::new(Decimal32Array::from(vec![150]).with_precision_and_scale(9, 2).unwrap()),
        Arc::new(Decimal64Array::from(vec![-25]).with_precision_and_scale(5, 1).unwrap()),
    ];
    assert_eq!(evaluate(&columns, "a * b", true).unwrap().column(0), &decimals(vec![-3750], (15, 3)));
}

/// The optimizer may run a condition that cannot fail before the one that guards it.
#[rstest]
#[case("99999999999999999999999999999999999999", "1", "x + 1 > 0")]
#[case("99999999999999999999999999999999999999", "1", "x * 2 > 0")]
#[case("0.0", "1.0", "1.0 / x > 0")]
#[case("9.99", "1.00", "x::DECIMAL(2,1) > 0")]
#[case("X'FF'", "X'41'", "string(x) = 'A'")]
fn a_call_that_can_fail_waits_for_its_guard(#[case] bad: &str, #[case] good: &str, #[case] condition: &str) {
    let rows = format!("SELECT id, if(id = 0, {bad}, {good}) x FROM range(3)");
    let query = format!("SELECT count(*) FROM ({rows}) WHERE 6 DIV (id + 1) < 6 AND {condition}");
    assert_eq!(shown(&session().sql(&query).unwrap()).unwrap(), "2");
}
