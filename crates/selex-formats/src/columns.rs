//! Columns that a reader fills value by value. Unlike Arrow's builders, they can take rows back, and a value that is
//! not NULL costs nothing but its store.

use std::ops::Range;

use arrow_array::{ArrayRef, StringArray};
use arrow_buffer::NullBuffer;
use selex_types::layout::{self, BytesBuilder};
use selex_types::simd::pack;
use selex_types::{DataType, DecimalType, Result};

/// The most room that a finished column keeps for the next batch.
const SPARE_BYTES: usize = 4 << 20;

/// The values of `texts`, end to end.
#[inline]
pub fn joined(texts: &StringArray) -> &str {
    // SAFETY: a `StringArray` holds UTF-8 in every slot, null or not, and `all` is exactly those slots end to end.
    unsafe { str::from_utf8_unchecked(layout::Bytes::new(texts).all()) }
}

/// Each value of `texts` as a place in their common buffer, which lets a scanner read ahead.
#[inline]
pub fn places(texts: &StringArray) -> impl Iterator<Item = (&str, Range<usize>)> {
    let buffer = joined(texts);
    let offsets = texts.value_offsets();
    offsets.windows(2).map(move |ends| (buffer, (ends[0] - offsets[0]) as usize..(ends[1] - offsets[0]) as usize))
}

/// What all columns can do, whatever they hold.
pub trait Builder {
    /// The number of rows so far.
    fn rows(&self) -> usize;

    /// Appends NULLs until there are `rows` rows.
    fn pad_to(&mut self, rows: usize);

    /// Keeps only the first `rows` rows, and forgets a value that was begun.
    fn truncate(&mut self, rows: usize);

    /// Takes the rows out, in the engine's layout, and leaves the column empty.
    fn finish(&mut self) -> Result<ArrayRef>;

    /// Appends a NULL.
    fn push_null(&mut self) {
        self.pad_to(self.rows() + 1);
    }
}

/// A column of numbers or booleans.
#[derive(Default)]
pub struct Values<T> {
    values: Vec<T>,
    validity: Validity,
}

impl<T> Values<T> {
    /// Appends a value.
    #[inline(always)]
    pub fn push(&mut self, value: T) {
        self.values.push(value);
    }
}

/// A column of decimals, which gets the width of its type when it is finished.
pub struct DecimalValues {
    /// The digits so far.
    pub digits: Values<i128>,
    /// The type, which they must fit.
    pub of: DecimalType,
}

impl Builder for DecimalValues {
    fn rows(&self) -> usize {
        self.digits.rows()
    }

    fn pad_to(&mut self, rows: usize) {
        self.digits.pad_to(rows);
    }

    fn truncate(&mut self, rows: usize) {
        self.digits.truncate(rows);
    }

    fn finish(&mut self) -> Result<ArrayRef> {
        Ok(layout::fit_decimals(self.digits.finish()?, &DataType::Decimal(self.of)))
    }
}

/// What [`Values`] can hold.
pub trait Element: Copy + Default {
    /// A column of these values.
    fn column(values: Vec<Self>, nulls: Option<NullBuffer>) -> ArrayRef;
}

macro_rules! numbers_are_elements {
    ($($number:ty),*) => {$(
        impl Element for $number {
            fn column(values: Vec<Self>, nulls: Option<NullBuffer>) -> ArrayRef {
                layout::primitive(values, nulls)
            }
        }
    )*};
}

numbers_are_elements!(i8, i16, i32, i64, i128, f32, f64);

impl Element for bool {
    fn column(values: Vec<bool>, nulls: Option<NullBuffer>) -> ArrayRef {
        layout::booleans(pack(&values), nulls)
    }
}

impl<T: Element> Builder for Values<T> {
    #[inline]
    fn rows(&self) -> usize {
        self.values.len()
    }

    fn pad_to(&mut self, rows: usize) {
        if rows > self.rows() {
            self.validity.set_null(self.rows(), rows);
            self.values.resize(rows, T::default());
        }
    }

    fn truncate(&mut self, rows: usize) {
        self.values.truncate(rows);
        self.validity.truncate(rows);
    }

    fn finish(&mut self) -> Result<ArrayRef> {
        let nulls = self.validity.finish(self.rows());
        Ok(T::column(take_leaving_room(&mut self.values), nulls))
    }
}

/// A column of strings or binaries.
pub struct Bytes {
    /// The values: push one, or append to its data and end it.
    pub values: BytesBuilder,
    validity: Validity,
    is_text: bool,
}

impl Bytes {
    /// A column of strings.
    pub fn strings() -> Bytes {
        Bytes { values: BytesBuilder::default(), validity: Validity::default(), is_text: true }
    }

    /// A column of binaries.
    pub fn binaries() -> Bytes {
        Bytes { is_text: false, ..Bytes::strings() }
    }

    /// Appends a value.
    #[inline]
    pub fn push(&mut self, value: &[u8]) {
        self.values.push(value);
    }
}

impl Builder for Bytes {
    #[inline]
    fn rows(&self) -> usize {
        self.values.rows()
    }

    fn pad_to(&mut self, rows: usize) {
        if rows > self.rows() {
            self.validity.set_null(self.rows(), rows);
            for _ in self.rows()..rows {
                self.values.end_value();
            }
        }
    }

    fn truncate(&mut self, rows: usize) {
        self.values.truncate(rows);
        self.validity.truncate(rows);
    }

    fn finish(&mut self) -> Result<ArrayRef> {
        let nulls = self.validity.finish(self.rows());
        // A short value is appended as a chunk of this size, so the last one needs that much room.
        const CHUNK: usize = 32;
        let room = BytesBuilder::with_capacity(room::<i32>(self.rows()), room::<u8>(self.values.data.len() + CHUNK));
        let values = std::mem::replace(&mut self.values, room);
        if self.is_text { values.into_strings(nulls) } else { values.into_binaries(nulls) }
    }
}

/// A column of VARIANT values.
pub struct Variants {
    values: Bytes,
    metadata: Bytes,
}

impl Variants {
    /// Appends a value.
    pub fn push(&mut self, metadata: &[u8], value: &[u8]) {
        self.values.push(value);
        self.metadata.push(metadata);
    }
}

impl Default for Variants {
    fn default() -> Variants {
        Variants { values: Bytes::binaries(), metadata: Bytes::binaries() }
    }
}

impl Builder for Variants {
    fn rows(&self) -> usize {
        self.values.rows()
    }

    fn pad_to(&mut self, rows: usize) {
        self.values.pad_to(rows);
        self.metadata.pad_to(rows);
    }

    fn truncate(&mut self, rows: usize) {
        self.values.truncate(rows);
        self.metadata.truncate(rows);
    }

    fn finish(&mut self) -> Result<ArrayRef> {
        let values = self.values.finish()?;
        let metadata = self.metadata.finish()?;
        let nulls = values.nulls().cloned();
        let rows = values.len();
        Ok(layout::structure(vec![values, metadata], nulls, rows))
    }
}

/// Which rows are NULL. It ends at the last of them, so other values never touch it.
#[derive(Default)]
pub(crate) struct Validity(Vec<bool>);

impl Validity {
    /// Marks the rows `from..to`, which follow all rows marked so far.
    pub(crate) fn set_null(&mut self, from: usize, to: usize) {
        self.0.resize(from, true);
        self.0.resize(to, false);
    }

    pub(crate) fn truncate(&mut self, rows: usize) {
        self.0.truncate(rows);
    }

    /// The NULLs among `rows` rows, if any were marked. It leaves none marked.
    pub(crate) fn finish(&mut self, rows: usize) -> Option<NullBuffer> {
        if self.0.is_empty() {
            return None;
        }
        self.0.resize(rows, true);
        let nulls = NullBuffer::new(pack(&self.0));
        self.0.clear();
        Some(nulls)
    }
}

/// Takes the values, and leaves room for about as many, as the next batch is likely to resemble this one.
pub(crate) fn take_leaving_room<T>(values: &mut Vec<T>) -> Vec<T> {
    std::mem::replace(values, Vec::with_capacity(room::<T>(values.len())))
}

/// How many values of `T` to make room for, after a batch that `used` so many.
fn room<T>(used: usize) -> usize {
    (used + used / 8).min(SPARE_BYTES / size_of::<T>())
}
