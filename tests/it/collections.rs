//! Array functions and lambdas on what recorded cases cannot hold: long lists, slices, and elements under NULLs.

use std::sync::Arc;

use arrow_array::{ArrayRef, Int32Array, ListArray, RecordBatch};
use arrow_buffer::OffsetBuffer;
use arrow_schema::{DataType, Field};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rstest::rstest;
use selex::Projection;
use selex_tests::{session, shown, shown_batch};

/// A row is NULL if its flag is false, and keeps its elements all the same. The first row is sliced off.
fn sliced_lists(rows: &[(bool, Vec<i32>)]) -> RecordBatch {
    let offsets = OffsetBuffer::from_lengths(rows.iter().map(|(_, elements)| elements.len()));
    let elements = Int32Array::from_iter_values(rows.iter().flat_map(|(_, elements)| elements.clone()));
    let nulls = rows.iter().map(|(is_valid, _)| *is_valid).collect();
    let lists =
        ListArray::new(Field::new_list_field(DataType::Int32, true).into(), offsets, Arc::new(elements), Some(nulls));
    RecordBatch::try_from_iter_with_nullable([("a", Arc::new(lists.slice(1, rows.len() - 1)) as ArrayRef, true)])
        .unwrap()
}

fn sorted_by(list: &[i32], key: fn(&i32) -> i32) -> String {
    let mut list = list.to_vec();
    list.sort_by_key(key);
    format!("{list:?}")
}

fn distinct(list: impl Iterator<Item = i32>) -> String {
    let mut seen = std::collections::HashSet::new();
    format!("{:?}", list.filter(|&element| seen.insert(element)).collect::<Vec<_>>())
}

type Model = fn(&[i32]) -> String;

/// Each expression, and plain Rust that gives the same for one list.
const MODELS: [(&str, Model); 14] = [
    ("sort_array(a)", |a| sorted_by(a, |x| *x)),
    ("sort_array(a, false)", |a| sorted_by(a, |x| -x)),
    ("array_sort(a, (l, r) -> l % 5 - r % 5)", |a| sorted_by(a, |x| x % 5)),
    ("array_distinct(a)", |a| distinct(a.iter().copied())),
    ("array_distinct(transform(a, x -> string(x)))", |a| distinct(a.iter().copied())),
    ("array_except(a, sequence(0, 20))", |a| distinct(a.iter().copied().filter(|&x| x > 20))),
    ("array_union(a, array(3))", |a| distinct(a.iter().copied().chain([3]))),
    ("reverse(a)", |a| format!("{:?}", Vec::from_iter(a.iter().rev()))),
    ("filter(a, (x, i) -> x > i)", |a| {
        format!("{:?}", Vec::from_iter((0..).zip(a).filter(|(i, x)| *x > i).map(|(_, x)| x)))
    }),
    ("array_contains(a, 7)", |a| a.contains(&7).to_string()),
    ("array_max(a)", |a| a.iter().max().map_or("NULL".to_owned(), i32::to_string)),
    ("forall(a, x -> x > 1)", |a| a.iter().all(|&x| x > 1).to_string()),
    ("aggregate(a, 1, (total, x) -> total + x * 2)", |a| (1 + 2 * a.iter().sum::<i32>()).to_string()),
    ("aggregate(a, 1, (h, x) -> (h * 31 + x) % 1009)", |a| a.iter().fold(1, |h, x| (h * 31 + x) % 1009).to_string()),
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn functions_agree_with_plain_rust(
        rows in prop::collection::vec(
            (prop::bool::weighted(0.8), prop_oneof![3 => 0..18_usize, 1 => 0..140_usize].prop_flat_map(|length| prop::collection::vec(0..40, length))),
            2..20,
        ),
    ) {
        let input = sliced_lists(&rows);
        for (sql, model) in MODELS {
            let expected: Vec<String> = rows[1..].iter().map(|(is_valid, list)| if *is_valid { model(list) } else { "NULL".into() }).collect();
            prop_assert_eq!(shown_batch(&Projection::compile(input.schema(), [sql])?.evaluate(&input)?), expected.join("; "), "{}", sql);
        }
    }
}

#[rstest]
#[case("transform(a, x -> 6 div x)", "NULL; [3]")]
#[case("exists(a, x -> 6 div x > 5)", "NULL; false")]
#[case("aggregate(a, 0L, (total, x) -> total + 6 div x)", "NULL; 3")]
#[case("map_from_arrays(a, a)", "NULL; {2 -> 2}")]
#[case("explode(a)", "2")]
#[case("posexplode_outer(a)", "NULL, NULL; 0, 2")]
fn elements_under_a_null_do_not_count(#[case] item: &str, #[case] expected: &str) -> selex::Result<()> {
    let frame = session().from_batch(sliced_lists(&[(true, vec![0]), (false, vec![0, 0]), (true, vec![2])]))?;
    assert_eq!(shown(&frame.select_expr([item])?)?, expected);
    Ok(())
}

#[rstest]
#[case("sequence(1, 2000000000)")]
#[case("array_repeat(0, 2000000000)")]
#[case("array_repeat(sequence(1, 100000), 100000)")]
#[case("array_repeat(repeat('x', 1000000), 1000000)")]
#[case("array_insert(array(1), 2000000000, 1)")]
#[case("stack(2000000000, 1)")]
fn a_huge_result_is_refused_before_it_is_allocated(#[case] item: &str) {
    let error = session().sql(&format!("SELECT {item}")).and_then(|frame| frame.collect()).unwrap_err();
    assert_eq!(error.condition(), "RESULT_TOO_LARGE");
}

/// A copy of the outer value for each element would need gigabytes.
#[rstest]
#[case("array_max(transform(a, x -> a[x - 1] - element_at(a, 1)))", "0; 20000; 40000")]
#[case("size(filter(a, x -> x % 2000 = 0 AND exists(array(1, 2), y -> a[x - y] = x)))", "0; 10; 20")]
fn a_lambda_reads_a_long_array_from_outside(#[case] item: &str, #[case] expected: &str) -> selex::Result<()> {
    let frame = session().sql("SELECT sequence(1, int(id) * 20000 + 1) a FROM range(3)")?;
    assert_eq!(shown(&frame.select_expr([item])?)?, expected);
    let error = frame.select_expr(["transform(a, x -> a[if(x = 30000, -1, 0)])"])?.collect().unwrap_err();
    assert_eq!((error.condition(), error.row()), ("INVALID_ARRAY_INDEX", Some(2)));
    Ok(())
}

#[test]
fn a_generator_gives_batches_of_bounded_size() -> selex::Result<()> {
    let batches = session().sql("SELECT id, explode(sequence(1, 50000)) FROM range(3)")?.collect()?;
    assert_eq!(batches.iter().map(RecordBatch::num_rows).sum::<usize>(), 150_000);
    assert!(batches.iter().all(|batch| batch.num_rows() <= 1 << 16));
    Ok(())
}

#[test]
fn a_generator_repeats_only_the_fields_that_are_read() -> selex::Result<()> {
    let people = "SELECT if(id = 0, NULL, named_struct('first', 'a', 'last', string(id))) name FROM range(2)";
    let people = session().from_batch(selex_tests::batch(people))?;
    let frame =
        people.select_expr(["name.last", "explode(array(1, 2))", "transform(array(col), x -> name.last || x)"])?;
    assert_eq!(shown(&frame)?, "NULL, 1, [NULL]; NULL, 2, [NULL]; 1, 1, [11]; 1, 2, [12]");
    let plan = frame.explain_string(false)?;
    assert!(plan.find("Generate") < plan.rfind("Project [name.last"), "{plan}");
    Ok(())
}
