//! A variant that can be changed. Only the containers on the way to a change are taken apart.

use std::collections::BTreeMap;

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::temporal_conversions::{date32_to_datetime, time64ns_to_time, timestamp_us_to_datetime};
use parquet_variant::{ObjectFieldBuilder, Variant, VariantBuilder, VariantBuilderExt};
use selex_text::variant::{self, VariantColumn};
use selex_types::{DataType, layout, with_stack};

use crate::columns::Variants;

/// A variant, taken apart as far as is needed.
pub enum Tree<'a> {
    Value(Variant<'a, 'a>),
    Object(BTreeMap<&'a str, Tree<'a>>),
    Array(Vec<Tree<'a>>),
}

impl Tree<'_> {
    pub const NULL: Self = Tree::Value(Variant::Null);

    /// Takes this value apart, if it is a container.
    pub fn open(&mut self) -> &mut Self {
        match self {
            Tree::Value(Variant::Object(object)) => {
                *self = Tree::Object(object.iter().map(|(key, value)| (key, Tree::Value(value))).collect());
            }
            Tree::Value(Variant::List(list)) => *self = Tree::Array(list.iter().map(Tree::Value).collect()),
            _ => {}
        }
        self
    }

    /// Encodes this value as the next row of `column`.
    pub fn push_to(self, column: &mut Variants) {
        let mut builder = VariantBuilder::new();
        self.append_to(&mut builder);
        let (metadata, value) = builder.finish();
        column.push(&metadata, &value);
    }

    fn append_to(mut self, builder: &mut impl VariantBuilderExt) {
        self.open();
        match self {
            Tree::Value(scalar) => builder.append_value(scalar),
            Tree::Object(members) => with_stack(|| {
                let mut object = builder.new_object();
                members
                    .into_iter()
                    .for_each(|(key, value)| value.append_to(&mut ObjectFieldBuilder::new(key, &mut object)));
                object.finish();
            }),
            Tree::Array(elements) => with_stack(|| {
                let mut list = builder.new_list();
                elements.into_iter().for_each(|element| element.append_to(&mut list));
                list.finish();
            }),
        }
    }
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
        DataType::Decimal(digits) => variant::decimal(values(array)[row], digits.scale)?,
        DataType::Binary => Variant::Binary(array.as_binary::<i32>().value(row)),
        DataType::Date => Variant::Date(date32_to_datetime(values(array)[row])?.date()),
        DataType::Timestamp => Variant::TimestampMicros(timestamp_us_to_datetime(values(array)[row])?.and_utc()),
        DataType::TimestampNtz => Variant::TimestampNtzMicros(timestamp_us_to_datetime(values(array)[row])?),
        DataType::Time(_) => Variant::Time(time64ns_to_time(values(array)[row])?),
        DataType::Variant => VariantColumn::new(array).get(row)?,
        _ => array.as_string_opt::<i32>()?.value(row).into(),
    })
}
