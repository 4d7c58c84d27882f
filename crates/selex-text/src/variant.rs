//! VARIANT values: reading a column of them, and their JSON text.

use std::cmp::Ordering;
use std::io::Write;

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::temporal_conversions::time_to_time64ns;
use arrow_array::types::Date32Type;
use parquet_variant::{Variant, VariantDecimal4, VariantDecimal8, VariantDecimal16, VariantObject};
use selex_types::layout::Bytes;
use selex_types::with_stack;

use crate::calendar::MICROS_PER_MINUTE;
use crate::json::{Escape, write_base64, write_float, write_string};
use crate::zone::Zone;
use crate::{datetime, number};

/// A column of variants. They were checked on their way into the engine, so reading one is shallow and cheap.
#[derive(Clone, Copy)]
pub struct VariantColumn<'a> {
    array: &'a dyn Array,
    values: Bytes<'a>,
    metadata: Bytes<'a>,
}

impl<'a> VariantColumn<'a> {
    /// The variants in `array`.
    pub fn new(array: &'a dyn Array) -> Self {
        let parts = array.as_struct();
        VariantColumn { array, values: Bytes::new(parts.column(0)), metadata: Bytes::new(parts.column(1)) }
    }

    /// The variant at `row`, unless that is NULL.
    pub fn get(&self, row: usize) -> Option<Variant<'a, 'a>> {
        self.array.is_valid(row).then(|| Variant::new(self.metadata.get(row), self.values.get(row)))
    }

    /// Whether the variant at `row` is JSON's `null`, whose one byte is zero.
    pub fn holds_null(&self, row: usize) -> bool {
        self.array.is_valid(row) && self.values.get(row).first() == Some(&0)
    }
}

/// A variant as Spark sees it: the widths of integers, decimals and strings make no difference.
pub enum Scalar<'a> {
    /// `BOOLEAN`
    Boolean(bool),
    /// `BIGINT`
    Long(i64),
    /// `FLOAT`
    Float(f32),
    /// `DOUBLE`
    Double(f64),
    /// The digits and the scale of a decimal, with no trailing zeros after the point.
    Decimal(i128, u8),
    /// `STRING`
    String(&'a str),
    /// `BINARY`
    Binary(&'a [u8]),
    /// `DATE`
    Date(i32),
    /// `TIMESTAMP`
    Timestamp(i64),
    /// `TIMESTAMP_NTZ`
    TimestampNtz(i64),
    /// `TIME`
    Time(i64),
    /// A UUID, as text.
    Uuid(String),
}

impl<'a> Scalar<'a> {
    /// The value, unless it is null, an array or an object.
    pub fn of(variant: &'a Variant) -> Option<Scalar<'a>> {
        let decimal = |mut unscaled: i128, mut scale| {
            while scale > 0 && unscaled % 10 == 0 {
                unscaled /= 10;
                scale -= 1;
            }
            Scalar::Decimal(unscaled, scale)
        };
        Some(match variant {
            Variant::Null | Variant::List(_) | Variant::Object(_) => return None,
            Variant::BooleanTrue => Scalar::Boolean(true),
            Variant::BooleanFalse => Scalar::Boolean(false),
            Variant::Int8(_) | Variant::Int16(_) | Variant::Int32(_) | Variant::Int64(_) => {
                Scalar::Long(variant.as_int64()?)
            }
            Variant::Float(value) => Scalar::Float(*value),
            Variant::Double(value) => Scalar::Double(*value),
            Variant::Decimal4(value) => decimal(value.integer().into(), value.scale()),
            Variant::Decimal8(value) => decimal(value.integer().into(), value.scale()),
            Variant::Decimal16(value) => decimal(value.integer(), value.scale()),
            Variant::String(text) => Scalar::String(text),
            Variant::ShortString(text) => Scalar::String(text),
            Variant::Binary(bytes) => Scalar::Binary(bytes),
            Variant::Date(date) => Scalar::Date(Date32Type::from_naive_date(*date)),
            Variant::TimestampMicros(at) | Variant::TimestampNanos(at) => Scalar::Timestamp(at.timestamp_micros()),
            Variant::TimestampNtzMicros(at) | Variant::TimestampNtzNanos(at) => {
                Scalar::TimestampNtz(at.and_utc().timestamp_micros())
            }
            Variant::Time(time) => Scalar::Time(time_to_time64ns(*time)),
            Variant::Uuid(id) => Scalar::Uuid(id.to_string()),
        })
    }
}

/// An integer in the narrowest width that holds it.
pub fn integer(value: i64) -> Variant<'static, 'static> {
    if let Ok(value) = i8::try_from(value) {
        Variant::Int8(value)
    } else if let Ok(value) = i16::try_from(value) {
        Variant::Int16(value)
    } else if let Ok(value) = i32::try_from(value) {
        Variant::Int32(value)
    } else {
        Variant::Int64(value)
    }
}

/// A decimal in the narrowest width that holds it, unless it has more than 38 digits.
pub fn decimal(unscaled: i128, scale: u8) -> Option<Variant<'static, 'static>> {
    Some(match crate::decimal::digit_count(unscaled).max(scale) {
        ..=9 => VariantDecimal4::try_new(unscaled as i32, scale).ok()?.into(),
        10..=18 => VariantDecimal8::try_new(unscaled as i64, scale).ok()?.into(),
        _ => VariantDecimal16::try_new(unscaled, scale).ok()?.into(),
    })
}

/// The members of an object in Spark's order, which differs from the stored one for emoji.
pub fn members<'m, 'v>(object: &VariantObject<'m, 'v>) -> impl Iterator<Item = (&'m str, Variant<'m, 'v>)> {
    let key = |at| object.field_name(at).unwrap_or_default();
    // This stays empty, and so is not allocated, if the stored order will do.
    let mut order = Vec::new();
    if !(0..object.len()).map(key).is_sorted_by(|a, b| java_order(a, b).is_le()) {
        order.extend(0..object.len());
        order.sort_by(|&a, &b| java_order(key(a), key(b)));
    }
    let place = move |at| order.get(at).copied().unwrap_or(at);
    (0..object.len()).map(place).filter_map(move |at| Some((key(at), object.field(at)?)))
}

/// Compares strings as Java does, by UTF-16 code units.
pub fn java_order(a: &str, b: &str) -> Ordering {
    a.encode_utf16().cmp(b.encode_utf16())
}

/// Writes a variant as JSON, with its instants in `zone`.
pub fn write_variant(out: &mut Vec<u8>, variant: &Variant, zone: Zone) {
    match variant {
        Variant::List(list) => {
            out.push(b'[');
            for (index, element) in list.iter().enumerate() {
                if index > 0 {
                    out.push(b',');
                }
                with_stack(|| write_variant(out, &element, zone));
            }
            out.push(b']');
        }
        Variant::Object(object) => {
            out.push(b'{');
            for (index, (key, value)) in members(object).enumerate() {
                if index > 0 {
                    out.push(b',');
                }
                write_string(out, key.as_bytes(), Escape::Minimal);
                out.push(b':');
                with_stack(|| write_variant(out, &value, zone));
            }
            out.push(b'}');
        }
        _ => match Scalar::of(variant) {
            Some(scalar) => write_scalar(out, scalar, zone),
            None => out.extend(b"null"),
        },
    }
}

fn write_scalar(out: &mut Vec<u8>, scalar: Scalar, zone: Zone) {
    let mut quoted = |write: &dyn Fn(&mut Vec<u8>)| {
        out.push(b'"');
        write(out);
        out.push(b'"');
    };
    match scalar {
        Scalar::Boolean(value) => number::write_boolean(out, value),
        Scalar::Long(value) => number::write_integer(out, value),
        Scalar::Float(value) => write_float(out, value.is_finite(), |out| number::write_float(out, value)),
        Scalar::Double(value) => write_float(out, value.is_finite(), |out| number::write_double(out, value)),
        Scalar::Decimal(unscaled, scale) => number::write_decimal(out, unscaled, scale),
        Scalar::String(text) => write_string(out, text.as_bytes(), Escape::Minimal),
        Scalar::Uuid(text) => write_string(out, text.as_bytes(), Escape::Minimal),
        Scalar::Binary(bytes) => write_base64(out, bytes),
        Scalar::Date(days) => quoted(&|out| datetime::write_date(out, days)),
        Scalar::TimestampNtz(micros) => quoted(&|out| datetime::write_timestamp_ntz(out, micros)),
        Scalar::Time(nanos) => quoted(&|out| datetime::write_time(out, nanos)),
        Scalar::Timestamp(micros) => quoted(&|out| {
            datetime::write_timestamp(out, micros, zone);
            let minutes = zone.offset_at(micros) / MICROS_PER_MINUTE;
            let sign = if minutes < 0 { '-' } else { '+' };
            _ = write!(out, "{sign}{:02}:{:02}", minutes.abs() / 60, minutes.abs() % 60);
        }),
    }
}
