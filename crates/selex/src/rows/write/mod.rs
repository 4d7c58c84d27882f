//! Any type that serde can write, straight into columns.

mod serializer;

use arrow_array::ArrayRef;
use arrow_array::cast::AsArray;
use arrow_buffer::{NullBufferBuilder, OffsetBuffer};
use selex_expr::kernel::pack;
use selex_planner::Required;
use selex_text::zone::Zone;
use selex_types::condition::INPUT_SCHEMA_MISMATCH;
use selex_types::layout::{self, BytesBuilder};
use selex_types::{DataType, Field, Result, Settings, StructType, error};
use serde::Serialize;

use super::RowError;

/// Builds one column from values of the host's own types.
pub(crate) struct ColumnWriter<'a> {
    name: &'a str,
    /// `None` for the row itself.
    data_type: Option<&'a DataType>,
    nullable: bool,
    zone: Zone,
    valid: NullBufferBuilder,
    data: Data<'a>,
}

enum Data<'a> {
    /// Of `VOID`, or of a field that nothing reads.
    Nothing,
    Flags(Vec<bool>),
    /// For every layout of whole numbers.
    Integers(Vec<i128>),
    Floats(Vec<f64>),
    Bytes(BytesBuilder),
    /// The end of each row, and the elements or else the keys and the values.
    Lists(Vec<i32>, Vec<ColumnWriter<'a>>),
    Fields(&'a StructType, Vec<ColumnWriter<'a>>),
}

impl<'a> ColumnWriter<'a> {
    pub(crate) fn of_rows(schema: &'a StructType, settings: &Settings) -> Result<Self> {
        ColumnWriter::of_needed(schema, &vec![Required::All; schema.len()], settings)
    }

    /// A writer of rows that may lack the nested fields that are not in `needs`.
    pub(crate) fn of_needed(schema: &'a StructType, needs: &[Required], settings: &Settings) -> Result<Self> {
        let zone = Zone::of(settings)?;
        let columns =
            schema.iter().zip(needs).map(|(field, need)| ColumnWriter::of_field(field, Some(need), zone)).collect();
        Ok(ColumnWriter {
            name: "the row",
            data_type: None,
            nullable: false,
            zone,
            valid: NullBufferBuilder::new(0),
            data: Data::Fields(schema, columns),
        })
    }

    pub(crate) fn of_values(name: &'a str, data_type: &'a DataType, settings: &Settings) -> Result<Self> {
        Ok(ColumnWriter::new(name, data_type, true, &Required::All, Zone::of(settings)?))
    }

    fn of_field(field: &'a Field, need: Option<&Required>, zone: Zone) -> Self {
        match need {
            Some(need) => ColumnWriter::new(&field.name, &field.data_type, field.nullable, need, zone),
            None => ColumnWriter {
                data_type: None,
                ..ColumnWriter::new(&field.name, &DataType::Null, true, &Required::All, zone)
            },
        }
    }

    fn new(name: &'a str, data_type: &'a DataType, nullable: bool, need: &Required, zone: Zone) -> Self {
        let part = |data_type, nullable| ColumnWriter::new(name, data_type, nullable, &Required::All, zone);
        let data = match data_type {
            DataType::Null | DataType::Variant | DataType::CalendarInterval | DataType::Opaque(_) => Data::Nothing,
            DataType::Boolean => Data::Flags(Vec::new()),
            DataType::Float | DataType::Double => Data::Floats(Vec::new()),
            DataType::String(_) | DataType::Char(_) | DataType::Varchar(_) | DataType::Binary => {
                Data::Bytes(BytesBuilder::with_capacity(1, 0))
            }
            DataType::Array(of) => Data::Lists(vec![0], vec![part(&of.element, of.contains_null)]),
            DataType::Map(of) => {
                Data::Lists(vec![0], vec![part(&of.key, false), part(&of.value, of.value_contains_null)])
            }
            DataType::Struct(fields) => {
                let need_of =
                    |position| if let Required::Fields(used) = need { used.get(&position) } else { Some(need) };
                Data::Fields(
                    fields,
                    fields
                        .iter()
                        .enumerate()
                        .map(|(at, field)| ColumnWriter::of_field(field, need_of(at), zone))
                        .collect(),
                )
            }
            _ => Data::Integers(Vec::new()),
        };
        ColumnWriter { name, data_type: Some(data_type), nullable, zone, valid: NullBufferBuilder::new(0), data }
    }

    /// Adds a value. The `Err` of a `Result` adds nothing, and fails with `FAILED_EXECUTE_UDF`.
    pub(crate) fn push(&mut self, value: &(impl Serialize + ?Sized)) -> Result<()> {
        if self.is_unread() {
            self.push_null();
            return Ok(());
        }
        value.serialize(self).map_err(|error| error.0)
    }

    pub(crate) fn push_null(&mut self) {
        self.valid.append_null();
        match &mut self.data {
            Data::Nothing => {}
            Data::Flags(flags) => flags.push(false),
            Data::Integers(numbers) => numbers.push(0),
            Data::Floats(numbers) => numbers.push(0.0),
            Data::Bytes(bytes) => bytes.end_value(),
            Data::Lists(ends, _) => ends.push(ends[ends.len() - 1]),
            Data::Fields(_, fields) => fields.iter_mut().for_each(ColumnWriter::push_null),
        }
    }

    /// The columns of a writer of rows.
    pub(crate) fn finish_rows(self) -> Result<Vec<ArrayRef>> {
        match self.data {
            Data::Fields(_, columns) => columns.into_iter().map(ColumnWriter::finish).collect(),
            _ => Ok(self.finish()?.as_struct().columns().to_vec()),
        }
    }

    pub(crate) fn finish(mut self) -> Result<ArrayRef> {
        let (rows, data_type) = (self.valid.len(), self.data_type.unwrap_or(&DataType::Null));
        let nulls = self.valid.finish();
        let finish_all =
            |parts: Vec<ColumnWriter<'_>>| parts.into_iter().map(ColumnWriter::finish).collect::<Result<Vec<_>>>();
        macro_rules! narrowed {
            ($numbers:expr, $native:ty) => {
                layout::primitive($numbers.iter().map(|&number| number as $native).collect::<Vec<_>>(), nulls)
            };
        }
        Ok(match self.data {
            Data::Nothing => layout::all_null(data_type, rows),
            Data::Flags(flags) => layout::booleans(pack(&flags), nulls),
            Data::Integers(numbers) => match data_type {
                DataType::Byte => narrowed!(numbers, i8),
                DataType::Short => narrowed!(numbers, i16),
                DataType::Int | DataType::Date | DataType::YearMonthInterval(..) => narrowed!(numbers, i32),
                DataType::Decimal(_) => layout::primitive(numbers, nulls),
                _ => narrowed!(numbers, i64),
            },
            Data::Floats(numbers) if *data_type == DataType::Float => narrowed!(numbers, f32),
            Data::Floats(numbers) => layout::primitive(numbers, nulls),
            Data::Bytes(bytes) if *data_type == DataType::Binary => bytes.into_binaries(nulls)?,
            Data::Bytes(bytes) => bytes.into_strings(nulls)?,
            Data::Lists(ends, parts) => match (OffsetBuffer::new(ends.into()), &finish_all(parts)?[..]) {
                (offsets, [keys, values]) => layout::map(offsets, keys.clone(), values.clone(), nulls),
                (offsets, elements) => layout::list(offsets, elements[0].clone(), nulls),
            },
            Data::Fields(_, fields) => layout::structure(finish_all(fields)?, nulls, rows),
        })
    }

    fn is_unread(&self) -> bool {
        self.data_type.is_none() && matches!(self.data, Data::Nothing)
    }

    fn misfit(&self, what: impl std::fmt::Display) -> RowError {
        let wanted = self.data_type.map_or_else(|| "a struct, a map or a tuple".to_owned(), DataType::to_string);
        error!(INPUT_SCHEMA_MISMATCH, "`{}` should be {wanted}, but the data has {what}.", self.name).into()
    }

    /// Adds `value`, or fails if there is none because `given` does not fit the type.
    fn integer(&mut self, value: Option<i128>, given: impl std::fmt::Display) -> Result<(), RowError> {
        match (&mut self.data, value) {
            (Data::Integers(numbers), Some(value)) => numbers.push(value),
            _ => return Err(self.misfit(given)),
        }
        self.valid.append_non_null();
        Ok(())
    }
}
