//! Reads and writes dates, times and numbers with the pattern on the first line.

#![no_main]

use std::sync::LazyLock;

use selex::{Parameters, Projection};
use selex_fuzz::{answered, evaluate, head_and_text, projection, session};

static FORMATS: LazyLock<Projection> = LazyLock::new(|| {
    projection([
        "to_timestamp(text, head)",
        "to_date(text, head)",
        "to_time(text, head)",
        "to_timestamp(date_format(TIMESTAMP'2024-03-10 03:04:05.678', head), head)",
        "date_format(TIMESTAMP'-0044-03-15 23:59:59', head)",
        "format_number(-12345.678D, head)",
        "format_string(head, text, -12, 3.5D)",
    ])
});

libfuzzer_sys::fuzz_target!(|input: &str| {
    evaluate(&FORMATS, input);
    // These patterns decide a type, so they are constants.
    let (pattern, text) = head_and_text(input);
    let parameters = Parameters::new().named("pattern", pattern).named("text", text);
    let query = "SELECT to_char(-1234.5, :pattern), to_char(try_to_number(:text, :pattern), :pattern)";
    answered(session().sql_with(query, &parameters).and_then(|frame| frame.texts()));
});
