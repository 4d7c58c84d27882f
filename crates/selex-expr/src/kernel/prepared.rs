//! Kernels that are made from some of their arguments, such as a regex from its pattern.
//!
//! Making such a kernel costs far more than running it on a row. A constant is therefore prepared once. For a column,
//! the rows of a batch are grouped by value with a hash table, each group runs through its own kernel, and the results
//! are put back in order. A small cache keeps the kernels from batch to batch.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use arrow_array::ArrayRef;
use arrow_array::cast::AsArray;
use foldhash::HashMap;
use selex_types::condition::NOT_IMPLEMENTED;
use selex_types::layout::{self, Bytes};
use selex_types::{Result, Value};

use super::{Call, Kernel, KernelRef, Vector};
use crate::Expr;
use crate::order::RowKeys;

/// A kernel that `prepare` makes from the string at `position`. It is given the other arguments.
///
/// A constant is prepared once, and a column once for each distinct value. If `prepare` fails, so do the rows with
/// that value, under the call's policy.
pub fn prepared(position: usize, prepare: impl Fn(&str) -> Result<KernelRef> + Send + Sync + 'static) -> KernelRef {
    prepared_on([position], move |values| prepare(values[0].as_str().unwrap_or_default()))
}

/// Like [`prepared`], from the arguments at several positions, of any type.
pub fn prepared_on(
    positions: impl Into<Vec<usize>>,
    prepare: impl Fn(&[Value]) -> Result<KernelRef> + Send + Sync + 'static,
) -> KernelRef {
    Prepared::kernel(positions.into(), Arc::new(prepare))
}

type Prepare = dyn Fn(&[Value]) -> Result<KernelRef> + Send + Sync;

/// The cache is emptied when it has this many kernels, which bounds its memory where every row differs.
const MAX_CACHED: usize = 256;

struct Prepared {
    /// The arguments that the kernel is made from.
    positions: Vec<usize>,
    prepare: Arc<Prepare>,
    /// The first constants that were seen, and their kernel. A call site has the same ones on every run.
    for_constants: OnceLock<(Vec<ArrayRef>, Result<KernelRef>)>,
    /// Other kernels, by the [`RowKeys`] of the values that they were made from.
    cache: Mutex<HashMap<Vec<u8>, Result<KernelRef>>>,
}

impl Kernel for Prepared {
    fn run(&self, call: &mut Call<'_>) -> Result<ArrayRef> {
        let other_positions = (0..call.args.len()).filter(|position| !self.positions.contains(position));
        let others: Vec<Vector> = other_positions.clone().map(|position| call.args[position].clone()).collect();
        let other_exprs: Vec<Expr> = other_positions.map(|position| call.arg_exprs()[position].clone()).collect();
        if let Some(Ok(kernel)) = self.kernel_for_constants(call) {
            return call.delegate(&**kernel, &others, &other_exprs, None);
        }

        // For each row, which result has its value, and where. A row in no group takes the NULL.
        let mut results = vec![layout::all_null(call.result_type(), 1)];
        let mut picks = vec![(0, 0); call.rows];
        let groups = self.group_rows(call)?;
        let is_one_group = groups.len() == 1;
        for rows in groups {
            call.context.check_cancelled()?;
            match self.kernel_for_row(call, rows[0] as usize) {
                Ok(kernel) if is_one_group => return call.delegate(&*kernel, &others, &other_exprs, None),
                Ok(kernel) => {
                    let args: Vec<Vector> = others.iter().map(|arg| arg.take(&rows)).collect::<Result<_>>()?;
                    for (at, &row) in rows.iter().enumerate() {
                        picks[row as usize] = (results.len(), at);
                    }
                    results.push(call.delegate(&*kernel, &args, &other_exprs, Some(&rows))?);
                }
                Err(error) if error.is(NOT_IMPLEMENTED) => return Err(error),
                Err(error) => {
                    for row in rows {
                        call.fail_with(row as usize, |_| error.clone());
                    }
                }
            }
        }
        layout::interleave(&results, &picks)
    }

    /// One declaration serves every call site, and each has constants of its own.
    fn fresh(&self) -> Option<KernelRef> {
        Some(Prepared::kernel(self.positions.clone(), self.prepare.clone()))
    }
}

impl Prepared {
    fn kernel(positions: Vec<usize>, prepare: Arc<Prepare>) -> KernelRef {
        Arc::new(Prepared { positions, prepare, for_constants: OnceLock::new(), cache: Mutex::default() })
    }

    /// The kernel, if all that it is made from are this call site's constants.
    fn kernel_for_constants(&self, call: &Call<'_>) -> Option<&Result<KernelRef>> {
        let sources = || self.positions.iter().map(|&position| &call.args[position]);
        if !sources().all(|source| source.is_constant) {
            return None;
        }
        let (constants, kernel) = self.for_constants.get_or_init(|| {
            let constants = sources().map(|source| source.array.clone()).collect();
            (constants, self.prepare_row(call, 0))
        });
        // A value that a lambda captures can be a constant too, and a different one on each run.
        let is_same = sources().zip(constants).all(|(source, constant)| Arc::ptr_eq(constant, &source.array));
        is_same.then_some(kernel)
    }

    /// The live rows, grouped by the values that the kernel is made from.
    fn group_rows(&self, call: &Call<'_>) -> Result<Vec<Vec<u32>>> {
        let columns = self.positions.iter().map(|&position| &call.args[position]).filter(|source| !source.is_constant);
        let columns: Vec<ArrayRef> = columns.map(|source| source.array.clone()).collect();
        let live = (0..call.rows).filter(|&row| call.is_live(row));
        Ok(match &columns[..] {
            [only] if only.null_count() == 0 && only.as_string_opt::<i32>().is_some() => {
                let texts = Bytes::new(only);
                group(live, |row| texts.get(row))
            }
            _ => {
                let keys = RowKeys::exact(&columns, call.rows)?;
                group(live, |row| keys.get(row))
            }
        })
    }

    /// The kernel for the values at `row`, from the cache if it is there.
    fn kernel_for_row(&self, call: &Call<'_>, row: usize) -> Result<KernelRef> {
        let sources = self.positions.iter().map(|&position| &call.args[position]);
        let values: Vec<ArrayRef> = sources.map(|source| source.array.slice(source.index(row), 1)).collect();
        let key = RowKeys::exact(&values, 1)?.get(0).to_vec();
        let lock_cache = || self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(kernel) = lock_cache().get(&key) {
            return kernel.clone();
        }
        // The lock is free meanwhile, so that other threads do not wait for this.
        let kernel = self.prepare_row(call, row);
        let mut cache = lock_cache();
        if cache.len() == MAX_CACHED {
            cache.clear();
        }
        cache.insert(key, kernel.clone());
        kernel
    }

    fn prepare_row(&self, call: &Call<'_>, row: usize) -> Result<KernelRef> {
        (self.prepare)(&self.positions.iter().map(|&position| call.value(position, row)).collect::<Vec<_>>())
    }
}

fn group<'a>(rows: impl Iterator<Item = usize>, key_of: impl Fn(usize) -> &'a [u8]) -> Vec<Vec<u32>> {
    let mut groups = HashMap::<&[u8], Vec<u32>>::default();
    for row in rows {
        groups.entry(key_of(row)).or_default().push(row as u32);
    }
    groups.into_values().collect()
}
