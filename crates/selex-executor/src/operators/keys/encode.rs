//! How the values of each type become bits.

use std::hash::{BuildHasher, Hash, Hasher};

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_buffer::NullBuffer;
use foldhash::fast::RandomState;
use selex_expr::kernel::vectorized;
use selex_expr::order::{Ordered, SortOrder};
use selex_text::collation::Collator;
use selex_types::layout::{self, Bytes, BytesBuilder, Lists, Native};
use selex_types::{Collation, DataType, Error, Field, Result, with_stack};

use super::{Groups, Keys, Part, bits_for};
use crate::operators::parallel;

#[deny(clippy::wildcard_enum_match_arm)]
pub(super) fn column(
    keys: &mut Keys,
    chunks: &[ArrayRef],
    data_type: &DataType,
    order: Option<SortOrder>,
) -> Result<()> {
    use DataType::*;
    let mut column = Column { keys, chunks, order };
    match data_type {
        Null => {}
        Boolean => column.part(&|chunk, out| {
            out.iter_mut().zip(chunks[chunk].as_boolean().values()).for_each(|(slot, truth)| *slot = truth.into());
        }),
        Byte => column.numbers(narrow::<i8>),
        Short => column.numbers(narrow::<i16>),
        Int | Date | YearMonthInterval(..) => column.numbers(narrow::<i32>),
        Long | Timestamp | TimestampNtz | Time(_) | DayTimeInterval(..) => column.numbers(narrow::<i64>),
        Float => column.numbers(narrow::<f32>),
        Double => column.numbers(narrow::<f64>),
        Decimal(decimal) if decimal.is_narrow() => column.numbers(narrow::<i64>),
        Decimal(_) | CalendarInterval => {
            column.numbers(|x: i128| narrow(x >> 64));
            column.numbers(|x: i128| x as u64);
        }
        String(collation) if *collation != Collation::BINARY => {
            let sort_keys = parallel::try_map(chunks, |chunk| sort_keys(chunk, *collation))?;
            self::column(keys, &sort_keys, &Binary, order)?;
        }
        String(_) | Char(_) | Varchar(_) | Binary => column.bytes(),
        Array(array) => column.lists(&array.element, false)?,
        Map(map) => column.lists(&pair(&map.key, &map.value), true)?,
        Struct(fields) => {
            column.part(&|_, _| ());
            for (position, field) in fields.iter().enumerate() {
                let values: Vec<_> = chunks.iter().map(|chunk| layout::field(chunk, position)).collect();
                self::column(keys, &values, &field.data_type, order.map(|outer| inside(outer.descending)))?;
            }
        }
        Variant => self::column(keys, chunks, &pair(&Binary, &Binary), order)?,
        Opaque(_) => return Err(Error::not_implemented(format_args!("comparing values of {data_type}"))),
        _ => unreachable!("every type is listed"),
    }
    Ok(())
}

struct Column<'a> {
    keys: &'a mut Keys,
    chunks: &'a [ArrayRef],
    order: Option<SortOrder>,
}

impl Column<'_> {
    fn numbers<T: Native>(&mut self, bits: impl Fn(T) -> u64 + Sync) {
        let chunks = self.chunks;
        self.part(&|chunk, out| {
            out.iter_mut().zip(layout::values::<T>(&chunks[chunk]).iter()).for_each(|(slot, &x)| *slot = bits(x));
        });
    }

    /// Short values are their own bytes followed by their length. Longer ones are numbered.
    fn bytes(&mut self) {
        let chunks: Vec<Bytes> = self.chunks.iter().map(|chunk| Bytes::new(chunk)).collect();
        let longest = |chunk: &Bytes| {
            vectorized(|| {
                chunk.offsets[1..].iter().zip(chunk.offsets.iter()).fold(0, |most, (end, start)| most.max(end - start))
            })
        };
        match parallel::map(&chunks, longest).into_iter().max().unwrap_or(0) {
            0..8 => self.part(&|chunk, out| fill::<0, true>(out, chunks[chunk])),
            8..16 => {
                self.part(&|chunk, out| fill::<0, false>(out, chunks[chunk]));
                self.part(&|chunk, out| fill::<8, true>(out, chunks[chunk]));
            }
            _ => self.slices(
                &chunks.iter().flat_map(|chunk| (0..chunk.rows()).map(|row| chunk.get(row))).collect::<Vec<_>>(),
            ),
        }
    }

    /// Numbers the elements, and then the lists of those numbers. The entries of a map are in no order.
    fn lists(&mut self, element: &DataType, is_map: bool) -> Result<()> {
        let lists: Vec<Lists> = self.chunks.iter().map(|chunk| Lists::new(chunk)).collect();
        let elements: Vec<ArrayRef> = lists.iter().map(|lists| lists.elements.clone()).collect();
        let mut keys = Keys::new(elements.iter().map(|chunk| chunk.len()).sum());
        keys.push(&elements, element, self.order.map(|_| inside(false)))?;
        let mut ids = if self.order.is_some() { keys.sort(None).ranks() } else { keys.group().ids };
        let mut rows = parallel::split(&mut ids, lists.iter().flat_map(|lists| lists.offsets.lengths()));
        if is_map {
            rows.iter_mut().for_each(|entries| entries.sort_unstable());
        }
        self.slices(&rows.into_iter().map(|row| &*row).collect::<Vec<_>>());
        Ok(())
    }

    fn slices<T: Copy + Hash + Ord + Into<u64> + Sync>(&mut self, rows: &[&[T]]) {
        let hasher = RandomState::default();
        let hashes = parallel::tabulate(rows.len(), |row| hasher.hash_one(rows[row]));
        let Groups { mut ids, firsts } = Groups::by_hash(rows.len(), |row| Hashed(hashes[row], rows[row]));
        if self.order.is_some() {
            let mut distinct: Vec<_> = (0..).zip(&firsts).map(|(id, &first)| (0, id, rows[first as usize])).collect();
            sort_slices(&mut distinct, 0);
            let mut ranks = vec![0; distinct.len()];
            distinct.iter().zip(0..).for_each(|(&(_, id, _), rank)| ranks[id as usize] = rank);
            ids.iter_mut().for_each(|id| *id = ranks[*id as usize]);
        }
        let chunks = parallel::split(&mut ids, self.chunks.iter().map(|chunk| chunk.len()));
        self.part(&|chunk, out| out.iter_mut().zip(&*chunks[chunk]).for_each(|(slot, &id)| *slot = id.into()));
    }

    /// Adds the part that `write` gives for each chunk. NULL takes the number just outside the range of the others.
    fn part(&mut self, write: &(dyn Fn(usize, &mut [u64]) + Sync)) {
        let SortOrder { descending, nulls_first } = self.order.unwrap_or(inside(false));
        let lengths = || self.chunks.iter().map(|chunk| chunk.len());
        let nulls = |chunk: usize| self.chunks[chunk].nulls().filter(|nulls| nulls.null_count() > 0);
        let mut values = vec![0; self.keys.rows];
        let ranges = parallel::map(parallel::split(&mut values, lengths()).into_iter().enumerate(), |(chunk, out)| {
            write(chunk, out);
            if descending {
                out.iter_mut().for_each(|value| *value = !*value);
            }
            if let Some(nulls) = nulls(chunk) {
                let valid = out[nulls.valid_indices().next()?];
                set_nulls(out, nulls, valid);
            }
            (!out.is_empty())
                .then(|| vectorized(|| out.iter().fold((u64::MAX, 0), |(low, high), &x| (low.min(x), high.max(x)))))
        });
        let Some((mut base, top)) = ranges.into_iter().flatten().reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))) else {
            return;
        };
        let mut range = top - base;
        if (0..self.chunks.len()).any(|chunk| nulls(chunk).is_some()) {
            let mut null = base;
            if range < u64::MAX {
                range += 1;
                base = base.wrapping_sub(nulls_first.into());
                null = if nulls_first { base } else { top.wrapping_add(1) };
            } else {
                Column { keys: self.keys, ..*self }.part(&|_, _| ());
            }
            parallel::map(parallel::split(&mut values, lengths()).into_iter().enumerate(), |(chunk, out)| {
                nulls(chunk).map(|nulls| set_nulls(out, nulls, null))
            });
        }
        if range > 0 {
            self.keys.parts.push(Part { values, base, bits: bits_for(range) });
        }
    }
}

/// A slice after its hash, so that tables read the slice itself only to confirm a match.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Hashed<'a, T>(u64, &'a [T]);

impl<T> Hash for Hashed<'_, T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0);
    }
}

/// Sorts numbered slices that agree up to `from`, eight bytes at a time. Those lie beside the reference, so that
/// comparing them does not follow it.
fn sort_slices<T: Copy + Ord + Into<u64> + Sync>(entries: &mut [(u64, u32, &[T])], from: usize) {
    const DEEPEST: usize = 256;
    let count = 8 / size_of::<T>();
    if entries.len() < 8 || from > DEEPEST || entries.iter().all(|(.., slice)| slice.len() <= from) {
        return entries.sort_unstable_by_key(|&(.., slice)| slice);
    }
    let word = |slice: &[T]| {
        (from..from + count).fold(0, |word, at| word << (8 * size_of::<T>()) | slice.get(at).map_or(0, |&x| x.into()))
    };
    parallel::blocks(entries, |_, block| block.iter_mut().for_each(|entry| entry.0 = word(entry.2)));
    parallel::sort_by_key(entries, |entry| entry.0);
    let mut ties: Vec<_> = entries.chunk_by_mut(|a, b| a.0 == b.0).filter(|ties| ties.len() > 1).collect();
    let share = ties.len().div_ceil(4 * parallel::threads()).max(16);
    let sort_each = |ties: &mut [&mut [_]]| ties.iter_mut().for_each(|ties| sort_slices(ties, from + count));
    parallel::map(ties.chunks_mut(share), |ties| with_stack(|| sort_each(ties)));
}

fn pair(first: &DataType, second: &DataType) -> DataType {
    DataType::structure([first, second].map(|part| Field::new("", part.clone(), true)))
}

/// Inside a struct or an array, NULL is always the smallest value.
fn inside(descending: bool) -> SortOrder {
    SortOrder { descending, nulls_first: !descending }
}

/// The bits of a number whose key fits an `i64`.
fn narrow<T: Ordered>(x: T) -> u64 {
    x.key().into() as u64 ^ 1 << 63
}

/// Sets each of `out` to eight bytes of a value from `SKIP` on, padded with zeros. The `LAST` word ends in its length.
fn fill<const SKIP: usize, const LAST: bool>(out: &mut [u64], values: Bytes<'_>) {
    let masks: [u64; 16] = std::array::from_fn(|len| !u64::MAX.unbounded_shr(8 * len.saturating_sub(SKIP) as u32));
    let (data, offsets) = (values.data.as_slice(), &values.offsets[..]);
    for ((slot, &start), &end) in out.iter_mut().zip(offsets).zip(&offsets[1..]) {
        let (at, len) = (start as usize + SKIP, (end - start) as usize % 16);
        let word = match data.get(at..at + 8).and_then(|word| word.try_into().ok()) {
            Some(word) => word,
            None => std::array::from_fn(|byte| data.get(at + byte).copied().unwrap_or(0)),
        };
        *slot = u64::from_be_bytes(word) & masks[len] | if LAST { len as u64 } else { 0 };
    }
}

fn set_nulls(values: &mut [u64], nulls: &NullBuffer, to: u64) {
    (!nulls.inner()).set_indices().for_each(|row| values[row] = to);
}

fn sort_keys(strings: &ArrayRef, collation: Collation) -> Result<ArrayRef> {
    let (collator, mut keys) = (Collator::new(collation), BytesBuilder::with_capacity(strings.len(), 0));
    for text in strings.as_string::<i32>() {
        collator.sort_key(text.unwrap_or_default(), &mut keys.data);
        keys.end_value();
    }
    keys.into_binaries(strings.nulls().cloned())
}
