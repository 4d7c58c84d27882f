//! Reads bytes as a file, and as the argument of `from_csv`. The first byte chooses the options.

#![no_main]

use std::sync::LazyLock;

use selex::{Projection, Session};
use selex_fuzz::{answered, evaluate, projection};

const OPTIONS: [(&str, &str); 8] = [
    ("header", "true"),
    ("inferSchema", "true"),
    ("multiLine", "true"),
    ("escape", "\""),
    ("comment", "#"),
    ("sep", "||"),
    ("ignoreLeadingWhiteSpace", "true"),
    ("mode", "FAILFAST"),
];

static READERS: LazyLock<Projection> = LazyLock::new(|| {
    projection([
        "to_csv(from_csv(text, 'a INT, b STRING, c DECIMAL(10,2), d DATE, e TIMESTAMP, f DOUBLE'))",
        "from_csv(text, 'a STRING, b STRING', map('sep', ';', 'unescapedQuoteHandling', 'BACK_TO_DELIMITER'))",
    ])
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((choice, bytes)) = input.split_first() else { return };
    evaluate(&READERS, &String::from_utf8_lossy(bytes));
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let options = (0..).zip(OPTIONS).filter(|(bit, _)| choice >> bit & 1 == 1).map(|(_, option)| option);
    answered(Session::new().read().options(options).csv(file.path()).and_then(|frame| frame.texts()));
});
