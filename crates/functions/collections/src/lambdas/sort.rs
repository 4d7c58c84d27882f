//! `array_sort`, which may take a comparator.
//!
//! All lists are sorted in step, so each run of the comparator does one comparison for each of them. Up to 31 elements,
//! the comparisons are those of Java's sort, so even a comparator that contradicts itself gives Spark's answer.

use std::ops::Range;

use selex_expr::kernel::Owners;
use selex_expr::prelude::*;
use selex_types::condition::{COMPARATOR_RETURNS_NULL, DATATYPE_MISMATCH};

use crate::arrays::sort_kernel;
use crate::checks::{array_at, orderable_array};
use crate::lists::Order;

const NULL_VERDICT: Fault =
    Fault::new(COMPARATOR_RETURNS_NULL, "The comparator gave NULL for two elements of {0}. Make it handle NULLs.");

/// What Spark calls the comparator that it adds, with `?` for each variable.
const DEFAULT_COMPARATOR: &str = "lambdafunction((IF(((? IS NULL) AND (? IS NULL)), 0, (IF((? IS NULL), 1, \
    (IF((? IS NULL), -1, (IF((? < ?), -1, (IF((? > ?), 1, 0)))))))))), ?, ?)";

/// The longest piece that is sorted by insertion. Longer lists are merged from such pieces.
const PIECE: usize = 31;

pub(super) fn register(r: &mut Registry) {
    r.function(
        "array_sort",
        "`array` in ascending order with NULLs last, or in the order of a `comparator` that is negative if its first argument comes first.",
    )
    .example("array_sort(array(2, NULL, 1))", "[1, 2, NULL]")
    .example("array_sort(array('bb', 'a', 'ccc'), (l, r) -> length(r) - length(l))", "[ccc, bb, a]")
    .generic([("array", ANY), ("comparator", LAMBDA.optional())], bind);
}

fn bind(b: &mut Binder<'_>) -> Result<Expr> {
    if b.args.len() == 1 {
        orderable_array(b)?;
        b.spell_with(|args| {
            format!("array_sort({}, {})", args[0], DEFAULT_COMPARATOR.replace('?', "namedlambdavariable()"))
        });
        return Ok(b.apply(b.arg_type(0), sort_kernel(Order::AscendingNullsLast)));
    }
    let array = array_at(b, 0)?;
    let element = (array.element, array.contains_null);
    let verdict = b.lambda(1, &[element.clone(), element])?;
    if *verdict.data_type() != DataType::Int {
        let found = verdict.data_type();
        bail!(
            DATATYPE_MISMATCH::UNEXPECTED_RETURN_TYPE,
            "The comparator of `array_sort` must give an INT, not {found}."
        );
    }
    Ok(b.apply(b.arg_type(0), columns(sort)))
}

fn sort(call: &mut Call<'_>) -> Result<ArrayRef> {
    let lists = call.lists(0)?;
    let unsorted = (0..call.rows).filter(|&row| call.is_live(row)).map(|row| lists.range(row));
    let unsorted: Vec<Range<usize>> = unsorted.filter(|list| list.len() > 1).collect();
    let mut sorter =
        Sorter { call, lists: &lists, parents: lists.parents(), order: (0..lists.elements.len() as u32).collect() };
    sorter.insert(&pieces(&unsorted, PIECE))?;
    let longest = unsorted.iter().map(Range::len).max().unwrap_or(0);
    for width in (0..).map(|doublings| PIECE << doublings).take_while(|&width| width < longest) {
        sorter.merge(&pieces(&unsorted, 2 * width), width)?;
    }
    Ok(lists.with_elements(layout::take(&lists.elements, sorter.order)?))
}

/// `lists`, cut into pieces of at most `width`.
fn pieces(lists: &[Range<usize>], width: usize) -> Vec<Range<usize>> {
    lists.iter().flat_map(|list| list.clone().step_by(width).map(|start| start..list.end.min(start + width))).collect()
}

struct Sorter<'a, 'c> {
    call: &'a mut Call<'c>,
    lists: &'a Lists,
    parents: Vec<u32>,
    /// The positions of the elements, as far as they are sorted. Every index below is one into this.
    order: Vec<u32>,
}

impl Sorter<'_, '_> {
    /// Sorts each piece: the run at its start is in order already, and the other elements are inserted into it.
    fn insert(&mut self, pieces: &[Range<usize>]) -> Result<()> {
        let run_ends = self.runs(pieces)?;
        for index in 2..pieces.iter().map(Range::len).max().unwrap_or(0) {
            let next = pieces.iter().zip(&run_ends).map(|(piece, &end)| (piece.start + index, piece, end));
            let searches: Vec<_> = next
                .filter(|(at, piece, end)| (*end..piece.end).contains(at))
                .map(|(at, piece, _)| (at, piece.start..at))
                .collect();
            for ((at, _), place) in searches.iter().zip(self.places(searches.clone())?) {
                self.order[place..=*at].rotate_right(1);
            }
        }
        Ok(())
    }

    /// Where the run at the start of each piece ends. One that strictly descends is turned round.
    fn runs(&mut self, pieces: &[Range<usize>]) -> Result<Vec<usize>> {
        let mut ends: Vec<usize> = pieces.iter().map(|piece| piece.start + 1).collect();
        let mut descends = vec![None; pieces.len()];
        let mut growing: Vec<usize> = (0..pieces.len()).filter(|&piece| pieces[piece].len() > 1).collect();
        while !growing.is_empty() {
            let mut verdicts = self.precedes(growing.iter().map(|&piece| (ends[piece], ends[piece] - 1)))?.into_iter();
            growing.retain(|&piece| {
                let grows = verdicts.next().is_some_and(|verdict| verdict == *descends[piece].get_or_insert(verdict));
                ends[piece] += usize::from(grows);
                grows && ends[piece] < pieces[piece].end
            });
        }
        for piece in (0..pieces.len()).filter(|&piece| descends[piece] == Some(true)) {
            self.order[pieces[piece].start..ends[piece]].reverse();
        }
        Ok(ends)
    }

    /// Merges the first `width` elements of each piece with the rest. Both parts are sorted.
    fn merge(&mut self, pieces: &[Range<usize>], width: usize) -> Result<()> {
        let halves = pieces.iter().map(|piece| (piece.start..piece.start + width, piece.start + width..piece.end));
        let searches = halves.clone().flat_map(|(left, right)| right.map(move |at| (at, left.clone())));
        let mut places = self.places(searches.collect())?.into_iter();
        let mut merged = Vec::new();
        for (mut left, right) in halves.filter(|(_, right)| !right.is_empty()) {
            let whole = left.start..right.end;
            merged.clear();
            for (at, place) in right.zip(&mut places) {
                let place = place.max(left.start);
                merged.extend_from_slice(&self.order[left.start..place]);
                merged.push(self.order[at]);
                left.start = place;
            }
            merged.extend_from_slice(&self.order[left]);
            self.order[whole].copy_from_slice(&merged);
        }
        Ok(())
    }

    /// For each element and sorted range, where it belongs in the range: after those that equal it.
    fn places(&mut self, mut searches: Vec<(usize, Range<usize>)>) -> Result<Vec<usize>> {
        let middle = |range: &Range<usize>| range.start.midpoint(range.end);
        loop {
            let open: Vec<_> = searches.iter_mut().filter(|(_, range)| !Range::is_empty(range)).collect();
            if open.is_empty() {
                return Ok(searches.into_iter().map(|(_, range)| range.start).collect());
            }
            let verdicts = self.precedes(open.iter().map(|(at, range)| (*at, middle(range))))?;
            for ((_, range), precedes) in open.into_iter().zip(verdicts) {
                *range = if precedes { range.start..middle(range) } else { middle(range) + 1..range.end };
            }
        }
    }

    /// For each pair of elements, whether the comparator puts the first before the second.
    fn precedes(&mut self, pairs: impl Iterator<Item = (usize, usize)>) -> Result<Vec<bool>> {
        self.call.context.check_cancelled()?;
        let (first, second): (Vec<u32>, Vec<u32>) =
            pairs.map(|(first, second)| (self.order[first], self.order[second])).unzip();
        let rows: Vec<u32> = first.iter().map(|&at| self.parents[at as usize]).collect();
        let parameters = [layout::take(&self.lists.elements, first)?, layout::take(&self.lists.elements, second)?];
        let verdicts = self.call.lambda(1, &parameters, &Owners::Rows(&rows), None)?;
        if let Some(nulls) = verdicts.nulls() {
            (!nulls.inner()).set_indices().for_each(|at| self.call.fail(rows[at] as usize, &NULL_VERDICT));
        }
        Ok(layout::values::<i32>(&verdicts).iter().map(|&verdict| verdict < 0).collect())
    }
}
