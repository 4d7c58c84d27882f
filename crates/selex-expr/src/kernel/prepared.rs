//! Kernels that are made from some of their arguments, such as a regex from its pattern.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use arrow_array::ArrayRef;
use arrow_array::cast::AsArray;
use foldhash::HashMap;
use selex_types::condition::NOT_IMPLEMENTED;
use selex_types::layout::{self, Bytes};
use selex_types::{Result, Value};

use super::{Call, Kernel, KernelRef, Vector};
use crate::Expr;
use crate::order::Keys;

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

struct Prepared {
    positions: Vec<usize>,
    prepare: Arc<Prepare>,
    /// The kernel for the first constants that were seen. A call site has the same ones on every run.
    first: OnceLock<(Vec<ArrayRef>, Result<KernelRef>)>,
    recent: Mutex<HashMap<Vec<u8>, Result<KernelRef>>>,
}

impl Kernel for Prepared {
    fn run(&self, call: &mut Call<'_>) -> Result<ArrayRef> {
        let is_other = |position: &usize| !self.positions.contains(position);
        let other_positions = (0..call.args.len()).filter(is_other);
        let others: Vec<Vector> = other_positions.clone().map(|position| call.args[position].clone()).collect();
        let other_exprs: Vec<Expr> = other_positions.map(|position| call.arg_exprs()[position].clone()).collect();
        if let Some(Ok(kernel)) = self.for_constants(call) {
            return call.delegate(&**kernel, (&others, &other_exprs), None);
        }

        let mut results = vec![layout::all_null(call.result_type(), 1)];
        let mut picks = vec![(0, 0); call.rows];
        let groups = self.groups(call)?;
        let is_alone = groups.len() == 1;
        for rows in groups {
            call.context.check_cancelled()?;
            match self.for_row(call, rows[0] as usize) {
                Ok(kernel) if is_alone => return call.delegate(&*kernel, (&others, &other_exprs), None),
                Ok(kernel) => {
                    let args: Vec<Vector> = others.iter().map(|arg| arg.take(&rows)).collect::<Result<_>>()?;
                    rows.iter().enumerate().for_each(|(at, &row)| picks[row as usize] = (results.len(), at));
                    results.push(call.delegate(&*kernel, (&args, &other_exprs), Some(&rows))?);
                }
                Err(error) if error.is(NOT_IMPLEMENTED) => return Err(error),
                Err(error) => rows.iter().for_each(|&row| call.fail_with(row as usize, |_| error.clone())),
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
        Arc::new(Prepared { positions, prepare, first: OnceLock::new(), recent: Mutex::default() })
    }

    fn for_constants(&self, call: &Call<'_>) -> Option<&Result<KernelRef>> {
        let mut sources = self.positions.iter().map(|&position| &call.args[position]);
        sources.clone().all(|source| source.is_constant).then_some(())?;
        let (arrays, kernel) = self
            .first
            .get_or_init(|| (sources.clone().map(|source| source.array.clone()).collect(), self.prepare_row(call, 0)));
        let mut arrays = arrays.iter();
        sources.all(|source| arrays.next().is_some_and(|array| Arc::ptr_eq(array, &source.array))).then_some(kernel)
    }

    /// The live rows, grouped by the values that the kernel is made from.
    fn groups(&self, call: &Call<'_>) -> Result<Vec<Vec<u32>>> {
        let columns = self.positions.iter().map(|&position| &call.args[position]).filter(|source| !source.is_constant);
        let columns: Vec<ArrayRef> = columns.map(|source| source.array.clone()).collect();
        let live = (0..call.rows).filter(|&row| call.is_live(row));
        Ok(match &columns[..] {
            [only] if only.null_count() == 0 && only.as_string_opt::<i32>().is_some() => {
                let texts = Bytes::new(only);
                group(live, |row| texts.get(row))
            }
            _ => {
                let keys = Keys::exact(&columns, call.rows)?;
                group(live, |row| keys.get(row))
            }
        })
    }

    fn for_row(&self, call: &Call<'_>, row: usize) -> Result<KernelRef> {
        const MOST_KEPT: usize = 256;
        let sources = self.positions.iter().map(|&position| &call.args[position]);
        let values: Vec<ArrayRef> = sources.map(|source| source.array.slice(source.index(row), 1)).collect();
        let key = Keys::exact(&values, 1)?.get(0).to_vec();
        let recent = || self.recent.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(kernel) = recent().get(&key) {
            return kernel.clone();
        }
        let kernel = self.prepare_row(call, row);
        let mut recent = recent();
        if recent.len() == MOST_KEPT {
            recent.clear();
        }
        recent.insert(key, kernel.clone());
        kernel
    }

    fn prepare_row(&self, call: &Call<'_>, row: usize) -> Result<KernelRef> {
        (self.prepare)(&self.positions.iter().map(|&position| call.value(position, row)).collect::<Vec<_>>())
    }
}

fn group<'a>(rows: impl Iterator<Item = usize>, key_of: impl Fn(usize) -> &'a [u8]) -> Vec<Vec<u32>> {
    let mut groups = HashMap::<&[u8], Vec<u32>>::default();
    rows.for_each(|row| groups.entry(key_of(row)).or_default().push(row as u32));
    groups.into_values().collect()
}
