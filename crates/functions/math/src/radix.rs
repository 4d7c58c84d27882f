//! Numbers as text in other bases.

use selex_expr::prelude::*;
use selex_types::condition::ARITHMETIC_OVERFLOW;

const OVERFLOW: Fault =
    Fault::new(ARITHMETIC_OVERFLOW, "{0} in base {1} needs more than the 64 bits that `conv` works with.");

pub(crate) fn register(r: &mut Registry) {
    r.function("bin", "The binary digits of `n`. A negative number has all 64 bits of its two's complement.")
        .example("bin(13)", "1101")
        .overload([("n", BIGINT)], STRING, write(|out: &mut Vec<u8>, n: i64| write_digits(out, n as u64, 2)));
    r.function(
        "conv",
        "Reads the leading digits of `num` in `from_base`, and writes them in `to_base`. Bases go from 2 to 36. \
         The number has 64 bits and no sign, unless `to_base` is negative.",
    )
    .example("conv('ff', 16, 2)", "11111111")
    .example("conv('-10', 16, -10)", "-16")
    .generic([("num", STRING), ("from_base", INT), ("to_base", INT)], |b| {
        let saturates = b.mode() == Mode::Legacy;
        let kernel = write(move |out: &mut Vec<u8>, num: &str, from: i32, to: i32| conv(out, num, from, to, saturates));
        Ok(b.apply(b.collated(&DataType::STRING), kernel).nullable(true))
    });
}

fn conv(out: &mut Vec<u8>, num: &str, from: i32, to: i32, saturates: bool) -> Result<Option<()>, &'static Fault> {
    let num = num.trim_matches(' ');
    if num.is_empty() || !(2..=36).contains(&from) || !(2..=36).contains(&to.unsigned_abs()) {
        return Ok(None);
    }
    let is_negative = num.starts_with('-');
    let digits = if is_negative { &num[1..] } else { num };
    let value = match read_digits(digits, from as u32) {
        Some(value) => value as i64,
        None if saturates => u64::MAX as i64,
        None => return Err(&OVERFLOW),
    };
    let is_signed = to < 0;
    if is_signed && (is_negative || value < 0) {
        out.push(b'-');
    }
    let shown = if is_signed {
        value.unsigned_abs()
    } else if !is_negative {
        value as u64
    } else if value < 0 {
        // The negative of a number of 64 bits has no two's complement.
        u64::MAX
    } else {
        value.wrapping_neg() as u64
    };
    write_digits(out, shown, to.unsigned_abs().into());
    Ok(Some(()))
}

/// The value of the digits that start `text`. `None` if it needs more than 64 bits.
fn read_digits(text: &str, base: u32) -> Option<u64> {
    let mut value = 0u64;
    for digit in text.bytes().map_while(|byte| char::from(byte).to_digit(base)) {
        value = value.checked_mul(base.into())?.checked_add(digit.into())?;
    }
    Some(value)
}

#[inline]
fn write_digits(out: &mut Vec<u8>, mut value: u64, base: u64) {
    let start = out.len();
    while value > 0 || out.len() == start {
        out.push(b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[(value % base) as usize]);
        value /= base;
    }
    out[start..].reverse();
}
