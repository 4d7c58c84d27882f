//! Spark's types as a Parquet schema, laid out as Spark writes them.

use std::sync::Arc;

use parquet::basic::{LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::errors::{ParquetError, Result};
use parquet::schema::types::{Type, TypePtr};
use selex_types::{DataType, StructType, with_stack};

/// The most digits that fit the physical types `INT32` and `INT64`.
pub(super) const INT32_DIGITS: u8 = 9;
pub(super) const INT64_DIGITS: u8 = 18;

/// Every field is optional, as Spark reads it, but for the keys of maps and the two parts of a variant.
pub(super) fn message(schema: &StructType) -> Result<TypePtr> {
    Ok(Arc::new(Type::group_type_builder("spark_schema").with_fields(fields(schema)?).build()?))
}

fn fields(schema: &StructType) -> Result<Vec<TypePtr>> {
    schema.iter().map(|field| with_stack(|| node(&field.name, &field.data_type, Repetition::OPTIONAL))).collect()
}

fn node(name: &str, data_type: &DataType, repetition: Repetition) -> Result<TypePtr> {
    match data_type {
        DataType::Struct(schema) => group(name, repetition, None, fields(schema)?),
        DataType::Array(array) => {
            let list = group(
                "list",
                Repetition::REPEATED,
                None,
                vec![node("element", &array.element, Repetition::OPTIONAL)?],
            )?;
            group(name, repetition, Some(LogicalType::List), vec![list])
        }
        DataType::Map(map) => {
            let entry =
                vec![node("key", &map.key, Repetition::REQUIRED)?, node("value", &map.value, Repetition::OPTIONAL)?];
            group(
                name,
                repetition,
                Some(LogicalType::Map),
                vec![group("key_value", Repetition::REPEATED, None, entry)?],
            )
        }
        DataType::Variant => {
            let part = |name| node(name, &DataType::Binary, Repetition::REQUIRED);
            group(name, repetition, Some(LogicalType::variant(Some(1))), vec![part("metadata")?, part("value")?])
        }
        _ => leaf(name, data_type, repetition),
    }
}

fn group(name: &str, repetition: Repetition, logical: Option<LogicalType>, fields: Vec<TypePtr>) -> Result<TypePtr> {
    let group = Type::group_type_builder(name).with_repetition(repetition).with_logical_type(logical);
    Ok(Arc::new(group.with_fields(fields).build()?))
}

fn leaf(name: &str, data_type: &DataType, repetition: Repetition) -> Result<TypePtr> {
    let of = |physical, logical| Type::primitive_type_builder(name, physical).with_logical_type(logical);
    let leaf = match data_type {
        DataType::Null => of(Physical::INT32, Some(LogicalType::Unknown)),
        DataType::Boolean => of(Physical::BOOLEAN, None),
        DataType::Byte => of(Physical::INT32, Some(LogicalType::integer(8, true))),
        DataType::Short => of(Physical::INT32, Some(LogicalType::integer(16, true))),
        DataType::Int | DataType::YearMonthInterval(..) => of(Physical::INT32, None),
        DataType::Long | DataType::DayTimeInterval(..) => of(Physical::INT64, None),
        DataType::Float => of(Physical::FLOAT, None),
        DataType::Double => of(Physical::DOUBLE, None),
        DataType::Date => of(Physical::INT32, Some(LogicalType::Date)),
        DataType::Timestamp => of(Physical::INT64, Some(LogicalType::timestamp(true, TimeUnit::MICROS))),
        DataType::TimestampNtz => of(Physical::INT64, Some(LogicalType::timestamp(false, TimeUnit::MICROS))),
        DataType::Time(_) => of(Physical::INT64, Some(LogicalType::time(false, TimeUnit::MICROS))),
        DataType::Binary => of(Physical::BYTE_ARRAY, None),
        DataType::Decimal(decimal) => {
            let (precision, scale) = (decimal.precision.into(), decimal.scale.into());
            let logical = Some(LogicalType::decimal(scale, precision));
            let leaf = match decimal.precision {
                digits if digits <= INT32_DIGITS => of(Physical::INT32, logical),
                digits if digits <= INT64_DIGITS => of(Physical::INT64, logical),
                _ => of(Physical::FIXED_LEN_BYTE_ARRAY, logical).with_length(16),
            };
            leaf.with_precision(precision).with_scale(scale)
        }
        string if string.is_string() => of(Physical::BYTE_ARRAY, Some(LogicalType::String)),
        other => return Err(ParquetError::General(format!("Parquet has no type for {other}"))),
    };
    Ok(Arc::new(leaf.with_repetition(repetition).build()?))
}
