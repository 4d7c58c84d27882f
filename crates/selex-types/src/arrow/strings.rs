//! Checks the encoding of strings that came by Arrow's C data interface.
//!
//! That interface checks nothing, and allows any bytes under a null slot. An array of strings in Rust must hold UTF-8
//! in every slot, and kernels rely on that. String views need no check here, since importing copies and checks them.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, GenericBinaryArray, GenericStringArray, OffsetSizeTrait, make_array};
use arrow_schema::DataType as Arrow;

use crate::condition::INVALID_UTF8_STRING;
use crate::{Result, error};

/// Whether every slot of the strings in `array`, at any depth, holds UTF-8.
pub fn has_clean_strings(array: &dyn Array) -> bool {
    match array.data_type() {
        Arrow::Utf8 => is_clean(array.as_string::<i32>()),
        Arrow::LargeUtf8 => is_clean(array.as_string::<i64>()),
        Arrow::List(_) => has_clean_span(array.as_list::<i32>().values(), array.as_list::<i32>().offsets()),
        Arrow::LargeList(_) => has_clean_span(array.as_list::<i64>().values(), array.as_list::<i64>().offsets()),
        Arrow::Map(..) => has_clean_span(array.as_map().entries(), array.as_map().offsets()),
        plain if plain.is_primitive() => true,
        _ => array.to_data().child_data().iter().all(|child| has_clean_strings(&make_array(child.clone()))),
    }
}

/// `array` with nothing but UTF-8 in its strings. Other bytes are dropped from a null slot, and are an error elsewhere.
pub fn clean_strings(array: &ArrayRef, name: &str) -> Result<ArrayRef> {
    if has_clean_strings(array) {
        return Ok(array.clone());
    }
    match array.data_type() {
        Arrow::Utf8 => rebuilt(array.as_string::<i32>(), name),
        Arrow::LargeUtf8 => rebuilt(array.as_string::<i64>(), name),
        _ => {
            let data = array.to_data();
            let children = data.child_data().iter().map(|child| clean_strings(&make_array(child.clone()), name));
            let children = children.map(|child| Ok(child?.to_data())).collect::<Result<_>>()?;
            Ok(make_array(data.into_builder().child_data(children).build()?))
        }
    }
}

/// Whether the elements that `offsets` cover are clean. Nothing reads the others.
fn has_clean_span<O: OffsetSizeTrait>(elements: &dyn Array, offsets: &[O]) -> bool {
    let start = offsets[0].as_usize();
    let end = offsets[offsets.len() - 1].as_usize();
    has_clean_strings(&elements.slice(start, end - start))
}

fn is_clean<O: OffsetSizeTrait>(strings: &GenericStringArray<O>) -> bool {
    let offsets = strings.value_offsets();
    let start = offsets[0].as_usize();
    let end = offsets[strings.len()].as_usize();
    let bytes = strings.value_data().get(start..end).unwrap_or_default();
    let splits_no_character =
        |text: &str| offsets.iter().all(|offset| text.is_char_boundary(offset.as_usize() - start));
    bytes.is_ascii() || simdutf8::basic::from_utf8(bytes).is_ok_and(splits_no_character)
}

/// A copy of `strings` with empty null slots.
fn rebuilt<O: OffsetSizeTrait>(strings: &GenericStringArray<O>, name: &str) -> Result<ArrayRef> {
    let bytes = GenericBinaryArray::from(strings.clone());
    let texts = bytes.iter().map(|value| value.map(str::from_utf8).transpose());
    let invalid = |_| error!(INVALID_UTF8_STRING, "A string of `{name}` is not UTF-8. Give such data as BINARY.");
    Ok(Arc::new(texts.collect::<Result<GenericStringArray<O>, _>>().map_err(invalid)?))
}
