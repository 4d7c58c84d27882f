//! Dictionary-encoded inputs, and the results that a step keeps for their entries.
//!
//! A step that reads only one dictionary runs on its entries, and the keys then pick each row's result. Scans and joins
//! give the same entries with many batches, so a step remembers its results for them. Entries that outnumber the rows
//! of a batch are computed only once as many rows have gone by. That at most doubles the work of going row by row,
//! however few of the entries are used.

use std::cell::OnceCell;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use arrow_array::{Array, ArrayRef, new_null_array};
use arrow_buffer::{NullBuffer, ScalarBuffer};
use selex_expr::kernel::Vector;
use selex_types::{Result, layout};

/// The most bytes of results that are remembered for one array of entries.
const MAX_KEPT_BYTES: usize = 2 << 20;
/// The most arrays of entries that one step remembers. Each thread may be reading another.
const MAX_MEMOS: usize = 64;
/// Entries are computed in pieces of no more than a batch, or this many.
const MIN_PIECE: usize = 1024;

/// A column whose row `r` is `entries[keys[r]]`, or NULL where `nulls` says so.
pub(crate) struct Dictionary {
    entries: ArrayRef,
    keys: ScalarBuffer<u32>,
    nulls: Option<NullBuffer>,
    /// The array that `entries` is, or is a field of, if other batches may come with it too.
    shared: Option<ArrayRef>,
    /// The column with a value in each row, which is made when a kernel first needs it.
    flat: OnceCell<Result<ArrayRef>>,
    /// `keys`, with one past the last entry for each NULL.
    keys_with_null: OnceCell<ScalarBuffer<u32>>,
}

/// Runs a step on some entries. It gives `None` if any of them fails.
pub(crate) type Compute<'a> = &'a dyn Fn(ArrayRef) -> Option<ArrayRef>;

impl Dictionary {
    pub(crate) fn new(entries: ArrayRef, keys: ScalarBuffer<u32>, nulls: Option<NullBuffer>) -> Dictionary {
        let nulls = nulls.filter(|nulls| nulls.null_count() > 0);
        Dictionary { entries, keys, nulls, shared: None, flat: OnceCell::new(), keys_with_null: OnceCell::new() }
    }

    /// Says that the entries come from `array`, as those of other batches may.
    pub(crate) fn sharing(self, array: &ArrayRef) -> Dictionary {
        Dictionary { shared: Some(array.clone()), ..self }
    }

    /// Whether it may have entries of rows that the query has dropped or never read.
    pub(crate) fn has_foreign_entries(&self) -> bool {
        self.shared.is_some() && !self.is_constant()
    }

    fn is_constant(&self) -> bool {
        self.entries.len() == 1 && self.nulls.is_none()
    }

    /// Whether computing all entries pays within this one batch.
    fn has_few_entries(&self) -> bool {
        self.entries.len() <= (self.keys.len() / 2).max(1)
    }

    /// The values as a kernel takes them: a column or a constant.
    pub(crate) fn values(&self) -> Result<Vector> {
        if self.is_constant() {
            return Ok(Vector::constant(self.entries.clone()));
        }
        let decode = || layout::take_or_null(&self.entries, self.keys.clone(), self.nulls.clone());
        self.flat.get_or_init(decode).clone().map(Vector::column)
    }

    /// The result of a step for each row, unless it must be computed row by row. `memos` are that step's.
    pub(crate) fn apply(&self, memos: &Memos, compute: Compute<'_>) -> Option<Vector> {
        let results = match &self.shared {
            Some(shared) => self.recall_or_compute(shared, memos, compute)?,
            None => self.compute(compute)?,
        };
        if self.is_constant() {
            return Some(Vector::constant(results.slice(0, 1)));
        }
        layout::take(&results, self.keys_with_null().clone()).ok().map(Vector::column)
    }

    fn recall_or_compute(&self, shared: &ArrayRef, memos: &Memos, compute: Compute<'_>) -> Option<ArrayRef> {
        let wanted = self.entries.len() + usize::from(self.nulls.is_some());
        let is_due = match memos.visit(shared, self.keys.len()) {
            Memo::Computed(results) if results.len() >= wanted => return Some(results),
            // This is the first batch to have a NULL key.
            Memo::Computed(_) => true,
            Memo::Waiting { rows } => rows >= self.entries.len(),
            Memo::Declined => false,
        };
        if !is_due && !self.has_few_entries() {
            return None;
        }
        // Meanwhile other threads go on row by row.
        memos.set(shared, Memo::Declined);
        let results = self.compute(compute)?;
        if layout::size(&results) <= MAX_KEPT_BYTES {
            memos.set(shared, Memo::Computed(results.clone()));
        }
        Some(results)
    }

    /// The result for each entry. If a key is NULL, that for NULL follows, since a function need not give NULL for it.
    fn compute(&self, compute: Compute<'_>) -> Option<ArrayRef> {
        let piece_length = self.keys.len().max(MIN_PIECE);
        let mut pieces = Vec::new();
        let mut bytes = 0;
        for start in (0..self.entries.len()).step_by(piece_length) {
            if bytes > MAX_KEPT_BYTES {
                return None;
            }
            let results = compute(self.entries.slice(start, piece_length.min(self.entries.len() - start)))?;
            bytes += layout::size(&results);
            pieces.push(results);
        }
        if self.nulls.is_some() {
            pieces.push(compute(new_null_array(self.entries.data_type(), 1))?);
        }
        if pieces.len() == 1 { pieces.pop() } else { layout::concat(&pieces).ok() }
    }

    fn keys_with_null(&self) -> &ScalarBuffer<u32> {
        let Some(nulls) = &self.nulls else { return &self.keys };
        self.keys_with_null.get_or_init(|| {
            let mut keys = self.keys.to_vec();
            for row in (!nulls.inner()).set_indices() {
                keys[row] = self.entries.len() as u32;
            }
            keys.into()
        })
    }
}

/// What one step knows of the arrays of entries that it has met. They are told apart by address, and not kept alive.
#[derive(Default)]
pub(crate) struct Memos(Mutex<Vec<(Weak<dyn Array>, Memo)>>);

#[derive(Clone)]
enum Memo {
    /// So many rows have come with the entries, which are not computed yet.
    Waiting {
        rows: usize,
    },
    Computed(ArrayRef),
    /// An entry failed, or the results are too large to keep.
    Declined,
}

impl Memos {
    /// What is known of `entries`, once `new_rows` more have come with them.
    fn visit(&self, entries: &ArrayRef, new_rows: usize) -> Memo {
        let mut memos = self.lock();
        let Some(memo) = find(&mut memos, entries) else {
            memos.retain(|(known, _)| known.strong_count() > 0);
            if memos.len() == MAX_MEMOS {
                memos.remove(0);
            }
            memos.push((Arc::downgrade(entries), Memo::Waiting { rows: new_rows }));
            return Memo::Waiting { rows: new_rows };
        };
        if let Memo::Waiting { rows } = memo {
            *rows += new_rows;
        }
        memo.clone()
    }

    fn set(&self, entries: &ArrayRef, new: Memo) {
        if let Some(memo) = find(&mut self.lock(), entries) {
            *memo = new;
        }
    }

    fn lock(&self) -> MutexGuard<'_, Vec<(Weak<dyn Array>, Memo)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn find<'a>(memos: &'a mut [(Weak<dyn Array>, Memo)], entries: &ArrayRef) -> Option<&'a mut Memo> {
    let (_, memo) = memos.iter_mut().find(|(known, _)| std::ptr::addr_eq(known.as_ptr(), Arc::as_ptr(entries)))?;
    Some(memo)
}
