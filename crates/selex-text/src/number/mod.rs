//! Numbers and booleans to and from text, by the rules of Spark's casts.
//!
//! A parser whose name ends in `_at` takes a whole buffer and the place of one value in it. It gives the same answer
//! as the parser without that ending, and is faster because it may load the bytes around the value too.

pub mod block;
mod decimal_text;
mod float;
mod parse;
mod plain;
pub mod swar;
mod write;

pub use decimal_text::{DecimalError, DecimalText, parse_decimal, parse_decimal_at};
pub use float::{parse_double, parse_double_at, parse_float, parse_float_at};
pub use parse::{parse_boolean, parse_integer, parse_integer_at, parse_integer_truncating, trim_all};
pub(crate) use write::trim_fraction;
pub use write::{
    Shortest, hex_pair, small_hex_pair, write_boolean, write_decimal, write_decimal_scientific, write_double,
    write_float, write_integer, write_padded, write_unsigned,
};
