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

/// The bytes in a block of the widest column. With smaller blocks, calling the loops costs more than it gains.
const BLOCK_BYTES: usize = 1024;
/// A batch with fewer rows is not worth setting a chain up for.
pub(crate) const FEWEST_ROWS: usize = 1024;
const MOST_LOOPS: usize = 32;
/// How many blocks ahead memory is asked for.
const AHEAD: usize = 4;

/// The loops in the chain that a call would end, or zero if it cannot end one.
///
/// What feeds a chain must not be able to fail, since it is evaluated for every row.
pub(crate) fn length<'a>(call: &Application, kernel: &dyn Kernel, args: impl Iterator<Item = &'a Step>) -> usize {
    let below =
        |arg: &Step| Some(arg.chain_length.load(Ordering::Relaxed)).filter(|&loops| loops > 0 || arg.is_infallible);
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
    let mut chain =
        Chain { program, rows, leaf, places: Vec::new(), loops: Vec::new(), held: Vec::new(), nulls: None, widest: 1 };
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
    /// The most bytes that one value has.
    widest: usize,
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
            _ if step.is_infallible => {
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
        let mut lines = vec![CacheLine(std::array::from_fn(|at| value[at % value.len()])); BLOCK_BYTES / 64];
        let start = lines.as_mut_ptr().cast();
        self.widest = self.widest.max(value.len());
        self.held.push(Held::Block(lines));
        Place { start, stride: 0 }
    }

    fn finish<T: Native>(mut self, result: usize) -> Option<ArrayRef> {
        let mut values = Vec::<T>::with_capacity(self.rows);
        self.places[result].1 = Place { start: values.as_mut_ptr().cast(), stride: size_of::<T>() };
        let streams: Vec<Place> =
            self.places.iter().map(|(_, place)| *place).filter(|place| place.stride > 0).collect();
        let block = BLOCK_BYTES / streams.iter().map(|stream| stream.stride).fold(self.widest, usize::max);
        // Each loop asks for an equal share of the cache lines, as a burst of them would stall it.
        let mut lines = Vec::new();
        for row in 0..block {
            let starting = streams.iter().filter(|stream| (row * stream.stride).is_multiple_of(size_of::<CacheLine>()));
            lines.extend(starting.map(|stream| Place { start: stream.at(AHEAD * block + row), ..*stream }));
        }
        let share = lines.len().div_ceil(self.loops.len());
        let place = |position: Option<&usize>| self.places[*position.unwrap_or(&result)].1;
        let loops: Vec<_> = (self.loops.iter())
            .map(|(kernel, args, out)| (*kernel, [0, 1, 2, 3].map(|at| place(args.get(at))), place(Some(out))))
            .collect();

        for first in (0..self.rows).step_by(block) {
            let mut shares = lines.chunks(share);
            for (kernel, args, out) in &loops {
                shares
                    .next()
                    .unwrap_or_default()
                    .iter()
                    .for_each(|line| selex_types::simd::prefetch(line.at(first), 1));
                let args = args.map(|arg| arg.at(first).cast_const());
                // SAFETY: `add` checked the layouts. A column has `rows` values and a block has `block`, all aligned
                // and initialized, but for the result, which only the last loop writes. No loop writes its argument.
                if unsafe { kernel.run_block(&args, out.at(first), block.min(self.rows - first)) } {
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
}
