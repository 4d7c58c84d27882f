//! Reads a document in each way that there is. The first line is a path.

#![no_main]

use std::sync::LazyLock;

use selex::Projection;
use selex_fuzz::{answered, evaluate, head_and_text, projection, session};

const SCHEMA: &str = "id BIGINT, a INT, b STRING, c DECIMAL(10,2), ts TIMESTAMP, tags ARRAY<DOUBLE>, \
    user STRUCT<name: STRING, age: INT, pro: BOOLEAN>, props MAP<STRING, VARIANT>";

static READERS: LazyLock<Projection> = LazyLock::new(|| {
    projection([
        &format!("to_json(from_json(text, '{SCHEMA}'))"),
        &format!("from_json(text, 'ARRAY<STRUCT<{SCHEMA}>>', map('mode', 'FAILFAST', 'allowComments', 'true'))"),
        "get_json_object(text, head)",
        "get_json_object(text, '$.user.name')",
        "json_object_keys(text)",
        "json_array_length(text)",
        "to_json(parse_json(text))",
        "schema_of_variant(parse_json(text))",
        "variant_get(parse_json(text), head, 'STRING')",
    ])
});

libfuzzer_sys::fuzz_target!(|input: &str| {
    evaluate(&READERS, input);
    // Rows that are alike take a fast path, so the document comes more than once.
    let document = selex::Parameters::new().positional(head_and_text(input).1);
    let texts = session().sql_with("SELECT ? AS text FROM range(3)", &document);
    answered(texts.and_then(|texts| texts.from_json(["text"])?.texts()));
});
