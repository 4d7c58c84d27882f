//! URLs and their percent-encoding.

mod uri;

use selex_expr::prelude::*;
use selex_types::condition::{CANNOT_DECODE_URL, INVALID_URL};
use uri::Uri;

use crate::text::new_string;
use selex_text::number::hex_pair;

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
        .generic([("str", STRING)], new_string(write(encode)));
    r.function("url_decode", "The reverse of `url_encode`.")
        .example("url_decode('a+b%26c')", "a b&c")
        .nullable(true)
        .generic([("str", STRING)], |b| {
            let decoded = b.apply(STRING, write(decode));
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
    Ok(part.map(|part| out.extend_from_slice(part.as_bytes())))
}

/// As in Spark, the key is a regular expression.
fn query_value(key: &str) -> Result<KernelRef> {
    let regex = crate::regex::compile(&format!("(&|^){key}=([^&]*)"), false)?;
    let plain_key = key.chars().all(|c| c.is_alphanumeric() || "_-".contains(c)).then(|| format!("{key}="));
    Ok(columns(move |call| {
        let mut searcher = regex.searcher(2);
        call.write_rows(|out: &mut Vec<u8>, url: &str, part: &str| {
            let query = if part == "QUERY" { Uri::parse(url).ok_or(&MALFORMED_URL)?.query } else { None };
            let value = match (query, &plain_key) {
                (None, _) => Ok(None),
                (Some(query), Some(key)) => Ok(query.split('&').find_map(|pair| pair.strip_prefix(key))),
                (Some(query), None) => searcher.find(query).map(|found| Some(&query[found.and(searcher.group(2))?])),
            };
            Ok::<_, &Fault>(value.map(|value| value.map(|value| out.extend_from_slice(value.as_bytes()))))
        })
    }))
}

fn encode(out: &mut Vec<u8>, text: &[u8]) {
    for &byte in text {
        match byte {
            b' ' => out.push(b'+'),
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'.' | b'-' | b'*' | b'_' => out.push(byte),
            _ => out.extend([b'%'].into_iter().chain(hex_pair(byte))),
        }
    }
}

fn decode(out: &mut Vec<u8>, text: &str) -> Result<(), &'static Fault> {
    let (start, mut at) = (out.len(), 0);
    while let Some(&byte) = text.as_bytes().get(at) {
        out.push(match byte {
            b'+' => b' ',
            // Java reads the two characters as a number, so `%+1` and `%-0` pass.
            b'%' => (text.get(at + 1..at + 3).and_then(|pair| i16::from_str_radix(pair, 16).ok()?.try_into().ok()))
                .ok_or(&BAD_ESCAPE)?,
            _ => byte,
        });
        at += if byte == b'%' { 3 } else { 1 };
    }
    if str::from_utf8(&out[start..]).is_err() {
        repair(out.split_off(start), out);
    }
    Ok(())
}

/// Writes U+FFFD for each malformed sequence. To Java, an encoded surrogate is one sequence and not three.
fn repair(mut bytes: Vec<u8>, out: &mut Vec<u8>) {
    for at in 1..bytes.len() {
        if bytes[at - 1] == 0xED && (0xA0..=0xBF).contains(&bytes[at]) {
            // As the start of a character of four bytes, the sequence is cut short, which counts as one error.
            bytes[at - 1] = 0xF0;
        }
    }
    out.extend_from_slice(String::from_utf8_lossy(&bytes).as_bytes());
}
