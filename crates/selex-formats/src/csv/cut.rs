//! Finds where the last whole record of some text ends, much faster than by reading the records, so that one thread can
//! cut chunks for many.
//!
//! That is the last line break, unless it lies between quotes. In well-formed text it does if an odd number of quotes
//! come before it, which bit masks tell for 64 bytes at a time. In other text, the tokenizer finds the quoted values.

use std::ops::Range;

use selex_types::simd;

use super::dialect::Dialect;
use super::marks::BLOCK;
use super::tokenizer::Tokenizer;

/// The length of the whole records at the start of `text`, which starts with a record and is cut at any byte.
pub fn whole_records(text: &[u8], dialect: &Dialect) -> usize {
    let [feed, carriage] = dialect.line_breaks;
    // A carriage return at the very end may be the first half of a line break.
    let text = text.strip_suffix(b"\r").unwrap_or(text);
    let line_start = |before: usize| memchr::memrchr2(feed, carriage, &text[..before]).map_or(0, |at| at + 1);
    let mut end = line_start(text.len());
    if !dialect.multi_line || memchr::memchr(dialect.quote, &text[..end]).is_none() {
        return end;
    }
    // Either way, back out of the values that hold the line break before `end`.
    if let Some(mut is_inside) = ends_inside_quotes(&text[..end], dialect) {
        while is_inside {
            let start = line_start(end - 1);
            is_inside ^= memchr::memchr_iter(dialect.quote, &text[start..end]).count() % 2 == 1;
            end = start;
        }
    } else {
        let mut values = quoted_values(&text[..end], dialect);
        while let Some(value) = values.pop()
            && value.end as usize >= end
        {
            end = end.min(line_start(value.start as usize));
        }
    }
    end
}

/// Whether `text` has an odd number of quotes, provided that each of them opens or closes a value, or is doubled.
fn ends_inside_quotes(text: &[u8], dialect: &Dialect) -> Option<bool> {
    let &[separator] = dialect.separator.as_bytes() else { return None };
    let [feed, carriage] = dialect.line_breaks;
    if !dialect.fast_paths || dialect.escape != dialect.quote || dialect.comment != Dialect::NONE {
        return None;
    }
    let (blocks, tail) = text.as_chunks::<BLOCK>();
    let tail = std::array::from_fn(|at| tail.get(at).copied().unwrap_or(feed));
    // What the last byte of the block before was. The start of the text counts as a mark.
    let mut was_inside = false;
    let mut was_mark = 1;
    let mut was_closing = 0;
    let mut strays = 0;
    for block in blocks.iter().chain([&tail]) {
        let quotes = simd::equal_to_any(block, [dialect.quote]);
        let marks = quotes | simd::equal_to_any(block, [separator, feed, carriage]);
        let inside = prefix_parity(quotes) ^ u64::from(was_inside).wrapping_neg();
        let opening = quotes & inside;
        let closing = quotes & !inside;
        // An opening quote must follow a mark, and a mark must follow a closing quote.
        strays |= opening & !(marks << 1 | was_mark);
        strays |= (closing << 1 | was_closing) & !marks;
        was_inside = inside >> (BLOCK - 1) == 1;
        was_mark = marks >> (BLOCK - 1);
        was_closing = closing >> (BLOCK - 1);
    }
    (strays == 0).then_some(was_inside)
}

/// For each bit, whether an odd number of `bits` are set up to and including it.
#[inline(always)]
fn prefix_parity(mut bits: u64) -> u64 {
    for shift in [1, 2, 4, 8, 16, 32] {
        bits ^= bits << shift;
    }
    bits
}

/// From the opening quote of each quoted value to what ends its field, found by hopping from quote to quote.
fn quoted_values(text: &[u8], dialect: &Dialect) -> Vec<Range<u32>> {
    let mut tokenizer = Tokenizer::of_quotes(text, dialect);
    let mut values = Vec::new();
    let mut plain_from = 0;
    while let Some(at) = tokenizer.next_quote() {
        if opens_value(&text[plain_from..at], plain_from == 0, dialect) {
            plain_from = tokenizer.skip_quoted(at);
            values.push(at as u32..plain_from as u32);
        }
    }
    values
}

/// Whether a quote opens a value, given the unquoted text before it, which may be the start of the chunk.
#[inline]
fn opens_value(before: &[u8], starts_chunk: bool, dialect: &Dialect) -> bool {
    let [feed, carriage] = dialect.line_breaks;
    if dialect.comment != Dialect::NONE {
        let line = memchr::memrchr2(feed, carriage, before).map(|at| at + 1).or(starts_chunk.then_some(0));
        if line.is_some_and(|start| before.get(start) == Some(&dialect.comment)) {
            return false;
        }
    }
    let mut before = before;
    while let Some((&last, rest)) = before.split_last() {
        if dialect.breaks_line(last) || before.ends_with(dialect.separator.as_bytes()) {
            return true;
        }
        if !dialect.is_padding(&[last]) {
            return false;
        }
        before = rest;
    }
    true
}
