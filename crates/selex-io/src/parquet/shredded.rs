//! Puts variants together that were shredded: Spark keeps their usual fields as typed columns, and the rest as bytes.

use std::collections::BTreeMap;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use parquet_variant::Variant;
use selex_formats::columns::{Builder, Variants};
use selex_formats::variant::{Tree, scalar};
use selex_types::{DataType, Result, StructType, error, with_stack};

/// The variants in a struct of `metadata`, `value` and `typed_value`.
pub(crate) fn unshred(array: &ArrayRef, parts: &StructType, name: &str) -> Result<ArrayRef> {
    let mut variants = Variants::default();
    for row in 0..array.len() {
        if array.is_null(row) {
            variants.push_null();
            continue;
        }
        let tree =
            bytes(array, parts, "metadata", row).ok_or(Broken).and_then(|metadata| tree(array, parts, metadata, row));
        let tree = tree.map_err(|Broken| error!("MALFORMED_VARIANT", "`{name}` holds a variant that is not valid."))?;
        tree.unwrap_or(Tree::NULL).push_to(&mut variants);
    }
    variants.finish()
}

struct Broken;

/// The value in a struct of `value` and `typed_value`. With neither, it is a field that the object lacks.
fn tree<'a>(
    pair: &'a ArrayRef,
    parts: &'a StructType,
    metadata: &'a [u8],
    row: usize,
) -> Result<Option<Tree<'a>>, Broken> {
    let rest = bytes(pair, parts, "value", row).map(|value| Variant::try_new(metadata, value).map_err(|_| Broken));
    let mut rest = rest.transpose()?.map(Tree::Value);
    let typed = parts.position("typed_value").map(|at| (pair.as_struct().column(at), &parts[at].data_type));
    let Some((typed, data_type)) = typed.filter(|(typed, _)| typed.is_valid(row)) else { return Ok(rest) };
    let inner = |pair, data_type: &'a DataType, row| match data_type {
        DataType::Struct(parts) => with_stack(|| tree(pair, parts, metadata, row)),
        _ => Err(Broken),
    };
    Ok(Some(match data_type {
        DataType::Struct(fields) => {
            let mut members = match rest.as_mut().map(Tree::open) {
                Some(Tree::Object(members)) => std::mem::take(members),
                _ => BTreeMap::new(),
            };
            for (field, pair) in fields.iter().zip(typed.as_struct().columns()) {
                members.extend(inner(pair, &field.data_type, row)?.map(|value| (&*field.name, value)));
            }
            Tree::Object(members)
        }
        DataType::Array(of) => {
            let lists = typed.as_list::<i32>();
            let element = |at| Ok(inner(lists.values(), &of.element, at as usize)?.unwrap_or(Tree::NULL));
            Tree::Array((lists.offsets()[row]..lists.offsets()[row + 1]).map(element).collect::<Result<_, _>>()?)
        }
        _ => Tree::Value(scalar(typed, data_type, row).ok_or(Broken)?),
    }))
}

fn bytes<'a>(pair: &'a ArrayRef, parts: &StructType, name: &str, row: usize) -> Option<&'a [u8]> {
    let column = pair.as_struct().column(parts.position(name)?).as_binary_opt::<i32>()?;
    column.is_valid(row).then(|| column.value(row))
}
