//! What the fuzz targets share. Any panic is a finding, even one that selex would catch.

use selex::{Projection, Result, Session, Value};

/// A session that cannot touch files, and runs on the caller's thread.
pub fn session() -> Session {
    let session = Session::new();
    session.deny_file_access();
    for (key, value) in [("selex.threads", "1"), ("selex.memoryLimit", "64m"), ("spark.sql.timeType.enabled", "true")] {
        session.set_conf(key, value).unwrap();
    }
    session
}

/// Compiles `exprs` over the strings `head` and `text`. Failures are listed, so each expression runs and words its error.
pub fn projection(exprs: impl IntoIterator<Item = impl AsRef<str>>) -> Projection {
    Projection::builder("head STRING, text STRING")
        .conf("spark.sql.session.timeZone", "America/New_York")
        .conf("spark.sql.timeType.enabled", true)
        .errors("errors")
        .compile(exprs)
        .unwrap()
}

/// Runs one of these projections. The first line of `input` is `head`, and the rest is `text`.
pub fn evaluate(projection: &Projection, input: &str) {
    let (head, text) = head_and_text(input);
    answered(projection.evaluate_values(&[Value::from(head), Value::from(text)]));
}

pub fn head_and_text(input: &str) -> (&str, &str) {
    input.split_once('\n').unwrap_or(("", input))
}

/// The value, if there is one. Any error is an answer too, but for an internal one.
pub fn answered<T>(result: Result<T>) -> Option<T> {
    result.inspect_err(|error| assert!(!error.to_string().starts_with("[INTERNAL_ERROR"), "{error}")).ok()
}
