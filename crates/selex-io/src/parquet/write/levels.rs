//! Takes nested columns apart into Parquet's leaves: the values that are there, and levels that say where they belong.

use std::borrow::Cow;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use selex_types::layout::{self, Lists};
use selex_types::{DataType, Result, with_stack};

/// The definition level of a place that has had a value at every step so far.
const PRESENT: u16 = u16::MAX;

/// The places of one node of the schema. Those that are present match the rows of the node's array.
#[derive(Clone)]
pub(super) struct Levels<'a> {
    /// Empty while every place is present.
    definitions: Cow<'a, [u16]>,
    /// Empty above the first list.
    pub(super) repetitions: Cow<'a, [u16]>,
    pub(super) places: usize,
    max_definition: u16,
    max_repetition: u16,
}

/// Is given each leaf in the order of the schema: its values, none of them null, its type and its levels.
pub(super) type Visit<'v> = dyn FnMut(&ArrayRef, &DataType, &Levels) -> Result<()> + 'v;

/// Visits the leaves of a batch, which is a struct with no nulls.
pub(super) fn shred(rows: &ArrayRef, data_type: &DataType, visit: &mut Visit) -> Result<()> {
    let none = || Cow::Borrowed(&[][..]);
    let root =
        Levels { definitions: none(), repetitions: none(), places: rows.len(), max_definition: 0, max_repetition: 0 };
    root.required(rows, data_type, visit)
}

impl Levels<'_> {
    /// Appends the definition levels of a leaf.
    pub(super) fn write_definitions(&self, out: &mut Vec<u16>) {
        match self.definitions.is_empty() {
            true => out.resize(out.len() + self.places, self.max_definition),
            false => out.extend(self.definitions.iter().map(|&level| level.min(self.max_definition))),
        }
    }

    fn required(&self, array: &ArrayRef, data_type: &DataType, visit: &mut Visit) -> Result<()> {
        with_stack(|| match data_type {
            DataType::Struct(fields) => (array.as_struct().columns().iter().zip(fields.iter()))
                .try_for_each(|(column, field)| self.optional(column, &field.data_type, visit)),
            DataType::Variant => {
                array.as_struct().columns().iter().rev().try_for_each(|part| visit(part, &DataType::Binary, self))
            }
            DataType::Array(of) => {
                let lists = Lists::new(array);
                self.repeated(&lists).optional(&lists.elements, &of.element, visit)
            }
            DataType::Map(of) => {
                let lists = Lists::new(array);
                let entries = self.repeated(&lists);
                entries.required(lists.keys(), &of.key, visit)?;
                entries.optional(lists.values(), &of.value, visit)
            }
            leaf => visit(array, leaf, self),
        })
    }

    fn optional(&self, array: &ArrayRef, data_type: &DataType, visit: &mut Visit) -> Result<()> {
        let mut inner = Levels {
            definitions: Cow::Borrowed(&self.definitions),
            repetitions: Cow::Borrowed(&self.repetitions),
            max_definition: self.max_definition + 1,
            ..*self
        };
        let Some(nulls) = array.logical_nulls().filter(|nulls| nulls.null_count() > 0) else {
            return inner.required(array, data_type, visit);
        };
        let mut levels = nulls.iter().map(|valid| if valid { PRESENT } else { self.max_definition });
        inner.definitions = match self.definitions.is_empty() {
            true => levels.collect(),
            false => (self.definitions.iter())
                .map(|&level| if level == PRESENT { levels.next().unwrap_or(level) } else { level })
                .collect(),
        };
        inner.required(&layout::filter(array, nulls.inner())?, data_type, visit)
    }

    /// One place for each element, and one for each list that is empty or absent.
    fn repeated(&self, lists: &Lists) -> Levels<'static> {
        let max_repetition = self.max_repetition + 1;
        let most = self.places + lists.elements.len();
        let (mut definitions, mut repetitions) = (vec![PRESENT; most], vec![max_repetition; most]);
        let (mut lengths, mut places) = (lists.offsets.lengths(), 0);
        for outer in 0..self.places {
            let level = self.definitions.get(outer).copied().unwrap_or(PRESENT);
            let length = if level == PRESENT { lengths.next().unwrap_or(0) } else { 0 };
            if length == 0 {
                definitions[places] = level.min(self.max_definition);
            }
            repetitions[places] = self.repetitions.get(outer).copied().unwrap_or(0);
            places += length.max(1);
        }
        definitions.truncate(if places == lists.elements.len() { 0 } else { places });
        repetitions.truncate(places);
        let (definitions, repetitions) = (definitions.into(), repetitions.into());
        Levels { definitions, repetitions, places, max_definition: self.max_definition + 1, max_repetition }
    }
}
