//! Dictionaries between operators: picking their rows, and computing on their entries.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use arrow_array::{Array, ArrayRef, BooleanArray, Int64Array, StringArray, UInt32Array};
use arrow_buffer::{BooleanBuffer, NullBuffer};
use rstest::rstest;
use selex::udf;
use selex_expr::kernel::FastPath;
use selex_tests::{session, shown};
use selex_types::layout;

const ROWS: usize = 333;

/// Scattered numbers below `limit`.
fn scattered(limit: usize) -> impl Iterator<Item = u32> + Clone {
    (0..ROWS).map(move |row| (row * 7919 % 1009 % limit) as u32)
}

fn texts(count: usize) -> ArrayRef {
    Arc::new(StringArray::from_iter((0..count).map(|at| (at % 7 != 3).then(|| "é".repeat(at % 41)))))
}

fn encoded(entries: &ArrayRef) -> ArrayRef {
    let nulls: NullBuffer = scattered(5).map(|number| number > 0).collect();
    layout::dictionary(entries.clone(), scattered(entries.len()).collect(), Some(nulls)).unwrap()
}

/// A slice with NULLs, of each layout that has a loop of its own.
fn columns() -> [ArrayRef; 4] {
    let numbers = Int64Array::from_iter(scattered(50).map(|number| (number % 4 > 0).then_some(number.into())));
    let flags = BooleanArray::from_iter(scattered(3).map(|number| (number > 0).then_some(number == 1)));
    [texts(ROWS), Arc::new(numbers), Arc::new(flags), encoded(&texts(20))].map(|column| column.slice(3, ROWS - 5))
}

#[rstest]
fn a_filter_keeps_what_arrow_s_does(#[values(0, 2, 50, 98, 100)] percent: u32) {
    for column in columns() {
        let keep: BooleanBuffer = scattered(100).map(|number| number < percent).collect();
        let keep = keep.slice(1, column.len());
        let kept = layout::filter(&column, &keep).unwrap();
        kept.to_data().validate_full().unwrap();
        assert_eq!(&kept, &arrow_select::filter::filter(&column, &BooleanArray::new(keep, None)).unwrap());
    }
}

#[rstest]
fn a_take_gives_what_arrow_s_does(#[values(1, 64, 65, 300)] length: usize, #[values(false, true)] has_nulls: bool) {
    for column in columns() {
        let column = column.slice(1, length);
        let mut rows: Vec<u32> = scattered(length).collect();
        let mut nulls = None;
        if has_nulls {
            rows[5] = u32::MAX;
            nulls = Some(NullBuffer::from_iter((0..ROWS).map(|row| row % 5 > 0)));
        }
        let taken = layout::take_or_null(&column, rows.clone().into(), nulls.clone()).unwrap();
        taken.to_data().validate_full().unwrap();
        assert_eq!(&taken, &arrow_select::take::take(&column, &UInt32Array::new(rows.into(), nulls), None).unwrap());
    }
}

#[test]
fn joined_dictionaries_share_their_entries_or_are_decoded() {
    let entries = texts(20);
    let column = encoded(&entries);
    let plain = layout::decode(&column).unwrap();
    let twice = layout::concat(&[plain.clone(), plain.clone()]).unwrap();
    assert_eq!(&layout::concat(&[column.clone(), plain]).unwrap(), &twice);

    let joined = layout::concat(&[column.clone(), column]).unwrap();
    assert!(Arc::ptr_eq(layout::as_dictionary(&joined).unwrap().values(), &entries));
    assert_eq!(&layout::decode(&joined).unwrap(), &twice);
}

#[test]
fn a_key_past_the_entries_is_refused() {
    assert!(layout::dictionary(texts(2), vec![0, 2].into(), None).is_err());
}

/// The strings of the smaller side come out of the join as a dictionary. Its last entry is no number, and no row has it.
#[rstest]
fn a_function_of_a_joined_string_gives_what_it_does_row_by_row(
    #[values("s IS NULL", "coalesce(s, 'none')", "int(s) + 1", "s LIKE '%1%2%'", "substr(s, 2) IN ('1', '23')")]
    sql: &str,
    #[values(10, 1500)] entries: usize,
) {
    let texts = format!("SELECT id k, if(id = {entries}, 'x', string(nullif(id, 3))) s FROM range({entries} + 1)");
    // Only the later batches have rows without a match.
    let keys = format!("SELECT id, if(id > 3000 AND id % 9 = 0, -1, id % {entries}) k FROM range(4000)");
    let query =
        format!("SELECT sum(hash(id, v)) FROM (SELECT id, {sql} v FROM ({keys}) LEFT JOIN ({texts}) USING (k))");
    let answer = |fast_paths: &str| {
        let session = session();
        session.set_conf("selex.batchSize", "256").unwrap();
        session.set_conf("selex.fastPaths", fast_paths).unwrap();
        shown(&session.sql(&query).unwrap()).unwrap()
    };
    assert_eq!(answer("true"), answer("false"));
}

#[test]
fn only_built_ins_see_entries_that_no_row_has() {
    let seen = Arc::new(Mutex::new(BTreeSet::new()));
    let noted = seen.clone();
    let note = move |text: String| {
        noted.lock().unwrap().insert(text.clone());
        text
    };
    let session = session();
    session.set_conf("selex.threads", "1").unwrap();
    session.register_udf("note", udf(note)).unwrap();
    // The probe side has only the keys 0 and 1. A call that also reads `id` stays above the join.
    let rows = "(SELECT id, id % 2 k FROM range(4000)) JOIN (SELECT id k, 'key ' || id s FROM range(10)) USING (k)";
    let greatest =
        |function: &str| shown(&session.sql(&format!("SELECT max({function}(s) || id) FROM {rows}")).unwrap()).unwrap();

    let before = FastPath::Dictionary.count();
    assert_eq!(greatest("upper"), "KEY 1999");
    assert!(FastPath::Dictionary.count() > before);
    assert_eq!(greatest("note"), "key 1999");
    assert_eq!(Vec::from_iter(seen.lock().unwrap().iter()), ["key 0", "key 1"]);
}
