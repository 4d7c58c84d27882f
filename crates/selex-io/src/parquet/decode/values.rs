//! Values in the plain encoding, as a dictionary or a data page has them, and the arrays that are built of them.

use std::ops::Range;

use arrow_array::ArrayRef;
use arrow_buffer::NullBuffer;
use arrow_schema::{DataType as Arrow, TimeUnit};
use bytes::Bytes;
use parquet::basic::Type as Physical;
use parquet::schema::types::ColumnDescriptor;
use selex_text::calendar::MICROS_PER_DAY;
use selex_text::decimal::pow10;
use selex_types::DataType;
use selex_types::condition::INVALID_UTF8_STRING;
use selex_types::layout::{self, BytesBuilder, Native};

use super::{Decoded, Fault};

/// The bytes in which the length of a string is stored before it.
const LENGTH_SIZE: usize = 4;

/// How the values of a column are stored, and which array they become.
#[derive(Clone, Copy)]
pub(in crate::parquet) struct ValueType {
    /// The bytes of one value, unless each has its own length.
    width: Option<usize>,
    builder: fn(rows: usize) -> Box<dyn Builder>,
    /// The most digits that a decimal may have.
    precision: Option<u8>,
}

/// Some values that can be taken in any order.
pub(super) struct Values {
    bytes: Bytes,
    pub(super) count: usize,
    /// For strings, where the length of each is, and where the last ends.
    starts: Vec<u32>,
}

/// Makes an array of values. The caller has checked that their positions exist.
pub(super) trait Builder {
    fn append_range(&mut self, values: &Values, positions: Range<usize>);

    /// Appends the values at `positions`, and anything where `nulls` has a NULL.
    fn append(&mut self, values: &Values, positions: &[u32], nulls: Option<&NullBuffer>);

    fn append_nulls(&mut self, count: usize);

    fn finish(self: Box<Self>, nulls: Option<NullBuffer>) -> Decoded<ArrayRef>;
}

/// The [`ValueType`] of numbers of `$width` bytes, which `$convert` turns into those of the array.
macro_rules! numbers {
    ($width:literal, $convert:expr) => {
        ValueType {
            width: Some($width),
            precision: None,
            builder: |rows| {
                Box::new(NumberBuilder::<_, _, $width> { numbers: Vec::with_capacity(rows), convert: $convert })
            },
        }
    };
}

impl ValueType {
    /// The way to decode `column`, which the `parquet` crate would give as `arrow`, and whose type is `data_type`.
    pub(in crate::parquet) fn of(column: &ColumnDescriptor, arrow: &Arrow, data_type: &DataType) -> Option<ValueType> {
        let is_decimal = matches!(data_type, DataType::Decimal(_)) && !arrow.is_integer();
        let is_narrow = layout::of(data_type) == Arrow::Int64;
        let mut value_type = match (column.physical_type(), arrow) {
            (Physical::INT32, Arrow::Int8) => numbers!(4, |bytes| i32::from_le_bytes(bytes) as i8),
            (Physical::INT32, Arrow::Int16) => numbers!(4, |bytes| i32::from_le_bytes(bytes) as i16),
            (Physical::INT32, Arrow::Int32 | Arrow::Date32) => numbers!(4, i32::from_le_bytes),
            (Physical::INT32, _) if is_decimal && is_narrow => {
                numbers!(4, |bytes| i64::from(i32::from_le_bytes(bytes)))
            }
            (Physical::INT32, _) if is_decimal => numbers!(4, |bytes| i128::from(i32::from_le_bytes(bytes))),
            (Physical::INT64, Arrow::Int64 | Arrow::Timestamp(TimeUnit::Microsecond, _)) => Self::LONGS,
            (Physical::INT64, _) if is_decimal && is_narrow => Self::LONGS,
            (Physical::INT64, _) if is_decimal => numbers!(8, |bytes| i128::from(i64::from_le_bytes(bytes))),
            (Physical::INT96, Arrow::Timestamp(TimeUnit::Microsecond, _)) => numbers!(12, int96_micros),
            (Physical::FLOAT, Arrow::Float32) => numbers!(4, f32::from_le_bytes),
            (Physical::DOUBLE, Arrow::Float64) => numbers!(8, f64::from_le_bytes),
            (Physical::FIXED_LEN_BYTE_ARRAY, _) if is_decimal => Self::of_digits(column.type_length(), is_narrow)?,
            (Physical::BYTE_ARRAY, Arrow::Utf8) => Self::STRINGS,
            (Physical::BYTE_ARRAY, Arrow::Binary) => Self::BINARIES,
            _ => return None,
        };
        if let DataType::Decimal(decimal) = data_type {
            value_type.precision = Some(decimal.precision);
        }
        Some(value_type)
    }

    const LONGS: ValueType = numbers!(8, i64::from_le_bytes);
    const STRINGS: ValueType =
        ValueType { width: None, precision: None, builder: |rows| StringBuilder::boxed(rows, true) };
    pub(in crate::parquet) const BINARIES: ValueType =
        ValueType { width: None, precision: None, builder: |rows| StringBuilder::boxed(rows, false) };

    /// For decimals whose digits are big-endian numbers of `width` bytes.
    fn of_digits(width: i32, is_narrow: bool) -> Option<ValueType> {
        macro_rules! by_width {
            ($number:ty: $($width:literal)*) => {
                match width {
                    $($width => Some(numbers!($width, |bytes| {
                        let mut wide = [0; size_of::<$number>()];
                        wide[..$width].copy_from_slice(&bytes);
                        <$number>::from_be_bytes(wide) >> (<$number>::BITS - 8 * $width)
                    })),)*
                    _ => None,
                }
            };
        }
        if is_narrow {
            by_width!(i64: 1 2 3 4 5 6 7 8)
        } else {
            by_width!(i128: 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16)
        }
    }

    /// Whether the values are strings or binaries.
    pub(in crate::parquet) fn has_lengths(&self) -> bool {
        self.width.is_none()
    }

    pub(super) fn builder(&self, rows: usize) -> Box<dyn Builder> {
        (self.builder)(rows)
    }

    /// The array that `builder` has made.
    pub(super) fn finish(&self, builder: Box<dyn Builder>, nulls: Option<NullBuffer>) -> Decoded<ArrayRef> {
        let array = builder.finish(nulls)?;
        let Some(precision) = self.precision else { return Ok(array) };
        let limit = pow10(precision).unsigned_abs();
        let fits = match array.data_type() {
            Arrow::Int64 => layout::digits_below(&array, limit as u64).is_some(),
            _ => layout::values::<i128>(&array).iter().all(|digits| digits.unsigned_abs() < limit),
        };
        // Kernels rely on the precision. The plain path has the error for a value that breaks it.
        if fits { Ok(array) } else { Err(Fault::Unsupported) }
    }
}

/// An INT96 is the nanoseconds since midnight, and then the Julian day number.
fn int96_micros(bytes: [u8; 12]) -> i64 {
    const JULIAN_DAY_OF_1970: i64 = 2_440_588;
    let [nanos @ .., a, b, c, d] = bytes;
    let day = i64::from(i32::from_le_bytes([a, b, c, d])) - JULIAN_DAY_OF_1970;
    day.wrapping_mul(MICROS_PER_DAY).wrapping_add(i64::from_le_bytes(nanos) / 1000)
}

impl Values {
    /// The first `count` values in `bytes`.
    pub(super) fn new(bytes: Bytes, count: usize, value_type: &ValueType) -> Decoded<Values> {
        const TOO_SHORT: Fault = Fault::Damaged("a page ends before its values do");
        if count > bytes.len() / value_type.width.unwrap_or(LENGTH_SIZE) {
            return Err(TOO_SHORT);
        }
        let starts = if value_type.has_lengths() { string_starts(&bytes, count).ok_or(TOO_SHORT)? } else { Vec::new() };
        Ok(Values { bytes, count, starts })
    }

    /// The bytes of the longest string.
    pub(super) fn longest(&self) -> usize {
        self.starts.windows(2).map(|pair| (pair[1] - pair[0]) as usize).max().unwrap_or(0)
    }

    /// The bytes of an average value.
    pub(super) fn average_size(&self) -> usize {
        self.bytes.len() / self.count.max(1)
    }

    /// Where the string at `position` is.
    #[inline(always)]
    fn span(&self, position: usize) -> Range<usize> {
        self.starts[position] as usize + LENGTH_SIZE..self.starts[position + 1] as usize
    }
}

fn string_starts(bytes: &[u8], count: usize) -> Option<Vec<u32>> {
    let mut starts = vec![0; count + 1];
    let mut end = 0;
    for start in &mut starts[1..] {
        end += LENGTH_SIZE + u32::from_le_bytes(*bytes.get(end..)?.first_chunk()?) as usize;
        *start = end as u32;
    }
    (end <= bytes.len()).then_some(starts)
}

struct NumberBuilder<T, F: Fn([u8; WIDTH]) -> T, const WIDTH: usize> {
    numbers: Vec<T>,
    convert: F,
}

impl<T: Native, F: Fn([u8; WIDTH]) -> T, const WIDTH: usize> Builder for NumberBuilder<T, F, WIDTH> {
    fn append_range(&mut self, values: &Values, positions: Range<usize>) {
        let (stored, _) = values.bytes.as_chunks::<WIDTH>();
        self.numbers.extend(stored[positions].iter().map(|&bytes| (self.convert)(bytes)));
    }

    fn append(&mut self, values: &Values, positions: &[u32], _: Option<&NullBuffer>) {
        let (stored, _) = values.bytes.as_chunks::<WIDTH>();
        self.numbers.extend(positions.iter().map(|&position| (self.convert)(stored[position as usize])));
    }

    fn append_nulls(&mut self, count: usize) {
        self.numbers.resize(self.numbers.len() + count, T::default());
    }

    fn finish(self: Box<Self>, nulls: Option<NullBuffer>) -> Decoded<ArrayRef> {
        Ok(layout::primitive(self.numbers, nulls))
    }
}

struct StringBuilder {
    strings: BytesBuilder,
    rows: usize,
    is_text: bool,
}

impl StringBuilder {
    fn boxed(rows: usize, is_text: bool) -> Box<dyn Builder> {
        Box::new(StringBuilder { strings: BytesBuilder::with_capacity(rows, 0), rows, is_text })
    }

    /// Appends the strings at `spans` of `values`.
    #[inline(always)]
    fn append_spans(&mut self, values: &Values, spans: impl Iterator<Item = Range<usize>>) {
        /// Covers the excess of the last fixed-size move.
        const SLACK: usize = 64;
        /// Rows that are NULL take no room, so the estimate may be far too high.
        const MOST_RESERVED: usize = 16 << 20;
        if self.strings.data.is_empty() {
            self.strings.data.reserve((self.rows * values.average_size()).min(MOST_RESERVED) + SLACK);
        }
        let bytes = &values.bytes[..];
        for span in spans {
            self.strings.push_range(bytes, span);
        }
    }
}

impl Builder for StringBuilder {
    fn append_range(&mut self, values: &Values, positions: Range<usize>) {
        self.append_spans(values, positions.map(|position| values.span(position)));
    }

    fn append(&mut self, values: &Values, positions: &[u32], nulls: Option<&NullBuffer>) {
        let spans = positions.iter().map(|&position| values.span(position as usize));
        match nulls {
            Some(nulls) => {
                self.append_spans(values, spans.zip(nulls).map(|(span, is_valid)| if is_valid { span } else { 0..0 }));
            }
            None => self.append_spans(values, spans),
        }
    }

    fn append_nulls(&mut self, count: usize) {
        for _ in 0..count {
            self.strings.end_value();
        }
    }

    fn finish(self: Box<Self>, nulls: Option<NullBuffer>) -> Decoded<ArrayRef> {
        let array = if self.is_text { self.strings.into_strings(nulls) } else { self.strings.into_binaries(nulls) };
        array.map_err(|error| {
            if error.is(INVALID_UTF8_STRING) { Fault::Damaged("a string is not UTF-8") } else { Fault::Failed(error) }
        })
    }
}
