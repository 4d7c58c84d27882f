//! Kernels that run a branch-free closure on every row, NULL or not, so that the loop vectorizes.

use std::borrow::Cow;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, ArrowPrimitiveType};
use arrow_buffer::NullBuffer;
use arrow_schema::DataType as Arrow;
use selex_types::Result;
use selex_types::layout::{self, Native};
use selex_types::simd::{pack, vectorized_on};

use super::{Call, Fault, Kernel, KernelRef, Vector};

/// A kernel that cannot fail. It also runs on what lies under NULLs, so it must not panic on any value.
pub fn infallible<A: 'static, O: Lane>(compute: impl LaneFn<A, O> + Send + Sync + 'static) -> KernelRef {
    Arc::new(Lanes { compute, split: |value: O| (value, false), on_flag: OnFlag::Never, types: PhantomData })
}

/// A kernel whose closure returns a value and whether it failed, as `overflowing_add` does.
pub fn checked<A: 'static, O: Lane>(
    fault: &'static Fault,
    compute: impl LaneFn<A, (O, bool)> + Send + Sync + 'static,
) -> KernelRef {
    Arc::new(Lanes { compute, split: |both: (O, bool)| both, on_flag: OnFlag::Fail(fault), types: PhantomData })
}

/// A kernel whose closure returns a value and whether it is unsure of it. If it is for any row, `general` runs instead.
pub fn speculative<A: 'static, O: Lane>(
    compute: impl LaneFn<A, (O, bool)> + Send + Sync + 'static,
    general: KernelRef,
) -> KernelRef {
    Arc::new(Lanes { compute, split: |both: (O, bool)| both, on_flag: OnFlag::Run(general), types: PhantomData })
}

/// A kernel's loop by itself, so that the evaluator can take a block of rows through a whole chain of kernels.
pub trait Blockwise {
    /// Whether the loop reads arguments and writes a result of these layouts.
    fn fits(&self, args: &[Arrow], result: &Arrow) -> bool;

    /// Computes `rows` rows, and says whether any raised the closure's flag.
    ///
    /// # Safety
    ///
    /// Each pointer is aligned for, and has room for `rows` of, the values of layouts that [fit](Self::fits). The
    /// arguments are initialized, and `out` overlaps none of them.
    unsafe fn run_block(&self, args: &[*const u8], out: *mut u8, rows: usize) -> bool;
}

struct Lanes<F, S, A, R> {
    compute: F,
    split: S,
    on_flag: OnFlag,
    types: PhantomData<fn(A) -> R>,
}

enum OnFlag {
    Never,
    Fail(&'static Fault),
    Run(KernelRef),
}

impl<F, S, A: 'static, R: 'static, O: Lane> Kernel for Lanes<F, S, A, R>
where
    F: LaneFn<A, R> + Send + Sync + 'static,
    S: Fn(R) -> (O, bool) + Copy + Send + Sync + 'static,
{
    fn run(&self, call: &mut Call<'_>) -> Result<ArrayRef> {
        let fault = if let OnFlag::Fail(fault) = self.on_flag { Some(fault) } else { None };
        match (self.compute.run(call, self.split, fault), &self.on_flag) {
            ((_, true), OnFlag::Run(general)) => general.run(call),
            ((values, _), _) => Ok(values),
        }
    }

    fn is_infallible(&self) -> bool {
        matches!(self.on_flag, OnFlag::Never)
    }

    fn blockwise(&self) -> Option<&dyn Blockwise> {
        Some(self)
    }
}

impl<F: LaneFn<A, R>, S: Fn(R) -> (O, bool) + Copy, A, R, O: Lane> Blockwise for Lanes<F, S, A, R> {
    fn fits(&self, args: &[Arrow], result: &Arrow) -> bool {
        F::reads(args) && *result == O::LAYOUT
    }

    unsafe fn run_block(&self, args: &[*const u8], out: *mut u8, rows: usize) -> bool {
        // SAFETY: the caller vouches for the pointers.
        unsafe { self.compute.run_block(args, std::slice::from_raw_parts_mut(out.cast(), rows), self.split) }
    }
}

impl Call<'_> {
    /// Runs `compute` as a [`infallible`] kernel does.
    pub fn infallible<A, O: Lane>(&mut self, compute: impl LaneFn<A, O>) -> ArrayRef {
        compute.run(self, |value| (value, false), None).0
    }

    /// Runs `compute` as a [`checked`] kernel does.
    pub fn checked<A, O: Lane>(&mut self, fault: &'static Fault, compute: impl LaneFn<A, (O, bool)>) -> ArrayRef {
        compute.run(self, |both| both, Some(fault)).0
    }
}

/// The rows in one pass of a loop. A constant is repeated this often, so one loop serves constants and columns.
const BLOCK: usize = 1024;

/// A value that a vectorized loop can read and write.
pub trait Lane: Copy + Default + 'static {
    const LAYOUT: Arrow;

    fn read(array: &ArrayRef) -> Cow<'_, [Self]>;

    fn column(values: Vec<Self>, nulls: Option<NullBuffer>) -> ArrayRef;
}

macro_rules! native_lanes {
    ($($native:ty),*) => {$(
        impl Lane for $native {
            const LAYOUT: Arrow = <$native as Native>::Arrow::DATA_TYPE;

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

/// The digits of a decimal that are known to fit 64 bits. Loops over these vectorize, and those over `i128` do not.
#[derive(Clone, Copy, Default)]
#[repr(C, align(16))]
pub struct Narrow([i64; 2]);

impl Narrow {
    const LOW: usize = cfg!(target_endian = "big") as usize;

    #[inline(always)]
    pub fn new(digits: i64) -> Narrow {
        Narrow(if Narrow::LOW == 0 { [digits, digits >> 63] } else { [digits >> 63, digits] })
    }

    #[inline(always)]
    pub fn get(self) -> i64 {
        self.0[Narrow::LOW]
    }
}

const _: () = assert!(align_of::<Narrow>() == align_of::<i128>());

impl Lane for Narrow {
    const LAYOUT: Arrow = i128::LAYOUT;

    fn read(array: &ArrayRef) -> Cow<'_, [Narrow]> {
        let digits = layout::values::<i128>(array);
        // SAFETY: both types have the same size and alignment, and any bits are a value of either.
        Cow::Borrowed(unsafe { std::slice::from_raw_parts(digits.as_ptr().cast(), digits.len()) })
    }

    fn column(values: Vec<Narrow>, nulls: Option<NullBuffer>) -> ArrayRef {
        i128::column(values.into_iter().map(|narrow| narrow.get().into()).collect(), nulls)
    }
}

impl Lane for bool {
    const LAYOUT: Arrow = Arrow::Boolean;

    fn read(array: &ArrayRef) -> Cow<'_, [bool]> {
        let mut flags = vec![false; array.len().next_multiple_of(64)];
        vectorized_on(
            &mut flags,
            #[inline(always)]
            |flags| {
                let words = array.as_boolean().values().bit_chunks();
                for (flags, word) in flags.as_chunks_mut::<64>().0.iter_mut().zip(words.iter_padded()) {
                    flags.iter_mut().enumerate().for_each(|(bit, flag)| *flag = word & 1 << bit != 0);
                }
            },
        );
        flags.truncate(array.len());
        flags.into()
    }

    fn column(values: Vec<bool>, nulls: Option<NullBuffer>) -> ArrayRef {
        layout::booleans(pack(&values), nulls)
    }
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

/// A closure over one to four [`Lane`]s. In each method, `split` takes a result apart into its value and its flag.
pub trait LaneFn<A, R> {
    /// Runs on every row, and says whether any raised the flag. Those that did fail with `fault`, if there is one.
    fn run<O: Lane>(
        &self,
        call: &mut Call<'_>,
        split: impl Fn(R) -> (O, bool) + Copy,
        fault: Option<&Fault>,
    ) -> (ArrayRef, bool);

    /// Whether the closure's parameters have these layouts.
    fn reads(args: &[Arrow]) -> bool;

    /// # Safety
    ///
    /// Each of `args` points at as many values of its parameter's type as `out` has room for.
    unsafe fn run_block<O>(
        &self,
        args: &[*const u8],
        out: &mut [MaybeUninit<O>],
        split: impl Fn(R) -> (O, bool),
    ) -> bool;
}

macro_rules! lane_fn {
    ($($arg:ident: $T:ident = $position:tt),+) => {
        impl<F: Fn($($T),+) -> R, $($T: Lane,)+ R> LaneFn<($($T,)+), R> for F {
            fn run<O: Lane>(
                &self,
                call: &mut Call<'_>,
                split: impl Fn(R) -> (O, bool) + Copy,
                fault: Option<&Fault>,
            ) -> (ArrayRef, bool) {
                let (args, rows) = (call.args, call.rows);
                $(let $arg = Blocks::<$T>::new(&args[$position], rows);)+
                let (mut values, mut any_flagged) = (Vec::with_capacity(rows), false);
                for (number, out) in values.spare_capacity_mut()[..rows].chunks_mut(BLOCK).enumerate() {
                    let (start, length) = (number * BLOCK, out.len());
                    $(let $arg = $arg.at(start, length);)+
                    // SAFETY: the pointers are those of slices of the right types and of `out`'s length.
                    let is_flagged = unsafe { self.run_block(&[$($arg.as_ptr().cast()),+], out, split) };
                    any_flagged |= is_flagged;
                    if let (true, Some(fault)) = (is_flagged, fault) {
                        for at in 0..length {
                            if split(self($($arg[at]),+)).1 {
                                call.fail(start + at, fault);
                            }
                        }
                    }
                }
                // SAFETY: `fill` wrote every one of the first `rows` slots.
                unsafe { values.set_len(rows) };
                (O::column(values, call.nulls()), any_flagged)
            }

            fn reads(args: &[Arrow]) -> bool {
                *args == [$($T::LAYOUT),+]
            }

            unsafe fn run_block<O>(&self, args: &[*const u8], out: &mut [MaybeUninit<O>], split: impl Fn(R) -> (O, bool)) -> bool {
                $(let $arg = args[$position].cast::<$T>();)+
                vectorized_on(out, #[inline(always)] move |out| {
                    // SAFETY: the caller vouches for the pointers.
                    $(let $arg = unsafe { std::slice::from_raw_parts($arg, out.len()) };)+
                    fill(out, #[inline(always)] |at| split(self($($arg[at]),+)))
                })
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
