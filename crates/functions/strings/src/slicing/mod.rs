//! Lengths, and parts of a string or a binary by position.

mod trim;

use std::ops::Range;

use selex_expr::prelude::*;
use selex_types::condition::DATATYPE_MISMATCH;

use crate::needle::{BLOCK, char_starts};
use crate::text::{Text, Units, constant_int, same_type, slices, string_or_binary};

pub(crate) fn register(r: &mut Registry) {
    r.function("length", "The number of characters in a string, or of bytes in a binary.")
        .alias("len")
        .alias("char_length")
        .alias("character_length")
        .example("length('Łódź')", "4")
        .overload(
            [("expr", string_or_binary())],
            INT,
            infallible_columns(|call| match Units::of(call, 0).are_bytes {
                true => byte_lengths(call, 1),
                false => char_lengths(call),
            }),
        );
    r.function("octet_length", "The number of bytes in a string or a binary.")
        .example("octet_length('Łódź')", "7")
        .overload([("expr", string_or_binary())], INT, infallible_columns(|call| byte_lengths(call, 1)));
    r.function("bit_length", "The number of bits in a string or a binary.").example("bit_length('ab')", "16").overload(
        [("expr", string_or_binary())],
        INT,
        infallible_columns(|call| byte_lengths(call, 8)),
    );

    r.function("substring", "`len` characters of `str` from `pos` on, counted from 1, or from the end if negative.")
        .alias("substr")
        .example("substring('selex', 2, 3)", "ele")
        .example("substring('selex', -2)", "ex")
        .generic(
            [("str", string_or_binary()), ("pos", INT), ("len", INT.default(i32::MAX))],
            same_type(infallible_columns(|call| {
                let units = Units::of(call, 0);
                match (constant_int(call, 1), constant_int(call, 2)) {
                    (Some(pos @ 0..), Some(len)) if units.are_bytes => slices(
                        call,
                        #[inline(always)]
                        |text| substring(text, Units { are_bytes: true }, pos, len),
                    ),
                    (Some(pos), Some(len)) => slices(
                        call,
                        #[inline(always)]
                        |text| substring(text, units, pos, len),
                    ),
                    _ => call.slice_rows(|text: Text, pos: i32, len: i32| substring(text, units, pos, len)),
                }
            })),
        );
    r.function("left", "The first `len` characters of `str`.")
        .example("left('selex', 3)", "sel")
        .generic([("str", string_or_binary()), ("len", INT)], |b| {
            b.call("substring", [b.args[0].clone(), Expr::literal(1), b.args[1].clone()])
        });
    r.function("right", "The last `len` characters of `str`.")
        .example("right('selex', 3)", "lex")
        .nullable(true)
        .overload(
            [("str", STRING), ("len", INT)],
            STRING,
            infallible_columns(|call| {
                let units = Units::of(call, 0);
                let right = |text: Text, len: i32| if len > 0 { substring(text, units, -len, i32::MAX) } else { 0..0 };
                match constant_int(call, 1) {
                    Some(len @ 1..) => slices(
                        call,
                        #[inline(always)]
                        |text| substring(text, units, -len, i32::MAX),
                    ),
                    _ => call.slice_rows(right),
                }
            }),
        );
    r.function(
        "overlay",
        "`input` with `replace` in place of `len` characters from `pos` on; by default, its own length.",
    )
    .shares_collation()
    .example("overlay('selex' PLACING 'EL' FROM 2)", "sELex")
    .generic(
        [("input", string_or_binary()), ("replace", string_or_binary()), ("pos", INT), ("len", INT.default(-1))],
        |b| {
            if b.arg_type(0).is_string() != b.arg_type(1).is_string() {
                bail!(DATATYPE_MISMATCH::DATA_DIFF_TYPES, "`overlay` needs two strings or two binaries.");
            }
            Ok(b.apply(b.collated(&b.arg_type(0)), columns(overlay)))
        },
    );
    r.function("reverse", "The characters of a string, or the bytes of a binary, in the opposite order.")
        .example("reverse('selex')", "xeles")
        .generic(
            [("expr", string_or_binary())],
            same_type(columns(|call| match Units::of(call, 0).are_bytes {
                true => call.write_rows(|out: &mut Vec<u8>, bytes: &[u8]| out.extend(bytes.iter().rev())),
                false => call.write_rows(|out: &mut Vec<u8>, text: &str| {
                    text.chars().rev().for_each(|c| crate::chars::push(c, out));
                }),
            })),
        );
    r.function("ascii", "The code point of the first character of `str`, or 0 if it is empty.")
        .example("ascii('A')", "65")
        .overload([("str", STRING)], INT, rows(|text: &str| text.chars().next().map_or(0, |first| first as i32)));
    trim::register(r);
}

fn byte_lengths(call: &mut Call<'_>, scale: i32) -> Result<ArrayRef> {
    let column = call.flat(0)?;
    let offsets: &[i32] = Bytes::new(&column).offsets;
    let lengths = offsets[1..].iter().zip(offsets).map(|(end, start)| (end - start).wrapping_mul(scale));
    Ok(layout::primitive(lengths.collect::<Vec<i32>>(), call.nulls()))
}

/// Counts the characters block by block with no regard to rows, and then looks up the count at each offset.
fn char_lengths(call: &mut Call<'_>) -> Result<ArrayRef> {
    let column = call.flat(0)?;
    let (data, offsets) = (Bytes::new(&column).all(), Bytes::new(&column).rebased_offsets());
    let mut lengths = vec![0; call.rows];
    vectorized(
        #[inline(always)]
        || {
            let (mut blocks, mut count, mut done) = (vec![(0, 0); data.len() / BLOCK + 1], 0, 0);
            for (number, block) in blocks.iter_mut().enumerate() {
                *block = (count, char_starts(data, number * BLOCK));
                count += block.1.count_ones();
            }
            for (length, &end) in lengths.iter_mut().zip(&offsets[1..]) {
                let (before, starts) = blocks[end as usize / BLOCK];
                let count = before + (starts & ((1 << (end as usize % BLOCK)) - 1)).count_ones();
                (*length, done) = ((count - done) as i32, count);
            }
        },
    );
    Ok(layout::primitive(lengths, call.nulls()))
}

/// What lies before the start of the text counts towards `len`.
#[inline(always)]
fn substring(text: Text, units: Units, pos: i32, len: i32) -> Range<usize> {
    if !units.are_bytes
        && let Some(starts) = text.char_starts()
        && let Some(part) = short_substring(starts, text.len(), pos, len)
    {
        return part;
    }
    let first = if pos < 0 { units.count(text) as i64 + i64::from(pos) } else { i64::from((pos - 1).max(0)) };
    let count = (first + i64::from(len) - first.max(0)).max(0);
    let start = units.offset(text.bytes(), first.max(0) as usize);
    start..start + units.offset(&text.bytes()[start..], count as usize)
}

/// The usual cases of [`substring`] on a bit for each character, with no branch that depends on the text.
#[inline(always)]
fn short_substring(starts: u64, end: usize, pos: i32, len: i32) -> Option<Range<usize>> {
    let skip = |starts: u64, count: i32| match count {
        ..64 => (0..count).fold(starts, |starts, _| starts & starts.wrapping_sub(1)),
        _ => 0,
    };
    let first = |starts: u64| end.min(starts.trailing_zeros() as usize);
    match pos {
        0.. => {
            let rest = skip(starts, pos - 1);
            Some(first(rest)..first(skip(rest, len)))
        }
        -64.. if len >= -pos => {
            let last = |starts: u64| (starts | 1).ilog2();
            Some(last((1..-pos).fold(starts, |starts, _| starts & !(1 << last(starts)))) as usize..end)
        }
        _ => None,
    }
}

fn overlay(call: &mut Call<'_>) -> Result<ArrayRef> {
    let (units, new_units) = (Units::of(call, 0), Units::of(call, 1));
    call.write_rows(|out: &mut Vec<u8>, text: Text, new: Text, pos: i32, len: i32| {
        let len = if len < 0 { new_units.count(new) as i32 } else { len };
        text.write::<32>(substring(text, units, 1, pos.wrapping_sub(1)), out);
        new.write::<32>(0..new.len(), out);
        text.write::<32>(substring(text, units, pos.saturating_add(len), i32::MAX), out);
    })
}
