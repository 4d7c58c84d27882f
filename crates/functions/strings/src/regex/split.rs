//! Splitting a string at the matches of a regular expression.

use std::ops::ControlFlow;

use selex_expr::kernel::Arg;
use selex_expr::prelude::*;

use super::compile;
use super::engine::{Regex, Searcher};
use crate::collation::pattern_ignores_case;
use crate::text::{Str, Text, pieces};

pub(super) fn register(r: &mut Registry) {
    r.function(
        "split",
        "The parts of `str` between the matches of `regex`: at most `limit` of them, if that is positive.",
    )
    .example("split('a, b,c', ', ?')", "[a, b, c]")
    .generic([("str", STRING), ("regex", STRING), ("limit", INT.default(-1))], |b| {
        let ignores_case = pattern_ignores_case(b)?;
        let kernel = prepared(1, move |pattern| {
            let separator = Separator::new(pattern, ignores_case)?;
            Ok(columns(move |call| split(call, &separator)))
        });
        Ok(b.apply(DataType::array(b.arg_type(0), false), kernel))
    });
    r.function("str_to_map", "A map from the pairs in `text`. Both delimiters are regular expressions.")
        .shares_collation()
        .example("str_to_map('a=1;b', ';', '=')", "{a -> 1, b -> NULL}")
        .generic(
            [
                ("text", STRING.exact()),
                ("pairDelim", STRING.exact().default(",")),
                ("keyValueDelim", STRING.exact().default(":")),
            ],
            |b| {
                let (ignores_case, string) = (pattern_ignores_case(b)?, b.arg_type(0));
                let pairs = b.call("split", &b.args[..2])?;
                let kernel = prepared(1, move |pattern| {
                    let separator = Separator::new(pattern, ignores_case)?;
                    Ok(columns(move |call| entries(call, &separator)))
                });
                let entry =
                    DataType::structure([Field::new("key", string.clone(), false), Field::new("value", string, true)]);
                b.call(
                    "map_from_entries",
                    [b.apply_to(vec![pairs, b.args[2].clone()], DataType::array(entry, false), kernel)],
                )
            },
        );
}

/// `None` for the empty pattern, which splits between all characters and gives no empty part.
struct Separator(Option<Regex>);

impl Separator {
    fn new(pattern: &str, ignores_case: bool) -> Result<Separator> {
        (!pattern.is_empty()).then(|| compile(pattern, ignores_case)).transpose().map(Separator)
    }

    fn splitter(&self) -> Splitter<'_> {
        match &self.0 {
            None => Splitter::Characters,
            Some(regex) => regex.literal().map_or_else(|| Splitter::Matches(regex.searcher(0)), Splitter::Literal),
        }
    }
}

enum Splitter<'a> {
    Characters,
    Literal(&'a [u8]),
    Matches(Searcher<'a>),
}

impl Splitter<'_> {
    /// Appends the parts of a text that is cut at most `cuts` times.
    #[inline(always)]
    fn split(&mut self, Str(string, text): Str, mut cuts: usize, out: &mut BytesBuilder) -> Result<()> {
        let mut done = 0;
        let push = |part, out: &mut BytesBuilder| {
            text.write::<16>(part, &mut out.data);
            out.end_value();
        };
        match self {
            _ if cuts == 0 || string.is_empty() => {}
            Self::Characters => {
                for (at, _) in string.char_indices().skip(1).take(cuts) {
                    push(std::mem::replace(&mut done, at)..at, out);
                }
            }
            Self::Literal(separator) => text.for_each(
                0..text.len(),
                separator,
                false,
                #[inline(always)]
                |at| {
                    push(done..at, out);
                    (done, cuts) = (at + separator.len(), cuts - 1);
                    if cuts > 0 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
                },
            ),
            Self::Matches(searcher) => {
                let last = searcher.for_each(string, |gap, searcher| {
                    if cuts == 0 {
                        return ControlFlow::Break(());
                    }
                    // An empty match at the start makes no part.
                    if !gap.is_before_start() || searcher.group(0) != Some(0..0) {
                        gap.write(text, &mut out.data);
                        out.end_value();
                        cuts -= 1;
                    }
                    ControlFlow::Continue(())
                })?;
                last.write(text, &mut out.data);
                out.end_value();
                return Ok(());
            }
        }
        push(done..text.len(), out);
        Ok(())
    }
}

fn split(call: &mut Call<'_>, separator: &Separator) -> Result<ArrayRef> {
    let (mut splitter, limits) = (separator.splitter(), &call.args[1]);
    let values = i32::reader(&limits.array);
    let (offsets, parts) = pieces::<Str>(call, |text, row, out| {
        let limit = values[limits.index(row)];
        splitter.split(text, if limit > 0 { limit as usize - 1 } else { usize::MAX }, out)
    })?;
    Ok(layout::list(offsets, parts, call.nulls()))
}

/// Cuts each element of an array into a key and, if it has the separator, a value.
fn entries(call: &mut Call<'_>, separator: &Separator) -> Result<ArrayRef> {
    let (mut splitter, pairs) = (separator.splitter(), call.lists(0)?);
    let (texts, count) = (Str::reader(&pairs.elements), pairs.elements.len());
    let mut parts = BytesBuilder::with_capacity(2 * count, Text::reader(&pairs.elements).1.len());
    let (mut keys, mut has_value) = (Vec::with_capacity(count), Vec::with_capacity(count));
    for pair in 0..count {
        let first = parts.rows();
        splitter.split(Str::get(&texts, pair), 1, &mut parts)?;
        keys.push(first as u32);
        has_value.push(parts.rows() > first + 1);
    }
    let parts = parts.into_strings(None)?;
    let values = keys.iter().zip(&has_value).map(|(key, &has_value)| key + u32::from(has_value)).collect();
    let fields = vec![layout::take(&parts, keys)?, layout::take_or_null(&parts, values, Some(has_value.into()))?];
    Ok(pairs.with_elements(layout::structure(fields, None, count)))
}
