//! Making longer strings: padding, repeating and quoting.

use selex_expr::prelude::*;

use crate::chars;
use crate::text::{Text, Units, check_size, new_string, string_or_binary, unify_text, write_short};

pub(crate) fn register(r: &mut Registry) {
    let params = || [("str", string_or_binary()), ("len", INT), ("pad", string_or_binary().optional())];
    r.function(
        "lpad",
        "`str` cut to `len` characters, or filled on the left with `pad`: by default spaces or zero bytes.",
    )
    .example("lpad('7', 3, '0')", "007")
    .generic(params(), bind_pad::<true>);
    r.function(
        "rpad",
        "`str` cut to `len` characters, or filled on the right with `pad`: by default spaces or zero bytes.",
    )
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
        .generic(
            [("str", STRING)],
            new_string(write(|out: &mut Vec<u8>, text: &[u8]| {
                for (index, part) in text.split(|&byte| byte == b'\'').enumerate() {
                    out.extend_from_slice(if index == 0 { b"'" } else { b"\\'" });
                    out.extend_from_slice(part);
                }
                out.push(b'\'');
            })),
        );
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
    let (units, pad_units) = (Units::of(call, 0), Units::of(call, 2));
    if let Some(padded) = pad_to_one_word::<LEFT>(call, units, pad_units) {
        return call.finish_bytes(padded);
    }
    call.write_rows(|out: &mut Vec<u8>, text: Text, len: i32, pad: Text| {
        let len = len.max(0) as usize;
        let (kept, missing) = (0..units.offset(text.bytes(), len), len.saturating_sub(units.count(text)));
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

/// Pads short ASCII values to a constant width with a constant pad, each in one register and with no branch.
fn pad_to_one_word<const LEFT: bool>(call: &Call<'_>, units: Units, pad_units: Units) -> Option<BytesBuilder> {
    let [column @ Vector { is_constant: false, .. }, len, pad] = call.args else { return None };
    if !(units.are_bytes && pad_units.are_bytes && len.is_constant && pad.is_constant) {
        return None;
    }
    let width = usize::try_from(layout::values::<i32>(&len.array)[0]).ok().filter(|&width| width < 16)?;
    let pad = Some(Bytes::new(&pad.array).get(0)).filter(|pad| !pad.is_empty())?;
    let filler = u128::from_le_bytes(std::array::from_fn(|at| pad[at % pad.len()]));
    let (source, mut out) = (Bytes::new(&column.array), BytesBuilder::with_capacity(call.rows, call.rows * width + 16));
    let (data, low_bytes) = (source.data.as_slice(), |count: usize| (1u128 << (8 * count)) - 1);
    for range in (0..call.rows).map(|row| source.range(row)) {
        let word = u128::from_le_bytes(match data[range.start..].first_chunk() {
            Some(&word) => word,
            None => std::array::from_fn(|at| data.get(range.start + at).copied().unwrap_or(0)),
        });
        let kept = range.len().min(width);
        let padded = match LEFT {
            true => filler & low_bytes(width - kept) | word << (8 * (width - kept)),
            false => word & low_bytes(kept) | filler << (8 * kept),
        };
        let end = out.data.len() + width;
        out.data.extend_from_slice(&padded.to_le_bytes());
        out.data.truncate(end);
        out.end_value();
    }
    Some(out)
}

#[inline]
fn repeat(bytes: &[u8], times: usize, out: &mut Vec<u8>) -> Result<(), &'static Fault> {
    let (start, size) = (out.len(), bytes.len().saturating_mul(times));
    check_size(size)?;
    match *bytes {
        [byte] => out.resize(start + size, byte),
        _ => out.extend_from_slice(&bytes[..bytes.len().min(size)]),
    }
    while out.len() < start + size {
        out.extend_from_within(start..start + (out.len() - start).min(start + size - out.len()));
    }
    Ok(())
}
