//! Making longer strings: padding, repeating and quoting.

use selex_expr::prelude::*;

use crate::args::{constant_bytes, constant_int, new_string, string_or_binary, unify_text};
use crate::chars;
use crate::output::check_size;
use crate::text::{Text, Units, write_short};

/// The widest result of [`pad_short`].
const SHORT_WIDTH: usize = 32;

pub(crate) fn register(r: &mut Registry) {
    let params = || [("str", string_or_binary()), ("len", INT), ("pad", string_or_binary().optional())];
    r.function(
        "lpad",
        "`str` cut to `len` characters, or filled on the left with `pad`: by default spaces or zero bytes.",
    )
    .shares_collation()
    .example("lpad('7', 3, '0')", "007")
    .generic(params(), bind_pad::<true>);
    r.function(
        "rpad",
        "`str` cut to `len` characters, or filled on the right with `pad`: by default spaces or zero bytes.",
    )
    .shares_collation()
    .example("rpad('a', 4, '.-')", "a.-.")
    .generic(params(), bind_pad::<false>);
    r.function("repeat", "`str`, `n` times over.").example("repeat('ab', 3)", "ababab").overload(
        [("str", STRING), ("n", INT)],
        STRING,
        write(|out: &mut Vec<u8>, text: &[u8], times: i32| repeat(text, times.max(0) as usize, out)),
    );
    r.function("space", "A string of `n` spaces.").example("concat('a', space(2), 'b')", "a  b").overload(
        [("n", INT)],
        STRING,
        write(|out: &mut Vec<u8>, times: i32| repeat(b" ", times.max(0) as usize, out)),
    );
    r.function("char", "The character whose code is `n` modulo 256; empty if `n` is negative.")
        .alias("chr")
        .example("char(65)", "A")
        .overload(
            [("n", BIGINT)],
            STRING,
            write(|out: &mut Vec<u8>, code: i64| {
                if code >= 0 {
                    chars::push(char::from(code as u8), out);
                }
            }),
        );
    r.function("quote", "`str` in single quotes, with a backslash before each one inside it.")
        .example("quote('it\\'s')", "'it\\'s'")
        .nullable(true)
        .generic([("str", STRING)], new_string(write(quote)));
}

fn quote(out: &mut Vec<u8>, text: &[u8]) {
    out.push(b'\'');
    for (index, part) in text.split(|&byte| byte == b'\'').enumerate() {
        if index > 0 {
            out.extend_from_slice(b"\\'");
        }
        out.extend_from_slice(part);
    }
    out.push(b'\'');
}

fn bind_pad<const LEFT: bool>(b: &mut Binder<'_>) -> Result<Expr> {
    if b.args.len() == 2 {
        let is_binary = b.arg_type(0) == DataType::Binary;
        b.spell(if is_binary { "{name}({*}, X'00')" } else { "{name}({*},  )" });
        b.args.push(if is_binary { Expr::literal(vec![0u8]) } else { Expr::literal(" ") });
    }
    let returns = unify_text(b, [0, 2].into_iter())?;
    Ok(b.apply(returns, columns(pad::<LEFT>)))
}

fn pad<const LEFT: bool>(call: &mut Call<'_>) -> Result<ArrayRef> {
    let units = Units::of(call, 0);
    let pad_units = Units::of(call, 2);
    if call.fast_paths()
        && units == Units::Bytes
        && pad_units == Units::Bytes
        && let Some(width) = constant_int(call, 1)
        && (0..=SHORT_WIDTH as i32).contains(&width)
        && let Some(pad @ [_, ..]) = constant_bytes(call, 2)
    {
        let padded = pad_short::<LEFT>(Bytes::new(&call.flat(0)?), width as usize, pad);
        return call.finish_bytes(padded);
    }
    call.write_rows(|out: &mut Vec<u8>, text: Text, len: i32, pad: Text| {
        let len = len.max(0) as usize;
        let kept = 0..units.offset(text.bytes(), len);
        let missing = if kept.end < text.len() { 0 } else { len - units.count(text) };
        if !LEFT {
            text.write::<32>(kept.clone(), out);
        }
        if missing > 0 && pad.len() > 0 {
            let count = pad_units.count(pad);
            repeat(pad.bytes(), missing / count, out)?;
            write_short(&pad.bytes()[..pad_units.offset(pad.bytes(), missing % count)], out);
        }
        if LEFT {
            text.write::<32>(kept, out);
        }
        Ok::<_, &Fault>(())
    })
}

/// A fast path for a small, constant width in bytes. Each row is two moves of a fixed size, of which the second
/// overwrites what is too much of the first.
fn pad_short<const LEFT: bool>(source: Bytes, width: usize, pad: &[u8]) -> BytesBuilder {
    let filler: [u8; SHORT_WIDTH] = std::array::from_fn(|at| pad[at % pad.len()]);
    let rows = source.rows();
    let data = source.data.as_slice();
    let mut padded = vec![0; rows * width + 2 * SHORT_WIDTH];
    // A row near the end of the buffer is copied here first, as a whole move would read too far.
    let mut spare = [0; SHORT_WIDTH];
    for (row, (&start, &end)) in source.offsets.iter().zip(&source.offsets[1..]).enumerate() {
        let rest = &data[start as usize..];
        let kept = width.min((end - start) as usize);
        let text = match rest.first_chunk() {
            Some(text) => text,
            None => {
                spare[..kept].copy_from_slice(&rest[..kept]);
                &spare
            }
        };
        let room = &mut padded[row * width..][..2 * SHORT_WIDTH];
        if LEFT {
            room[..SHORT_WIDTH].copy_from_slice(&filler);
            room[width - kept..][..SHORT_WIDTH].copy_from_slice(text);
        } else {
            room[..SHORT_WIDTH].copy_from_slice(text);
            room[kept..][..SHORT_WIDTH].copy_from_slice(&filler);
        }
    }
    padded.truncate(rows * width);
    let mut out = BytesBuilder::with_capacity(rows, 0);
    out.data = padded;
    out.end_values(&(1..=rows).map(|row| (row * width) as i32).collect::<Vec<_>>());
    out
}

/// Writes `bytes` once, and then doubles what it has written until there is enough.
#[inline]
fn repeat(bytes: &[u8], times: usize, out: &mut Vec<u8>) -> Result<(), &'static Fault> {
    let size = bytes.len().saturating_mul(times);
    check_size(size)?;
    let start = out.len();
    let end = start + size;
    match *bytes {
        [byte] => out.resize(end, byte),
        _ => out.extend_from_slice(&bytes[..bytes.len().min(size)]),
    }
    while out.len() < end {
        let copied = (out.len() - start).min(end - out.len());
        out.extend_from_within(start..start + copied);
    }
    Ok(())
}
