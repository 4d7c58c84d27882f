//! Finding the rows that have equal keys.

use std::hash::{BuildHasher, Hash};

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

impl Keys {
    pub(in crate::operators) fn group(self) -> Groups {
        let rows = self.rows;
        let mut words = self.words();
        while words.len() > 1 {
            let (low, high) = (words.remove(words.len() - 1), words.remove(words.len() - 1));
            let groups = Groups::by_hash(&parallel::tabulate(rows, |row| (high.values[row], low.values[row])));
            if words.is_empty() {
                return groups;
            }
            words.push(Part::of_ids(&groups.ids, groups.len()));
        }
        match words.pop() {
            None => Groups { ids: vec![0; rows], firsts: vec![0; rows.min(1)] },
            Some(word) if is_narrow(word.bits, rows) => Groups::by_position(&word),
            Some(word) => Groups::by_hash(&word.values),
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

    /// Groups each block by itself where keys repeat, and then the blocks' first rows, split by hash.
    pub(super) fn by_hash<K: Copy + Hash + Eq + Send + Sync>(keys: &[K]) -> Groups {
        if keys.len() <= BLOCK {
            return Groups::in_one_table(keys.iter().copied());
        }
        let hasher = RandomState::default();
        let repeats = Groups::in_one_table(keys[..SAMPLE].iter().copied()).len() < SAMPLE * 9 / 10;
        let blocks = parallel::map(keys.chunks(BLOCK).zip((0..).step_by(BLOCK)), |(block, start): (_, u32)| {
            let alone = || Vec::from_iter(0..block.len() as u32);
            let groups = if repeats {
                Groups::in_one_table(block.iter().copied())
            } else {
                Groups { ids: alone(), firsts: alone() }
            };
            let mut partitions = vec![Vec::new(); PARTITIONS];
            for &first in &groups.firsts {
                let key = block[first as usize];
                partitions[hasher.hash_one(key) as usize % PARTITIONS].push((key, start + first));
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
        let mut ids = vec![0; keys.len()];
        followers.iter().flatten().for_each(|&(row, leader)| ids[row as usize] = leader + 1);
        let mut firsts = Vec::new();
        for ((groups, _), start) in blocks.iter().zip((0..).step_by(BLOCK)) {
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
        parallel::blocks(&mut ids, |start, ids| {
            let (local, _) = &blocks[start / BLOCK];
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
