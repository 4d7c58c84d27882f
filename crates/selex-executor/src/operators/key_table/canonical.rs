//! Bytes that are equal exactly where strings or nested values are.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use selex_expr::order::RowKeys;
use selex_text::collation::Collator;
use selex_types::layout::{self, BytesBuilder, Lists};
use selex_types::{Collation, DataType, Field, Result, with_stack};

/// Whether values of this type are equal only if their bytes are.
pub(super) fn is_own_bytes(data_type: &DataType) -> bool {
    matches!(
        data_type,
        DataType::String(Collation::BINARY) | DataType::Char(_) | DataType::Varchar(_) | DataType::Binary
    )
}

/// A column of strings or binaries, with the NULLs of `values`.
pub(super) fn canonical_bytes(values: &ArrayRef, data_type: &DataType) -> Result<ArrayRef> {
    if is_own_bytes(data_type) {
        return Ok(values.clone());
    }
    let mut builder = BytesBuilder::with_capacity(values.len(), 0);
    if let DataType::String(collation) = data_type {
        let collator = Collator::new(*collation);
        for text in values.as_string::<i32>() {
            collator.sort_key(text.unwrap_or_default(), &mut builder.data);
            builder.end_value();
        }
    } else {
        let keys = RowKeys::of(&with_sorted_maps(values, data_type)?, data_type)?;
        for row in 0..values.len() {
            builder.push(keys.get(row));
        }
    }
    builder.into_binaries(values.nulls().cloned())
}

/// `values` with the entries of each map in order, at any depth, since maps are equal in any order.
fn with_sorted_maps(values: &ArrayRef, data_type: &DataType) -> Result<ArrayRef> {
    if !data_type.contains(&|part| matches!(part, DataType::Map(_))) {
        return Ok(values.clone());
    }
    with_stack(|| match data_type {
        DataType::Array(array) => {
            let lists = Lists::new(values);
            Ok(lists.with_elements(with_sorted_maps(&lists.elements, &array.element)?))
        }
        DataType::Struct(types) => {
            let mut fields = Vec::new();
            for (field, declared) in values.as_struct().columns().iter().zip(types.iter()) {
                fields.push(with_sorted_maps(field, &declared.data_type)?);
            }
            Ok(layout::structure(fields, values.nulls().cloned(), values.len()))
        }
        DataType::Map(map) => {
            let entry = DataType::structure([&map.key, &map.value].map(|part| Field::new("", part.clone(), true)));
            let lists = Lists::new(values);
            let entries = with_sorted_maps(&lists.elements, &entry)?;
            let keys = RowKeys::of(&entries, &entry)?;
            let mut order: Vec<u32> = (0..entries.len() as u32).collect();
            for row in 0..lists.rows() {
                order[lists.range(row)].sort_unstable_by_key(|&entry| keys.get(entry as usize));
            }
            Ok(lists.with_elements(layout::take(&entries, order)?))
        }
        _ => Ok(values.clone()),
    })
}
