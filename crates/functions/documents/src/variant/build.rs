//! Makes variants of typed values: the cast, and `to_variant_object`.

use parquet_variant::Variant;
use selex_expr::prelude::*;
use selex_formats::variant::{Writer, scalar};
use selex_types::coercion::can_cast;
use selex_types::condition::{CAST_OVERFLOW, DATATYPE_MISMATCH, VARIANT_DUPLICATE_KEY};
use selex_types::with_stack;

use super::{Outcome, write_each};

const DUPLICATE_KEY: Fault = Fault::fatal(VARIANT_DUPLICATE_KEY, "{0} has a key twice, which a variant cannot have.");
const TOO_FAR: Fault =
    Fault::new(CAST_OVERFLOW, "{0} is out of range for VARIANT, whose years end at 262,142 either way.");

pub(super) fn register(r: &mut Registry) {
    r.function("to_variant_object", "A struct, map or array as a variant. Structs and maps become objects.")
        .example("to_variant_object(named_struct('b', 1, 'a', array('x')))", r#"{"a":["x"],"b":1}"#)
        .generic([("expr", ANY)], |b| {
            let from = b.arg_type(0);
            let filled = from.map_leaves(&|leaf| if *leaf == DataType::Null { DataType::Int } else { leaf.clone() });
            if !from.is_nested() || !can_cast(&DataType::Variant, &filled, CastMode::Ansi) {
                bail!(
                    DATATYPE_MISMATCH::CAST_WITHOUT_SUGGESTION,
                    "`to_variant_object` cannot make a variant of {from}."
                );
            }
            Ok(bind(b, b.args[0].clone()))
        });
}

/// `value` as a variant.
pub(super) fn bind(b: &Binder<'_>, value: Expr) -> Expr {
    let kernel = columns(|call| {
        let values = &call.args[0];
        let data_type = call.arg_type(0);
        write_each(call, |out, row| write(out, &values.array, data_type, values.index(row)))
    });
    b.apply_to(vec![value], VARIANT, kernel)
}

/// Writes the value of `array` at `row`.
fn write(out: &mut Writer, array: &dyn Array, data_type: &DataType, row: usize) -> Outcome {
    let items = || {
        let lists = array.as_list::<i32>();
        (lists.values(), lists.offsets()[row] as usize..lists.offsets()[row + 1] as usize)
    };
    match data_type {
        _ if *data_type == DataType::Null || array.is_null(row) => out.value(&Variant::Null),
        DataType::Array(of) => {
            let (elements, rows) = items();
            write_container(out, false, rows.map(|row| ("", elements, &of.element, row)))?;
        }
        DataType::Map(of) => {
            let (entries, rows) = items();
            let keys = entries.as_struct().column(0).as_string::<i32>();
            let values = entries.as_struct().column(1);
            write_container(out, true, rows.map(|row| (keys.value(row), values, &of.value, row)))?;
        }
        DataType::Struct(fields) => {
            let columns = fields.iter().zip(array.as_struct().columns());
            write_container(out, true, columns.map(|(field, column)| (&*field.name, column, &field.data_type, row)))?;
        }
        _ => out.value(&scalar(array, data_type, row).ok_or(&TOO_FAR)?),
    }
    Ok(())
}

/// Writes an object or an array. Each child is a key, which an array ignores, and one row of a column of some type.
fn write_container<'a>(
    out: &mut Writer,
    is_object: bool,
    mut children: impl Iterator<Item = (&'a str, &'a ArrayRef, &'a DataType, usize)>,
) -> Outcome {
    let container = out.open(is_object);
    with_stack(|| children.try_for_each(|(key, column, of, row)| write(out.child(&container, key), column, of, row)))?;
    let has_duplicate_key = out.close(container);
    if has_duplicate_key { Err(&DUPLICATE_KEY) } else { Ok(()) }
}
