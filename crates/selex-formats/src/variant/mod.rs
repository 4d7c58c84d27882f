//! Making variants, and taking them apart.

mod dictionary;
mod writer;

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::temporal_conversions::{date32_to_datetime, time64ns_to_time, timestamp_us_to_datetime};
use parquet_variant::Variant;
use selex_text::variant::{self, VariantColumn};
use selex_types::{DataType, layout};
pub use writer::{Container, Writer};

/// The members of an object in their stored order, or the elements of an array with empty keys. A scalar has none.
pub fn children<'m, 'v>(variant: &Variant<'m, 'v>) -> impl Iterator<Item = (&'m str, Variant<'m, 'v>)> {
    (0..).map_while(move |at| match variant {
        Variant::Object(object) => object.field_name(at).zip(object.field(at)),
        Variant::List(list) => Some(("", list.get(at)?)),
        _ => None,
    })
}

/// One value of a column that is not nested, unless a variant cannot hold it.
pub fn scalar<'a>(array: &'a dyn Array, data_type: &DataType, row: usize) -> Option<Variant<'a, 'a>> {
    use layout::values;
    Some(match data_type {
        DataType::Boolean => array.as_boolean().value(row).into(),
        DataType::Byte => variant::integer(values::<i8>(array)[row].into()),
        DataType::Short => variant::integer(values::<i16>(array)[row].into()),
        DataType::Int => variant::integer(values::<i32>(array)[row].into()),
        DataType::Long => variant::integer(values(array)[row]),
        DataType::Float => Variant::Float(values(array)[row]),
        DataType::Double => Variant::Double(values(array)[row]),
        DataType::Decimal(digits) => variant::decimal(layout::Decimals::new(array).get(row), digits.scale)?,
        DataType::Binary => Variant::Binary(array.as_binary::<i32>().value(row)),
        DataType::Date => Variant::Date(date32_to_datetime(values(array)[row])?.date()),
        DataType::Timestamp => Variant::TimestampMicros(timestamp_us_to_datetime(values(array)[row])?.and_utc()),
        DataType::TimestampNtz => Variant::TimestampNtzMicros(timestamp_us_to_datetime(values(array)[row])?),
        DataType::Time(_) => Variant::Time(time64ns_to_time(values(array)[row])?),
        DataType::Variant => VariantColumn::new(array).get(row)?,
        _ => array.as_string_opt::<i32>()?.value(row).into(),
    })
}
