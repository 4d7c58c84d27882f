//! Joining strings or binaries, and choosing one of them.

use std::borrow::Cow;
use std::ops::Range;

use selex_expr::kernel::Arg;
use selex_expr::prelude::*;
use selex_types::condition::INVALID_ARRAY_INDEX;

use crate::needle::BLOCK;
use crate::text::{Text, string_or_binary, unify_text};

pub(crate) fn register(r: &mut Registry) {
    r.function("concat", "The strings or binaries, end to end; NULL if any is NULL. The operator `||` does the same.")
        .known_as(Builtin::Concat)
        .shares_collation()
        .example("concat('se', 'lex', 1)", "selex1")
        .generic([("exprs", string_or_binary().repeated())], |b| {
            let returns = unify_text(b, 0..b.args.len())?;
            Ok(b.apply_to(b.args.iter().flat_map(parts).cloned().collect(), returns, columns(concat)))
        });
    r.function("concat_ws", "The strings and arrays of strings, with `sep` between them. NULLs are left out.")
        .shares_collation()
        .example("concat_ws('-', 'a', NULL, array('b', 'c'))", "a-b-c")
        .generic([("sep", STRING), ("exprs", one_of([STRING, ARRAY]).repeated())], |b| {
            for position in 1..b.args.len() {
                match b.arg_type(position) {
                    DataType::Array(array) if array.element.is_nested() => {
                        return Err(b.wrong_type(position, "STRING or ARRAY<STRING>"));
                    }
                    DataType::Array(array) if !array.element.is_string() => {
                        b.coerce(position, &DataType::array(DataType::STRING, true))?;
                    }
                    _ => {}
                }
            }
            let nullable = b.args[0].is_nullable();
            Ok(b.apply(b.arg_type(0), columns(concat_ws)).sees_nulls().nullable(nullable))
        });
    r.function("elt", "The `n`th of the inputs, counted from 1. If there is none, it fails in ANSI mode.")
        .shares_collation()
        .example("elt(2, 'one', 'two')", "two")
        .generic([("n", INT), ("input", string_or_binary()), ("inputs", string_or_binary().repeated())], |b| {
            let returns = unify_text(b, 1..b.args.len())?;
            Ok(b.apply(returns, columns(elt)).lazy().in_mode(b.mode()).nullable(true))
        });
}

/// The arguments of `a || b || c` are joined in one step, so that no byte is copied twice.
fn parts(arg: &Expr) -> &[Expr] {
    /// Without a limit, binding a long chain would take quadratic time.
    const MOST: usize = 32;
    match arg.as_call_of(Builtin::Concat) {
        Some(inner) if inner.args.len() < MOST => &inner.args,
        _ => std::slice::from_ref(arg),
    }
}

/// The texts of one argument.
struct Source<'a> {
    offsets: &'a [i32],
    /// A constant's is padded, so that it is copied as fast as the rows of a column.
    data: Cow<'a, [u8]>,
    nulls: Option<&'a NullBuffer>,
    row_mask: usize,
    /// If the argument holds arrays, where each row's texts are.
    lists: Option<&'a Lists>,
}

impl<'a> Source<'a> {
    fn new(arg: &'a Vector, lists: Option<&'a Lists>, rows: usize) -> Source<'a> {
        let array = lists.map_or(&arg.array, |lists| &lists.elements);
        let (offsets, data) = Text::reader(array);
        let is_padded = arg.is_constant && rows > 1 && data.len() < BLOCK;
        let data = if is_padded { [data, &[0; BLOCK]].concat().into() } else { data.into() };
        Source { offsets, data, nulls: array.nulls(), row_mask: if arg.is_constant { 0 } else { usize::MAX }, lists }
    }

    /// Which texts belong to `row`.
    #[inline(always)]
    fn places(&self, row: usize) -> Range<usize> {
        let row = row & self.row_mask;
        self.lists.map_or(row..row + 1, |lists| lists.range(row))
    }

    #[inline(always)]
    fn text(&self, place: usize) -> Text<'_> {
        Text::get(&(self.offsets, &self.data), place)
    }

    /// How many texts, and how many bytes, it gives for `rows` rows.
    fn size(&self, rows: usize) -> (usize, usize) {
        let (count, times) = (self.offsets.len() - 1, if self.row_mask == 0 { rows } else { 1 });
        (count * times, (self.offsets[count] - self.offsets[0]) as usize * times)
    }
}

fn concat(call: &mut Call<'_>) -> Result<ArrayRef> {
    let sources: Vec<Source> = call.args.iter().map(|arg| Source::new(arg, None, call.rows)).collect();
    let sizes = sources.iter().map(|source| source.size(call.rows).1);
    let size = sizes.clone().sum();
    let (mut out, mut ends) = (builder(call, size)?, vec![0; call.rows]);
    let readers: Vec<_> = sources.iter().map(|source| ((source.offsets, &source.data[..]), source.row_mask)).collect();
    out.data.resize(size + BLOCK, 0);
    match sizes.max() <= Some(8 * call.rows) {
        true => join::<16>(&readers, &mut out.data, &mut ends),
        false => join::<BLOCK>(&readers, &mut out.data, &mut ends),
    }
    out.data.truncate(size);
    out.end_values(&ends);
    finish(call, out)
}

/// Each of `readers` comes with what to AND a row with to find its text.
fn join<const CHUNK: usize>(readers: &[(<Text as Arg>::Reader<'_>, usize)], out: &mut [u8], ends: &mut [i32]) {
    let mut at = 0;
    for (row, end) in ends.iter_mut().enumerate() {
        for (reader, row_mask) in readers {
            let text = Text::get(reader, row & row_mask);
            text.copy::<CHUNK>(&mut out[at..]);
            at += text.len();
        }
        *end = at as i32;
    }
}

fn concat_ws(call: &mut Call<'_>) -> Result<ArrayRef> {
    let (args, rows) = (call.args, call.rows);
    call.restrict(args[0].nulls(rows).as_ref());
    let as_lists = |position: usize| call.arg_type(position).is_nested().then(|| Lists::new(&args[position].array));
    let lists: Vec<Option<Lists>> = (1..args.len()).map(as_lists).collect();
    let sources: Vec<Source> =
        args[1..].iter().zip(&lists).map(|(arg, lists)| Source::new(arg, lists.as_ref(), rows)).collect();
    let separators = Source::new(&args[0], None, rows);
    let usual_separator = separators.size(rows).1.div_ceil(rows.max(1));
    let sizes = sources.iter().map(|source| source.size(rows)).map(|(count, bytes)| bytes + count * usual_separator);
    let mut out = builder(call, sizes.sum())?;
    vectorized(
        #[inline(always)]
        || {
            for row in 0..rows {
                // Each text is followed by a separator, and the last one is taken back.
                let (separator, mut end) = (separators.text(row & separators.row_mask), out.data.len());
                for source in &sources {
                    for place in source.places(row).filter(|&at| source.nulls.is_none_or(|nulls| nulls.is_valid(at))) {
                        let text = source.text(place);
                        text.write::<BLOCK>(0..text.len(), &mut out.data);
                        end = out.data.len();
                        separator.write::<16>(0..separator.len(), &mut out.data);
                        layout::to_offset(end)?;
                    }
                }
                out.data.truncate(end);
                out.end_value();
            }
            Ok::<_, Error>(())
        },
    )?;
    finish(call, out)
}

fn builder(call: &Call<'_>, bytes: usize) -> Result<BytesBuilder> {
    layout::to_offset(bytes)?;
    Ok(BytesBuilder::with_capacity(call.rows, bytes + BLOCK))
}

/// `out` holds only whole values of the arguments.
fn finish(call: &mut Call<'_>, out: BytesBuilder) -> Result<ArrayRef> {
    if *call.result_type() == DataType::Binary {
        return call.finish_bytes(out);
    }
    let (offsets, data) = out.into_buffers()?;
    // SAFETY: for a string result all arguments are strings, and strings put end to end are UTF-8.
    Ok(Arc::new(unsafe { arrow_array::StringArray::new_unchecked(offsets, data, call.nulls()) }))
}

/// Each input is evaluated only for the rows that choose it.
fn elt(call: &mut Call<'_>) -> Result<ArrayRef> {
    let numbers = call.evaluate(0, None)?.flat(call.rows)?;
    call.restrict(numbers.nulls());
    let (numbers, count) = (layout::values::<i32>(&numbers), call.arg_count() - 1);
    let (mut inputs, mut picks) = (vec![layout::all_null(call.result_type(), 1)], vec![(0, 0); call.rows]);
    for position in 1..=count {
        let chosen = BooleanBuffer::collect_bool(call.rows, |row| numbers[row] == position as i32 && call.is_live(row));
        if chosen.count_set_bits() > 0 {
            let input = call.evaluate(position, Some(&chosen))?;
            chosen.set_indices().for_each(|row| picks[row] = (inputs.len(), input.index(row)));
            inputs.push(input.array);
        }
    }
    for (row, number) in numbers.iter().enumerate().filter(|&(row, _)| picks[row].0 == 0) {
        call.fail_with(row, |_| {
            error!(INVALID_ARRAY_INDEX, "`elt` has the inputs 1 to {count}, and none is {number}.")
        });
    }
    layout::interleave(&inputs, &picks)
}
