//! Loop fusion: runs a tree of SIMD kernels, such as `(x * x + y) / 2`, one small block of rows at a time.
//!
//! One by one, each kernel writes a whole column that the next one reads back. Here each block goes through all the
//! kernels before the next block starts, so what passes between them stays in the first-level cache, and the inputs are
//! prefetched meanwhile. No code is generated: the price is one virtual call for each kernel and block.
//!
//! This is only a fast path. If any row raises its kernel's flag, as an overflow does, the result is dropped and the
//! kernels run one by one.

use arrow_array::{Array, ArrayRef};
use arrow_buffer::{NullBuffer, ToByteSlice};
use arrow_schema::DataType as Arrow;
use selex_expr::kernel::{Blockwise, Kernel, MAX_SIMD_ARGS, Vector};
use selex_expr::{Application, Nulls};
use selex_types::layout::{self, Native};
use selex_types::{match_native, simd};

use crate::program::{Operation, Program, Step};

/// The bytes in a block of the widest column. With smaller blocks, calling the kernels costs more than it gains.
const BLOCK_BYTES: usize = 1024;
const CACHE_LINE_BYTES: usize = 64;
/// A batch with fewer rows does not repay the setup.
pub(crate) const MIN_ROWS: usize = 1024;
/// The blocks of more kernels would not fit the first-level cache.
const MAX_KERNELS: usize = 32;
/// How many blocks ahead the columns are prefetched.
const PREFETCH_BLOCKS: usize = 4;

/// The number of kernels in the fused loop that would end at `call`, or zero if none can.
pub(crate) fn kernel_count<'a>(call: &Application, kernel: &dyn Kernel, args: impl Iterator<Item = &'a Step>) -> usize {
    if kernel.blockwise().is_none() || call.nulls != Nulls::Propagate {
        return 0;
    }
    let mut count = 1;
    for arg in args {
        // What feeds the loop is evaluated for every row, so it must not be able to fail.
        if arg.fused_kernels() == 0 && !arg.is_infallible {
            return 0;
        }
        count += arg.fused_kernels();
    }
    if count <= MAX_KERNELS { count } else { 0 }
}

/// The result of the fused loop that ends at the step `root`. `evaluate_leaf` evaluates a step that feeds it.
pub(crate) fn run(
    program: &Program,
    root: usize,
    rows: usize,
    evaluate_leaf: &mut dyn FnMut(usize) -> Option<Vector>,
) -> Option<ArrayRef> {
    let mut fused = FusedLoop { program, rows, evaluate_leaf, slots: Vec::new(), stages: Vec::new(), nulls: None };
    let result = fused.add(root)?;
    let Operation::Call { expr, .. } = &program.steps[root].operation else { return None };
    let empty = layout::all_null(expr.data_type(), 0);
    match_native!(empty, T => fused.run::<T>(result), _ => None)
}

struct FusedLoop<'a> {
    program: &'a Program,
    rows: usize,
    evaluate_leaf: &'a mut dyn FnMut(usize) -> Option<Vector>,
    slots: Vec<Slot>,
    /// In the order in which they run.
    stages: Vec<Stage<'a>>,
    /// The rows in which no leaf is NULL.
    nulls: Option<NullBuffer>,
}

/// The values of one step.
struct Slot {
    step: usize,
    layout: Arrow,
    /// The bytes of one value.
    width: usize,
    address: Address,
    _storage: Storage,
}

/// One kernel, with the slots of its arguments and of its result.
struct Stage<'a> {
    kernel: &'a dyn Blockwise,
    args: Vec<usize>,
    result: usize,
}

/// The values from row `r` on are at `start + r * stride`. The stride is zero if only the current block is kept.
#[derive(Clone, Copy)]
struct Address {
    start: *mut u8,
    stride: usize,
}

impl Address {
    fn at(self, row: usize) -> *mut u8 {
        self.start.wrapping_add(row * self.stride)
    }
}

/// Owns the memory that an [`Address`] points into.
#[expect(dead_code, reason = "it is read through pointers")]
enum Storage {
    Column(ArrayRef),
    Block(Vec<CacheLine>),
}

#[derive(Clone, Copy)]
#[repr(align(64))]
struct CacheLine(#[expect(dead_code, reason = "it is read through pointers")] [u8; CACHE_LINE_BYTES]);

impl Slot {
    /// A slot for one block, which starts out filled with copies of `value`.
    fn block(step: usize, layout: Arrow, value: &[u8]) -> Slot {
        let line = CacheLine(std::array::from_fn(|at| value[at % value.len()]));
        let mut lines = vec![line; BLOCK_BYTES / CACHE_LINE_BYTES];
        let address = Address { start: lines.as_mut_ptr().cast(), stride: 0 };
        Slot { step, layout, width: value.len(), address, _storage: Storage::Block(lines) }
    }

    /// A slot for `values`, if they are a constant number or exactly `rows` numbers.
    fn leaf(step: usize, values: Vector, rows: usize) -> Option<Slot> {
        let array = values.array;
        let layout = array.data_type().clone();
        let bytes = match_native!(array, T => layout::values::<T>(&array).to_byte_slice(), _ => return None);
        let width = layout.primitive_width()?;
        if values.is_constant {
            return Some(Slot::block(step, layout, bytes.get(..width)?));
        }
        if bytes.len() != rows * width {
            return None;
        }
        let address = Address { start: bytes.as_ptr().cast_mut(), stride: width };
        Some(Slot { step, layout, width, address, _storage: Storage::Column(array) })
    }
}

impl FusedLoop<'_> {
    /// Adds the step at `index` after all that it reads, and returns its slot.
    fn add(&mut self, index: usize) -> Option<usize> {
        if let Some(known) = self.slots.iter().position(|slot| slot.step == index) {
            return Some(known);
        }
        let step = &self.program.steps[index];
        let slot = match &step.operation {
            Operation::Call { expr, kernel, args } if step.fused_kernels() > 0 => {
                let kernel = kernel.blockwise()?;
                let args: Vec<usize> = args.iter().map(|&arg| self.add(arg)).collect::<Option<_>>()?;
                // These are the layouts that the values really have, and not those that their types promise.
                let arg_layouts: Vec<Arrow> = args.iter().map(|&arg| self.slots[arg].layout.clone()).collect();
                let layout = layout::of(expr.data_type());
                if !kernel.fits(&arg_layouts, &layout) {
                    return None;
                }
                let zero = &[0; size_of::<i128>()][..layout.primitive_width()?];
                self.stages.push(Stage { kernel, args, result: self.slots.len() });
                Slot::block(index, layout, zero)
            }
            _ if step.is_infallible => {
                let values = (self.evaluate_leaf)(index)?;
                let nulls = values.nulls(self.rows);
                let slot = Slot::leaf(index, values, self.rows)?;
                self.nulls = NullBuffer::union(self.nulls.as_ref(), nulls.as_ref());
                slot
            }
            _ => return None,
        };
        self.slots.push(slot);
        Some(self.slots.len() - 1)
    }

    /// Runs the stages on every block. The last stage writes the slot `result`, whose values are `T`s.
    fn run<T: Native>(mut self, result: usize) -> Option<ArrayRef> {
        // Another thread may have stopped fusing the root, which then was added as a leaf.
        if self.stages.last()?.result != result || self.slots[result].width != size_of::<T>() {
            return None;
        }
        let mut values = Vec::<T>::with_capacity(self.rows);
        self.slots[result].address = Address { start: values.as_mut_ptr().cast(), stride: size_of::<T>() };
        let block_rows = BLOCK_BYTES / self.slots.iter().map(|slot| slot.width).max()?;

        // Each stage prefetches an equal share of the cache lines, as a burst of them all would stall the processor.
        let lines = self.lines_to_prefetch(block_rows);
        let lines_per_stage = lines.len().div_ceil(self.stages.len());
        let mut stages = Vec::with_capacity(self.stages.len());
        for stage in &self.stages {
            let out = self.slots[stage.result].address;
            // The kernel ignores the addresses past its own arguments.
            let mut args = [out; MAX_SIMD_ARGS];
            for (address, &arg) in args.iter_mut().zip(&stage.args) {
                *address = self.slots[arg].address;
            }
            stages.push((stage.kernel, args, out));
        }

        for first in (0..self.rows).step_by(block_rows) {
            let length = block_rows.min(self.rows - first);
            let mut shares = lines.chunks(lines_per_stage);
            for (kernel, args, out) in &stages {
                for line in shares.next().unwrap_or_default() {
                    simd::prefetch(line.at(first), 1);
                }
                let args = args.map(|arg| arg.at(first).cast_const());
                // SAFETY: `add` checked that the kernel fits the layouts of its slots, and `Slot::leaf` that a column
                // has `rows` values. A block has room for `block_rows` values of any slot. All are aligned, and all
                // are initialized but for `values`, which no stage reads. Each stage has a result slot of its own.
                let is_flagged = unsafe { kernel.run_block(&args, out.at(first), length) };
                if is_flagged {
                    return None;
                }
            }
        }
        // SAFETY: the last stage writes to `values`, as checked above, and it has filled every block.
        unsafe { values.set_len(self.rows) };
        Some(layout::primitive(values, self.nulls))
    }

    /// For the first block, the cache lines of all the columns that lie [`PREFETCH_BLOCKS`] blocks ahead.
    fn lines_to_prefetch(&self, block_rows: usize) -> Vec<Address> {
        let columns: Vec<Address> =
            self.slots.iter().map(|slot| slot.address).filter(|address| address.stride > 0).collect();
        let mut lines = Vec::new();
        for row in 0..block_rows {
            for column in &columns {
                if (row * column.stride).is_multiple_of(CACHE_LINE_BYTES) {
                    lines.push(Address { start: column.at(PREFETCH_BLOCKS * block_rows + row), ..*column });
                }
            }
        }
        lines
    }
}
