//! The least and greatest values of pages and column chunks, by which readers skip them.
//!
//! They follow the order that every reader knows, which Parquet calls type-defined. In it, a least zero is -0.0, and a
//! greatest zero is +0.0.
//!
//! Every chunk that has values gets bounds. DataFusion takes the bounds of a file from the chunks that have some, and
//! would skip the rows of the others. So a chunk that holds a NaN has NaN for its greatest value, although the format
//! advises against that. It tells readers to ignore such a bound, and those that use it sort NaN last, as Spark does.

use parquet::basic::{BoundaryOrder, LogicalType, Type as Physical};
use parquet::data_type::{ByteArray, FixedLenByteArray};
use parquet::errors::Result;
use parquet::file::metadata::ColumnIndexBuilder;
use parquet::file::page_index::column_index::ColumnIndexMetaData;
use parquet::file::statistics::{Statistics, ValueStatistics};
use parquet::schema::types::ColumnDescriptor;
use selex_types::layout::Bytes;
use selex_types::simd;

use super::values::Values;

/// Only a longer bound of a chunk is shortened, as old readers take the bounds of a chunk for values.
const LONGEST_CHUNK_BOUND: usize = 4096;
/// The bounds of a page are shortened to this length.
const LONGEST_PAGE_BOUND: usize = 64;

/// What a page holds.
#[derive(Default)]
pub(super) struct Summary {
    pub(super) rows: usize,
    /// The number of values, nulls and empty lists.
    pub(super) levels: usize,
    /// The levels that have no value.
    pub(super) nulls: usize,
    /// Floating-point numbers are held as integers that sort as they do.
    numbers: Option<Bounds<i128>>,
    /// Strings are cut one byte after the longest bound.
    strings: Option<Bounds<Vec<u8>>>,
}

#[derive(Clone, Copy)]
struct Bounds<T> {
    min: T,
    max: T,
}

impl Summary {
    /// Widens the bounds to include `values`.
    pub(super) fn widen(&mut self, values: &Values) {
        match values {
            Values::Booleans(bits) => {
                let trues = bits.count_set_bits();
                let found = [(trues < bits.len()).then_some(false), (trues > 0).then_some(true)];
                self.widen_to_numbers(found.into_iter().flatten());
            }
            Values::Int32(numbers) => self.widen_to_numbers(numbers.iter().copied()),
            Values::Int64(numbers) => self.widen_to_numbers(numbers.iter().copied()),
            Values::Float(numbers) => self.widen_to_numbers(numbers.iter().map(|&number| sortable(number.into()))),
            Values::Double(numbers) => self.widen_to_numbers(numbers.iter().map(|&number| sortable(number))),
            Values::BigEndian128(numbers) => self.widen_to_numbers(numbers.iter().map(|&number| i128::from_be(number))),
            Values::Strings(strings) => self.widen_to_strings(strings),
        }
    }

    pub(super) fn widen_to_string(&mut self, value: &[u8]) {
        let value = &value[..value.len().min(LONGEST_CHUNK_BOUND + 1)];
        let bounds = self.strings.get_or_insert_with(|| Bounds { min: value.to_vec(), max: value.to_vec() });
        if value < &bounds.min[..] {
            value.clone_into(&mut bounds.min);
        } else if value > &bounds.max[..] {
            value.clone_into(&mut bounds.max);
        }
    }

    /// The first eight bytes of a string settle nearly every comparison.
    fn widen_to_strings(&mut self, strings: &Bytes) {
        let data: &[u8] = strings.data;
        let mut prefixes = self.prefixes();
        for ends in strings.offsets.windows(2) {
            let start = ends[0] as usize;
            let length = (ends[1] - ends[0]) as usize;
            let prefix = prefix(&data[start..], length);
            if prefix <= prefixes.min || prefix >= prefixes.max {
                self.widen_to_string(&data[start..][..length]);
                prefixes = self.prefixes();
            }
        }
    }

    fn prefixes(&self) -> Bounds<u64> {
        match &self.strings {
            Some(Bounds { min, max }) => Bounds { min: prefix(min, min.len()), max: prefix(max, max.len()) },
            None => Bounds { min: u64::MAX, max: 0 },
        }
    }

    fn widen_to_numbers<T: Copy + Ord + Into<i128>>(&mut self, mut numbers: impl Iterator<Item = T>) {
        let Some(first) = numbers.next() else { return };
        let mut min = first;
        let mut max = first;
        for number in numbers {
            min = min.min(number);
            max = max.max(number);
        }
        let bounds = self.numbers.get_or_insert(Bounds { min: first.into(), max: first.into() });
        bounds.min = bounds.min.min(min.into());
        bounds.max = bounds.max.max(max.into());
    }

    /// The bounds of a floating-point column, in which NaN sorts last.
    fn floats(&self) -> Option<Bounds<f64>> {
        let min = float_of(self.numbers?.min);
        let max = float_of(self.numbers?.max);
        Some(Bounds { min: if min == 0.0 { -0.0 } else { min }, max: if max == 0.0 { 0.0 } else { max } })
    }

    fn floats_without_nan(&self) -> Option<Bounds<f64>> {
        self.floats().filter(|bounds| !bounds.max.is_nan())
    }
}

impl<T> Bounds<T> {
    fn map<U>(self, convert: impl Fn(T) -> U) -> Bounds<U> {
        Bounds { min: convert(self.min), max: convert(self.max) }
    }
}

/// The statistics of a chunk that has these pages.
pub(super) fn chunk_statistics(leaf: &ColumnDescriptor, pages: &[Summary]) -> Statistics {
    fn statistics<T, U>(bounds: Option<Bounds<T>>, nulls: usize, convert: impl Fn(T) -> U) -> ValueStatistics<U> {
        let (min, max) = bounds.map(|bounds| (convert(bounds.min), convert(bounds.max))).unzip();
        ValueStatistics::new(min, max, None, Some(nulls as u64), false)
    }

    let mut all = Summary::default();
    for page in pages {
        if let Some(Bounds { min, max }) = page.numbers {
            all.widen_to_numbers([min, max].into_iter());
        }
        if let Some(Bounds { min, max }) = &page.strings {
            all.widen_to_string(min);
            all.widen_to_string(max);
        }
    }
    let nulls = pages.iter().map(|page| page.nulls).sum();
    // NaNs are not counted, so their number is known only if it is zero.
    let nans = all.floats_without_nan().map(|_| 0);
    match leaf.physical_type() {
        Physical::BOOLEAN => statistics(all.numbers, nulls, |number| number != 0).into(),
        Physical::INT32 => statistics(all.numbers, nulls, |number| number as i32).into(),
        Physical::INT64 | Physical::INT96 => statistics(all.numbers, nulls, |number| number as i64).into(),
        Physical::FLOAT => statistics(all.floats(), nulls, |number| number as f32).with_nan_count(nans).into(),
        Physical::DOUBLE => statistics(all.floats(), nulls, |number| number).with_nan_count(nans).into(),
        Physical::FIXED_LEN_BYTE_ARRAY => {
            statistics(all.numbers, nulls, |number| FixedLenByteArray::from(number.to_be_bytes().to_vec())).into()
        }
        Physical::BYTE_ARRAY => {
            let is_long = |bounds: &Bounds<Vec<u8>>| bounds.min.len().max(bounds.max.len()) > LONGEST_CHUNK_BOUND;
            if all.strings.as_ref().is_some_and(is_long) {
                let shortened = statistics(encoded_bounds(leaf, &all), nulls, ByteArray::from);
                shortened.with_min_is_exact(false).with_max_is_exact(false).into()
            } else {
                statistics(all.strings, nulls, ByteArray::from).into()
            }
        }
    }
}

/// The bounds of each page of a chunk. There is no index if a page has a NaN, or values but no bounds.
pub(super) fn column_index(leaf: &ColumnDescriptor, pages: &[Summary]) -> Result<Option<ColumnIndexMetaData>> {
    let mut index = ColumnIndexBuilder::new(leaf.physical_type());
    let mut string_bounds = Vec::new();
    for page in pages {
        if page.nulls == page.levels {
            index.append(true, Vec::new(), Vec::new(), page.nulls as i64, None);
            continue;
        }
        let Some(bounds) = encoded_bounds(leaf, page) else { return Ok(None) };
        if page.strings.is_some() {
            string_bounds.push(bounds.clone());
        }
        index.append(false, bounds.min, bounds.max, page.nulls as i64, None);
    }
    index.set_boundary_order(match leaf.physical_type() {
        Physical::BYTE_ARRAY => boundary_order(&string_bounds),
        _ => boundary_order(&pages.iter().filter_map(|page| page.numbers).collect::<Vec<_>>()),
    });
    index.build().map(Some)
}

/// The bounds of a page in the plain encoding.
fn encoded_bounds(leaf: &ColumnDescriptor, page: &Summary) -> Option<Bounds<Vec<u8>>> {
    Some(match leaf.physical_type() {
        Physical::BOOLEAN => page.numbers?.map(|number| vec![number as u8]),
        Physical::INT32 => page.numbers?.map(|number| (number as i32).to_le_bytes().into()),
        Physical::INT64 | Physical::INT96 => page.numbers?.map(|number| (number as i64).to_le_bytes().into()),
        Physical::FLOAT => page.floats_without_nan()?.map(|number| (number as f32).to_le_bytes().into()),
        Physical::DOUBLE => page.floats_without_nan()?.map(|number| number.to_le_bytes().into()),
        Physical::FIXED_LEN_BYTE_ARRAY => page.numbers?.map(|number| number.to_be_bytes().into()),
        Physical::BYTE_ARRAY => {
            let Bounds { min, max } = page.strings.as_ref()?;
            let is_text = leaf.logical_type_ref() == Some(&LogicalType::String);
            Bounds { min: shortened(min, is_text).to_vec(), max: short_upper_bound(max, is_text)? }
        }
    })
}

/// The start of a long value, which sorts no later than it does. Text is cut between characters.
fn shortened(value: &[u8], is_text: bool) -> &[u8] {
    if value.len() <= LONGEST_PAGE_BOUND {
        return value;
    }
    let start = &value[..LONGEST_PAGE_BOUND];
    match start.utf8_chunks().next() {
        Some(chunk) if is_text => chunk.valid().as_bytes(),
        _ => start,
    }
}

/// A short value that sorts no earlier than `value`: its start, with the last letter or byte that can be raised by one.
fn short_upper_bound(value: &[u8], is_text: bool) -> Option<Vec<u8>> {
    let start = shortened(value, is_text);
    if start.len() == value.len() {
        return Some(value.to_vec());
    }
    if !is_text {
        let last = start.iter().rposition(|&byte| byte < u8::MAX)?;
        return Some([&start[..last], &[start[last] + 1]].concat());
    }
    let mut text = String::from_utf8(start.to_vec()).ok()?;
    loop {
        if let Some(next) = char::from_u32(u32::from(text.pop()?) + 1) {
            text.push(next);
            return Some(text.into_bytes());
        }
    }
}

/// Whether the pages are sorted, so that a reader can search their bounds by halves.
fn boundary_order<T: Ord>(pages: &[Bounds<T>]) -> BoundaryOrder {
    if pages.is_sorted_by(|first, second| first.min <= second.min && first.max <= second.max) {
        BoundaryOrder::ASCENDING
    } else if pages.is_sorted_by(|first, second| first.min >= second.min && first.max >= second.max) {
        BoundaryOrder::DESCENDING
    } else {
        BoundaryOrder::UNORDERED
    }
}

/// A double as an integer that sorts as it does. A NaN of either sign sorts last.
fn sortable(number: f64) -> i64 {
    let number = if number.is_nan() { f64::NAN } else { number };
    flip_negative(number.to_bits() as i64)
}

fn float_of(sortable: i128) -> f64 {
    f64::from_bits(flip_negative(sortable as i64) as u64)
}

/// Inverts all bits of a negative number but its sign.
fn flip_negative(bits: i64) -> i64 {
    bits ^ ((bits >> 63) as u64 >> 1) as i64
}

/// The start of the first `length` bytes of `data`, as a number that sorts as they do.
#[inline(always)]
fn prefix(data: &[u8], length: usize) -> u64 {
    let bytes = simd::padded(data);
    u64::from_be_bytes(bytes) & !u64::MAX.unbounded_shr(8 * length.min(8) as u32)
}
