//! Ranking strings of bytes, so that a sort compares small numbers in their place.
//!
//! Strings that repeat are first numbered with a hash table, so each is sorted about once. The sort is a most
//! significant digit sort whose digit is eight bytes. Those lie in the entry that is moved, so a comparison follows no
//! pointer, and a string is read only as far as it takes to tell it from the others.

use foldhash::{HashMap, HashSet};
use selex_expr::order::RowKeys;
use selex_types::layout::Bytes;

use crate::operators::parallel::{self, BLOCK};

/// The most memory that ranking takes for each row: two numbers, a reference and an [`Entry`].
pub(super) const BYTES_PER_ROW: usize = 40;

/// Beyond this many strings, a hash table leaves the cache and saves little.
const MAX_TABLE_SIZE: usize = 1 << 17;

/// One chunk of a column of strings.
pub(super) trait Strings<'s>: Sync {
    fn iter(&self) -> impl ExactSizeIterator<Item = &'s [u8]>;
}

impl<'s> Strings<'s> for Bytes<'s> {
    fn iter(&self) -> impl ExactSizeIterator<Item = &'s [u8]> {
        (0..self.rows()).map(|row| self.get(row))
    }
}

/// Row keys, and their number.
impl<'s> Strings<'s> for (&'s RowKeys, usize) {
    fn iter(&self) -> impl ExactSizeIterator<Item = &'s [u8]> {
        let (keys, rows) = *self;
        (0..rows).map(|row| keys.get(row))
    }
}

/// How many different strings a column has, going by its first rows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cardinality {
    /// Most rows of the sample repeat a string.
    Low,
    /// There are several rows for each string, and the strings fit in a hash table.
    Medium,
    High,
}

impl Cardinality {
    pub(super) fn of<'s>(chunks: &[impl Strings<'s>]) -> Cardinality {
        let rows = count_rows(chunks);
        let sampled = (rows / 16).min(4096);
        let distinct: HashSet<&[u8]> = chunks.iter().flat_map(Strings::iter).take(sampled).collect();
        let repeats = sampled - distinct.len();
        if repeats > sampled / 2 {
            return Cardinality::Low;
        }
        // As with birthdays, a sample of `n` out of `d` different strings has about `n * n / 2d` repeats.
        match (sampled * sampled).checked_div(2 * repeats) {
            Some(estimate) if estimate <= (rows / 4).min(MAX_TABLE_SIZE) => Cardinality::Medium,
            _ => Cardinality::High,
        }
    }
}

/// For each string, the number of different ones that are less.
pub(super) fn of<'s>(chunks: &[impl Strings<'s>], cardinality: Cardinality) -> Vec<u32> {
    let rows = count_rows(chunks);
    if cardinality == Cardinality::High {
        let mut strings: Vec<&[u8]> = vec![&[]; rows];
        let pieces = parallel::split(&mut strings, chunks.iter().map(|chunk| chunk.iter().len()));
        parallel::map(pieces.into_iter().zip(chunks), |(piece, chunk)| {
            for (slot, string) in piece.iter_mut().zip(chunk.iter()) {
                *slot = string;
            }
        });
        return rank(&strings);
    }

    // Each thread numbers the strings of its share, and then the strings of all shares are ranked together.
    let shares: Vec<_> = chunks.chunks(chunks.len().div_ceil(parallel::threads())).collect();
    let mut ids = vec![0; rows];
    let mut pieces = parallel::split(&mut ids, shares.iter().map(|share| count_rows(share)));
    let distinct = parallel::map(pieces.iter_mut().zip(&shares), |(ids, share)| number(share, ids));
    let counts: Vec<usize> = distinct.iter().map(Vec::len).collect();
    let strings = distinct.concat();
    drop(distinct);
    let mut ranks = rank(&strings);
    parallel::map(pieces.into_iter().zip(parallel::split(&mut ranks, counts)), |(ids, ranks)| {
        for id in ids {
            *id = ranks[*id as usize];
        }
    });
    ids
}

fn count_rows<'s>(chunks: &[impl Strings<'s>]) -> usize {
    chunks.iter().map(|chunk| chunk.iter().len()).sum()
}

/// Lists the strings of `chunks` with few repeats, and sets `ids` to the place of each row's string in that list.
fn number<'s>(chunks: &[impl Strings<'s>], ids: &mut [u32]) -> Vec<&'s [u8]> {
    let mut table = HashMap::<&[u8], u32>::default();
    let mut listed = Vec::new();
    let mut ids = ids.iter_mut();
    for chunk in chunks {
        for (string, id) in chunk.iter().zip(&mut ids) {
            if table.len() == MAX_TABLE_SIZE {
                table.clear();
            }
            *id = *table.entry(string).or_insert_with(|| {
                listed.push(string);
                listed.len() as u32 - 1
            });
        }
    }
    listed
}

/// A string that is being sorted.
#[derive(Clone, Default)]
struct Entry {
    /// The eight bytes that are being compared.
    digit: u64,
    index: u32,
    /// Whether it was found to equal the string before it.
    is_repeat: bool,
}

fn rank(strings: &[&[u8]]) -> Vec<u32> {
    let mut entries = parallel::tabulate(strings.len(), |index| Entry { index: index as u32, ..Entry::default() });
    sort(&mut entries, strings, 0);
    let mut ranks = vec![0; strings.len()];
    let mut distinct = 0;
    for entry in entries {
        distinct += u32::from(!entry.is_repeat);
        ranks[entry.index as usize] = distinct - 1;
    }
    ranks
}

/// Sorts entries whose strings, padded with zeros, agree in their first `depth` bytes. It marks the repeats.
fn sort(entries: &mut [Entry], strings: &[&[u8]], depth: usize) {
    // This bounds the recursion.
    const MAX_DEPTH: usize = 256;
    let string = |entry: &Entry| strings[entry.index as usize];
    if entries.len() < 8 || depth > MAX_DEPTH || entries.iter().all(|entry| string(entry).len() <= depth) {
        entries.sort_unstable_by_key(string);
        for at in 1..entries.len() {
            entries[at].is_repeat = string(&entries[at]) == string(&entries[at - 1]);
        }
        return;
    }

    let load_digits = |block: &mut [Entry]| {
        for entry in block {
            entry.digit = word_at(string(entry), depth);
        }
    };
    if entries.len() > BLOCK {
        parallel::blocks(entries, |_, block| load_digits(block));
    } else {
        load_digits(entries);
    }
    parallel::sort_by_key(entries, |entry| entry.digit);
    super::radix::for_each_tie(entries, |a, b| a.digit == b.digit, &|tie| sort(tie, strings, depth + 8));
}

/// The eight bytes of `bytes` from `start`, padded with zeros, as a number that orders as they do.
#[inline]
pub(super) fn word_at(bytes: &[u8], start: usize) -> u64 {
    let rest = bytes.get(start..).unwrap_or_default();
    if let Some(word) = rest.first_chunk() {
        return u64::from_be_bytes(*word);
    }
    if let Some(last) = bytes.last_chunk() {
        return u64::from_be_bytes(*last).unbounded_shl(8 * (8 - rest.len()) as u32);
    }
    u64::from_be_bytes(std::array::from_fn(|at| rest.get(at).copied().unwrap_or(0)))
}
