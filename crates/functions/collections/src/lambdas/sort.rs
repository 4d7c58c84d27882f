//! `array_sort`, which may take a comparator.
//!
//! Running a lambda for one comparison would be slow. So all the arrays of a batch are sorted in step, and each run of
//! the comparator does one comparison for every search that is still open.
//!
//! The method is a bottom-up merge sort over short pieces that are sorted by binary insertion. A merge finds the place
//! of every element of its right half by a binary search, and all those searches share their runs. For arrays of `n`
//! elements that is O(n log² n) comparisons each, in only O(log² n) runs. The sort is stable. An array of one piece
//! gets Spark's answer even from a comparator that contradicts itself.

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
    let mut width = PIECE;
    while width < longest {
        sorter.merge(&pieces(&unsorted, 2 * width), width)?;
        width *= 2;
    }
    Ok(lists.with_elements(layout::take(&lists.elements, sorter.order)?))
}

/// `lists`, cut into pieces of at most `width`.
fn pieces(lists: &[Range<usize>], width: usize) -> Vec<Range<usize>> {
    lists.iter().flat_map(|list| list.clone().step_by(width).map(|start| start..list.end.min(start + width))).collect()
}

/// A binary search for the place of `element` in `range`, which is sorted.
struct Search {
    element: usize,
    range: Range<usize>,
}

impl Search {
    fn middle(&self) -> usize {
        self.range.start.midpoint(self.range.end)
    }
}

struct Sorter<'a, 'c> {
    call: &'a mut Call<'c>,
    lists: &'a Lists,
    /// The row of each element.
    parents: Vec<u32>,
    /// The positions of the elements, as far as they are sorted. Every index below is one into this.
    order: Vec<u32>,
}

impl Sorter<'_, '_> {
    /// Sorts each piece: its prefix is in order already, and the other elements are inserted into that one by one.
    fn insert(&mut self, pieces: &[Range<usize>]) -> Result<()> {
        let prefix_ends = self.sorted_prefixes(pieces)?;
        let longest = pieces.iter().map(Range::len).max().unwrap_or(0);
        for index in 2..longest {
            let mut searches = Vec::new();
            for (piece, &prefix_end) in pieces.iter().zip(&prefix_ends) {
                let element = piece.start + index;
                if (prefix_end..piece.end).contains(&element) {
                    searches.push(Search { element, range: piece.start..element });
                }
            }
            self.search(&mut searches)?;
            for Search { element, range } in searches {
                self.order[range.start..=element].rotate_right(1);
            }
        }
        Ok(())
    }

    /// Where the prefix of each piece that is in order ends. One that strictly descends is reversed, and counts too.
    fn sorted_prefixes(&mut self, pieces: &[Range<usize>]) -> Result<Vec<usize>> {
        let mut ends: Vec<usize> = pieces.iter().map(|piece| piece.start + 1).collect();
        // The first comparison of a piece sets its direction.
        let mut descends = vec![None; pieces.len()];
        let mut growing: Vec<usize> = (0..pieces.len()).filter(|&piece| pieces[piece].len() > 1).collect();
        while !growing.is_empty() {
            let steps_down = self.precedes(growing.iter().map(|&piece| (ends[piece], ends[piece] - 1)))?;
            let mut still_growing = Vec::new();
            for (piece, is_down) in growing.into_iter().zip(steps_down) {
                let direction = descends[piece].get_or_insert(is_down);
                if *direction == is_down {
                    ends[piece] += 1;
                    if ends[piece] < pieces[piece].end {
                        still_growing.push(piece);
                    }
                }
            }
            growing = still_growing;
        }
        for (piece, range) in pieces.iter().enumerate() {
            if descends[piece] == Some(true) {
                self.order[range.start..ends[piece]].reverse();
            }
        }
        Ok(ends)
    }

    /// Merges the first `width` elements of each piece with the rest. Both parts are sorted.
    fn merge(&mut self, pieces: &[Range<usize>], width: usize) -> Result<()> {
        let pieces = pieces.iter().filter(|piece| piece.len() > width);
        let mut searches = Vec::new();
        for piece in pieces.clone() {
            let middle = piece.start + width;
            searches.extend((middle..piece.end).map(|element| Search { element, range: piece.start..middle }));
        }
        self.search(&mut searches)?;

        let mut searches = searches.into_iter();
        let mut merged = Vec::new();
        for piece in pieces {
            merged.clear();
            let mut next_left = piece.start;
            for Search { element, range } in searches.by_ref().take(piece.len() - width) {
                // The places can go backward only if the comparator contradicts itself.
                let place = range.start.max(next_left);
                merged.extend_from_slice(&self.order[next_left..place]);
                merged.push(self.order[element]);
                next_left = place;
            }
            merged.extend_from_slice(&self.order[next_left..piece.start + width]);
            self.order[piece.clone()].copy_from_slice(&merged);
        }
        Ok(())
    }

    /// Halves all the ranges until each is empty. It then starts where its element belongs: after those that equal it.
    fn search(&mut self, searches: &mut [Search]) -> Result<()> {
        loop {
            let open: Vec<&mut Search> = searches.iter_mut().filter(|search| !search.range.is_empty()).collect();
            if open.is_empty() {
                return Ok(());
            }
            let verdicts = self.precedes(open.iter().map(|search| (search.element, search.middle())))?;
            for (search, precedes) in open.into_iter().zip(verdicts) {
                if precedes {
                    search.range.end = search.middle();
                } else {
                    search.range.start = search.middle() + 1;
                }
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
            for at in (!nulls.inner()).set_indices() {
                self.call.fail(rows[at] as usize, &NULL_VERDICT);
            }
        }
        Ok(layout::values::<i32>(&verdicts).iter().map(|&verdict| verdict < 0).collect())
    }
}
