//! From any Arrow layout of a Spark type to the engine's own. Buffers are shared wherever they already fit.

use std::borrow::Cow;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{
    Array, ArrayRef, BinaryArray, GenericByteArray, OffsetSizeTrait, RunArray, StringArray, StructArray,
};
use arrow_buffer::{ArrowNativeType, NullBuffer, OffsetBuffer, ScalarBuffer};
use arrow_schema::{DataType as Arrow, Fields, IntervalUnit, TimeUnit};

use super::checked_variant;
use super::not_null::{check_elements, check_not_null};
use super::schema::type_from_arrow;
use crate::condition::{INPUT_SCHEMA_MISMATCH, INVALID_ARROW_DATA};
use crate::layout::{self, BytesBuilder, Lists, Native};
use crate::{DataType, Error, Field, Interval, Result, error, same_name};

/// `array` in the [layout](crate::layout) of `data_type`. Struct fields bind by name; `name` is for error messages.
///
/// An array of another Spark type is an error, so importing twice is one too.
pub fn import(array: &ArrayRef, data_type: &DataType, name: &str) -> Result<ArrayRef> {
    import_under(None, array, data_type, name)
}

/// Like [`import`], for a field that may hold anything where `parents` says that a struct around it is NULL.
pub fn import_under(
    parents: Option<&NullBuffer>,
    array: &ArrayRef,
    data_type: &DataType,
    name: &str,
) -> Result<ArrayRef> {
    let mismatch = || {
        let found = type_from_arrow(array.data_type());
        error!(INPUT_SCHEMA_MISMATCH, "`{name}` should be {data_type}, but the data has {found}.")
    };
    match (array.data_type(), data_type) {
        (_, DataType::Opaque(arrow)) => {
            if **arrow == *array.data_type() {
                Ok(array.clone())
            } else {
                Err(mismatch())
            }
        }
        (Arrow::Null, _) => Ok(layout::all_null(data_type, array.len())),
        (Arrow::Dictionary(..), _) => {
            let dictionary = array.as_any_dictionary();
            import(&arrow_select::take::take(dictionary.values(), dictionary.keys(), None)?, data_type, name)
        }
        (Arrow::RunEndEncoded(ends, _), _) => {
            let expanded = match ends.data_type() {
                Arrow::Int16 => expand_runs(array.as_run::<Int16Type>()),
                Arrow::Int32 => expand_runs(array.as_run::<Int32Type>()),
                _ => expand_runs(array.as_run::<Int64Type>()),
            };
            import(&expanded?, data_type, name)
        }
        (Arrow::Struct(_), DataType::Struct(fields)) => {
            let parents = NullBuffer::union(parents, array.nulls());
            let children = fields.iter().enumerate().map(|(at, field)| {
                let path = format!("{name}.{}", field.name);
                let child = bind_field(array.as_struct(), parents.as_ref(), field, at, &path)?;
                import_under(parents.as_ref(), child, &field.data_type, &path)
            });
            Ok(layout::structure(children.collect::<Result<_>>()?, array.nulls().cloned(), array.len()))
        }
        (Arrow::Struct(_), DataType::Variant) => {
            let parts = ["value", "metadata"].map(|part| Field::new(part, DataType::Binary, true));
            check_variants(&import(array, &DataType::structure(parts), name)?, name)
        }
        (Arrow::Map(..), DataType::Map(of)) => {
            let maps = array.as_map();
            let entries = layout::map(maps.offsets().clone(), maps.keys().clone(), maps.values().clone(), None);
            let entries = Lists::new(&entries);
            let (keys, values) = (import(entries.keys(), &of.key, name)?, import(entries.values(), &of.value, name)?);
            check_elements(
                &Lists { nulls: array.nulls().cloned(), elements: values.clone(), ..entries.clone() },
                of.value_contains_null,
                name,
            )?;
            Ok(layout::map(entries.offsets, keys, values, array.nulls().cloned()))
        }
        (_, DataType::Array(of)) => {
            let lists = lists(array)?.ok_or_else(mismatch)?;
            check_elements(&lists, of.contains_null, name)?;
            Ok(lists.with_elements(import(&lists.elements, &of.element, name)?))
        }
        (arrow, _) if is_form_of(arrow, data_type) => {
            leaf(array, name).or_else(|_| leaf(&layout::mask(array, parents), name))
        }
        _ => Err(mismatch()),
    }
}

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
    let only = |case_sensitive| {
        let mut found = (0..fields.len()).filter(|&at| same_name(fields[at].name(), name, case_sensitive));
        found.next().map(|at| if found.next().is_none() { Ok(at) } else { Err("more than once") })
    };
    let found = only(true).or_else(|| only(false)).unwrap_or(Err("nowhere"));
    found.map_err(|place| error!(INPUT_SCHEMA_MISMATCH, "`{path}` is needed, and the data has it {place}."))
}

fn is_form_of(arrow: &Arrow, data_type: &DataType) -> bool {
    match (type_from_arrow(arrow), data_type) {
        (DataType::String(_), wanted) => wanted.is_string(),
        (DataType::Time(_), DataType::Time(_))
        | (DataType::YearMonthInterval(..), DataType::YearMonthInterval(..))
        | (DataType::DayTimeInterval(..), DataType::DayTimeInterval(..)) => true,
        (found, wanted) => found == *wanted,
    }
}

fn leaf(array: &ArrayRef, name: &str) -> Result<ArrayRef> {
    let column = Leaf { array, name };
    match array.data_type() {
        Arrow::UInt8 => column.map::<UInt8Type, i16>(|number| Some(number.into())),
        Arrow::UInt16 => column.map::<UInt16Type, i32>(|number| Some(number.into())),
        Arrow::UInt32 => column.map::<UInt32Type, i64>(|number| Some(number.into())),
        Arrow::UInt64 => column.map::<UInt64Type, i128>(|number| Some(number.into())),
        Arrow::Float16 => column.map::<Float16Type, f32>(|number| Some(number.to_f32())),
        Arrow::Decimal32(..) => column.map::<Decimal32Type, i128>(|digits| Some(digits.into())),
        Arrow::Decimal64(..) => column.map::<Decimal64Type, i128>(|digits| Some(digits.into())),
        Arrow::Decimal128(..) => column.share::<Decimal128Type>(),
        Arrow::Decimal256(..) => column.map::<Decimal256Type, i128>(|digits| digits.to_i128()),
        Arrow::Date32 => column.share::<Date32Type>(),
        Arrow::Date64 => column.map::<Date64Type, i32>(|millis| millis.div_euclid(86_400_000).try_into().ok()),
        Arrow::Timestamp(TimeUnit::Second, _) => column.map::<TimestampSecondType, _>(|s| s.checked_mul(1_000_000)),
        Arrow::Timestamp(TimeUnit::Millisecond, _) => {
            column.map::<TimestampMillisecondType, _>(|t| t.checked_mul(1000))
        }
        Arrow::Timestamp(TimeUnit::Microsecond, _) => column.share::<TimestampMicrosecondType>(),
        Arrow::Timestamp(TimeUnit::Nanosecond, _) => column.map::<TimestampNanosecondType, _>(floor_to_micros),
        Arrow::Duration(TimeUnit::Second) => column.map::<DurationSecondType, _>(|s| s.checked_mul(1_000_000)),
        Arrow::Duration(TimeUnit::Millisecond) => column.map::<DurationMillisecondType, _>(|t| t.checked_mul(1000)),
        Arrow::Duration(TimeUnit::Microsecond) => column.share::<DurationMicrosecondType>(),
        Arrow::Duration(TimeUnit::Nanosecond) => column.map::<DurationNanosecondType, _>(floor_to_micros),
        Arrow::Time32(TimeUnit::Second) => column.map::<Time32SecondType, _>(|s| time(i64::from(s) * 1_000_000)),
        Arrow::Time32(_) => column.map::<Time32MillisecondType, _>(|millis| time(i64::from(millis) * 1000)),
        Arrow::Time64(TimeUnit::Microsecond) => column.map::<Time64MicrosecondType, _>(time),
        Arrow::Time64(_) => column.map::<Time64NanosecondType, _>(|nanos| time(nanos.div_euclid(1000))),
        Arrow::Interval(IntervalUnit::YearMonth) => column.share::<IntervalYearMonthType>(),
        Arrow::Interval(IntervalUnit::DayTime) => column.map::<IntervalDayTimeType, i64>(|span| {
            (i64::from(span.days) * 86_400_000 + i64::from(span.milliseconds)).checked_mul(1000)
        }),
        Arrow::Interval(IntervalUnit::MonthDayNano) => column.map::<IntervalMonthDayNanoType, _>(|span| {
            Some(Interval { months: span.months, days: span.days, micros: span.nanoseconds.div_euclid(1000) }.pack())
        }),
        Arrow::LargeUtf8 => {
            let (offsets, data) = narrow_bytes(array.as_string::<i64>())?;
            // SAFETY: these are the values of a valid array of strings, at the same character boundaries.
            Ok(Arc::new(unsafe { StringArray::new_unchecked(offsets, data, array.nulls().cloned()) }))
        }
        Arrow::LargeBinary => {
            let (offsets, data) = narrow_bytes(array.as_binary::<i64>())?;
            Ok(Arc::new(BinaryArray::new(offsets, data, array.nulls().cloned())))
        }
        Arrow::Utf8View => {
            let values = array.as_string_view().iter().map(|text| text.unwrap_or_default().as_bytes());
            BytesBuilder::from_iter(values).into_strings(array.nulls().cloned())
        }
        Arrow::BinaryView => column.binaries(array.as_binary_view().iter()),
        Arrow::FixedSizeBinary(_) => column.binaries(array.as_fixed_size_binary().iter()),
        _ => Ok(array.clone()),
    }
}

fn floor_to_micros(nanos: i64) -> Option<i64> {
    Some(nanos.div_euclid(1000))
}

fn time(micros: i64) -> Option<i64> {
    (0..86_400_000_000).contains(&micros).then(|| micros * 1000)
}

struct Leaf<'a> {
    array: &'a ArrayRef,
    name: &'a str,
}

impl Leaf<'_> {
    fn share<T: ArrowPrimitiveType<Native: Native>>(&self) -> Result<ArrayRef> {
        Ok(layout::primitive(self.array.as_primitive::<T>().values().clone(), self.array.nulls().cloned()))
    }

    fn map<T: ArrowPrimitiveType, U: Native>(&self, convert: impl Fn(T::Native) -> Option<U>) -> Result<ArrayRef> {
        let values = self.array.as_primitive::<T>().values();
        let is_bad = |row: &usize| convert(values[*row]).is_none() && self.array.is_valid(*row);
        if let Some(row) = (0..values.len()).find(is_bad) {
            return Err(self.out_of_range(row));
        }
        let converted: Vec<U> = values.iter().map(|&value| convert(value).unwrap_or_default()).collect();
        Ok(layout::primitive(converted, self.array.nulls().cloned()))
    }

    fn out_of_range(&self, row: usize) -> Error {
        let data_type = type_from_arrow(self.array.data_type());
        error!(INVALID_ARROW_DATA, "A value of `{}` is out of range for {data_type}.", self.name).at_row(row as u64)
    }

    fn binaries<'v>(&self, values: impl Iterator<Item = Option<&'v [u8]>>) -> Result<ArrayRef> {
        BytesBuilder::from_iter(values.map(Option::unwrap_or_default)).into_binaries(self.array.nulls().cloned())
    }
}

fn narrow_bytes<T: ByteArrayType<Offset = i64>>(
    array: &GenericByteArray<T>,
) -> Result<(OffsetBuffer<i32>, arrow_buffer::Buffer)> {
    let (offsets, start, length) = narrow(array.offsets())?;
    Ok((offsets, array.values().slice_with_length(start, length)))
}

/// 64-bit offsets as 32-bit ones from zero, with the start and the length of what they span.
fn narrow(offsets: &[i64]) -> Result<(OffsetBuffer<i32>, usize, usize)> {
    let (first, last) = (offsets[0], offsets[offsets.len() - 1]);
    let length = layout::to_offset(last - first)?;
    let narrowed: ScalarBuffer<i32> = offsets.iter().map(|offset| (offset - first) as i32).collect();
    Ok((OffsetBuffer::new(narrowed), first as usize, length as usize))
}

fn lists(array: &ArrayRef) -> Result<Option<Lists>> {
    let nulls = array.nulls().cloned();
    Ok(Some(match array.data_type() {
        Arrow::List(_) => Lists::new(array),
        Arrow::LargeList(_) => {
            let (offsets, start, length) = narrow(array.as_list::<i64>().offsets())?;
            Lists { offsets, elements: array.as_list::<i64>().values().slice(start, length), nulls }
        }
        Arrow::FixedSizeList(_, size) => {
            let ends: Vec<i64> = (0..=array.len() as i64).map(|row| row * i64::from(*size)).collect();
            let (offsets, _, length) = narrow(&ends)?;
            Lists { offsets, elements: array.as_fixed_size_list().values().slice(0, length), nulls }
        }
        Arrow::ListView(_) => gather_views::<i32>(array, nulls)?,
        Arrow::LargeListView(_) => gather_views::<i64>(array, nulls)?,
        _ => return Ok(None),
    }))
}

fn gather_views<O: OffsetSizeTrait>(array: &ArrayRef, nulls: Option<NullBuffer>) -> Result<Lists> {
    let views = array.as_list_view::<O>();
    let (mut picks, mut ends) = (Vec::new(), vec![0]);
    for (row, (start, size)) in views.offsets().iter().zip(views.sizes()).enumerate() {
        if views.is_valid(row) {
            picks.extend((start.as_usize()..start.as_usize() + size.as_usize()).map(|at| at as u32));
        }
        ends.push(picks.len() as i64);
    }
    Ok(Lists { offsets: narrow(&ends)?.0, elements: layout::take(views.values(), picks)?, nulls })
}

fn expand_runs<R: RunEndIndexType>(runs: &RunArray<R>) -> Result<ArrayRef> {
    let mut run = runs.get_start_physical_index();
    let picks: Vec<u32> = (runs.offset()..runs.offset() + runs.len())
        .map(|row| {
            while runs.run_ends().values()[run].as_usize() <= row {
                run += 1;
            }
            run as u32
        })
        .collect();
    layout::take(runs.values(), picks)
}

/// Variants are checked here, once, so that kernels can read them without a check. One with no bytes is NULL.
fn check_variants(variants: &ArrayRef, name: &str) -> Result<ArrayRef> {
    let [values, metadata] = [0, 1].map(|part| variants.as_struct().column(part).as_binary::<i32>());
    let is_there = |row| variants.is_valid(row) && values.is_valid(row) && !values.value(row).is_empty();
    let present: NullBuffer = (0..variants.len()).map(is_there).collect();
    // Sorting the keys of a value keeps its length, so it is patched into a copy of the column's bytes.
    let mut patched: Option<Vec<u8>> = None;
    for row in present.valid_indices() {
        if let Cow::Owned(sorted) = checked_variant(values.value(row), metadata.value(row), format_args!("`{name}`"))? {
            let start = values.value_offsets()[row] as usize;
            patched.get_or_insert_with(|| values.value_data().to_vec())[start..][..sorted.len()]
                .copy_from_slice(&sorted);
        }
    }
    let Some(patched) = patched else { return Ok(layout::mask(variants, Some(&present))) };
    let values = arrow_array::BinaryArray::new(values.offsets().clone(), patched.into(), values.nulls().cloned());
    let parts = vec![Arc::new(values), variants.as_struct().column(1).clone()];
    Ok(layout::structure(parts, Some(present), variants.len()))
}
