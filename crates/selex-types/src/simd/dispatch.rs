//! Function multiversioning: a closure is compiled for AVX-512, for AVX2 and for any x86-64, and the processor's own
//! version is picked at run time. So one binary runs everywhere, at the cost of three copies of each such loop.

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
// An unoptimized build vectorizes nothing, so there the copies would only slow the compiler down.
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
