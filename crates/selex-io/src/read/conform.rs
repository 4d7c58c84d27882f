//! Fits the columns of a file that has types of its own to the schema that is asked for.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use selex_text::decimal;
use selex_types::condition::{AMBIGUOUS_REFERENCE, CANNOT_MERGE_SCHEMAS, FAILED_READ_FILE};
use selex_types::layout::{self, Bytes, BytesBuilder, Lists, Native};
use selex_types::{DataType, Field, Result, StructType, bail, error};

use crate::parquet::shredded::unshred;

/// `array`, in the layout of `found`, as `wanted`. Fields bind by name, missing ones are NULL, and numbers may widen.
pub(crate) fn conform(array: &ArrayRef, found: &DataType, wanted: &DataType, path: &str) -> Result<ArrayRef> {
    use DataType::*;
    Ok(match (found, wanted) {
        _ if found == wanted || is_stored_as(wanted, found) => array.clone(),
        (Null, _) => layout::all_null(wanted, array.len()),
        (Struct(found), Struct(wanted)) => {
            let field = |(field, place): (&Field, Option<usize>)| match place {
                Some(at) => conform(array.as_struct().column(at), &found[at].data_type, &field.data_type, &field.name),
                None => Ok(layout::all_null(&field.data_type, array.len())),
            };
            let columns = wanted.iter().zip(places(found, wanted)?).map(field);
            layout::structure(columns.collect::<Result<_>>()?, array.nulls().cloned(), array.len())
        }
        (Struct(parts), Variant) if parts.position("typed_value").is_some() => unshred(array, parts, path)?,
        (Struct(_), Variant) => conform(
            array,
            found,
            &DataType::structure(["value", "metadata"].map(|it| Field::new(it, Binary, true))),
            path,
        )?,
        (Array(found), Array(wanted)) => {
            let lists = Lists::new(array);
            lists.with_elements(conform(&lists.elements, &found.element, &wanted.element, path)?)
        }
        (Map(found), Map(wanted)) => {
            let maps = Lists::new(array);
            let keys = conform(maps.keys(), &found.key, &wanted.key, path)?;
            let values = conform(maps.values(), &found.value, &wanted.value, path)?;
            layout::map(maps.offsets, keys, values, maps.nulls)
        }
        (Binary, String(_)) => {
            let mut strings = BytesBuilder::default();
            strings.extend(Bytes::new(array));
            strings.into_strings(array.nulls().cloned())?
        }
        (Float, Double) => map::<f32, f64>(array, f64::from),
        (Byte, Short) => map::<i8, i16>(array, i16::from),
        (Byte, Int | Long | Double | Decimal(_)) => conform(&map::<i8, i32>(array, i32::from), &Int, wanted, path)?,
        (Short, Int | Long | Double | Decimal(_)) => conform(&map::<i16, i32>(array, i32::from), &Int, wanted, path)?,
        (Int, Long) => map::<i32, i64>(array, i64::from),
        (Int, Double) => map::<i32, f64>(array, f64::from),
        (Int, Decimal(_)) => conform(&map::<i32, i128>(array, i128::from), &DataType::decimal(10, 0), wanted, path)?,
        (Long, Decimal(_)) => conform(&map::<i64, i128>(array, i128::from), &DataType::decimal(20, 0), wanted, path)?,
        (Decimal(from), Decimal(to))
            if to.scale >= from.scale && to.precision - to.scale >= from.precision - from.scale =>
        {
            map(array, |digits: i128| digits.wrapping_mul(decimal::pow10(to.scale - from.scale)))
        }
        _ => {
            let advice = "Read it as it is stored, and cast it";
            let condition = FAILED_READ_FILE::PARQUET_COLUMN_DATA_TYPE_MISMATCH;
            return Err(error!(condition, "`{path}` is stored as {found}, and is read as {wanted}. {advice}."));
        }
    })
}

/// Whether a file whose columns are `found` may have been written from the schema `noted`.
pub(crate) fn describes(noted: &StructType, found: &StructType) -> bool {
    fn fits(noted: &DataType, found: &DataType) -> bool {
        match (noted, found) {
            (DataType::Struct(noted), DataType::Struct(found)) => describes(noted, found),
            (DataType::Array(noted), DataType::Array(found)) => fits(&noted.element, &found.element),
            (DataType::Map(noted), DataType::Map(found)) => {
                fits(&noted.key, &found.key) && fits(&noted.value, &found.value)
            }
            (DataType::Variant, DataType::Struct(_)) => true,
            _ => noted == found || is_stored_as(noted, found),
        }
    }
    noted.names().eq(found.names()) && noted.iter().zip(found.iter()).all(|(a, b)| fits(&a.data_type, &b.data_type))
}

/// The fields of both schemas, for the option `mergeSchema`.
pub(crate) fn merge(left: &StructType, right: &StructType) -> Result<StructType> {
    fn merged(left: &DataType, right: &DataType, name: &str) -> Result<DataType> {
        Ok(match (left, right) {
            (DataType::Null, other) | (other, DataType::Null) => other.clone(),
            (DataType::Struct(left), DataType::Struct(right)) => merge(left, right)?.into(),
            (DataType::Array(a), DataType::Array(b)) => DataType::array(merged(&a.element, &b.element, name)?, true),
            (DataType::Map(a), DataType::Map(b)) => {
                DataType::map(merged(&a.key, &b.key, name)?, merged(&a.value, &b.value, name)?, true)
            }
            _ if left == right => left.clone(),
            _ => return Err(error!(CANNOT_MERGE_SCHEMAS, "`{name}` is {left} in one file and {right} in another.")),
        })
    }
    let mut fields = left.to_vec();
    for (field, place) in right.iter().zip(places(left, right)?) {
        match place {
            Some(at) => fields[at].data_type = merged(&left[at].data_type, &field.data_type, &field.name)?,
            None => fields.push(field.clone()),
        }
    }
    Ok(fields.into())
}

/// Whether files keep the values of `wanted` as the very values of `found`.
fn is_stored_as(wanted: &DataType, found: &DataType) -> bool {
    use DataType::*;
    matches!(
        (wanted, found),
        (String(_), String(_))
            | (Time(_), Time(_))
            | (YearMonthInterval(..), Int | YearMonthInterval(..))
            | (DayTimeInterval(..), Long | DayTimeInterval(..))
            | (Timestamp, TimestampNtz)
            | (TimestampNtz, Timestamp)
    )
}

/// Where each of the fields `wanted` is in `found`: by its very name, or else in any letter case.
///
/// Equal names bind in order, if all of them are wanted. A position in `wanted` says no more, as that may be pruned.
pub(crate) fn places(found: &StructType, wanted: &StructType) -> Result<Vec<Option<usize>>> {
    let place = |(at, name)| {
        let is_exact = found.position(name).is_some();
        let (mut places, twins) = (found.positions(name, is_exact), || wanted.positions(name, true));
        match found.positions(name, is_exact).count() {
            0 | 1 => Ok(places.next()),
            count if is_exact && count == twins().count() => Ok(places.nth(twins().filter(|&it| it < at).count())),
            _ => bail!(AMBIGUOUS_REFERENCE, "Several columns are called `{name}`. Read all of them, or none."),
        }
    };
    wanted.names().enumerate().map(place).collect()
}

fn map<T: Native, U: Native>(array: &ArrayRef, widen: impl Fn(T) -> U) -> ArrayRef {
    layout::primitive(
        Vec::from_iter(layout::values::<T>(array).iter().map(|&number| widen(number))),
        array.nulls().cloned(),
    )
}
