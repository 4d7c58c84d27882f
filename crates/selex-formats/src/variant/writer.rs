//! Writes variants in Parquet's binary encoding.
//!
//! A container's header holds the offsets of its children, which are not known until they are written. So the children
//! are written first, and are moved up to make room when the container closes: a byte is moved once for each level
//! around it. The builder of `parquet-variant` allocates and hashes for every object, which makes a typical document
//! ten times slower.

use arrow_array::temporal_conversions::time_to_time64us;
use arrow_array::types::Date32Type;
use parquet_variant::Variant;
use selex_types::with_stack;

use super::dictionary::Dictionary;
use crate::columns::Variants;

/// Writes one variant at a time, and keeps its buffers from one to the next.
#[derive(Default)]
pub struct Writer {
    value: Vec<u8>,
    /// The children so far of all open containers.
    children: Vec<Child>,
    keys: Dictionary,
    header: Vec<u8>,
}

/// An object or an array whose children are being written.
pub struct Container {
    is_object: bool,
    start: usize,
    first_child: usize,
}

#[derive(Clone, Copy)]
struct Child {
    /// The number of its key, in an object.
    key: usize,
    /// Where it starts, from the start of the first child.
    offset: usize,
}

// The low two bits of a value's first byte say what kind it is.
const SHORT_STRING: u8 = 1;
const OBJECT: u8 = 2;
const ARRAY: u8 = 3;

/// The length of a short string fits the other six bits.
const MAX_SHORT_STRING: usize = 63;

/// The other six bits, for any other scalar. The order is that of the specification.
#[derive(Clone, Copy)]
enum Primitive {
    Null,
    True,
    False,
    Int8,
    Int16,
    Int32,
    Int64,
    Double,
    Decimal4,
    Decimal8,
    Decimal16,
    Date,
    Timestamp,
    TimestampNtz,
    Float,
    Binary,
    String,
    Time,
    TimestampNanos,
    TimestampNtzNanos,
    Uuid,
}

impl Writer {
    /// Appends the one value that `write` writes to `column`, unless that fails.
    #[inline]
    pub fn push_with<E>(
        &mut self,
        column: &mut Variants,
        write: impl FnOnce(&mut Writer) -> Result<(), E>,
    ) -> Result<(), E> {
        self.clear();
        write(self)?;
        let (metadata, value) = self.finish();
        column.push(metadata, value);
        Ok(())
    }

    /// Appends a copy of `variant` to `column`, with only the keys that it uses.
    pub fn push(&mut self, column: &mut Variants, variant: &Variant) {
        let Ok(()) = self.push_with::<std::convert::Infallible>(column, |writer| {
            writer.value(variant);
            Ok(())
        });
    }

    /// The metadata and the value of what was written.
    pub fn finish(&mut self) -> (&[u8], &[u8]) {
        self.header.clear();
        self.keys.write(&mut self.header);
        (&self.header, &self.value)
    }

    /// Writes a whole value.
    #[inline]
    pub fn value(&mut self, variant: &Variant) {
        use Primitive::*;
        let bytes = |number: Option<i64>| number.unwrap_or_default().to_le_bytes();
        match variant {
            Variant::Null => self.primitive(Null, []),
            Variant::BooleanTrue => self.primitive(True, []),
            Variant::BooleanFalse => self.primitive(False, []),
            Variant::Int8(number) => self.primitive(Int8, [&number.to_le_bytes()]),
            Variant::Int16(number) => self.primitive(Int16, [&number.to_le_bytes()]),
            Variant::Int32(number) => self.primitive(Int32, [&number.to_le_bytes()]),
            Variant::Int64(number) => self.primitive(Int64, [&number.to_le_bytes()]),
            Variant::Float(number) => self.primitive(Float, [&number.to_le_bytes()]),
            Variant::Double(number) => self.primitive(Double, [&number.to_le_bytes()]),
            Variant::Decimal4(of) => self.primitive(Decimal4, [&[of.scale()], &of.integer().to_le_bytes()]),
            Variant::Decimal8(of) => self.primitive(Decimal8, [&[of.scale()], &of.integer().to_le_bytes()]),
            Variant::Decimal16(of) => self.primitive(Decimal16, [&[of.scale()], &of.integer().to_le_bytes()]),
            Variant::Date(date) => self.primitive(Date, [&Date32Type::from_naive_date(*date).to_le_bytes()]),
            Variant::Time(time) => self.primitive(Time, [&time_to_time64us(*time).to_le_bytes()]),
            Variant::TimestampMicros(at) => self.primitive(Timestamp, [&at.timestamp_micros().to_le_bytes()]),
            Variant::TimestampNtzMicros(at) => {
                self.primitive(TimestampNtz, [&at.and_utc().timestamp_micros().to_le_bytes()])
            }
            Variant::TimestampNanos(at) => self.primitive(TimestampNanos, [&bytes(at.timestamp_nanos_opt())]),
            Variant::TimestampNtzNanos(at) => {
                self.primitive(TimestampNtzNanos, [&bytes(at.and_utc().timestamp_nanos_opt())])
            }
            Variant::Uuid(id) => self.primitive(Uuid, [id.as_bytes()]),
            Variant::Binary(bytes) => self.primitive(Binary, [&(bytes.len() as u32).to_le_bytes(), bytes]),
            Variant::String(text) => self.string(text.as_bytes()),
            Variant::ShortString(text) => self.string(text.as_bytes()),
            Variant::Object(_) | Variant::List(_) => self.copy(variant),
        }
    }

    /// Writes a string, which must be UTF-8.
    #[inline]
    pub fn string(&mut self, text: &[u8]) {
        if text.len() <= MAX_SHORT_STRING {
            self.value.push((text.len() as u8) << 2 | SHORT_STRING);
            self.value.extend_from_slice(text);
        } else {
            self.primitive(Primitive::String, [&(text.len() as u32).to_le_bytes(), text]);
        }
    }

    /// Starts an object or an array.
    #[inline]
    pub fn open(&self, is_object: bool) -> Container {
        Container { is_object, start: self.value.len(), first_child: self.children.len() }
    }

    /// Makes the next value a child of `container`. An array ignores the key.
    #[inline]
    pub fn child(&mut self, container: &Container, key: impl AsRef<[u8]>) -> &mut Writer {
        let key = if container.is_object { self.keys.number(key.as_ref()) } else { 0 };
        self.children.push(Child { key, offset: self.value.len() - container.start });
        self
    }

    /// Puts the header of `container` before its children. It tells whether a key was repeated; if so, the last counts.
    pub fn close(&mut self, Container { is_object, start, first_child }: Container) -> bool {
        let had_duplicates = is_object && self.sort_members(first_child);
        let children = &self.children[first_child..];
        let size = self.value.len() - start;
        let is_large = children.len() > u8::MAX.into();
        let key_width = width(self.keys.count());
        let offset_width = width(size);
        let header = &mut self.header;
        header.clear();
        if is_object {
            header.push((u8::from(is_large) << 4 | (key_width - 1) << 2 | (offset_width - 1)) << 2 | OBJECT);
        } else {
            header.push((u8::from(is_large) << 2 | (offset_width - 1)) << 2 | ARRAY);
        }
        write_all(header, if is_large { 4 } else { 1 }, [children.len()]);
        if is_object {
            write_all(header, key_width, children.iter().map(|child| child.key));
        }
        write_all(header, offset_width, children.iter().map(|child| child.offset).chain([size]));
        self.value.extend_from_slice(header);
        self.value.copy_within(start..start + size, start + header.len());
        self.value[start..][..header.len()].copy_from_slice(header);
        self.children.truncate(first_child);
        had_duplicates
    }

    fn clear(&mut self) {
        self.value.clear();
        self.children.clear();
        self.keys.clear();
    }

    #[inline(always)]
    fn primitive<const N: usize>(&mut self, kind: Primitive, parts: [&[u8]; N]) {
        self.value.push((kind as u8) << 2);
        for part in parts {
            self.value.extend_from_slice(part);
        }
    }

    fn copy(&mut self, variant: &Variant) {
        let container = self.open(matches!(variant, Variant::Object(_)));
        with_stack(|| {
            for (key, child) in super::children(variant) {
                self.child(&container, key).value(&child);
            }
        });
        self.close(container);
    }

    /// Sorts the children from `first` on by key, keeps the last for each, and tells whether any was dropped.
    fn sort_members(&mut self, first: usize) -> bool {
        let keys = &self.keys;
        self.children[first..]
            .sort_unstable_by(|a, b| keys.get(a.key).cmp(keys.get(b.key)).then(b.offset.cmp(&a.offset)));
        let mut previous = None;
        let repeats = self.children.extract_if(first.., |member| {
            let is_repeat = previous == Some(member.key);
            previous = Some(member.key);
            is_repeat
        });
        repeats.count() > 0
    }
}

/// The bytes that hold any number up to `largest`.
pub(super) fn width(largest: usize) -> u8 {
    (largest | 1).ilog2() as u8 / 8 + 1
}

/// Appends each of `numbers` as `width` bytes, the lowest first.
pub(super) fn write_all(out: &mut Vec<u8>, width: u8, numbers: impl IntoIterator<Item = usize>) {
    for number in numbers {
        let end = out.len() + usize::from(width);
        out.extend((number as u32).to_le_bytes());
        out.truncate(end);
    }
}
