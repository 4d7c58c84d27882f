//! Columns that are kept in the names of folders, such as `year=2024/`.

use std::fmt::Write;
use std::sync::Arc;

use arrow_array::ArrayRef;
use selex_formats::csv::{Inference, ReadOptions, Reader, Usage};
use selex_formats::options::Options;
use selex_types::condition::{CONFLICTING_PARTITION_COLUMN_NAMES, INVALID_PARTITION_VALUE};
use selex_types::{DataType, Field, Result, Settings, StructType, bail};

use super::Input;

/// The value in the name of a folder that stands for NULL.
pub(crate) const NULL_PARTITION: &str = "__HIVE_DEFAULT_PARTITION__";

/// The partition columns of some inputs.
pub(crate) struct Partitions {
    pub(crate) schema: StructType,
    /// A value in a name is read like a CSV record of one field.
    options: ReadOptions,
}

impl Partitions {
    /// Each column has its type in `given`, or else the narrowest that holds all its values.
    pub(crate) fn of(inputs: &[Arc<Input>], given: Option<&StructType>, settings: &Settings) -> Result<Self> {
        let options = Options::from_iter([("sep", "\0"), ("quote", ""), ("nullValue", NULL_PARTITION)]);
        let read = ReadOptions::new(&options, Usage::Function, settings)?;
        let names = |input: &Input| input.partition.iter().map(|(name, _)| name.to_lowercase()).collect::<Vec<_>>();
        if let Some(other) = inputs.iter().find(|input| names(input) != names(&inputs[0])) {
            let (first, other) = (&inputs[0].name, &other.name);
            bail!(
                CONFLICTING_PARTITION_COLUMN_NAMES,
                "{first} and {other} lie in folders of different partition columns."
            );
        }
        let mut fields = Vec::new();
        for (column, (name, _)) in inputs.first().iter().flat_map(|first| first.partition.iter()).enumerate() {
            let mut inference = Inference::new(read.clone(), &options, settings)?;
            let mut values = inputs.iter().map(|input| input.partition[column].1.as_str());
            values.clone().for_each(|value| inference.add_record(value));
            let inferred = inference.types().next().filter(|found| match found {
                DataType::Timestamp | DataType::TimestampNtz => values.all(is_whole_time),
                other => *other != DataType::Boolean,
            });
            let given = given.and_then(|schema| Some(schema[schema.positions(name, false).next()?].data_type.clone()));
            fields.push(Field::new(name.as_str(), given.or(inferred).unwrap_or(DataType::STRING), true));
        }
        Ok(Self { schema: fields.into(), options: read })
    }

    /// The value that one column has throughout an input, as a column of one row.
    pub(crate) fn value(&self, input: &Input, column: usize) -> Result<ArrayRef> {
        let (schema, text) = (StructType::from(vec![self.schema[column].clone()]), &input.partition[column].1);
        let reader = Reader::new(&schema, &schema, self.options.clone())?;
        let mut batch = reader.batch(text);
        batch.push(0..text.len());
        let value = batch.columns()?.remove(0);
        if batch.failed_column(0).is_some() {
            bail!(
                INVALID_PARTITION_VALUE,
                "The folder of {} has '{text}', which is no {}.",
                input.name,
                schema[0].data_type
            );
        }
        Ok(value)
    }
}

/// Whether a value is NULL, or spells out a date or a timestamp. A cast would also take `2024-01` and `12:30`.
fn is_whole_time(value: &str) -> bool {
    let shape = value.replace(|it: char| it.is_ascii_digit(), "0");
    let has_seconds = shape.len() >= "0000-00-00 00:00:00".len() && "0000-00-00 00:00:00.000000".starts_with(&shape);
    has_seconds || shape == "0000-00-00" || value == NULL_PARTITION || value.is_empty()
}

/// The column and the value in the name of a folder.
pub(crate) fn parse_partition(folder: &str) -> Option<(String, String)> {
    folder.split_once('=').filter(|(name, _)| !name.is_empty()).map(|(name, value)| (unescape(name), unescape(value)))
}

/// `text` as a part of the name of a folder, with `%2F` for `/` and so on.
pub(crate) fn escape_partition(text: &str) -> String {
    text.chars().fold(String::new(), |mut escaped, character| {
        match character.is_ascii_control() || "\"#%'*/:=?\\{[]^".contains(character) {
            true => _ = write!(escaped, "%{:02X}", character as u32),
            false => escaped.push(character),
        }
        escaped
    })
}

fn unescape(text: &str) -> String {
    let (mut bytes, mut rest) = (Vec::new(), text);
    while let Some((before, after)) = rest.split_once('%') {
        let byte = after.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok());
        bytes.extend(before.bytes().chain([byte.unwrap_or(b'%')]));
        rest = if byte.is_some() { &after[2..] } else { after };
    }
    bytes.extend(rest.bytes());
    String::from_utf8_lossy(&bytes).into_owned()
}
