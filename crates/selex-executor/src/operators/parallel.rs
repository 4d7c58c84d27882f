//! Loops that use every thread of the compute pool when they run in it, and only the caller's thread outside it.

use rayon::prelude::*;
use selex_types::Result;

use crate::Execution;
use crate::pool::{compute_pool, is_compute_thread};

/// The rows in one task of a loop over a whole column.
pub(super) const BLOCK: usize = 1 << 16;

/// Runs `work` on `rows` rows, in the compute pool if they are enough to be worth it.
///
/// Every query waits for that pool, so `work` must not evaluate an expression, which may call a user's function.
pub(super) fn with<T: Send>(execution: &Execution, rows: usize, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    execution.context.check_cancelled()?;
    if rows > BLOCK / 2
        && execution.threads() > 1
        && let Some(pool) = compute_pool(execution.threads())
    {
        return pool.install(work);
    }
    work()
}

pub(super) fn threads() -> usize {
    if is_compute_thread() { rayon::current_num_threads() } else { 1 }
}

/// `task` of each item, in the items' order.
pub(super) fn map<T: Send, R: Send>(items: impl IntoIterator<Item = T>, task: impl Fn(T) -> R + Sync) -> Vec<R> {
    let mut slots: Vec<(Option<T>, Option<R>)> = items.into_iter().map(|item| (Some(item), None)).collect();
    let tasks = slots.iter_mut().map(|(item, result)| {
        let task = &task;
        Box::new(move || *result = item.take().map(task)) as Task
    });
    run(tasks.collect());
    slots.into_iter().filter_map(|(_, result)| result).collect()
}

/// The error is that of the first item to fail, whichever thread was first.
pub(super) fn try_map<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    task: impl Fn(T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    map(items, task).into_iter().collect()
}

/// `task` of each block of `values` and the block's position.
pub(super) fn blocks<T: Send, R: Send>(values: &mut [T], task: impl Fn(usize, &mut [T]) -> R + Sync) -> Vec<R> {
    map(values.chunks_mut(BLOCK).enumerate(), |(index, block)| task(index * BLOCK, block))
}

/// `value` of each of `0..len`.
pub(super) fn tabulate<T: Clone + Default + Send>(len: usize, value: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let mut values = vec![T::default(); len];
    blocks(&mut values, |start, block| block.iter_mut().zip(start..).for_each(|(slot, row)| *slot = value(row)));
    values
}

/// `values` cut into pieces of the given lengths.
pub(super) fn split<T>(mut values: &mut [T], lengths: impl IntoIterator<Item = usize>) -> Vec<&mut [T]> {
    lengths.into_iter().map(|len| values.split_off_mut(..len).expect("the lengths fit")).collect()
}

pub(super) fn sort_by_key<T: Send>(values: &mut [T], key: impl Fn(&T) -> u64 + Sync) {
    if values.len() > BLOCK && threads() > 1 {
        values.par_sort_unstable_by_key(key);
    } else {
        values.sort_unstable_by_key(key);
    }
}

pub(super) fn sort<T: Ord + Send>(values: &mut [T]) {
    if values.len() > BLOCK && threads() > 1 {
        values.par_sort_unstable();
    } else {
        values.sort_unstable();
    }
}

// Boxed, so that rayon's machinery is compiled once.
type Task<'a> = Box<dyn FnOnce() + Send + 'a>;

fn run(tasks: Vec<Task<'_>>) {
    if tasks.len() > 1 && threads() > 1 {
        tasks.into_par_iter().with_max_len(1).for_each(|task| task());
    } else {
        tasks.into_iter().for_each(|task| task());
    }
}
