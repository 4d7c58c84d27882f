//! Puts variants together that were shredded: Spark keeps their usual fields as typed columns, and the rest as bytes.

use std::borrow::Cow;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use parquet_variant::Variant;
use selex_formats::columns::{Builder, Variants};
use selex_formats::variant::{Writer, children, scalar};
use selex_types::arrow::checked_variant;
use selex_types::condition::MALFORMED_VARIANT;
use selex_types::{DataType, Result, StructType, error, with_stack};

/// The variants in a struct of `metadata`, `value` and `typed_value`.
pub(crate) fn unshred(array: &ArrayRef, parts: &StructType, name: &str) -> Result<ArrayRef> {
    let mut variants = Variants::default();
    let mut writer = Writer::default();
    for row in 0..array.len() {
        if array.is_null(row) {
            variants.push_null();
            continue;
        }
        let metadata = bytes(array, parts, "metadata", row).ok_or(Broken);
        let written = writer.push_with(&mut variants, |out| Pair::at(array, parts, metadata?, row)?.write(out));
        written.map_err(|Broken| error!(MALFORMED_VARIANT, "`{name}` holds a variant that is not valid."))?;
    }
    variants.finish()
}

/// The bytes of a variant are not valid, or its columns are not laid out as Parquet says.
struct Broken;

/// One row of a struct of `value` and `typed_value`. With neither, it is a field that the object lacks.
struct Pair<'a> {
    /// The bytes of `value`, which hold what `typed_value` does not.
    rest: Option<Cow<'a, [u8]>>,
    typed: Option<(&'a ArrayRef, &'a DataType)>,
    metadata: &'a [u8],
    row: usize,
}

impl<'a> Pair<'a> {
    fn at(pairs: &'a ArrayRef, parts: &'a StructType, metadata: &'a [u8], row: usize) -> Result<Pair<'a>, Broken> {
        let rest =
            bytes(pairs, parts, "value", row).map(|value| checked_variant(value, metadata, "").map_err(|_| Broken));
        let typed = parts.position("typed_value").map(|at| (pairs.as_struct().column(at), &parts[at].data_type));
        Ok(Pair { rest: rest.transpose()?, typed: typed.filter(|(typed, _)| typed.is_valid(row)), metadata, row })
    }

    fn write(&self, out: &mut Writer) -> Result<(), Broken> {
        let inner = |pairs, data_type: &'a DataType, row| match data_type {
            DataType::Struct(parts) => Pair::at(pairs, parts, self.metadata, row),
            _ => Err(Broken),
        };
        let rest = self.rest.as_ref().map(|value| Variant::new(self.metadata, value));
        match self.typed {
            None => out.value(rest.as_ref().unwrap_or(&Variant::Null)),
            Some((typed, DataType::Struct(fields))) => {
                let object = out.open(true);
                if let Some(others @ Variant::Object(_)) = &rest {
                    for (key, value) in children(others) {
                        out.child(&object, key).value(&value);
                    }
                }
                for (field, pairs) in fields.iter().zip(typed.as_struct().columns()) {
                    let member = inner(pairs, &field.data_type, self.row)?;
                    if member.rest.is_some() || member.typed.is_some() {
                        with_stack(|| member.write(out.child(&object, &*field.name)))?;
                    }
                }
                out.close(object);
            }
            Some((typed, DataType::Array(of))) => {
                let lists = typed.as_list::<i32>();
                let array = out.open(false);
                for at in lists.offsets()[self.row]..lists.offsets()[self.row + 1] {
                    with_stack(|| inner(lists.values(), &of.element, at as usize)?.write(out.child(&array, "")))?;
                }
                out.close(array);
            }
            Some((typed, data_type)) => out.value(&scalar(typed, data_type, self.row).ok_or(Broken)?),
        }
        Ok(())
    }
}

fn bytes<'a>(pair: &'a ArrayRef, parts: &StructType, name: &str, row: usize) -> Option<&'a [u8]> {
    let column = pair.as_struct().column(parts.position(name)?).as_binary_opt::<i32>()?;
    column.is_valid(row).then(|| column.value(row))
}
