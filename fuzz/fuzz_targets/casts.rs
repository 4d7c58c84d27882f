//! Casts a string to each type. Numbers are read in blocks from a long column, which must agree with one row.

#![no_main]

use std::sync::{Arc, LazyLock};

use selex::Projection;
use selex::arrow::array::StringArray;
use selex::arrow::{ArrayRef, RecordBatch};
use selex_fuzz::{evaluate, projection};

const NUMBERS: [&str; 5] = ["INT", "BIGINT", "DOUBLE", "DECIMAL(12,2)", "DECIMAL(38,10)"];
const OTHERS: [&str; 10] = [
    "BOOLEAN",
    "TINYINT",
    "FLOAT",
    "DATE",
    "TIMESTAMP",
    "TIMESTAMP_NTZ",
    "TIME",
    "INTERVAL",
    "INTERVAL YEAR TO MONTH",
    "INTERVAL DAY TO SECOND",
];
const ROWS: usize = 128;

static CASTS: LazyLock<Projection> =
    LazyLock::new(|| projection(NUMBERS.iter().chain(&OTHERS).map(|to| format!("string(text::{to})"))));
static IN_BLOCKS: LazyLock<Projection> =
    LazyLock::new(|| projection(NUMBERS.map(|to| format!("try_cast(text AS {to})"))));

libfuzzer_sys::fuzz_target!(|text: &str| {
    evaluate(&CASTS, text);
    let last_of = |rows| {
        let column: ArrayRef = Arc::new(StringArray::from(vec![text; rows]));
        IN_BLOCKS.evaluate(&RecordBatch::try_from_iter([("text", column)]).unwrap()).unwrap().slice(rows - 1, 1)
    };
    assert_eq!(last_of(ROWS), last_of(1));
});
