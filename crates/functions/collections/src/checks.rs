//! The checks that collection functions make on the types of their arguments.
//!
//! Spark lets a bare NULL stand for a collection in some functions only. Those declare `ARRAY` or `MAP`; the others
//! declare `ANY`, and ask here.

use selex_expr::prelude::*;
use selex_types::coercion::{Expected, common_type_without_strings, implicit_cast, tightest_type};
use selex_types::condition::{Condition, DATATYPE_MISMATCH};
use selex_types::{ArrayType, MapType};

/// The argument at `position`, which must be an array.
pub(crate) fn array_at(b: &Binder<'_>, position: usize) -> Result<ArrayType> {
    match b.args[position].data_type() {
        DataType::Array(array) => Ok(ArrayType::clone(array)),
        _ => Err(b.wrong_type(position, "ARRAY")),
    }
}

/// The argument at `position`, which must be a map.
pub(crate) fn map_at(b: &Binder<'_>, position: usize) -> Result<MapType> {
    match b.args[position].data_type() {
        DataType::Map(map) => Ok(MapType::clone(map)),
        _ => Err(b.wrong_type(position, "MAP")),
    }
}

/// The first argument, which must be an array whose elements can be compared.
pub(crate) fn orderable_array(b: &Binder<'_>) -> Result<ArrayType> {
    let array = array_at(b, 0)?;
    require_orderable(b, &array.element)?;
    Ok(array)
}

pub(crate) fn require_orderable(b: &Binder<'_>, data_type: &DataType) -> Result<()> {
    if !data_type.is_orderable() {
        bail!(DATATYPE_MISMATCH::INVALID_ORDERING_TYPE, "`{}` cannot compare values of type {data_type}.", b.name());
    }
    Ok(())
}

/// Casts the elements of the first argument, and the argument at `position`, to the type that `widen` finds for both.
pub(crate) fn match_elements(
    b: &mut Binder<'_>,
    position: usize,
    widen: fn(&DataType, &DataType, &Settings) -> Option<DataType>,
) -> Result<ArrayType> {
    let mismatch = |b: &Binder<'_>| {
        different_types(b, DATATYPE_MISMATCH::ARRAY_FUNCTION_DIFF_TYPES, "an array and one of its elements")
    };
    let array = array_at(b, 0).map_err(|_| mismatch(b))?;
    let element = widen(&array.element, &b.arg_type(position), b.settings()).ok_or_else(|| mismatch(b))?;
    b.coerce(0, &DataType::array(element.clone(), array.contains_null))?;
    b.coerce(position, &element)?;
    Ok(ArrayType { element, ..array })
}

/// The common type of an element and a value, if no decimal has to change its digits.
pub(crate) fn tightest(left: &DataType, right: &DataType, settings: &Settings) -> Option<DataType> {
    tightest_type(left, right, &legacy(settings)).filter(|common| is_reached(common, [left, right], settings))
}

/// The common type of an element and a value, if no string has to change its kind.
pub(crate) fn wider(left: &DataType, right: &DataType, settings: &Settings) -> Option<DataType> {
    common_type_without_strings(&[left, right], &legacy(settings))
        .filter(|common| is_reached(common, [left, right], settings))
}

/// Whether an implicit cast leads from each of the two types to `common`.
///
/// No such cast changes the fields of an interval, nor in legacy mode those of a struct.
fn is_reached(common: &DataType, from: [&DataType; 2], settings: &Settings) -> bool {
    let expected = Expected::Type(common.clone());
    from.iter().all(|found| implicit_cast(found, &expected, settings).is_some())
}

/// The type of a part of the first argument, which was `written` before it was matched with another.
///
/// Spark adds no cast for nullability alone, so the other's does not show.
pub(crate) fn type_of_part(b: &Binder<'_>, written: DataType) -> DataType {
    if written.same_type(&b.arg_type(0), b.settings().case_sensitive) { written } else { b.arg_type(0) }
}

/// Elements widen by the legacy rules in ANSI mode too, so a FLOAT and an INT give a FLOAT.
fn legacy(settings: &Settings) -> Settings {
    let mut legacy = settings.clone();
    legacy.ansi = false;
    legacy
}

/// The error for arguments that do not go together.
pub(crate) fn different_types(b: &Binder<'_>, condition: Condition, expected: &str) -> Error {
    let found: Vec<String> = b.args.iter().map(|arg| arg.data_type().to_string()).collect();
    let message = format!("`{}` needs {expected}, and was given {}. Add a cast.", b.name(), found.join(", "));
    Error::new(condition, message)
}
