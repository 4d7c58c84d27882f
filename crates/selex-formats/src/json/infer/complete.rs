//! Settles the parts of an inferred type that no value gave a type to.

use selex_types::{DataType, Field, StructType, with_stack};

use crate::json::ReadOptions;

/// The final type of a whole document.
pub(super) fn complete(found: &DataType, options: &ReadOptions) -> DataType {
    without_gaps(found, options).unwrap_or_else(|| match found {
        DataType::Struct(_) => DataType::structure([]),
        DataType::Array(array) if matches!(array.element, DataType::Struct(_)) => {
            DataType::array(DataType::structure([]), true)
        }
        _ => DataType::STRING,
    })
}

/// Drops structs with no fields and, as Spark does, fields with no name. What was only ever null is a string, or is
/// dropped too.
fn without_gaps(found: &DataType, options: &ReadOptions) -> Option<DataType> {
    with_stack(|| match found {
        DataType::Null if options.drop_all_null => None,
        DataType::Null => Some(DataType::STRING),
        DataType::Array(array) => Some(DataType::array(without_gaps(&array.element, options)?, true)),
        DataType::Struct(fields) => {
            let kept = |field: &Field| Some(field.with_type(without_gaps(&field.data_type, options)?));
            let named = fields.iter().filter(|field| options.is_lossless || !field.name.is_empty());
            let fields: StructType = named.filter_map(kept).collect();
            if fields.is_empty() { None } else { Some(fields.into()) }
        }
        other => Some(other.clone()),
    })
}
