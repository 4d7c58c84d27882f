//! Reads a type from DDL or JSON, and again from each form in which it prints.

#![no_main]

use selex::{DataType, IntoType, Schema};
use selex_fuzz::answered;

libfuzzer_sys::fuzz_target!(|text: &str| {
    answered(Schema::parse(text));
    if let Some(data_type) = answered(text.into_type()) {
        answered(data_type.to_string().into_type());
        let json = data_type.to_json();
        if let Some(again) = answered(DataType::from_json(&json.to_string())) {
            assert_eq!(again.to_json(), json);
        }
    }
});
