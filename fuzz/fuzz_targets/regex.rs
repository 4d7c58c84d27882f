//! Translates the Java regex on the first line, and matches the rest against it.

#![no_main]

use std::sync::LazyLock;

use selex::Projection;
use selex_fuzz::{evaluate, projection};

static MATCHES: LazyLock<Projection> = LazyLock::new(|| {
    projection([
        "text RLIKE head",
        "regexp_extract_all(text, head, 1)",
        "regexp_replace(text, head, '<$0>')",
        "regexp_replace('ab', '(a)(?<b>b)', head)",
        "split(text, head)",
        "text ILIKE head",
    ])
});

libfuzzer_sys::fuzz_target!(|input: &str| evaluate(&MATCHES, input));
