//! What each kind of serde value becomes in a column of each type.

use selex_text::{datetime, decimal, number};
use selex_types::arrow::not_null_violation;
use selex_types::condition::FAILED_EXECUTE_UDF;
use selex_types::{DataType, Error, Value, layout};
use serde::ser::{self, Impossible, Serialize, Serializer};

use super::{Builder, ColumnWriter, RowError};

macro_rules! as_i128 {
    ($($method:ident $rust:ty),*) => {$(
        fn $method(self, number: $rust) -> Result<(), RowError> {
            self.serialize_i128(number.into())
        }
    )*};
}

impl<'w, 'a> Serializer for &'w mut ColumnWriter<'a> {
    type Ok = ();
    type Error = RowError;
    type SerializeSeq = Compound<'w, 'a>;
    type SerializeTuple = Compound<'w, 'a>;
    type SerializeTupleStruct = Compound<'w, 'a>;
    type SerializeMap = Compound<'w, 'a>;
    type SerializeStruct = Compound<'w, 'a>;
    type SerializeTupleVariant = Impossible<(), RowError>;
    type SerializeStructVariant = Impossible<(), RowError>;

    fn serialize_bool(self, flag: bool) -> Result<(), RowError> {
        let Builder::Booleans(flags) = &mut self.data else { return Err(self.mismatch(flag)) };
        flags.push(flag);
        self.valid.append_non_null();
        Ok(())
    }

    as_i128!(serialize_i8 i8, serialize_i16 i16, serialize_i32 i32, serialize_i64 i64);
    as_i128!(serialize_u8 u8, serialize_u16 u16, serialize_u32 u32, serialize_u64 u64);

    fn serialize_u128(self, number: u128) -> Result<(), RowError> {
        match number.try_into() {
            Ok(number) => self.serialize_i128(number),
            Err(_) => Err(self.mismatch(number)),
        }
    }

    fn serialize_i128(self, number: i128) -> Result<(), RowError> {
        let bits = match self.data_type {
            Some(DataType::Float | DataType::Double) => return self.serialize_f64(number as f64),
            Some(DataType::Decimal(to)) => {
                return self.integer(decimal::convert(number, 0, to.precision, to.scale), number);
            }
            Some(DataType::Time(_)) if !i64::try_from(number).is_ok_and(|nanos| Value::TIMES.contains(&nanos)) => {
                return Err(self.mismatch(number));
            }
            Some(DataType::Byte) => 8,
            Some(DataType::Short) => 16,
            Some(DataType::Int | DataType::Date | DataType::YearMonthInterval(..)) => 32,
            _ => 64,
        };
        let fits = matches!(number >> (bits - 1), 0 | -1);
        self.integer(fits.then_some(number), number)
    }

    fn serialize_f32(self, number: f32) -> Result<(), RowError> {
        self.serialize_f64(number.into())
    }

    fn serialize_f64(self, number: f64) -> Result<(), RowError> {
        match (&mut self.data, self.data_type) {
            (Builder::Floats(numbers), _) => numbers.push(number),
            (_, Some(DataType::Decimal(to))) => {
                return self.integer(decimal::from_f64(number, to.precision, to.scale), number);
            }
            _ => return Err(self.mismatch(format_args!("{number:?}"))),
        }
        self.valid.append_non_null();
        Ok(())
    }

    fn serialize_char(self, character: char) -> Result<(), RowError> {
        self.serialize_str(character.encode_utf8(&mut [0; 4]))
    }

    fn serialize_str(self, text: &str) -> Result<(), RowError> {
        let bytes = text.as_bytes();
        let number = match self.data_type {
            Some(DataType::Decimal(to)) => number::parse_decimal(bytes, to.precision, to.scale).ok(),
            Some(DataType::Date) => datetime::parse_date(bytes).map(i128::from),
            Some(DataType::Timestamp) => datetime::parse_timestamp(bytes, self.zone).map(i128::from),
            Some(DataType::TimestampNtz) => datetime::parse_timestamp_ntz(bytes).map(i128::from),
            Some(DataType::Time(_)) => datetime::parse_time(bytes).map(i128::from),
            _ if matches!(self.data, Builder::Bytes(_)) => return self.serialize_bytes(bytes),
            _ => None,
        };
        self.integer(number, format_args!("the string '{text}'"))
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Result<(), RowError> {
        let Builder::Bytes(values) = &mut self.data else { return Err(self.mismatch("bytes")) };
        values.push(bytes);
        self.valid.append_non_null();
        Ok(())
    }

    fn serialize_none(self) -> Result<(), RowError> {
        if !self.nullable {
            return Err(not_null_violation(self.name).into());
        }
        self.push_null();
        Ok(())
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<(), RowError> {
        value.serialize(self)
    }

    fn serialize_unit(self) -> Result<(), RowError> {
        self.serialize_none()
    }

    fn serialize_unit_struct(self, _: &'static str) -> Result<(), RowError> {
        self.serialize_none()
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, variant: &'static str) -> Result<(), RowError> {
        self.serialize_str(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &'static str, value: &T) -> Result<(), RowError> {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        name: &'static str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Result<(), RowError> {
        match (name, variant) {
            ("Result", "Ok") => value.serialize(self),
            ("Result", _) => Err(Error::new(FAILED_EXECUTE_UDF, text_of(value)?).into()),
            _ => Err(self.mismatch("an enum with data")),
        }
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Compound<'w, 'a>, RowError> {
        self.open("a sequence")
    }

    fn serialize_tuple(self, _: usize) -> Result<Compound<'w, 'a>, RowError> {
        self.open("a tuple")
    }

    fn serialize_tuple_struct(self, _: &'static str, _: usize) -> Result<Compound<'w, 'a>, RowError> {
        self.open("a tuple")
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Compound<'w, 'a>, RowError> {
        self.open("a map")
    }

    fn serialize_struct(self, _: &'static str, _: usize) -> Result<Compound<'w, 'a>, RowError> {
        self.open("a struct")
    }

    fn serialize_tuple_variant(
        self,
        _: &'static str,
        _: u32,
        _: &'static str,
        _: usize,
    ) -> Result<Impossible<(), RowError>, RowError> {
        Err(self.mismatch("an enum with data"))
    }

    fn serialize_struct_variant(
        self,
        _: &'static str,
        _: u32,
        _: &'static str,
        _: usize,
    ) -> Result<Impossible<(), RowError>, RowError> {
        Err(self.mismatch("an enum with data"))
    }
}

fn text_of(value: &(impl Serialize + ?Sized)) -> Result<String, RowError> {
    Ok(match serde_json::to_value(value).map_err(<RowError as ser::Error>::custom)? {
        serde_json::Value::String(text) => text,
        other => other.to_string(),
    })
}

/// One array, map or struct that is being written.
pub(crate) struct Compound<'w, 'a> {
    writer: &'w mut ColumnWriter<'a>,
    /// The field that the next value goes to. It is past the last for a key that the schema lacks.
    next: usize,
}

impl Compound<'_, '_> {
    fn element(&mut self, value: &(impl Serialize + ?Sized)) -> Result<(), RowError> {
        match &mut self.writer.data {
            Builder::Lists(_, parts) if parts.len() == 1 => parts[0].push(value)?,
            Builder::Fields(_, fields) if self.next < fields.len() => fields[self.next].push(value)?,
            Builder::Bytes(bytes) if let Ok(byte) = text_of(value)?.parse() => bytes.data.push(byte),
            _ => return Err(self.writer.mismatch("a sequence that does not fit it")),
        }
        self.next += 1;
        Ok(())
    }

    /// Finds the field called `name`, or adds a key to a map. Fields mostly come in the order of the schema.
    fn key(&mut self, name: &str) -> Result<(), RowError> {
        match &mut self.writer.data {
            Builder::Fields(fields, _) if fields.get(self.next).is_some_and(|field| &*field.name == name) => {}
            Builder::Fields(fields, _) => {
                self.next =
                    fields.position(name).or_else(|| fields.positions(name, false).next()).unwrap_or(fields.len())
            }
            Builder::Lists(_, parts) if parts.len() == 2 => parts[0].push(name)?,
            _ => return Err(self.writer.mismatch("a map or a struct")),
        }
        Ok(())
    }

    fn value(&mut self, value: &(impl Serialize + ?Sized)) -> Result<(), RowError> {
        match &mut self.writer.data {
            Builder::Lists(_, parts) => Ok(parts[1].push(value)?),
            Builder::Fields(_, fields) if self.next == fields.len() => Ok(()),
            _ => self.element(value),
        }
    }

    /// Ends the value. Each field of a struct must have been written exactly once.
    fn close(self) -> Result<(), RowError> {
        self.writer.valid.append_non_null();
        let rows = self.writer.valid.len();
        match &mut self.writer.data {
            Builder::Lists(ends, parts) => ends.push(parts[0].valid.len().try_into().map_err(|_| layout::too_large())?),
            Builder::Bytes(bytes) => bytes.end_value(),
            Builder::Fields(_, fields) => {
                for field in fields.iter_mut().filter(|field| field.valid.len() != rows) {
                    if field.valid.len() > rows {
                        return Err(field.mismatch("several fields of that name"));
                    }
                    if !field.is_unread() {
                        return Err(field.mismatch("no such field"));
                    }
                    field.push_null();
                }
            }
            _ => {}
        }
        Ok(())
    }
}

macro_rules! sequences {
    ($($Trait:ident $method:ident),*) => {$(
        impl ser::$Trait for Compound<'_, '_> {
            type Ok = ();
            type Error = RowError;

            fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), RowError> {
                self.element(value)
            }

            fn end(self) -> Result<(), RowError> {
                self.close()
            }
        }
    )*};
}

sequences!(SerializeSeq serialize_element, SerializeTuple serialize_element, SerializeTupleStruct serialize_field);

impl ser::SerializeMap for Compound<'_, '_> {
    type Ok = ();
    type Error = RowError;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), RowError> {
        match &mut self.writer.data {
            Builder::Lists(_, parts) if parts.len() == 2 => Ok(parts[0].push(key)?),
            _ => self.key(&text_of(key)?),
        }
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), RowError> {
        self.value(value)
    }

    fn end(self) -> Result<(), RowError> {
        self.close()
    }
}

impl ser::SerializeStruct for Compound<'_, '_> {
    type Ok = ();
    type Error = RowError;

    fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Result<(), RowError> {
        self.key(name)?;
        self.value(value)
    }

    fn skip_field(&mut self, name: &'static str) -> Result<(), RowError> {
        self.serialize_field(name, &())
    }

    fn end(self) -> Result<(), RowError> {
        self.close()
    }
}

impl<'a> ColumnWriter<'a> {
    fn open(&mut self, what: &str) -> Result<Compound<'_, 'a>, RowError> {
        match (&self.data, self.data_type) {
            (Builder::Lists(..) | Builder::Fields(..), _) | (_, Some(DataType::Binary)) => {
                Ok(Compound { writer: self, next: 0 })
            }
            _ => Err(self.mismatch(what)),
        }
    }
}
