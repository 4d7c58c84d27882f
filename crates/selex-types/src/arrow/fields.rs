//! Finds the fields of a host's structs by name.

use arrow_array::{ArrayRef, StructArray};
use arrow_buffer::NullBuffer;
use arrow_schema::Fields;

use super::not_null::check_not_null;
use crate::condition::INPUT_SCHEMA_MISMATCH;
use crate::{Field, Result, bail, same_name};

/// The child of `structs` that `field` names. It is an error if that holds a NULL where `field` forbids one,
/// outside the rows in which `parents` says that `structs` or a struct around it is NULL.
pub fn bind_field<'a>(
    structs: &'a StructArray,
    parents: Option<&NullBuffer>,
    field: &Field,
    expected: usize,
    path: &str,
) -> Result<&'a ArrayRef> {
    let position = find_field(structs.fields(), &field.name, expected, path)?;
    let child = structs.column(position);
    check_not_null(child, field, parents, path)?;
    Ok(child)
}

/// The position of the field called `name`, which is tried at `expected` first. An exact name wins over another case.
pub fn find_field(fields: &Fields, name: &str, expected: usize, path: &str) -> Result<usize> {
    if fields.get(expected).is_some_and(|field| field.name() == name) {
        return Ok(expected);
    }
    for case_sensitive in [true, false] {
        let mut found = (0..fields.len()).filter(|&at| same_name(fields[at].name(), name, case_sensitive));
        let Some(position) = found.next() else { continue };
        if found.next().is_some() {
            bail!(INPUT_SCHEMA_MISMATCH, "`{path}` is needed, and the data has it more than once.");
        }
        return Ok(position);
    }
    bail!(INPUT_SCHEMA_MISMATCH, "`{path}` is needed, and the data has it nowhere.")
}
