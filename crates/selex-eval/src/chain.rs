//! Runs a tree of loops over numbers, such as `(x * x + y) / 2`, one small block of rows at a time.
//!
//! What passes between the loops stays in the first-level cache, and memory is fetched while they compute. This is only
//! a fast path: if any row raises a flag, the result is dropped and the kernels run one by one.

use std::sync::atomic::Ordering;

use arrow_array::ArrayRef;
use arrow_buffer::{NullBuffer, ToByteSlice};
use selex_expr::kernel::{Blockwise, Kernel, Vector};
use selex_expr::{Application, Nulls};
use selex_types::layout::{self, Native};
use selex_types::match_native;

use crate::program::{Operation, Program, Step};

const BLOCK: usize = 256;
/// A strip with fewer rows is not worth setting a chain up for.
pub(crate) const FEWEST_ROWS: usize = 4 * BLOCK;
const MOST_LOOPS: usize = 32;
/// How many blocks ahead memory is asked for.
const AHEAD: usize = 2;

/// The loops in the chain that a call would end, or zero if it cannot end one.
///
/// What feeds a chain must not be able to fail, since it is evaluated for every row.
pub(crate) fn length<'a>(call: &Application, kernel: &dyn Kernel, args: impl Iterator<Item = &'a Step>) -> usize {
    let below = |arg: &Step| Some(arg.chain_length.load(Ordering::Relaxed)).filter(|&loops| loops > 0 || arg.is_total);
    let is_loop = kernel.blockwise().is_some() && call.nulls == Nulls::Propagate;
    let loops = is_loop.then(|| args.map(below).sum::<Option<usize>>()).flatten();
    loops.filter(|&loops| loops < MOST_LOOPS).map_or(0, |loops| loops + 1)
}

/// The result of the chain that ends at the step `last`. `leaf` evaluates a step that feeds it.
pub(crate) fn run(
    program: &Program,
    last: usize,
    rows: usize,
    leaf: &mut dyn FnMut(usize) -> Option<Vector>,
) -> Option<ArrayRef> {
    let mut chain = Chain { program, rows, leaf, places: Vec::new(), loops: Vec::new(), held: Vec::new(), nulls: None };
    let result = chain.add(last)?;
    let Operation::Call { expr, .. } = &program.steps[last].operation else { return None };
    let sample = layout::all_null(expr.data_type(), 0);
    match_native!(sample, T => chain.finish::<T>(result), _ => None)
}

struct Chain<'a> {
    program: &'a Program,
    rows: usize,
    leaf: &'a mut dyn FnMut(usize) -> Option<Vector>,
    /// Each step in the chain, and where its values are.
    places: Vec<(usize, Place)>,
    /// In the order in which they run: each loop, and the positions in `places` of its arguments and its result.
    loops: Vec<(&'a dyn Blockwise, Vec<usize>, usize)>,
    /// What `places` point into.
    held: Vec<Held>,
    nulls: Option<NullBuffer>,
}

/// The values for row `r` are at `start + r * stride`. A place with no stride holds only the current block.
#[derive(Clone, Copy)]
struct Place {
    start: *mut u8,
    stride: usize,
}

#[expect(dead_code, reason = "they are read through pointers")]
enum Held {
    Column(ArrayRef),
    Block(Vec<CacheLine>),
}

#[derive(Clone, Copy)]
#[repr(align(64))]
struct CacheLine(#[expect(dead_code, reason = "it is read through pointers")] [u8; 64]);

impl Chain<'_> {
    /// Adds a step after all that it needs, and returns its position in `places`.
    fn add(&mut self, index: usize) -> Option<usize> {
        if let Some(known) = self.places.iter().position(|(step, _)| *step == index) {
            return Some(known);
        }
        let step = &self.program.steps[index];
        let place = match &step.operation {
            Operation::Call { expr, kernel, args } if step.chain_length.load(Ordering::Relaxed) > 0 => {
                let layouts: Vec<_> = expr.children().iter().map(|arg| layout::of(arg.data_type())).collect();
                let result = layout::of(expr.data_type());
                let kernel = kernel.blockwise().filter(|kernel| kernel.fits(&layouts, &result))?;
                let args = args.iter().map(|&arg| self.add(arg)).collect::<Option<_>>()?;
                self.loops.push((kernel, args, self.places.len()));
                self.block(&[0; 16][..result.primitive_width()?])
            }
            _ if step.is_total => {
                let values = (self.leaf)(index)?;
                self.nulls = NullBuffer::union(self.nulls.as_ref(), values.nulls(self.rows).as_ref());
                let bytes = match_native!(values.array, T => layout::values::<T>(&values.array).to_byte_slice(), _ => return None);
                let column = Place { start: bytes.as_ptr().cast_mut(), stride: bytes.len() / self.rows };
                let place = if values.is_constant { self.block(bytes) } else { column };
                self.held.push(Held::Column(values.array));
                place
            }
            _ => return None,
        };
        self.places.push((index, place));
        Some(self.places.len() - 1)
    }

    /// A block that is filled with `value`.
    fn block(&mut self, value: &[u8]) -> Place {
        let mut lines = vec![CacheLine(std::array::from_fn(|at| value[at % value.len()])); BLOCK * value.len() / 64];
        let start = lines.as_mut_ptr().cast();
        self.held.push(Held::Block(lines));
        Place { start, stride: 0 }
    }

    fn finish<T: Native>(mut self, result: usize) -> Option<ArrayRef> {
        let mut values = Vec::<T>::with_capacity(self.rows);
        self.places[result].1 = Place { start: values.as_mut_ptr().cast(), stride: size_of::<T>() };
        let streams: Vec<Place> =
            self.places.iter().map(|(_, place)| *place).filter(|place| place.stride > 0).collect();
        let streams_for_each_loop = streams.len().div_ceil(self.loops.len());

        for first in (0..self.rows).step_by(BLOCK) {
            let at = |position: usize| self.places[position].1.at(first);
            let mut streams = streams.iter();
            for (kernel, args, out) in &self.loops {
                streams.by_ref().take(streams_for_each_loop).for_each(|stream| stream.prefetch(first + AHEAD * BLOCK));
                let mut pointers = [std::ptr::null(); 4];
                pointers.iter_mut().zip(args).for_each(|(pointer, &arg)| *pointer = at(arg).cast_const());
                // SAFETY: `add` checked the layouts. A column has `rows` values and a block has `BLOCK`, all aligned and
                // initialized, but for the result, which only the last loop writes. No loop writes its own argument.
                if unsafe { kernel.run_block(&pointers, at(*out), BLOCK.min(self.rows - first)) } {
                    return None;
                }
            }
        }
        // SAFETY: the last loop wrote every block.
        unsafe { values.set_len(self.rows) };
        Some(layout::primitive(values, self.nulls))
    }
}

impl Place {
    fn at(self, row: usize) -> *mut u8 {
        self.start.wrapping_add(row * self.stride)
    }

    /// Asks for the block from `row` to be brought into the cache.
    #[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
    fn prefetch(self, row: usize) {
        #[cfg(target_arch = "x86_64")]
        for line in 0..BLOCK * self.stride / 64 {
            use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
            // SAFETY: every x86-64 has this instruction, and it accepts any address.
            unsafe { _mm_prefetch::<_MM_HINT_T1>(self.at(row).wrapping_add(64 * line).cast()) };
        }
    }
}
