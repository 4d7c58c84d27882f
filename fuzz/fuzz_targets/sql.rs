//! Parses, analyzes and runs a statement.

#![no_main]

use selex_fuzz::{answered, session};

libfuzzer_sys::fuzz_target!(|statement: &str| {
    selex_parser::split_script(statement);
    answered(session().sql(statement).and_then(|frame| frame.show_string(20, 20, false)));
});
