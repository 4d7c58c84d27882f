//! `schema_of_json_agg`.

use std::any::Any;
use std::ops::Range;

use selex_expr::Role;
use selex_expr::aggregate::Accumulator;
use selex_expr::prelude::*;
use selex_formats::columns::places;
use selex_formats::json::{Inference, ReadOptions};
use selex_formats::options::ParseMode;

use crate::arguments;

pub(super) fn register(r: &mut Registry) {
    r.function(
        "schema_of_json_agg",
        "The type of the JSON in all rows, as DDL that `from_json` takes. Keys that are ids make a map, and text that is \
         not JSON is ignored. Spark has no such function.",
    )
    .example(
        r#"SELECT schema_of_json_agg(j) FROM VALUES ('{"id": 1}'), ('{"tags": ["a"]}') AS t(j)"#,
        "STRUCT<id: BIGINT, tags: ARRAY<STRING>>",
    )
    .role(Role::Aggregate)
    .generic([("json", STRING), ("options", ANY.optional())], |b| {
        let given = arguments::options(b, 1)?;
        let fails_fast = arguments::fails_fast(b, ParseMode::of(&given))?;
        let options = Arc::new(ReadOptions::for_column(&given, b.settings())?);
        let schemas = move || {
            Box::new(Schemas { groups: Vec::new(), options: options.clone(), fails_fast }) as Box<dyn Accumulator>
        };
        Ok(b.aggregate(b.args[..1].to_vec(), STRING, schemas).nullable(true))
    })
    .spelled("{name}({0})");
}

/// What is known of the JSON of each group.
struct Schemas {
    /// A group that has had no text has no inference, and its result is NULL.
    groups: Vec<Option<Box<Inference>>>,
    options: Arc<ReadOptions>,
    fails_fast: bool,
}

impl Schemas {
    fn group(&mut self, group: u32) -> &mut Inference {
        self.groups[group as usize].get_or_insert_with(|| Box::new(Inference::new(&self.options)))
    }
}

impl Accumulator for Schemas {
    fn grow(&mut self, groups: usize) {
        self.groups.resize_with(groups, || None);
    }

    fn update(&mut self, args: &[ArrayRef], groups: &[u32], selection: Option<&NullBuffer>) -> Result<()> {
        let texts = args[0].as_string::<i32>();
        for (row, ((buffer, place), &group)) in places(texts).zip(groups).enumerate() {
            if texts.is_null(row) || selection.is_some_and(|rows| rows.is_null(row)) {
                continue;
            }
            if let Err(why) = self.group(group).add_value(buffer, place.clone())
                && self.fails_fast
            {
                return Err(why.to_error(&buffer[place], "With the mode PERMISSIVE it is ignored."));
            }
        }
        Ok(())
    }

    fn merge(&mut self, other: &dyn Accumulator, pairs: &[(u32, u32)]) -> Result<()> {
        let other: &Schemas = (other as &dyn Any).downcast_ref().expect("one aggregate makes one kind of accumulator");
        for &(from, to) in pairs {
            if let Some(found) = &other.groups[from as usize] {
                self.group(to).merge(found);
            }
        }
        Ok(())
    }

    fn merge_within(&mut self, pairs: &[(u32, u32)]) -> Result<()> {
        for &(from, to) in pairs {
            if let Some(found) = self.groups[from as usize].take() {
                self.group(to).merge(&found);
                self.groups[from as usize] = Some(found);
            }
        }
        Ok(())
    }

    fn finish(&self, groups: Range<usize>) -> Result<ArrayRef> {
        let mut schemas = Vec::with_capacity(groups.len());
        for group in &self.groups[groups] {
            let found = group.as_deref().map(Inference::value_type).transpose()?;
            schemas.push(found.map(|data_type| data_type.to_string()));
        }
        Ok(Arc::new(arrow_array::StringArray::from(schemas)))
    }

    fn size(&self) -> usize {
        /// What the shapes and the template of documents with a dozen fields take.
        const USUAL_SIZE: usize = 4096;
        self.groups.len() * USUAL_SIZE
    }
}
