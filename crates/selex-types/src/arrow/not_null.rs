//! The check that a host's data holds no NULL where its schema says NOT NULL.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_buffer::NullBuffer;

use crate::condition::NOT_NULL_ASSERT_VIOLATION;
use crate::layout::Lists;
use crate::{DataType, Error, Field, Result, error};

/// The error for a NULL in the column or nested field at `path`.
pub fn not_null_violation(path: &str) -> Error {
    error!(NOT_NULL_ASSERT_VIOLATION, "`{path}` is NOT NULL, and holds a NULL.")
}

/// Checks the values of `field` itself, and not those nested in them. `path` names the field in the error.
///
/// A row does not count if `parents` says that a struct around the field is NULL there.
pub fn check_not_null(array: &ArrayRef, field: &Field, parents: Option<&NullBuffer>, path: &str) -> Result<()> {
    if field.nullable || field.data_type == DataType::Null {
        return Ok(());
    }
    let Some(nulls) = nulls_of(array) else { return Ok(()) };
    let forbidden = match parents {
        Some(parents) => &!nulls.inner() & parents.inner(),
        None => !nulls.inner(),
    };
    match forbidden.set_indices().next() {
        Some(row) => Err(not_null_violation(path).at_row(row as u64)),
        None => Ok(()),
    }
}

/// Checks the elements of `lists`, or the keys or values of maps. Those that belong to no list do not count.
pub(super) fn check_elements(lists: &Lists, may_be_null: bool, path: &str) -> Result<()> {
    if may_be_null {
        return Ok(());
    }
    let Some(nulls) = nulls_of(&lists.elements) else { return Ok(()) };
    match (0..lists.rows()).find(|&row| lists.range(row).any(|element| nulls.is_null(element))) {
        Some(row) => Err(not_null_violation(path).at_row(row as u64)),
        None => Ok(()),
    }
}

/// Checks `field` at every depth, in a column that was built from single values and so has no unused element.
pub fn check_built_column(array: &ArrayRef, field: &Field) -> Result<()> {
    check_not_null(array, field, None, &field.name)?;
    check_children(array, &field.data_type, None, &field.name)
}

fn check_children(array: &ArrayRef, data_type: &DataType, parents: Option<&NullBuffer>, path: &str) -> Result<()> {
    match data_type {
        DataType::Struct(fields) => {
            let parents = NullBuffer::union(parents, array.nulls());
            for (child, field) in array.as_struct().columns().iter().zip(fields.iter()) {
                check_not_null(child, field, parents.as_ref(), &field.name)?;
                check_children(child, &field.data_type, parents.as_ref(), &field.name)?;
            }
            Ok(())
        }
        DataType::Array(of) => check_lists(&Lists::new(array), &of.element, of.contains_null, path),
        DataType::Map(of) => {
            let entries = Lists::new(array);
            check_lists(&Lists { elements: entries.keys().clone(), ..entries.clone() }, &of.key, false, path)?;
            let values = Lists { elements: entries.values().clone(), ..entries.clone() };
            check_lists(&values, &of.value, of.value_contains_null, path)
        }
        _ => Ok(()),
    }
}

fn check_lists(lists: &Lists, element_type: &DataType, may_be_null: bool, path: &str) -> Result<()> {
    check_elements(lists, may_be_null, path)?;
    check_children(&lists.elements, element_type, None, path).map_err(|error| {
        let element = error.row().unwrap_or(0);
        let row = lists.offsets.partition_point(|&start| start as u64 <= element) - 1;
        error.at_row(row as u64)
    })
}

fn nulls_of(array: &ArrayRef) -> Option<NullBuffer> {
    array.logical_nulls().filter(|nulls| nulls.null_count() > 0)
}
