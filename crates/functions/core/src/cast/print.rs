//! Casts to strings.

use std::iter::repeat_n;

use selex_expr::OnFailure;
use selex_expr::prelude::*;
use selex_text::display::{Printer, Style};
use selex_text::number;
use selex_text::number::block::{self, BLOCK};
use selex_text::zone::Zone;
use selex_types::DataType::*;

use super::Caster;

const NOT_TEXT: Fault = Fault::new(
    "INVALID_UTF8_STRING",
    "{0} has bytes that are not UTF-8, which a string cannot hold. Keep it BINARY, or use `try_cast` to get NULL.",
);
const TOO_LONG: Fault = Fault::new("EXCEED_LIMIT_LENGTH", "{0} is longer than the CHAR or VARCHAR column allows.");

impl Caster<'_, '_> {
    pub(super) fn print(&mut self, value: Expr, to: &DataType) -> Result<Expr> {
        let plain = self.mode != CastMode::Legacy;
        let kernel = match *value.data_type() {
            String(_) | Char(_) | Varchar(_) => return Ok(value.relabel(to.clone())),
            Byte | Short | Int => return self.via(value, &Long, to),
            Long => columns(|call| print_exact::<i64>(call, 0)),
            Double => write(|out: &mut Vec<u8>, double: f64| number::write_double(out, double)),
            Decimal(DecimalType { scale, .. }) if plain || scale <= 6 => {
                columns(move |call| print_exact::<i128>(call, scale))
            }
            ref other => {
                let style = Style::cast(Zone::of(self.b.settings())?, plain);
                let has_bytes = other.contains(&|part| *part == Binary);
                columns(move |call| print_any(call, style, has_bytes))
            }
        };
        Ok(self.step_or(OnFailure::Raise, value, to, kernel))
    }

    /// Stores into `CHAR(n)`, which pads, or `VARCHAR(n)`. Only spaces may be cut off.
    pub(super) fn limit_length(&mut self, value: Expr, to: &DataType) -> Result<Expr> {
        let text = self.convert(value, &DataType::STRING)?;
        let (&(Char(limit) | Varchar(limit)), pads) = (to, matches!(to, Char(_))) else { return Ok(text) };
        let kernel = write(move |out: &mut Vec<u8>, text: &str| {
            let end = text.char_indices().nth(limit as usize).map_or(text.len(), |(end, _)| end);
            let (kept, cut) = text.split_at(end);
            out.extend_from_slice(kept.as_bytes());
            if pads {
                out.extend(repeat_n(b' ', limit as usize - kept.chars().count()));
            }
            if cut.bytes().all(|byte| byte == b' ') { Ok(()) } else { Err(&TOO_LONG) }
        });
        Ok(self.step(text, &DataType::STRING, kernel))
    }
}

/// Integers, or decimals without an exponent. What lies under a NULL is printed too, as that is cheaper than a test.
fn print_exact<T: Native + Into<i128>>(call: &mut Call<'_>, scale: u8) -> Result<ArrayRef> {
    let numbers = call.flat(0)?;
    let mut out = call.bytes_builder();
    for numbers in layout::values::<T>(&numbers).chunks(BLOCK) {
        let write_block = |whole| {
            vectorized(
                #[inline(always)]
                || block::write_decimals(&mut out.data, whole, scale),
            )
        };
        match numbers.first_chunk().and_then(write_block) {
            Some(ends) => out.end_values(&ends),
            None => numbers.iter().for_each(|&digits| {
                number::write_decimal(&mut out.data, digits.into(), scale);
                out.end_value();
            }),
        }
    }
    call.finish_bytes(out)
}

fn print_any(call: &mut Call<'_>, style: Style, has_bytes: bool) -> Result<ArrayRef> {
    let values = call.flat(0)?;
    let printer = Printer::new(&values, call.arg_type(0), style);
    let mut out = call.bytes_builder();
    for row in 0..call.rows {
        if call.is_live(row) {
            let start = out.data.len();
            printer.write(&mut out.data, row);
            if has_bytes && simdutf8::basic::from_utf8(&out.data[start..]).is_err() {
                out.discard_value();
                call.fail(row, &NOT_TEXT);
            }
        }
        if out.data.len() > i32::MAX as usize {
            return Err(layout::too_large());
        }
        out.end_value();
    }
    call.finish_bytes(out)
}
