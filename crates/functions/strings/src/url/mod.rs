//! URLs and their percent-encoding.

mod form;
mod uri;

use selex_expr::prelude::*;
use selex_types::condition::{CANNOT_DECODE_URL, INVALID_URL};
use uri::Uri;

use crate::args::new_string;
use crate::regex::RegexError;

const MALFORMED_URL: Fault =
    Fault::new(INVALID_URL, "{0} is not a valid URL. To get NULL for it, use `try_parse_url`.");
const BAD_ESCAPE: Fault = Fault::new(
    CANNOT_DECODE_URL,
    "In {0}, a `%` is not followed by two hexadecimal digits. To get NULL for it, use `try_url_decode`.",
);

pub(crate) fn register(r: &mut Registry) {
    let exact = || STRING.exact();
    r.function(
        "parse_url",
        "A part of `url`: HOST, PATH, QUERY, REF, PROTOCOL, FILE, AUTHORITY or USERINFO; or one `key` of the QUERY.",
    )
    .example("parse_url('https://example.com/a?page=2', 'HOST')", "example.com")
    .example("parse_url('https://example.com/a?page=2', 'QUERY', 'page')", "2")
    .nullable(true)
    .ansi()
    .generic([("url", exact()), ("partToExtract", exact())], new_string(write(url_part)))
    .generic([("url", exact()), ("partToExtract", exact()), ("key", exact())], |b| {
        Ok(b.apply(STRING, prepared(2, query_value)))
    });
    r.function("try_parse_url", "Like `parse_url`, but NULL for a URL that is not valid.")
        .example("try_parse_url('not a url', 'HOST')", "NULL")
        .attempts("parse_url");
    r.function("url_encode", "`str` as a value of an HTML form: `+` for a space, and `%XX` for most other symbols.")
        .example("url_encode('a b&c')", "a+b%26c")
        .nullable(true)
        .generic([("str", STRING)], new_string(write(form::encode)));
    r.function("url_decode", "The reverse of `url_encode`.")
        .example("url_decode('a+b%26c')", "a b&c")
        .nullable(true)
        .generic([("str", STRING)], |b| {
            let decoded =
                b.apply(STRING, write(|out: &mut Vec<u8>, text: &str| form::decode(out, text).ok_or(&BAD_ESCAPE)));
            Ok(if b.mode() == Mode::Try { decoded.or_null() } else { decoded })
        });
    r.function("try_url_decode", "Like `url_decode`, but NULL for a bad escape.")
        .example("try_url_decode('100%')", "NULL")
        .attempts("url_decode");
}

fn url_part(out: &mut Vec<u8>, url: &str, part: &str) -> Result<Option<()>, &'static Fault> {
    let uri = Uri::parse(url).ok_or(&MALFORMED_URL)?;
    let part = match part {
        "HOST" => uri.host,
        "PATH" => uri.path,
        "QUERY" => uri.query,
        "REF" => uri.fragment,
        "PROTOCOL" => uri.scheme,
        "FILE" => uri.file,
        "AUTHORITY" => uri.authority,
        "USERINFO" => uri.user,
        _ => None,
    };
    Ok(write_or_null(part, out))
}

/// As in Spark, the key is a regular expression. As a fast path, one that is plain text is compared as that.
fn query_value(key: &str) -> Result<KernelRef> {
    const VALUE_GROUP: usize = 2;
    let regex = crate::regex::compile(&format!("(&|^){key}=([^&]*)"), false)?;
    let is_plain = key.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
    let prefix = format!("{key}=");
    Ok(columns(move |call| {
        let compares_text = is_plain && call.fast_paths();
        let mut searcher = regex.searcher(VALUE_GROUP, call.fast_paths());
        // The outer error is that of a bad URL, and the inner one that of the regex.
        call.write_rows(|out: &mut Vec<u8>, url: &str, part: &str| -> Result<Result<_, RegexError>, &'static Fault> {
            let query = if part == "QUERY" { Uri::parse(url).ok_or(&MALFORMED_URL)?.query } else { None };
            let Some(query) = query else { return Ok(Ok(None)) };
            let value = if compares_text {
                query.split('&').find_map(|pair| pair.strip_prefix(&prefix))
            } else {
                match searcher.find(query) {
                    Ok(Some(_)) => searcher.group(VALUE_GROUP).map(|value| &query[value]),
                    Ok(None) => None,
                    Err(error) => return Ok(Err(error)),
                }
            };
            Ok(Ok(write_or_null(value, out)))
        })
    }))
}

/// To a kernel, `None` makes the row NULL.
fn write_or_null(text: Option<&str>, out: &mut Vec<u8>) -> Option<()> {
    out.extend_from_slice(text?.as_bytes());
    Some(())
}
