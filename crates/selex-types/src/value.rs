//! Single values, for literals and for rows that are built or read one at a time. Kernels never use them.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_buffer::{NullBuffer, OffsetBuffer};

use crate::arrow::checked_variant;
use crate::condition::INVALID_EXTERNAL_TYPE;
use crate::layout::{self, BytesBuilder, Lists, Native};
use crate::{DataType, DecimalType, Field, Result, error};

/// One value of a Spark type.
///
/// More may be added. A `match` in another crate that must list them all denies `clippy::wildcard_enum_match_arm`.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// NULL, of any type.
    #[default]
    Null,
    /// A `BOOLEAN`.
    Boolean(bool),
    /// A `TINYINT`.
    Byte(i8),
    /// A `SMALLINT`.
    Short(i16),
    /// An `INT`.
    Int(i32),
    /// A `BIGINT`.
    Long(i64),
    /// A `FLOAT`.
    Float(f32),
    /// A `DOUBLE`.
    Double(f64),
    /// A decimal, as its digits without the point.
    Decimal(i128, DecimalType),
    /// A `STRING`.
    String(String),
    /// A `BINARY`.
    Binary(Vec<u8>),
    /// Days since 1970-01-01.
    Date(i32),
    /// Microseconds since 1970-01-01 00:00 UTC.
    Timestamp(i64),
    /// Microseconds since 1970-01-01 00:00 on the wall clock.
    TimestampNtz(i64),
    /// Nanoseconds since midnight.
    Time(i64),
    /// Months.
    YearMonthInterval(i32),
    /// Microseconds.
    DayTimeInterval(i64),
    /// Months, days and microseconds.
    CalendarInterval(Interval),
    /// The elements of an array.
    Array(Vec<Value>),
    /// The keys and values of a map.
    Map(Vec<(Value, Value)>),
    /// The fields of a struct, in order.
    Struct(Vec<Value>),
    /// A variant, in its binary encoding.
    Variant {
        /// The encoded value.
        value: Vec<u8>,
        /// The dictionary of its keys.
        metadata: Vec<u8>,
    },
}

/// A calendar interval. Its three parts do not convert into each other.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Interval {
    /// Whole months.
    pub months: i32,
    /// Whole days.
    pub days: i32,
    /// Microseconds.
    pub micros: i64,
}

impl Interval {
    /// The interval as a column holds it.
    #[doc(hidden)]
    #[inline]
    pub fn pack(self) -> i128 {
        i128::from(self.months) << 96 | i128::from(self.days as u32) << 64 | i128::from(self.micros as u64)
    }

    /// The reverse of [`pack`](Self::pack).
    #[doc(hidden)]
    #[inline]
    pub fn unpack(bits: i128) -> Interval {
        Interval { months: (bits >> 96) as i32, days: (bits >> 64) as i32, micros: bits as i64 }
    }
}

impl Value {
    /// What a [`Value::Time`] may hold.
    pub const TIMES: std::ops::Range<i64> = 0..86_400_000_000_000;

    /// The value at `row` of an array in the [layout](crate::layout) of `data_type`.
    #[doc(hidden)]
    pub fn read(array: &dyn Array, data_type: &DataType, row: usize) -> Value {
        fn at<T: Native>(array: &dyn Array, row: usize) -> T {
            layout::values(array)[row]
        }
        if array.is_null(row) {
            return Value::Null;
        }
        match data_type {
            DataType::Null | DataType::Opaque(_) => Value::Null,
            DataType::Boolean => Value::Boolean(array.as_boolean().value(row)),
            DataType::Byte => Value::Byte(at(array, row)),
            DataType::Short => Value::Short(at(array, row)),
            DataType::Int => Value::Int(at(array, row)),
            DataType::Long => Value::Long(at(array, row)),
            DataType::Float => Value::Float(at(array, row)),
            DataType::Double => Value::Double(at(array, row)),
            DataType::Decimal(decimal) => Value::Decimal(at(array, row), *decimal),
            DataType::String(_) | DataType::Char(_) | DataType::Varchar(_) => {
                Value::String(array.as_string::<i32>().value(row).to_owned())
            }
            DataType::Binary => Value::Binary(array.as_binary::<i32>().value(row).to_owned()),
            DataType::Date => Value::Date(at(array, row)),
            DataType::Timestamp => Value::Timestamp(at(array, row)),
            DataType::TimestampNtz => Value::TimestampNtz(at(array, row)),
            DataType::Time(_) => Value::Time(at(array, row)),
            DataType::YearMonthInterval(..) => Value::YearMonthInterval(at(array, row)),
            DataType::DayTimeInterval(..) => Value::DayTimeInterval(at(array, row)),
            DataType::CalendarInterval => Value::CalendarInterval(Interval::unpack(at(array, row))),
            DataType::Array(of) => {
                let list = Lists::new(&array.slice(row, 1));
                Value::Array(list.range(0).map(|at| Value::read(&list.elements, &of.element, at)).collect())
            }
            DataType::Map(of) => {
                let list = Lists::new(&array.slice(row, 1));
                let entry = |at| (Value::read(list.keys(), &of.key, at), Value::read(list.values(), &of.value, at));
                Value::Map(list.range(0).map(entry).collect())
            }
            DataType::Struct(fields) => {
                let children = array.as_struct().columns().iter().zip(fields.iter());
                Value::Struct(children.map(|(child, field)| Value::read(child, &field.data_type, row)).collect())
            }
            DataType::Variant => {
                let part = |at| array.as_struct().column(at).as_binary::<i32>().value(row).to_owned();
                Value::Variant { value: part(0), metadata: part(1) }
            }
        }
    }

    /// An array of one row that holds this value, in the [layout](crate::layout) of `data_type`.
    #[doc(hidden)]
    pub fn to_array(&self, data_type: &DataType) -> Result<ArrayRef> {
        Value::column(&[self], data_type)
    }

    /// Like [`column`](Self::column), for a host's values, whose variants may be any bytes.
    #[doc(hidden)]
    pub fn checked_column(values: &[&Value], data_type: &DataType) -> Result<ArrayRef> {
        if !data_type.contains(&|part| *part == DataType::Variant) {
            return Value::column(values, data_type);
        }
        let mut checked: Vec<Value> = values.iter().map(|&value| value.clone()).collect();
        checked.iter_mut().try_for_each(Value::check_variants)?;
        Value::column(&Vec::from_iter(&checked), data_type)
    }

    fn check_variants(&mut self) -> Result<()> {
        match self {
            Value::Variant { value, metadata } => {
                if let std::borrow::Cow::Owned(sorted) = checked_variant(value, metadata, "the data")? {
                    *value = sorted;
                }
                Ok(())
            }
            Value::Array(parts) | Value::Struct(parts) => parts.iter_mut().try_for_each(Value::check_variants),
            Value::Map(entries) => entries.iter_mut().flat_map(|(k, v)| [k, v]).try_for_each(Value::check_variants),
            _ => Ok(()),
        }
    }

    /// An array of `values` in the [layout](crate::layout) of `data_type`. A value of another type is an error.
    #[doc(hidden)]
    pub fn column(values: &[&Value], data_type: &DataType) -> Result<ArrayRef> {
        let nulls = values.iter().any(|value| value.is_null());
        let nulls = nulls.then(|| values.iter().map(|value| !value.is_null()).collect::<NullBuffer>());
        // The content of each value, or `$empty` for a NULL.
        macro_rules! contents {
            ($pattern:pat $(if $guard:expr)? => $content:expr, $empty:expr) => {
                (values.iter())
                    .map(|value| match value {
                        $pattern $(if $guard)? => Ok($content),
                        Value::Null => Ok($empty),
                        other => Err(error!(INVALID_EXTERNAL_TYPE, "{other:?} is not a value of the type {data_type}.")),
                    })
                    .collect::<Result<Vec<_>>>()?
            };
        }
        macro_rules! numbers {
            ($variant:ident) => {
                layout::primitive(contents!(Value::$variant(number) => *number, Default::default()), nulls)
            };
        }
        Ok(match data_type {
            DataType::Null | DataType::Opaque(_) => {
                layout::all_null(data_type, contents!(Value::Array(_) if false => (), ()).len())
            }
            DataType::Boolean => layout::booleans(contents!(Value::Boolean(flag) => *flag, false).into(), nulls),
            DataType::Byte => numbers!(Byte),
            DataType::Short => numbers!(Short),
            DataType::Int => numbers!(Int),
            DataType::Long => numbers!(Long),
            DataType::Float => numbers!(Float),
            DataType::Double => numbers!(Double),
            DataType::Date => numbers!(Date),
            DataType::Timestamp => numbers!(Timestamp),
            DataType::TimestampNtz => numbers!(TimestampNtz),
            DataType::Time(_) => {
                layout::primitive(contents!(Value::Time(nanos) if Value::TIMES.contains(nanos) => *nanos, 0), nulls)
            }
            DataType::YearMonthInterval(..) => numbers!(YearMonthInterval),
            DataType::DayTimeInterval(..) => numbers!(DayTimeInterval),
            DataType::Decimal(to) => {
                let fits = |digits: &i128| digits.unsigned_abs() < 10u128.pow(to.precision.into());
                let digits =
                    contents!(Value::Decimal(digits, of) if of.scale == to.scale && fits(digits) => *digits, 0);
                layout::primitive(digits, nulls)
            }
            DataType::CalendarInterval => {
                layout::primitive(contents!(Value::CalendarInterval(interval) => interval.pack(), 0), nulls)
            }
            DataType::String(_) | DataType::Char(_) | DataType::Varchar(_) => {
                BytesBuilder::from_iter(contents!(Value::String(text) => text.as_bytes(), &[][..]))
                    .into_strings(nulls)?
            }
            DataType::Binary => {
                BytesBuilder::from_iter(contents!(Value::Binary(bytes) => &bytes[..], &[][..])).into_binaries(nulls)?
            }
            DataType::Array(of) => {
                let lists = contents!(Value::Array(elements) => &elements[..], &[][..]);
                let elements = Value::column(&lists.iter().copied().flatten().collect::<Vec<_>>(), &of.element)?;
                layout::list(OffsetBuffer::from_lengths(lists.iter().map(|list| list.len())), elements, nulls)
            }
            DataType::Map(of) => {
                let maps = contents!(Value::Map(entries) => &entries[..], &[][..]);
                let (keys, values): (Vec<_>, Vec<_>) = maps.iter().copied().flatten().map(|(k, v)| (k, v)).unzip();
                let offsets = OffsetBuffer::from_lengths(maps.iter().map(|map| map.len()));
                layout::map(offsets, Value::column(&keys, &of.key)?, Value::column(&values, &of.value)?, nulls)
            }
            DataType::Struct(fields) => {
                let rows = contents!(Value::Struct(row) if row.len() == fields.len() => &row[..], &[][..]);
                let child = |(at, field): (usize, &Field)| {
                    let cells: Vec<&Value> = rows.iter().map(|row| row.get(at).unwrap_or(&Value::Null)).collect();
                    Value::column(&cells, &field.data_type)
                };
                layout::structure(fields.iter().enumerate().map(child).collect::<Result<_>>()?, nulls, rows.len())
            }
            DataType::Variant => {
                let parts = contents!(Value::Variant { value, metadata } => [&value[..], metadata], [&[][..]; 2]);
                let part = |at: usize| BytesBuilder::from_iter(parts.iter().map(|both| both[at])).into_binaries(None);
                layout::structure(vec![part(0)?, part(1)?], nulls, parts.len())
            }
        })
    }

    /// The type of a literal of this value. A collection takes the type of its first value that is not NULL.
    pub fn data_type(&self) -> DataType {
        fn first_type<'a>(mut values: impl Iterator<Item = &'a Value>) -> DataType {
            values.find(|value| !value.is_null()).map_or(DataType::Null, Value::data_type)
        }
        match self {
            Value::Null => DataType::Null,
            Value::Boolean(_) => DataType::Boolean,
            Value::Byte(_) => DataType::Byte,
            Value::Short(_) => DataType::Short,
            Value::Int(_) => DataType::Int,
            Value::Long(_) => DataType::Long,
            Value::Float(_) => DataType::Float,
            Value::Double(_) => DataType::Double,
            Value::Decimal(_, decimal) => DataType::Decimal(*decimal),
            Value::String(_) => DataType::STRING,
            Value::Binary(_) => DataType::Binary,
            Value::Date(_) => DataType::Date,
            Value::Timestamp(_) => DataType::Timestamp,
            Value::TimestampNtz(_) => DataType::TimestampNtz,
            Value::Time(_) => DataType::Time(6),
            Value::YearMonthInterval(_) => DataType::YEAR_TO_MONTH,
            Value::DayTimeInterval(_) => DataType::DAY_TO_SECOND,
            Value::CalendarInterval(_) => DataType::CalendarInterval,
            Value::Array(elements) => DataType::array(first_type(elements.iter()), true),
            Value::Map(entries) => {
                let (keys, values) = (entries.iter().map(|entry| &entry.0), entries.iter().map(|entry| &entry.1));
                DataType::map(first_type(keys), first_type(values), true)
            }
            Value::Struct(fields) => DataType::structure(
                (1..).zip(fields).map(|(number, field)| Field::new(format!("col{number}"), field.data_type(), true)),
            ),
            Value::Variant { .. } => DataType::Variant,
        }
    }

    /// Whether this is NULL.
    pub fn is_null(&self) -> bool {
        matches!(self, Value::Null)
    }

    /// The text, if this is a string.
    pub fn as_str(&self) -> Option<&str> {
        if let Value::String(text) = self { Some(text) } else { None }
    }

    /// The flag, if this is a boolean.
    pub fn as_bool(&self) -> Option<bool> {
        if let Value::Boolean(flag) = self { Some(*flag) } else { None }
    }

    /// The number, if this is an integer of any width.
    pub fn as_i64(&self) -> Option<i64> {
        match *self {
            Value::Byte(number) => Some(number.into()),
            Value::Short(number) => Some(number.into()),
            Value::Int(number) => Some(number.into()),
            Value::Long(number) => Some(number),
            _ => None,
        }
    }
}

macro_rules! value_from {
    ($($rust:ty => $variant:ident),*) => {$(
        impl From<$rust> for Value {
            fn from(value: $rust) -> Value {
                Value::$variant(value.into())
            }
        }
    )*};
}

value_from!(bool => Boolean, i8 => Byte, i16 => Short, i32 => Int, i64 => Long, f32 => Float, f64 => Double);
value_from!(&str => String, String => String, &[u8] => Binary, Vec<u8> => Binary, Vec<Value> => Array);

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Value {
        value.map_or(Value::Null, Into::into)
    }
}
