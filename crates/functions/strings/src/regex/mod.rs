//! Regular expressions with Java's syntax and answers.

mod chain;
mod classes;
pub(crate) mod engine;
mod replacement;
mod split;
mod syntax;
mod table;
mod translate;

use std::ops::{ControlFlow, Range};

use engine::{Gap, Regex, Searcher};
use regex_automata::util::primitives::NonMaxUsize;
use replacement::Replacement;
use selex_expr::kernel::{Arg, Failure, pack};
use selex_expr::prelude::*;
use selex_types::condition::{DATATYPE_MISMATCH, INVALID_PARAMETER_VALUE, INVALID_REGEXP_REPLACE, REGEX_TOO_COMPLEX};

use crate::chars;
use crate::collation::pattern_ignores_case;
use crate::search::column::{Place, occurs};
use crate::text::{Str, check_size, pieces};

/// Where a group starts or ends.
type Slot = Option<NonMaxUsize>;

#[derive(Clone, Debug)]
pub(crate) enum RegexError {
    /// Java refuses the pattern too.
    Invalid(String),
    Unsupported(String),
    TooComplex(String),
}

pub(crate) fn register(r: &mut Registry) {
    let params = || vec![("str", STRING), ("regexp", STRING)];
    let with_group = |default: i32| [params(), vec![("idx", INT.default(default))]].concat();
    r.function("rlike", "Whether `regexp`, a regular expression in Java's syntax, matches anywhere in `str`.")
        .alias("regexp")
        .alias("regexp_like")
        .example(r"'item 42' RLIKE r'\d+$'", "true")
        .generic(params(), |b| {
            b.spell(&format!("{}({{*}})", b.name().to_uppercase()));
            bind(b, DataType::Boolean, |call, regex| match regex.literal() {
                Some(text) => occurs(call, text, Place::Anywhere),
                None => is_match(call, regex),
            })
        });
    r.function("regexp_count", "How many times `regexp` matches in `str`.")
        .example("regexp_count('a1 b22', '[0-9]+')", "2")
        .generic(params(), |b| {
            bind(b, DataType::Int, |call, regex| {
                let mut searcher = regex.searcher(0);
                Ok(call.map_rows(|text: &str| {
                    let mut count = 0;
                    let rest = searcher.for_each(text, |_, _| {
                        count += 1;
                        ControlFlow::Continue(())
                    });
                    rest.map(|_| count)
                }))
            })
        });
    r.function("regexp_instr", "Where the first match of `regexp` starts in `str`, counted from 1, or 0.")
        .example("regexp_instr('item 42', '[0-9]')", "6")
        .generic(with_group(0), |b| {
            bind(b, DataType::Int, |call, regex| {
                let mut searcher = regex.searcher(0);
                Ok(call.map_rows(|Str(string, text): Str| {
                    searcher
                        .find(string)
                        .map(|found| found.map_or(0, |found| text.chars_before(found.start) as i32 + 1))
                }))
            })
        });
    r.function("regexp_substr", "The first match of `regexp` in `str`; NULL if there is none, or it is empty.")
        .example("regexp_substr('item 42', '[0-9]+')", "42")
        .nullable(true)
        .generic(params(), |b| {
            bind(b, DataType::STRING, |call, regex| {
                let mut searcher = regex.searcher(0);
                call.slice_rows(|text: &str| searcher.find(text).map(|found| found.filter(|found| !found.is_empty())))
            })
        });
    r.function("regexp_extract", "The group `idx` of the first match of `regexp` in `str`; empty if there is none.")
        .example("regexp_extract('k=7', '([a-z])=([0-9])', 2)", "7")
        .generic(with_group(1), |b| bind(b, DataType::STRING, extract));
    r.function("regexp_extract_all", "The group `idx` of every match of `regexp` in `str`.")
        .example("regexp_extract_all('k=7 m=8', '([a-z])=([0-9])')", "[k, m]")
        .generic(with_group(1), |b| bind(b, DataType::array(DataType::STRING, true), extract_all));
    r.function(
        "regexp_replace",
        "`str` with `rep` in place of each match from `position` on. In `rep`, `$1` is a group.",
    )
    .shares_collation()
    .example("regexp_replace('k=7', '([a-z])=([0-9])', '$2=$1')", "7=k")
    .generic([params(), vec![("rep", STRING), ("position", INT.default(1).constant())]].concat(), bind_replace);
    split::register(r);
}

/// Binds `run`, which is given the second argument as a regex, and the others as the call's.
fn bind(b: &Binder<'_>, returns: DataType, run: fn(&mut Call<'_>, &Regex) -> Result<ArrayRef>) -> Result<Expr> {
    let ignores_case = pattern_ignores_case(b)?;
    let kernel = prepared(1, move |pattern| {
        let regex = compile(pattern, ignores_case)?;
        Ok(columns(move |call| run(call, &regex)))
    });
    Ok(b.apply(b.collated(&returns), kernel))
}

pub(crate) fn compile(pattern: &str, ignores_case: bool) -> Result<Regex> {
    Regex::new(&if ignores_case { format!("(?iu){pattern}") } else { pattern.to_owned() }).map_err(
        |error| match error {
            RegexError::Invalid(why) => {
                error!(INVALID_PARAMETER_VALUE::PATTERN, "'{pattern}' is not a valid regular expression: {why}.")
            }
            other => other.into(),
        },
    )
}

impl From<RegexError> for Error {
    fn from(error: RegexError) -> Error {
        match error {
            RegexError::Unsupported(what) => Error::not_implemented(format_args!("regular expressions with {what}")),
            RegexError::Invalid(why) | RegexError::TooComplex(why) => {
                error!(REGEX_TOO_COMPLEX, "The regular expression is too complex ({why}). Simplify it.")
            }
        }
    }
}

impl Failure for RegexError {
    fn explain(self, _: &Call<'_>, _: usize) -> Error {
        self.into()
    }
}

fn is_match(call: &mut Call<'_>, regex: &Regex) -> Result<ArrayRef> {
    // With fewer rows a table is not worth building. In longer texts, skipping to a literal is faster.
    const FEWEST_ROWS: usize = 1024;
    const MEAN_LENGTH: usize = 64;
    let (column, mut searcher) = (&call.args[0].array, regex.searcher(0));
    let (texts, live) = (Bytes::new(column), call.rows - call.nulls().map_or(0, |live| live.null_count()));
    let suits_table = texts.rows() >= FEWEST_ROWS && texts.all().len() <= MEAN_LENGTH * live;
    let Some(table) = suits_table.then(|| regex.table()).flatten() else {
        return Ok(call.map_rows(|text: &str| searcher.is_match(text)));
    };
    let (mut found, strings) = (table.test(texts), column.as_string::<i32>());
    for row in (0..call.rows).filter(|&row| regex.needs_backtracking(strings.value(row))) {
        match call.is_live(row).then(|| searcher.is_match(strings.value(row))) {
            Some(Err(error)) => call.fail(row, error),
            outcome => found[row] = matches!(outcome, Some(Ok(true))),
        }
    }
    Ok(layout::booleans(pack(&found), call.nulls()))
}

fn extract(call: &mut Call<'_>, regex: &Regex) -> Result<ArrayRef> {
    let mut searcher = regex.searcher(last_group(call));
    call.slice_rows(|text: &str, index: i32| match searcher.find(text)? {
        Some(_) => group(&searcher, regex, index),
        None => Ok(0..0),
    })
}

fn extract_all(call: &mut Call<'_>, regex: &Regex) -> Result<ArrayRef> {
    let (mut searcher, indexes) = (regex.searcher(last_group(call)), &call.args[1]);
    let values = i32::reader(&indexes.array);
    let (offsets, texts) = pieces::<Str>(call, |Str(string, text), row, out| {
        let mut outcome = Ok(());
        searcher.for_each(string, |_, searcher| {
            outcome =
                group(searcher, regex, values[indexes.index(row)]).map(|part| text.write::<32>(part, &mut out.data));
            out.end_value();
            if outcome.is_ok() && out.data.len() <= i32::MAX as usize {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        })?;
        outcome
    })?;
    Ok(layout::list(offsets, texts, call.nulls()))
}

/// The highest group that any row asks for.
fn last_group(call: &Call<'_>) -> usize {
    layout::values::<i32>(&call.args[1].array).iter().fold(0, |last, &index| last.max(index)) as usize
}

/// A group of the last match. One that took no part in it is empty.
#[inline]
fn group(searcher: &Searcher, regex: &Regex, index: i32) -> Result<Range<usize>> {
    let groups = regex.groups();
    match usize::try_from(index) {
        Ok(index) if index <= groups => Ok(searcher.group(index).unwrap_or(0..0)),
        _ => bail!(
            INVALID_PARAMETER_VALUE::REGEX_GROUP_INDEX,
            "The pattern has the groups 0 to {groups}, and none is {index}. Group 0 is the whole match."
        ),
    }
}

fn bind_replace(b: &mut Binder<'_>) -> Result<Expr> {
    let skipped = match b.constant(3)?.as_i64() {
        Some(position @ ..1) => bail!(
            DATATYPE_MISMATCH::VALUE_OUT_OF_RANGE,
            "The position of `regexp_replace` is counted from 1, and cannot be {position}."
        ),
        position => position.map_or(0, |position| position as usize - 1),
    };
    let ignores_case = pattern_ignores_case(b)?;
    let kernel = prepared(1, move |pattern| {
        let regex = Arc::new(compile(pattern, ignores_case)?);
        Ok(prepared(1, move |text| {
            let invalid = |why| error!(INVALID_REGEXP_REPLACE, "'{text}' is not a valid replacement: {why}.");
            let (replacement, regex) = (Replacement::new(text, &regex).map_err(invalid), regex.clone());
            Ok(columns(move |call| replace(call, &regex, &replacement, skipped)))
        }))
    });
    Ok(b.apply(b.collated(&DataType::STRING), kernel))
}

/// A replacement that is not valid fails only the rows that have a match.
fn replace(call: &mut Call<'_>, regex: &Regex, replacement: &Result<Replacement>, skipped: usize) -> Result<ArrayRef> {
    let mut searcher = regex.searcher(replacement.as_ref().map_or(0, Replacement::last_group));
    let keeps_characters = replacement.as_ref().is_ok_and(Replacement::is_only_groups);
    let settle = |gap: Gap| if keeps_characters { gap.rejoined() } else { gap };
    call.write_rows(|out: &mut Vec<u8>, Str(string, text): Str| {
        let (start, from) = (out.len(), if skipped == 0 { 0 } else { chars::offset(text.bytes(), skipped) });
        if skipped > 0 {
            text.write::<32>(0..from, out);
            if from == text.len() {
                return Ok(());
            }
        }
        let (string, text) = (&string[from..], text.after(from));
        let rest = match replacement {
            Err(error) if searcher.find(string)?.is_some() => return Err(error.clone()),
            _ => searcher.for_each(string, |gap, searcher| {
                settle(gap).write(text, out);
                replacement.iter().for_each(|replacement| replacement.write(text, searcher, out));
                if check_size(out.len() - start).is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            })?,
        };
        settle(rest).write(text, out);
        Ok(())
    })
}
