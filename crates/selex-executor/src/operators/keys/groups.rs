//! Finding the rows that have equal keys.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::fast::RandomState;
use hashbrown::HashMap;

use super::{Keys, Part};
use crate::operators::parallel::{self, BLOCK};

/// Groups are numbered in the order that they first appear, whatever the number of threads.
pub(in crate::operators) struct Groups {
    /// The group of each row.
    pub ids: Vec<u32>,
    /// The first row of each group.
    pub firsts: Vec<u32>,
}

/// Enough tables that each stays in cache and every thread has some.
const PARTITIONS: usize = 64;

/// The rows that are looked at to tell whether keys repeat within a block.
const SAMPLE: usize = BLOCK / 16;

/// The most keys for which one table is faster than splitting them first.
const MOST_IN_CACHE: usize = 1 << 17;

/// A key that is hashed word by word, and not as a slice of bytes.
#[derive(Clone, Copy, Eq)]
struct Words<const N: usize>([u64; N]);

impl<const N: usize> PartialEq for Words<N> {
    fn eq(&self, other: &Self) -> bool {
        self.0.iter().zip(other.0).fold(0, |bits, (own, other)| bits | own ^ other) == 0
    }
}

impl<const N: usize> Hash for Words<N> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.iter().for_each(|&word| state.write_u64(word));
    }
}

impl Keys {
    pub(in crate::operators) fn group(self) -> Groups {
        let rows = self.rows;
        let mut words = self.words();
        while words.len() > 4 {
            let groups = Groups::of_words::<4>(&words.split_off(words.len() - 4));
            words.push(Part::of_ids(&groups.ids, groups.len()));
        }
        match &words[..] {
            [] => Groups { ids: vec![0; rows], firsts: vec![0; rows.min(1)] },
            [word] if is_narrow(word.bits, rows) => Groups::by_position(word),
            [_] => Groups::of_words::<1>(&words),
            [_, _] => Groups::of_words::<2>(&words),
            [_, _, _] => Groups::of_words::<3>(&words),
            _ => Groups::of_words::<4>(&words),
        }
    }

    /// A number for each row that is equal where the keys are, and small enough to index a table with.
    pub(in crate::operators) fn codes(self) -> Vec<u32> {
        let rows = self.rows;
        if !is_narrow(self.bits(), rows) {
            return self.group().ids;
        }
        self.words().pop().map_or_else(|| vec![0; rows], |word| parallel::tabulate(rows, |row| word.get(row) as u32))
    }
}

/// Whether a table with a slot for every possible key is about as small as a hash table.
fn is_narrow(bits: u32, rows: usize) -> bool {
    bits < 32 && 1 << bits <= 4 * rows
}

impl Groups {
    pub(in crate::operators) fn len(&self) -> usize {
        self.firsts.len()
    }

    fn by_position(word: &Part) -> Groups {
        // A slot holds its group plus one. There is no branch, as new and old groups come in no pattern.
        let mut slots = vec![0u32; 1 << word.bits];
        let (mut firsts, mut count) = (vec![0; word.values.len().min(slots.len()) + 1], 0);
        let id = |(value, row): (&u64, u32)| {
            let slot = &mut slots[value.wrapping_sub(word.base) as usize];
            let is_new = *slot == 0;
            firsts[count as usize] = row;
            count += u32::from(is_new);
            *slot |= count * u32::from(is_new);
            *slot - 1
        };
        let ids = word.values.iter().zip(0..).map(id).collect();
        firsts.truncate(count as usize);
        Groups { ids, firsts }
    }

    fn of_words<const N: usize>(words: &[Part]) -> Groups {
        let columns: [&[u64]; N] = std::array::from_fn(|at| &words[at].values[..]);
        Groups::by_hash(columns[0].len(), |row| Words(columns.map(|column| column[row])))
    }

    /// Groups each block by itself where keys repeat, and then the blocks' first rows, split by hash.
    pub(super) fn by_hash<K: Copy + Hash + Eq + Send + Sync>(rows: usize, key: impl Fn(usize) -> K + Sync) -> Groups {
        if rows <= BLOCK {
            return Groups::in_one_table((0..rows).map(key));
        }
        // As with birthdays, the repeats in a sample tell how many keys there are. A block should have many rows for each.
        let repeats = SAMPLE - Groups::in_one_table((0..SAMPLE).map(&key)).len();
        let distinct = (SAMPLE * SAMPLE / 2).checked_div(repeats).filter(|&distinct| distinct <= MOST_IN_CACHE);
        let size =
            distinct.map_or(BLOCK, |distinct| (64 * distinct).min(rows.div_ceil(parallel::threads())).max(BLOCK));
        let hasher = RandomState::default();
        let blocks = parallel::map((0..rows).step_by(size), |start| {
            let block = start..rows.min(start + size);
            let alone = || Vec::from_iter(0..block.len() as u32);
            let groups = match distinct {
                Some(_) => Groups::in_one_table(block.clone().map(&key)),
                None => Groups { ids: alone(), firsts: alone() },
            };
            let mut partitions = vec![Vec::new(); PARTITIONS];
            for row in groups.firsts.iter().map(|&first| start + first as usize) {
                partitions[hasher.hash_one(key(row)) as usize % PARTITIONS].push((key(row), row as u32));
            }
            (groups, partitions)
        });
        let followers = parallel::map(0..PARTITIONS, |partition| {
            let count = blocks.iter().map(|(_, partitions)| partitions[partition].len()).sum();
            let mut leaders = HashMap::with_capacity_and_hasher(count, RandomState::default());
            let entries = blocks.iter().flat_map(|(_, partitions)| &partitions[partition]);
            let with_leaders = entries.map(|&(key, row)| (row, *leaders.entry(key).or_insert(row)));
            with_leaders.filter(|(row, leader)| row != leader).collect::<Vec<_>>()
        });

        // The first row of a group in a block holds its earlier leader plus one, if it has one, and then its group.
        let mut ids = vec![0; rows];
        followers.iter().flatten().for_each(|&(row, leader)| ids[row as usize] = leader + 1);
        let mut firsts = Vec::new();
        for ((groups, _), start) in blocks.iter().zip((0..).step_by(size)) {
            for row in groups.firsts.iter().map(|first| start + first) {
                ids[row as usize] = match ids[row as usize].checked_sub(1) {
                    Some(leader) => ids[leader as usize],
                    None => {
                        firsts.push(row);
                        firsts.len() as u32 - 1
                    }
                };
            }
        }
        parallel::map(ids.chunks_mut(size).zip(&blocks), |(ids, (local, _))| {
            (0..ids.len()).for_each(|row| ids[row] = ids[local.firsts[local.ids[row] as usize] as usize]);
        });
        Groups { ids, firsts }
    }

    fn in_one_table<K: Hash + Eq>(keys: impl Iterator<Item = K>) -> Groups {
        let (mut table, mut firsts) = (HashMap::with_hasher(RandomState::default()), Vec::new());
        let id = |(key, row)| {
            *table.entry(key).or_insert_with(|| {
                firsts.push(row);
                firsts.len() as u32 - 1
            })
        };
        Groups { ids: keys.zip(0..).map(id).collect(), firsts }
    }
}
