//! `from_json`.

use std::ops::Range;

use selex_expr::RequiredFields;
use selex_expr::prelude::*;
use selex_formats::columns::Builder;
use selex_formats::json::{Malformed, ReadOptions, Reader};
use selex_types::condition::DATATYPE_MISMATCH;

use crate::arguments::{self, Documents};
use crate::pool::ReaderPool;

pub(super) fn register(r: &mut Registry) {
    r.function("from_json", "Reads JSON text as a value of the type `schema`. What does not fit the type is NULL.")
        .known_as(Builtin::FromJson)
        .example(r#"from_json('{"id": 7, "tags": ["a", "b"]}', 'id INT, tags ARRAY<STRING>')"#, "{7, [a, b]}")
        .example(r#"from_json('["29/02/2024"]', 'ARRAY<DATE>', map('dateFormat', 'dd/MM/yyyy'))"#, "[2024-02-29]")
        .generic([("jsonStr", STRING.exact()), ("schema", ANY), ("options", ANY.optional())], |b| {
            let data_type = arguments::schema(b, 1)?.as_nullable();
            if !data_type.is_nested() && data_type != DataType::Variant {
                bail!(
                    DATATYPE_MISMATCH::INVALID_JSON_SCHEMA,
                    "`from_json` reads a struct, an array, a map or a variant, not {data_type}."
                );
            }
            let options = ReadOptions::new(&arguments::options(b, 2)?, b.settings())?;
            let advice = arguments::fails_fast(b, options.mode)?.then_some("With the mode PERMISSIVE it gives NULLs.");
            b.spell(if let DataType::Map(_) = data_type { "entries" } else { "{name}({0})" });
            bind(b, FromJson::new(data_type, options, advice))
        });
}

pub(super) fn bind(b: &Binder<'_>, kernel: FromJson) -> Result<Expr> {
    kernel.check()?;
    Ok(b.apply_to(b.args[..1].to_vec(), kernel.data_type.clone(), Arc::new(kernel)).nullable(true))
}

pub(super) struct FromJson {
    pub(super) data_type: DataType,
    pub(super) options: ReadOptions,
    /// If a malformed document fails its row, what the error suggests.
    pub(super) advice: Option<&'static str>,
    readers: ReaderPool<Reader>,
}

impl FromJson {
    pub(super) fn new(data_type: DataType, options: ReadOptions, advice: Option<&'static str>) -> FromJson {
        FromJson { data_type, options, advice, readers: ReaderPool::new() }
    }

    /// Reads `documents`. For each that is malformed, it calls `malformed` with the row, the text and the cause.
    pub(super) fn read<'d>(
        &self,
        documents: impl Iterator<Item = Option<(&'d str, Range<usize>)>>,
        mut malformed: impl FnMut(usize, &'d str, Malformed),
    ) -> Result<ArrayRef> {
        self.with_reader(|reader| {
            for (row, document) in documents.enumerate() {
                match document {
                    Some((buffer, place)) => {
                        if let Err(why) = reader.push(buffer, place.clone()) {
                            malformed(row, &buffer[place], why);
                        }
                    }
                    None => reader.push_null(),
                }
            }
            reader.finish()
        })
    }

    /// Checks the type and the options, by making the first reader.
    pub(super) fn check(&self) -> Result<()> {
        self.with_reader(|_| Ok(()))
    }

    pub(super) fn with_reader<T>(&self, work: impl FnOnce(&mut Reader) -> Result<T>) -> Result<T> {
        self.readers.with(|| Reader::new(&self.data_type, &self.options), work)
    }
}

impl Kernel for FromJson {
    fn run(&self, call: &mut Call<'_>) -> Result<ArrayRef> {
        self.read(Documents::of(call)?.iter(), |row, text, why| {
            if let Some(advice) = self.advice {
                call.fail_with(row, |_| why.to_error(text, advice));
            }
        })
    }

    fn for_fields(&self, fields: &RequiredFields) -> Option<KernelRef> {
        super::prune::kernel(self, fields)
    }
}
