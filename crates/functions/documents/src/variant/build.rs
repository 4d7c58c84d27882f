//! Makes variants of typed values: the cast, and `to_variant_object`.

use std::collections::BTreeMap;

use selex_expr::prelude::*;
use selex_formats::columns::{Builder, Variants};
use selex_types::coercion::can_cast;
use selex_types::with_stack;

use selex_formats::variant::{Tree, scalar};

const DUPLICATE_KEY: Fault = Fault::fatal("VARIANT_DUPLICATE_KEY", "{0} has a key twice, which a variant cannot have.");
const TOO_FAR: Fault =
    Fault::new("CAST_OVERFLOW", "{0} is out of range for VARIANT, whose years end at 262,142 either way.");

pub(super) fn register(r: &mut Registry) {
    r.function("to_variant_object", "A struct, map or array as a variant. Structs and maps become objects.")
        .example("to_variant_object(named_struct('b', 1, 'a', array('x')))", r#"{"a":["x"],"b":1}"#)
        .generic([("expr", ANY)], |b| {
            let from = b.arg_type(0);
            let filled = from.map_leaves(&|leaf| if *leaf == DataType::Null { DataType::Int } else { leaf.clone() });
            if !from.is_nested() || !can_cast(&DataType::Variant, &filled, CastMode::Ansi) {
                bail!(
                    "DATATYPE_MISMATCH.CAST_WITHOUT_SUGGESTION",
                    "`to_variant_object` cannot make a variant of {from}."
                );
            }
            Ok(bind(b, b.args[0].clone()))
        });
}

/// `value` as a variant.
pub(super) fn bind(b: &Binder<'_>, value: Expr) -> Expr {
    let kernel = columns(|call| {
        let (values, mut variants) = (call.flat(0)?, Variants::default());
        for row in 0..call.rows {
            match call.is_live(row).then(|| tree(&values, call.arg_type(0), row)) {
                Some(Ok(tree)) => tree.push_to(&mut variants),
                Some(Err(fault)) => call.fail(row, fault),
                None => {}
            }
            variants.pad_to(row + 1);
        }
        variants.finish()
    });
    b.apply_to(vec![value], VARIANT, kernel)
}

fn tree<'a>(array: &'a dyn Array, data_type: &'a DataType, row: usize) -> Result<Tree<'a>, &'static Fault> {
    let inner = |array: &'a ArrayRef, data_type, row| with_stack(|| tree(array, data_type, row));
    let items = || {
        let lists = array.as_list::<i32>();
        (lists.values(), lists.offsets()[row] as usize..lists.offsets()[row + 1] as usize)
    };
    match data_type {
        _ if *data_type == DataType::Null || array.is_null(row) => Ok(Tree::NULL),
        DataType::Array(of) => {
            let (elements, rows) = items();
            rows.map(|row| inner(elements, &of.element, row)).collect::<Result<_, _>>().map(Tree::Array)
        }
        DataType::Map(of) => {
            let (entries, rows) = items();
            let (keys, values) = (entries.as_struct().column(0).as_string::<i32>(), entries.as_struct().column(1));
            object(rows.map(|row| (keys.value(row), inner(values, &of.value, row))))
        }
        DataType::Struct(fields) => {
            let columns = fields.iter().zip(array.as_struct().columns());
            object(columns.map(|(field, column)| (&*field.name, inner(column, &field.data_type, row))))
        }
        _ => scalar(array, data_type, row).map(Tree::Value).ok_or(&TOO_FAR),
    }
}

fn object<'a>(
    members: impl Iterator<Item = (&'a str, Result<Tree<'a>, &'static Fault>)>,
) -> Result<Tree<'a>, &'static Fault> {
    let mut object = BTreeMap::new();
    for (key, value) in members {
        if object.insert(key, value?).is_some() {
            return Err(&DUPLICATE_KEY);
        }
    }
    Ok(Tree::Object(object))
}
