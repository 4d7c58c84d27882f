//! -0.0 and 0.0 are one key of a grouping, and the group shows it as 0.0.

use arrow_schema::DataType as Arrow;
use selex_expr::prelude::*;
use selex_types::with_stack;

pub(super) fn register(r: &mut Registry) {
    r.function("normalize_zeros", "`value` with 0.0 for each -0.0 in it, at any depth.")
        .known_as(Builtin::NormalizeZeros)
        .internal()
        .generic([("value", ANY)], |b| {
            Ok(b.apply(b.arg_type(0), infallible_columns(|call| Ok(normalize(&call.flat(0)?)))))
        });
}

/// Adding zero changes -0.0 and no other number.
fn normalize(array: &ArrayRef) -> ArrayRef {
    let nulls = array.nulls().cloned();
    match array.data_type() {
        Arrow::Float32 => {
            layout::primitive(Vec::from_iter(layout::values::<f32>(array).iter().map(|x| x + 0.0)), nulls)
        }
        Arrow::Float64 => {
            layout::primitive(Vec::from_iter(layout::values::<f64>(array).iter().map(|x| x + 0.0)), nulls)
        }
        Arrow::List(_) => {
            let lists = Lists::new(array);
            lists.with_elements(with_stack(|| normalize(&lists.elements)))
        }
        Arrow::Struct(_) => {
            let fields = array.as_struct().columns().iter().map(|field| with_stack(|| normalize(field)));
            layout::structure(fields.collect(), nulls, array.len())
        }
        _ => array.clone(),
    }
}
