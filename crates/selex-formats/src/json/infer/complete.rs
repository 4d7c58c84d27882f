//! Settles the parts of an inferred type that no value gave a type to.

use selex_types::{DataType, Field, StructType, with_stack};

use crate::json::ReadOptions;

/// The final type of a whole document.
pub(super) fn complete(found: &DataType, options: &ReadOptions) -> DataType {
    without_gaps(found, options).unwrap_or_else(|| match found {
        DataType::Struct(_) | DataType::Map(_) => DataType::structure([]),
        DataType::Array(array) if matches!(array.element, DataType::Struct(_)) => {
            DataType::array(DataType::structure([]), true)
        }
        _ => DataType::STRING,
    })
}

/// What was only ever null is a string, and objects that never had a key are a map, unless the options drop both. Spark's
/// rules always drop such objects, and fields with no name.
fn without_gaps(found: &DataType, options: &ReadOptions) -> Option<DataType> {
    with_stack(|| match found {
        DataType::Null if options.drop_all_null => None,
        DataType::Null => Some(DataType::STRING),
        DataType::Array(array) => Some(DataType::array(without_gaps(&array.element, options)?, true)),
        DataType::Map(map) => Some(DataType::map(DataType::STRING, without_gaps(&map.value, options)?, true)),
        DataType::Struct(fields) if fields.is_empty() && !options.follows_spark && !options.drop_all_null => {
            Some(DataType::map(DataType::STRING, DataType::STRING, true))
        }
        DataType::Struct(fields) => {
            let kept = |field: &Field| Some(field.with_type(without_gaps(&field.data_type, options)?));
            let named = fields.iter().filter(|field| !options.follows_spark || !field.name.is_empty());
            let fields: StructType = named.filter_map(kept).collect();
            if fields.is_empty() { None } else { Some(fields.into()) }
        }
        other => Some(other.clone()),
    })
}
