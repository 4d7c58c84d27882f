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
    let (is_negative, num) = num.strip_prefix('-').map_or((false, num), |digits| (true, digits));
    let mut digits = num.bytes().map_while(|byte| char::from(byte).to_digit(from as u32));
    let value = digits.try_fold(0u64, |value, digit| value.checked_mul(from as u64)?.checked_add(digit.into()));
    let value = value.or(saturates.then_some(u64::MAX)).ok_or(&OVERFLOW)? as i64;
    if to < 0 && (is_negative || value < 0) {
        out.push(b'-');
    }
    let shown = match (to < 0, is_negative) {
        (true, _) => value.unsigned_abs(),
        (false, true) if value < 0 => u64::MAX,
        (false, true) => value.wrapping_neg() as u64,
        (false, false) => value as u64,
    };
    write_digits(out, shown, to.unsigned_abs().into());
    Ok(Some(()))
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
