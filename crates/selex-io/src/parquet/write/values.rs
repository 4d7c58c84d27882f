//! The values of a leaf in Parquet's physical types: their plain encoding, and their least and greatest.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_buffer::{BooleanBuffer, Buffer};
use parquet::basic::Type as Physical;
use parquet::data_type::{ByteArray, FixedLenByteArray};
use parquet::file::statistics::{Statistics, ValueStatistics};
use selex_types::DataType;
use selex_types::layout::{self, Bytes, Native};

use super::schema::{INT32_DIGITS, INT64_DIGITS};

const _: () = assert!(cfg!(target_endian = "little"), "numbers are written as they lie in memory");

/// Longer bounds would swell the footer, and are left out.
const LONGEST_BOUND: usize = 256;

/// Values without nulls.
pub(super) enum Values<'a> {
    Booleans(&'a BooleanBuffer),
    Fixed { width: usize, bytes: Buffer },
    Bytes(Bytes<'a>),
}

/// The least and the greatest value of a column chunk, by which readers skip it.
#[derive(Default)]
pub(super) struct Bounds {
    /// Floating-point numbers are held as integers that sort as they do.
    numbers: Option<(i128, i128)>,
    strings: Option<(Vec<u8>, Vec<u8>)>,
}

impl<'a> Values<'a> {
    /// The values of a leaf. Numbers also widen `bounds`; strings are left to whoever finds the distinct ones.
    pub(super) fn of(array: &'a ArrayRef, data_type: &DataType, bounds: &mut Bounds) -> Self {
        match data_type {
            DataType::Null => Self::Fixed { width: 4, bytes: Buffer::default() },
            DataType::Boolean => Self::Booleans(array.as_boolean().values()),
            DataType::Byte => bounds.integers(&convert::<i8, i32>(array, i32::from)),
            DataType::Short => bounds.integers(&convert::<i16, i32>(array, i32::from)),
            DataType::Int | DataType::Date | DataType::YearMonthInterval(..) => bounds.integers(&same::<i32>(array)),
            DataType::Long | DataType::Timestamp | DataType::TimestampNtz | DataType::DayTimeInterval(..) => {
                bounds.integers(&same::<i64>(array))
            }
            DataType::Time(_) => bounds.integers(&convert(array, |nanos: i64| nanos / 1000)),
            DataType::Float => {
                bounds.widen(layout::values::<f32>(array).iter().map(|&number| sortable(f64::from(number).to_bits())));
                Self::fixed(&same::<f32>(array))
            }
            DataType::Double => {
                bounds.widen(layout::values::<f64>(array).iter().map(|number| sortable(number.to_bits())));
                Self::fixed(&same::<f64>(array))
            }
            DataType::Decimal(decimal) if decimal.precision <= INT32_DIGITS => {
                bounds.integers(&convert(array, |digits: i128| digits as i32))
            }
            DataType::Decimal(decimal) if decimal.precision <= INT64_DIGITS => {
                bounds.integers(&convert(array, |digits: i128| digits as i64))
            }
            DataType::Decimal(_) => {
                bounds.widen(layout::values::<i128>(array).iter().copied());
                Self::fixed(&convert(array, i128::to_be))
            }
            _ => Self::Bytes(Bytes::new(array.as_ref())),
        }
    }

    pub(super) fn len(&self) -> usize {
        match self {
            Self::Booleans(bits) => bits.len(),
            Self::Fixed { width, bytes } => bytes.len() / width,
            Self::Bytes(strings) => strings.rows(),
        }
    }

    fn fixed<T: Native>(numbers: &Numbers<T>) -> Self {
        Self::Fixed { width: size_of::<T>(), bytes: numbers.inner().clone() }
    }
}

/// Appends each string after its length. A short one is a fixed-size move, which the next string overwrites in part.
pub(super) fn write_plain_strings(strings: &Bytes, out: &mut Vec<u8>) {
    const MOVE: usize = 64;
    let (data, mut at): (&[u8], _) = (strings.data, out.len());
    out.resize(at + 4 * strings.rows() + strings.all().len() + MOVE, 0);
    for ends in strings.offsets.windows(2) {
        let (start, length) = (ends[0] as usize, (ends[1] - ends[0]) as usize);
        let (prefix, value) = out[at..].split_at_mut(4);
        prefix.copy_from_slice(&(length as u32).to_le_bytes());
        selex_types::simd::copy_short::<MOVE>(value, &data[start..], length);
        at += 4 + length;
    }
    out.truncate(at);
}

impl Bounds {
    /// Widens the bounds to a column of strings. The first eight bytes settle nearly every comparison.
    pub(super) fn strings(&mut self, strings: &Bytes) {
        let data: &[u8] = strings.data;
        let mut inside = self.prefixes();
        for ends in strings.offsets.windows(2) {
            let (start, length) = (ends[0] as usize, (ends[1] - ends[0]) as usize);
            let prefix = prefix(&data[start..], length);
            if prefix <= inside.0 || prefix >= inside.1 {
                self.string(&data[start..][..length]);
                inside = self.prefixes();
            }
        }
    }

    pub(super) fn string(&mut self, value: &[u8]) {
        let (least, greatest) = self.strings.get_or_insert_with(|| (value.to_vec(), value.to_vec()));
        if value < &least[..] {
            value.clone_into(least);
        } else if value > &greatest[..] {
            value.clone_into(greatest);
        }
    }

    pub(super) fn into_statistics(self, physical: Physical, nulls: u64) -> Statistics {
        fn of<T, U>(bounds: Option<(T, T)>, nulls: u64, convert: impl Fn(T) -> U) -> ValueStatistics<U> {
            let (least, greatest) = bounds.map(|(least, greatest)| (convert(least), convert(greatest))).unzip();
            ValueStatistics::new(least, greatest, None, Some(nulls), false)
        }
        // A NaN sorts beyond the infinities, so it shows at one end. Readers disagree on what it would mean there.
        let float = |sorted: i128| f64::from_bits(sortable(sorted as u64) as u64);
        let floats = self.numbers.filter(|&(least, greatest)| !float(least).is_nan() && !float(greatest).is_nan());
        let nans = floats.map(|_| 0);
        match physical {
            Physical::BOOLEAN => of(None, nulls, |flag: bool| flag).into(),
            Physical::INT32 => of(self.numbers, nulls, |number| number as i32).into(),
            Physical::INT64 | Physical::INT96 => of(self.numbers, nulls, |number| number as i64).into(),
            Physical::FLOAT => of(floats, nulls, |sorted| float(sorted) as f32).with_nan_count(nans).into(),
            Physical::DOUBLE => of(floats, nulls, float).with_nan_count(nans).into(),
            Physical::FIXED_LEN_BYTE_ARRAY => {
                of(self.numbers, nulls, |digits| FixedLenByteArray::from(digits.to_be_bytes().to_vec())).into()
            }
            Physical::BYTE_ARRAY => {
                let short = self.strings.filter(|(least, greatest)| least.len().max(greatest.len()) <= LONGEST_BOUND);
                of(short, nulls, ByteArray::from).into()
            }
        }
    }

    fn integers<T: Native + Ord + Into<i128>>(&mut self, numbers: &Numbers<T>) -> Values<'static> {
        self.widen(numbers.iter().copied());
        Values::fixed(numbers)
    }

    fn widen<T: Copy + Ord + Into<i128>>(&mut self, mut numbers: impl Iterator<Item = T>) {
        let Some(first) = numbers.next() else { return };
        let (low, high) = numbers.fold((first, first), |(low, high), number| (low.min(number), high.max(number)));
        let (least, greatest) = self.numbers.unwrap_or((i128::MAX, i128::MIN));
        self.numbers = Some((least.min(low.into()), greatest.max(high.into())));
    }

    fn prefixes(&self) -> (u64, u64) {
        let of = |bound: &[u8]| prefix(bound, bound.len());
        self.strings.as_ref().map_or((u64::MAX, 0), |(least, greatest)| (of(least), of(greatest)))
    }
}

type Numbers<T> = arrow_buffer::ScalarBuffer<T>;

fn same<T: Native>(array: &dyn Array) -> Numbers<T> {
    layout::values(array).clone()
}

fn convert<T: Native, U: Native>(array: &dyn Array, convert: impl Fn(T) -> U) -> Numbers<U> {
    layout::values::<T>(array).iter().map(|&number| convert(number)).collect()
}

/// The bits of a double as an integer in the same order. It is its own inverse.
fn sortable(bits: u64) -> i64 {
    (bits ^ (((bits as i64) >> 63) as u64 >> 1)) as i64
}

/// The start of the first `length` bytes of `data`, as a number that sorts as they do.
#[inline(always)]
fn prefix(data: &[u8], length: usize) -> u64 {
    let bytes = selex_types::simd::padded(data);
    u64::from_be_bytes(bytes) & !u64::MAX.unbounded_shr(8 * length.min(8) as u32)
}
