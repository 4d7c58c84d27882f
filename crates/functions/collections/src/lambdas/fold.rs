//! `aggregate`: folding each array into one value.
//!
//! The lambda runs once for the first elements of all arrays, once for the second ones, and so on. A body of the form
//! `total + term` skips that: the terms are computed in one run and added up here.

use selex_expr::kernel::{Owners, pack};
use selex_expr::prelude::*;
use selex_expr::{Kind, OnFailure, Volatility};

use crate::checks::array_at;
use crate::lists::has_null;

/// The positions of the arguments. If the body is a sum, a lambda that computes its term comes last.
const ARRAYS: usize = 0;
const START: usize = 1;
const MERGE: usize = 2;
const FINISH: usize = 3;

pub(super) fn register(r: &mut Registry) {
    r.function(
        "aggregate",
        "Starts with `start`, lets `merge` combine it with each element in turn, and applies `finish`.",
    )
    .alias("reduce")
    .example("aggregate(array(1, 2, 3), 0, (total, x) -> total + x)", "6")
    .example("aggregate(array(1, 2, 3), 1, (product, x) -> product * x, product -> -product)", "-6")
    .generic([("array", ANY), ("start", ANY), ("merge", LAMBDA), ("finish", LAMBDA.optional())], bind);
}

fn bind(b: &mut Binder<'_>) -> Result<Expr> {
    let (array, state) = (array_at(b, ARRAYS)?, b.arg_type(START).as_nullable());
    let merge = b.lambda(MERGE, &[(state.clone(), true), (array.element, array.contains_null)])?;
    if *merge.data_type() == DataType::Null {
        b.coerce(MERGE, &state)?;
    } else if !merge.data_type().same_structure(&state) {
        return Err(b.wrong_type(MERGE, format_args!("a lambda that gives {state}, the type of the start,")));
    }
    let has_finish = b.args.len() > FINISH;
    let returns = if has_finish {
        b.lambda(FINISH, &[(state, true)])?.data_type().clone()
    } else {
        b.spell("{name}({*}, lambdafunction(namedlambdavariable(), namedlambdavariable()))");
        state
    };
    b.args.extend(term_of(&merge));
    Ok(b.apply(returns, columns(move |call| fold(call, has_finish))).lazy().nullable(true))
}

/// If `merge` is `(total, x) -> total + term` on plain numbers, and the term does not read the total: `x -> term`.
fn term_of(merge: &Expr) -> Option<Expr> {
    let Kind::Lambda(parameters, body) = merge.kind() else { return None };
    let sum = body.as_call_of(Builtin::Add).filter(|sum| sum.on_failure != OnFailure::Null)?;
    let [left, right] = &sum.args[..] else { return None };
    let (total, term) = if left.as_column() == Some(parameters[0]) { (left, right) } else { (right, left) };
    let mut reads_total = false;
    term.visit(&mut |part| {
        reads_total |= part.as_column() == Some(parameters[0]);
        true
    });
    let is_plain = matches!(body.data_type(), DataType::Int | DataType::Long | DataType::Float | DataType::Double)
        && sum.args.iter().all(|arg| arg.data_type() == body.data_type());
    let can_split =
        total.as_column() == Some(parameters[0]) && !reads_total && term.volatility() != Volatility::Volatile;
    (is_plain && can_split)
        .then(|| Expr::new(Kind::Lambda(vec![parameters[1]], term.clone()), term.data_type().clone(), true))
}

fn fold(call: &mut Call<'_>, has_finish: bool) -> Result<ArrayRef> {
    let lists = Lists::new(&call.evaluate(ARRAYS, None)?.flat(call.rows)?);
    call.restrict(lists.nulls.as_ref());
    let starts = call.evaluate(START, None)?.flat(call.rows)?;
    let (states, mut waiting) = match call.arg_count() > FINISH + usize::from(has_finish) {
        true => add_up(call, &lists, &starts)?,
        false => (starts.clone(), (0..call.rows as u32).collect()),
    };
    waiting.retain(|&row| call.is_live(row as usize) && !lists.range(row as usize).is_empty());
    let states = if waiting.is_empty() { states } else { step_through(call, &lists, &starts, states, waiting)? };
    if !has_finish {
        return Ok(states);
    }
    let (rows, live): (Vec<u32>, _) = ((0..call.rows as u32).collect(), call.nulls());
    call.lambda(FINISH, &[states], &Owners::Rows(&rows), live.as_ref())
}

/// Folds the lists of `rows`, which are not empty. The other rows keep their value in `others`.
fn step_through(
    call: &mut Call<'_>,
    lists: &Lists,
    starts: &ArrayRef,
    others: ArrayRef,
    mut rows: Vec<u32>,
) -> Result<ArrayRef> {
    let mut states = layout::take(starts, rows.clone())?;
    let mut finished = vec![others];
    let mut picks: Vec<(usize, usize)> = (0..call.rows).map(|row| (0, row)).collect();
    let mut index = 0;
    while !rows.is_empty() {
        call.context.check_cancelled()?;
        let positions: Vec<u32> = rows.iter().map(|&row| lists.offsets[row as usize] as u32 + index).collect();
        states =
            call.lambda(MERGE, &[states, layout::take(&lists.elements, positions)?], &Owners::Rows(&rows), None)?;
        index += 1;

        let is_longer = |&row: &u32| lists.offsets[row as usize + 1] - lists.offsets[row as usize] > index as i32;
        let mut goes_on = pack(&Vec::from_iter(rows.iter().map(is_longer)));
        if let Some(live) = call.nulls() {
            goes_on = &goes_on & &BooleanBuffer::collect_bool(rows.len(), |at| live.is_valid(rows[at] as usize));
        }
        if goes_on.count_set_bits() < rows.len() {
            let ends = !&goes_on;
            ends.set_indices().enumerate().for_each(|(number, at)| picks[rows[at] as usize] = (finished.len(), number));
            finished.push(layout::filter(&states, &ends)?);
            states = layout::filter(&states, &goes_on)?;
            rows = goes_on.set_indices().map(|at| rows[at]).collect();
        }
    }
    layout::interleave(&finished, &picks)
}

/// The sums, and the rows that they are not right for: those with a NULL, an overflow or a term that fails.
fn add_up(call: &mut Call<'_>, lists: &Lists, starts: &ArrayRef) -> Result<(ArrayRef, Vec<u32>)> {
    let (terms, failed) =
        call.attempt_on_elements(call.arg_count() - 1, lists, std::slice::from_ref(&lists.elements))?;
    let terms = Lists { elements: terms, ..lists.clone() };
    let (sums, overflowed) = match call.arg_type(START) {
        DataType::Int => sums(&terms, starts, 0, i32::overflowing_add),
        DataType::Long => sums(&terms, starts, 0, i64::overflowing_add),
        DataType::Float => sums(&terms, starts, -0.0, |a: f32, b| (a + b, false)),
        _ => sums(&terms, starts, -0.0, |a: f64, b| (a + b, false)),
    };
    let mut unsure = overflowed;
    unsure.extend(has_null(&terms).iter().flat_map(|has_null| has_null.set_indices_u32()));
    unsure.extend(failed.iter().map(|&at| lists.offsets.partition_point(|&offset| offset as usize <= at) as u32 - 1));
    if let Some(nulls) = starts.nulls() {
        unsure.extend((!nulls.inner()).set_indices_u32());
    }
    unsure.sort_unstable();
    unsure.dedup();
    Ok((sums, unsure))
}

/// The sum of each list from left to right, and the rows that overflow.
///
/// It goes in blocks that are padded with `neutral`, so that a short list costs no branch on its length.
fn sums<T: Native>(
    terms: &Lists,
    starts: &ArrayRef,
    neutral: T,
    add: impl Fn(T, T) -> (T, bool),
) -> (ArrayRef, Vec<u32>) {
    const BLOCK: usize = 4;
    let values: &[T] = layout::values(&terms.elements);
    let (mut sums, mut overflowed) = (layout::values::<T>(starts).to_vec(), Vec::new());
    vectorized(
        #[inline(always)]
        || {
            for (row, (sum, ends)) in sums.iter_mut().zip(terms.offsets.windows(2)).enumerate() {
                let (mut at, end, mut total, mut overflows) = (ends[0] as usize, ends[1] as usize, *sum, false);
                let mut push = |term: T| {
                    let (next, overflow) = add(total, term);
                    (total, overflows) = (next, overflows | overflow);
                };
                while let Some(block) = values[at..].first_chunk::<BLOCK>().filter(|_| at < end) {
                    let length = BLOCK.min(end - at);
                    let block: [T; BLOCK] = std::array::from_fn(|lane| {
                        std::hint::select_unpredictable(lane < length, block[lane], neutral)
                    });
                    block.into_iter().for_each(&mut push);
                    at += length;
                }
                values[at..end].iter().copied().for_each(push);
                *sum = total;
                if overflows {
                    overflowed.push(row as u32);
                }
            }
        },
    );
    (layout::primitive(sums, starts.nulls().cloned()), overflowed)
}
