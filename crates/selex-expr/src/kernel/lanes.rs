//! Kernels that run a branch-free closure on every row, NULL or not, so that the loop vectorizes.

use std::borrow::Cow;
use std::mem::MaybeUninit;

use arrow_array::ArrayRef;
use arrow_array::cast::AsArray;
use arrow_buffer::{BooleanBuffer, NullBuffer};
use selex_types::layout;

use super::{Call, Fault, KernelRef, Vector, columns, total_columns};

/// A kernel that cannot fail. It also runs on what lies under NULLs, so it must not panic on any value.
pub fn total<A: 'static, O: Lane>(compute: impl LaneFn<A, O> + Send + Sync + 'static) -> KernelRef {
    total_columns(move |call| Ok(compute.run(call, |value| (value, false), None)))
}

/// A kernel whose closure returns a value and whether it failed, as `overflowing_add` does.
pub fn checked<A: 'static, O: Lane>(
    fault: &'static Fault,
    compute: impl LaneFn<A, (O, bool)> + Send + Sync + 'static,
) -> KernelRef {
    columns(move |call| Ok(compute.run(call, |both| both, Some(fault))))
}

impl Call<'_> {
    /// Runs `compute` as a [`total`] kernel does.
    pub fn total<A, O: Lane>(&mut self, compute: impl LaneFn<A, O>) -> ArrayRef {
        compute.run(self, |value| (value, false), None)
    }

    /// Runs `compute` as a [`checked`] kernel does.
    pub fn checked<A, O: Lane>(&mut self, fault: &'static Fault, compute: impl LaneFn<A, (O, bool)>) -> ArrayRef {
        compute.run(self, |both| both, Some(fault))
    }
}

/// Runs `work` with the widest vector instructions that the processor has.
///
/// Only code that is inlined into it gains, so mark the closure `#[inline(always)]` and write plain loops.
#[inline]
pub fn vectorized<R>(work: impl FnOnce() -> R) -> R {
    vectorized_on(
        &mut [(); 0],
        #[inline(always)]
        |_| work(),
    )
}

/// Like [`vectorized`], for work that writes `out`.
///
/// Passed apart from the closure, `out` is known not to overlap what that captures. Otherwise each write could change
/// a captured value, which would be loaded again for every row, and the loop would not vectorize.
#[cfg_attr(
    not(debug_assertions),
    multiversion::multiversion(targets(
        "x86_64+avx2+fma+bmi1+bmi2+lzcnt+popcnt+avx512f+avx512bw+avx512dq+avx512vl",
        "x86_64+avx2+fma+bmi1+bmi2+lzcnt+popcnt"
    ))
)]
pub fn vectorized_on<T, R, F: FnOnce(&mut [T]) -> R>(out: &mut [T], work: F) -> R {
    work(out)
}

/// The rows in one pass of a loop. A constant is repeated this often, so one loop serves constants and columns.
const BLOCK: usize = 1024;

/// A value that a vectorized loop can read and write.
pub trait Lane: Copy + Default + 'static {
    fn read(array: &ArrayRef) -> Cow<'_, [Self]>;

    fn column(values: Vec<Self>, nulls: Option<NullBuffer>) -> ArrayRef;
}

macro_rules! native_lanes {
    ($($native:ty),*) => {$(
        impl Lane for $native {
            fn read(array: &ArrayRef) -> Cow<'_, [Self]> {
                Cow::Borrowed(layout::values(array))
            }

            fn column(values: Vec<Self>, nulls: Option<NullBuffer>) -> ArrayRef {
                layout::primitive(values, nulls)
            }
        }
    )*};
}

native_lanes!(i8, i16, i32, i64, i128, f32, f64);

impl Lane for bool {
    fn read(array: &ArrayRef) -> Cow<'_, [bool]> {
        array.as_boolean().values().iter().collect()
    }

    fn column(values: Vec<bool>, nulls: Option<NullBuffer>) -> ArrayRef {
        layout::booleans(pack(&values), nulls)
    }
}

/// One bit for each of `flags`.
pub fn pack(flags: &[bool]) -> BooleanBuffer {
    // The product gathers the low bit of each of eight bytes in its top byte.
    let gather = |word: u64| (word.wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
    let (whole, rest) = flags.as_chunks::<8>();
    let mut bytes = Vec::with_capacity(whole.len() + 1);
    bytes.extend(whole.iter().map(|eight| gather(u64::from_le_bytes(std::array::from_fn(|at| eight[at].into())))));
    bytes.push(rest.iter().rev().fold(0, |bits, &flag| bits << 1 | u8::from(flag)));
    BooleanBuffer::new(bytes.into(), 0, flags.len())
}

/// One argument, block by block.
struct Blocks<'a, T: Lane> {
    values: Cow<'a, [T]>,
    is_constant: bool,
}

impl<'a, T: Lane> Blocks<'a, T> {
    fn new(arg: &'a Vector, rows: usize) -> Self {
        let values = T::read(&arg.array);
        let values = if arg.is_constant && rows > 1 { vec![values[0]; rows.min(BLOCK)].into() } else { values };
        Blocks { values, is_constant: arg.is_constant }
    }

    #[inline(always)]
    fn at(&self, start: usize, length: usize) -> &[T] {
        &self.values[if self.is_constant { 0 } else { start }..][..length]
    }
}

/// A closure over one to four [`Lane`]s.
pub trait LaneFn<A, R> {
    /// Runs on every row. `split` takes a result apart into its value and whether it failed.
    fn run<O: Lane>(&self, call: &mut Call<'_>, split: impl Fn(R) -> (O, bool), fault: Option<&Fault>) -> ArrayRef;
}

macro_rules! lane_fn {
    ($($arg:ident: $T:ident = $position:tt),+) => {
        impl<F: Fn($($T),+) -> R, $($T: Lane,)+ R> LaneFn<($($T,)+), R> for F {
            fn run<O: Lane>(&self, call: &mut Call<'_>, split: impl Fn(R) -> (O, bool), fault: Option<&Fault>) -> ArrayRef {
                let (args, rows) = (call.args, call.rows);
                $(let $arg = Blocks::<$T>::new(&args[$position], rows);)+
                let mut values = Vec::with_capacity(rows);
                for (number, out) in values.spare_capacity_mut()[..rows].chunks_mut(BLOCK).enumerate() {
                    let (start, length) = (number * BLOCK, out.len());
                    $(let $arg = $arg.at(start, length);)+
                    let any_failed = vectorized_on(out, #[inline(always)] |out| {
                        $(let $arg = &$arg[..out.len()];)+
                        fill(out, #[inline(always)] |at| split(self($($arg[at]),+)))
                    });
                    if let (true, Some(fault)) = (any_failed, fault) {
                        for at in 0..length {
                            if split(self($($arg[at]),+)).1 {
                                call.fail(start + at, fault);
                            }
                        }
                    }
                }
                // SAFETY: `fill` wrote every one of the first `rows` slots.
                unsafe { values.set_len(rows) };
                O::column(values, call.nulls())
            }
        }
    };
}

lane_fn!(a: A = 0);
lane_fn!(a: A = 0, b: B = 1);
lane_fn!(a: A = 0, b: B = 1, c: C = 2);
lane_fn!(a: A = 0, b: B = 1, c: C = 2, d: D = 3);

/// Writes every slot of `out`, and says whether any of them failed.
#[inline(always)]
#[allow(clippy::needless_range_loop, reason = "one counter for all slices lets the bounds checks go")]
fn fill<O>(out: &mut [MaybeUninit<O>], compute: impl Fn(usize) -> (O, bool)) -> bool {
    let mut any_failed = false;
    for at in 0..out.len() {
        let (value, failed) = compute(at);
        out[at].write(value);
        any_failed |= failed;
    }
    any_failed
}
