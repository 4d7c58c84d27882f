//! Searching, de-duplicating and sorting within each list.
//!
//! Lists are mostly short, and a loop over one mostly pays for a mispredicted exit. So short lists of numbers are
//! compared all against all, with vector instructions and no branch.

use std::cmp::Ordering;
use std::ops::Range;

use foldhash::{HashMap, HashSet};
use selex_expr::kernel::pack;
use selex_expr::prelude::*;

use super::keys::{Key, Keyed, with_keys};
use super::{ABSENT, ListArg, nulls_in};

/// The longest list that is compared element against element. Longer ones are hashed or sorted.
const WINDOW: usize = 16;

/// For each of `rows` rows, the position of the first of its elements that equals its needle, or [`ABSENT`].
pub(crate) fn find(haystack: &ListArg, needles: &Vector, element: &DataType, rows: usize) -> Result<Vec<u32>> {
    fn typed<K: Key>(haystack: &ListArg, needles: &Vector, [elements, wanted]: [Keyed<K>; 2], rows: usize) -> Vec<u32> {
        let wanted = (0..rows).map(|row| wanted.get(needles.index(row)));
        if haystack.is_constant && haystack.range(0).len().min(rows) > WINDOW {
            let known = haystack.range(0).rev().filter_map(|at| Some((elements.get(at)?, at as u32)));
            let known: HashMap<K, u32> = known.collect();
            return wanted.map(|key| key.and_then(|key| known.get(&key).copied()).unwrap_or(ABSENT)).collect();
        }
        let first = |row, key: K| haystack.range(row).find(|&at| elements.get(at) == Some(key));
        wanted
            .enumerate()
            .map(|(row, key)| key.and_then(|key| first(row, key)).map_or(ABSENT, |at| at as u32))
            .collect()
    }
    Ok(with_keys!([&haystack.lists.elements, &needles.array], element, |keyed| typed(haystack, needles, keyed, rows)))
}

/// Marks the elements that equal the needle of their row.
pub(crate) fn matches(lists: &Lists, needles: &Vector, element: &DataType) -> Result<BooleanBuffer> {
    fn typed<K: Key>(lists: &Lists, is_constant: bool, [elements, needles]: [Keyed<K>; 2]) -> Vec<bool> {
        if !is_constant {
            let rows = lists.parents().into_iter().zip(elements.keys);
            return rows.map(|(row, key)| *key == needles.keys[row as usize]).collect();
        }
        let (mut flags, needle) = (vec![false; elements.keys.len()], needles.keys[0]);
        vectorized(
            #[inline(always)]
            || flags.iter_mut().zip(elements.keys).for_each(|(flag, key)| *flag = *key == needle),
        );
        flags
    }
    let flags =
        with_keys!([&lists.elements, &needles.array], element, |keyed| typed(lists, needles.is_constant, keyed));
    Ok(nulls_in(&lists.elements).into_iter().fold(pack(&flags), |equal, valid| &equal & valid.inner()))
}

/// Marks the elements that also occur in the same row of `others`. Two NULLs count as equal.
pub(crate) fn members(lists: &Lists, others: &ListArg, element: &DataType) -> Result<BooleanBuffer> {
    fn typed<K: Key>(lists: &Lists, others: &ListArg, [own, theirs]: [Keyed<K>; 2]) -> Vec<bool> {
        let set_of = |range: Range<usize>| range.map(|at| theirs.get(at)).collect::<HashSet<_>>();
        let mut flags = vec![false; own.keys.len()];
        let mut mark = |range: Range<usize>, other: Range<usize>| {
            if range.len().min(other.len()) > WINDOW {
                let set = set_of(other);
                range.for_each(|at| flags[at] = set.contains(&own.get(at)));
            } else {
                range.for_each(|at| flags[at] = other.clone().any(|candidate| theirs.get(candidate) == own.get(at)));
            }
        };
        match others.is_constant {
            true => mark(0..own.keys.len(), others.range(0)),
            false => (0..lists.rows()).for_each(|row| mark(lists.range(row), others.range(row))),
        }
        flags
    }
    Ok(pack(&with_keys!([&lists.elements, &others.lists.elements], element, |keyed| typed(lists, others, keyed))))
}

/// Marks the elements that equal an earlier one in their list. Two NULLs count as equal.
pub(crate) fn repeats(lists: &Lists, element: &DataType) -> Result<BooleanBuffer> {
    fn typed<K: Key>(lists: &Lists, [elements]: [Keyed<K>; 1]) -> Vec<bool> {
        let has_lanes = elements.has_lanes();
        let mut flags = match has_lanes {
            true => vectorized(
                #[inline(always)]
                || near_repeats(&lists.offsets, elements.keys),
            ),
            false => vec![false; elements.keys.len()],
        };
        for range in spans(lists).filter(|range| !has_lanes || range.len() > WINDOW) {
            let (keys, flags) = (range.clone().map(|at| elements.get(at)), &mut flags[range]);
            if flags.len() > WINDOW {
                let mut seen = HashSet::with_capacity_and_hasher(flags.len(), Default::default());
                flags.iter_mut().zip(keys).for_each(|(flag, key)| *flag = !seen.insert(key));
            } else {
                for (index, key) in keys.clone().enumerate() {
                    flags[index] = keys.clone().take(index).any(|earlier| earlier == key);
                }
            }
        }
        flags
    }
    Ok(pack(&with_keys!([&lists.elements], element, |keyed| typed(lists, keyed))))
}

/// How to sort the elements of a list.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Order {
    /// NULLs first.
    Ascending,
    AscendingNullsLast,
    /// NULLs last.
    Descending,
}

/// The positions of all elements, with each list in `order`. Equal elements keep their own order.
pub(crate) fn sorted(lists: &Lists, element: &DataType, order: Order) -> Result<Vec<u32>> {
    fn typed<K: Key>(lists: &Lists, [elements]: [Keyed<K>; 1], order: Order) -> Vec<u32> {
        let compare = |left: &u32, right: &u32| {
            let (left, right) = (elements.get(*left as usize), elements.get(*right as usize));
            match order {
                Order::Ascending => left.cmp(&right),
                Order::AscendingNullsLast => (left.is_none(), left).cmp(&(right.is_none(), right)),
                Order::Descending => right.cmp(&left),
            }
        };
        let (mut positions, has_lanes) = (vec![0; elements.keys.len()], elements.has_lanes());
        vectorized(
            #[inline(always)]
            || {
                for range in spans(lists) {
                    match (elements.keys[range.start..].first_chunk(), positions[range.start..].first_chunk_mut()) {
                        // What a window writes past its own list is overwritten by the lists that follow.
                        (Some(keys), Some(out)) if has_lanes && range.len() <= WINDOW => {
                            *out = window_sorted(keys, range.start, range.len(), order);
                        }
                        _ => {
                            range.clone().for_each(|at| positions[at] = at as u32);
                            positions[range].sort_by(compare);
                        }
                    }
                }
            },
        );
        positions
    }
    Ok(with_keys!([&lists.elements], element, |keyed| typed(lists, keyed, order)))
}

/// For each list, the position of its first element that no other is `beyond`, or [`ABSENT`]. NULLs are skipped.
pub(crate) fn extremes(lists: &Lists, element: &DataType, beyond: Ordering) -> Result<Vec<u32>> {
    fn typed<K: Key>(lists: &Lists, [elements]: [Keyed<K>; 1], beats: impl Fn(K, K) -> bool) -> Vec<u32> {
        let extreme = |row: usize| {
            let present = lists.range(row).filter_map(|at| Some((at as u32, elements.get(at)?)));
            let best = present.reduce(|best, next| std::hint::select_unpredictable(beats(next.1, best.1), next, best));
            best.map_or(ABSENT, |(at, _)| at)
        };
        (0..lists.rows()).map(extreme).collect()
    }
    Ok(with_keys!([&lists.elements], element, |keyed| match beyond {
        Ordering::Less => typed(lists, keyed, |a, b| a < b),
        _ => typed(lists, keyed, |a, b| a > b),
    }))
}

/// Marks the keys that equal an earlier one in their list, if that list is short. Each pass looks one place further back.
#[inline(always)]
fn near_repeats<K: Key>(offsets: &[i32], keys: &[K]) -> Vec<bool> {
    const BLOCK: usize = 2048;
    let (mut indexes, mut longest) = (vec![0_u8; keys.len() + WINDOW], 0);
    for ends in offsets.windows(2) {
        indexes[ends[0] as usize..][..WINDOW].copy_from_slice(&std::array::from_fn::<_, WINDOW, _>(|at| at as u8));
        longest = longest.max((ends[1] - ends[0]) as usize);
    }
    let mut flags = vec![false; keys.len()];
    for block in (0..keys.len()).step_by(BLOCK) {
        for back in 1..longest.min(WINDOW) {
            let own = block.max(back)..keys.len().min(block + BLOCK);
            let pairs = keys[own.clone()].iter().zip(&keys[own.start - back..]).zip(&indexes[own.clone()]);
            for (flag, ((key, earlier), &index)) in flags[own].iter_mut().zip(pairs) {
                *flag |= (key == earlier) & (index >= back as u8);
            }
        }
    }
    flags
}

#[inline(always)]
fn window_sorted<K: Key>(keys: &[K; WINDOW], start: usize, length: usize, order: Order) -> [u32; WINDOW] {
    let ranks = match order {
        Order::Descending => ranks(keys, length, |a, b| a > b),
        _ => ranks(keys, length, |a, b| a < b),
    };
    let mut positions = [0; WINDOW];
    for (at, rank) in ranks.into_iter().enumerate() {
        positions[rank as usize % WINDOW] = (start + at) as u32;
    }
    positions
}

/// Where each of the first `length` keys goes in a stable sort. The others stay where they are.
#[inline(always)]
fn ranks<K: Key>(keys: &[K; WINDOW], length: usize, precedes: impl Fn(K, K) -> bool) -> [u32; WINDOW] {
    let (mut ranks, length) = ([0; WINDOW], length as u32);
    for (other, &key) in keys.iter().enumerate() {
        let counts = u32::from((other as u32) < length);
        for at in 0..WINDOW {
            ranks[at] += if precedes(key, keys[at]) | ((key == keys[at]) & (other < at)) { counts } else { 0 };
        }
    }
    std::array::from_fn(|at| if (at as u32) < length { ranks[at] } else { at as u32 })
}

/// Where the elements of each row are, NULL or not.
#[inline(always)]
fn spans(lists: &Lists) -> impl Iterator<Item = Range<usize>> {
    lists.offsets.windows(2).map(|ends| ends[0] as usize..ends[1] as usize)
}
