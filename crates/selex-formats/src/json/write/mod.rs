//! Writes the rows of a column as JSON. The type is compiled, once for a batch, to a tree of encoders.

mod keys;
mod pretty;

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::{Array, StringArray};
use arrow_buffer::{BooleanBuffer, NullBuffer};
use selex_text::json::{Escape, plain_length, write_base64, write_escaped, write_float, write_string};
use selex_text::variant::{VariantColumn, java_order, write_variant};
use selex_text::{interval, number};
use selex_types::layout::{self, Bytes, BytesBuilder, Native};
use selex_types::{DataType, Error, Interval, Result, StructType, with_stack};

use super::WriteOptions;

/// Writes the rows of one column.
pub struct Writer<'a> {
    root: Encoder<'a>,
    options: &'a WriteOptions,
}

struct Encoder<'a> {
    nulls: Option<NullBuffer>,
    form: Form<'a>,
}

#[repr(u8)]
enum Form<'a> {
    Boolean(&'a BooleanBuffer),
    Int(&'a [i32]),
    Long(&'a [i64]),
    /// Strings of which none needs an escape.
    Plain(&'a [i32], &'a [u8]),
    Array(&'a [i32], Box<Encoder<'a>>),
    Map(Box<Entries<'a>>),
    Struct(Vec<Member<'a>>),
    Other(Write<'a>),
}

type Write<'a> = Box<dyn Fn(&mut Vec<u8>, usize) + 'a>;

struct Member<'a> {
    /// `,"name":`, and then padding that lets it be copied as one block.
    key: Vec<u8>,
    key_length: usize,
    value: Encoder<'a>,
}

struct Entries<'a> {
    offsets: &'a [i32],
    keys: StringArray,
    values: Encoder<'a>,
}

impl<'a> Writer<'a> {
    /// A writer of `array`, which is in the layout of `data_type`.
    pub fn new(array: &'a dyn Array, data_type: &DataType, options: &'a WriteOptions) -> Result<Writer<'a>> {
        options.times.check(data_type)?;
        Ok(Writer { root: Encoder::new(array, data_type, options)?, options })
    }

    /// Appends the JSON of `row` to the open value of `out`.
    #[inline]
    pub fn write(&self, row: usize, out: &mut BytesBuilder) {
        let start = out.data.len();
        self.root.write(row, out, self.options);
        if self.options.pretty {
            let compact = out.data.split_off(start);
            pretty::write(&mut out.data, &compact);
        }
    }
}

impl<'a> Encoder<'a> {
    fn new(array: &'a dyn Array, data_type: &DataType, options: &'a WriteOptions) -> Result<Encoder<'a>> {
        let form = with_stack(|| Form::new(array, data_type, options))?;
        Ok(Encoder { nulls: array.logical_nulls().filter(|nulls| nulls.null_count() > 0), form })
    }

    #[inline(always)]
    fn is_null(&self, row: usize) -> bool {
        self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write(&self, row: usize, out: &mut BytesBuilder, options: &WriteOptions) {
        match &self.form {
            _ if self.is_null(row) => out.data.extend_from_slice(b"null"),
            Form::Boolean(values) => number::write_boolean(&mut out.data, values.value(row)),
            Form::Int(values) => number::write_integer(&mut out.data, values[row].into()),
            Form::Long(values) => number::write_integer(&mut out.data, values[row]),
            Form::Plain(offsets, data) => {
                out.data.push(b'"');
                out.append_range(data, span(offsets, row));
                out.data.push(b'"');
            }
            Form::Array(offsets, elements) => elements.write_each(span(offsets, row), out, options),
            Form::Map(entries) => entries.write(row, out, options),
            Form::Struct(members) => write_members(members, row, out, options),
            Form::Other(write) => write(&mut out.data, row),
        }
    }

    #[inline(never)]
    fn write_each(&self, rows: Range<usize>, out: &mut BytesBuilder, options: &WriteOptions) {
        let start = out.data.len();
        for row in rows {
            out.data.push(b',');
            self.write(row, out, options);
        }
        enclose(&mut out.data, start, *b"[]");
    }
}

#[inline(never)]
fn write_members(members: &[Member], row: usize, out: &mut BytesBuilder, options: &WriteOptions) {
    let start = out.data.len();
    for member in members {
        if !(member.value.is_null(row) && options.ignore_null_fields) {
            out.append_range(&member.key, 0..member.key_length);
            member.value.write(row, out, options);
        }
    }
    enclose(&mut out.data, start, *b"{}");
}

impl Entries<'_> {
    #[inline(never)]
    fn write(&self, row: usize, out: &mut BytesBuilder, options: &WriteOptions) {
        let (start, entries) = (out.data.len(), span(self.offsets, row));
        let write = |entry: usize| {
            out.data.push(b',');
            write_string(&mut out.data, self.keys.value(entry).as_bytes(), options.escape);
            out.data.push(b':');
            self.values.write(entry, out, options);
        };
        if options.sort_keys {
            let mut entries: Vec<usize> = entries.collect();
            entries.sort_by(|&a, &b| java_order(self.keys.value(a), self.keys.value(b)));
            entries.into_iter().for_each(write);
        } else {
            entries.for_each(write);
        }
        enclose(&mut out.data, start, *b"{}");
    }
}

#[inline(always)]
fn span(offsets: &[i32], row: usize) -> Range<usize> {
    offsets[row] as usize..offsets[row + 1] as usize
}

/// Puts brackets around the items from `start` on, each of which was written after a comma.
#[inline(always)]
fn enclose(out: &mut Vec<u8>, start: usize, [opener, closer]: [u8; 2]) {
    match out.get_mut(start) {
        Some(comma) => *comma = opener,
        None => out.push(opener),
    }
    out.push(closer);
}

impl<'a> Form<'a> {
    fn new(array: &'a dyn Array, data_type: &DataType, options: &'a WriteOptions) -> Result<Form<'a>> {
        let times = &options.times;
        Ok(match *data_type {
            DataType::Null => Form::Other(Box::new(|_, _| {})),
            DataType::Boolean => Form::Boolean(array.as_boolean().values()),
            DataType::Byte => bare(array, |out, value: i8| number::write_integer(out, value.into())),
            DataType::Short => bare(array, |out, value: i16| number::write_integer(out, value.into())),
            DataType::Int => Form::Int(layout::values(array)),
            DataType::Long => Form::Long(layout::values(array)),
            DataType::Float => {
                bare(array, |out, x: f32| write_float(out, x.is_finite(), |out| number::write_float(out, x)))
            }
            DataType::Double => {
                bare(array, |out, x: f64| write_float(out, x.is_finite(), |out| number::write_double(out, x)))
            }
            DataType::Decimal(digits) => {
                bare(array, move |out, value| number::write_decimal_scientific(out, value, digits.scale))
            }
            DataType::String(_) | DataType::Char(_) | DataType::Varchar(_) => {
                let texts = Bytes::new(array);
                match options.escape == Escape::Minimal && plain_length(texts.all()) == texts.all().len() {
                    true => Form::Plain(texts.offsets, texts.data),
                    false => Form::Other(Box::new(move |out, row| write_string(out, texts.get(row), options.escape))),
                }
            }
            DataType::Binary => {
                Form::Other(Box::new(|out, row| write_base64(out, array.as_binary::<i32>().value(row))))
            }
            DataType::Date => quoted(array, |out, days| times.write_date(out, days)),
            DataType::Timestamp => quoted(array, |out, micros| times.write_timestamp(out, micros)),
            DataType::TimestampNtz => quoted(array, |out, micros| times.write_timestamp_ntz(out, micros)),
            DataType::Time(_) => quoted(array, |out, nanos| times.write_time(out, nanos)),
            DataType::YearMonthInterval(start, end) => {
                quoted(array, move |out, months| interval::write_year_month(out, months, start, end))
            }
            DataType::DayTimeInterval(start, end) => {
                quoted(array, move |out, micros| interval::write_day_time(out, micros, start, end))
            }
            DataType::CalendarInterval => {
                quoted(array, |out, bits| interval::write_calendar(out, Interval::unpack(bits)))
            }
            DataType::Variant => {
                let (variants, mark) = (VariantColumn::new(array), options.pretty.then_some(pretty::VERBATIM));
                Form::Other(Box::new(move |out, row| {
                    out.extend(mark);
                    variants.get(row).inspect(|variant| write_variant(out, variant, times.zone));
                    out.extend(mark);
                }))
            }
            DataType::Array(ref of) => {
                let lists = array.as_list::<i32>();
                Form::Array(lists.offsets(), Box::new(Encoder::new(lists.values(), &of.element, options)?))
            }
            DataType::Map(ref of) => {
                let lists = array.as_list::<i32>();
                let entries = lists.values().as_struct();
                let keys = keys::texts(entries.column(0), &of.key)?;
                let values = Encoder::new(entries.column(1), &of.value, options)?;
                Form::Map(Box::new(Entries { offsets: lists.offsets(), keys, values }))
            }
            DataType::Struct(ref fields) => Form::Struct(members(array, fields, options)?),
            DataType::Opaque(_) => return Err(Error::not_implemented(format_args!("writing {data_type} as JSON"))),
        })
    }
}

fn members<'a>(array: &'a dyn Array, fields: &StructType, options: &'a WriteOptions) -> Result<Vec<Member<'a>>> {
    let mut columns: Vec<_> = fields.iter().zip(array.as_struct().columns()).collect();
    if options.sort_keys {
        columns.sort_by(|(a, _), (b, _)| java_order(&a.name, &b.name));
    }
    let mut members = Vec::with_capacity(columns.len());
    for (field, column) in columns {
        let mut key = Vec::with_capacity(field.name.len() + 32);
        key.push(b',');
        write_string(&mut key, field.name.as_bytes(), options.escape);
        key.push(b':');
        let key_length = key.len();
        key.resize(key_length.max(32), 0);
        members.push(Member { key, key_length, value: Encoder::new(column, &field.data_type, options)? });
    }
    Ok(members)
}

fn bare<'a, T: Native>(array: &'a dyn Array, write: impl Fn(&mut Vec<u8>, T) + 'a) -> Form<'a> {
    let values: &[T] = layout::values(array);
    Form::Other(Box::new(move |out, row| write(out, values[row])))
}

fn quoted<'a, T: Native>(array: &'a dyn Array, write: impl Fn(&mut Vec<u8>, T) + 'a) -> Form<'a> {
    bare(array, move |out, value| {
        out.push(b'"');
        let start = out.len();
        write(out, value);
        // Only the literal text of a pattern can need an escape.
        if plain_length(&out[start..]) < out.len() - start {
            let text = out.split_off(start);
            write_escaped(out, &text, Escape::Minimal);
        }
        out.push(b'"');
    })
}
