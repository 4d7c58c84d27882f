//! Decodes Snappy sixteen elements at a time, with the byte permutes of AVX-512.
//!
//! Snappy is a chain of tags, and each says where the next one is. A scalar decoder therefore waits for one load after
//! another, which is slow for the short elements that numbers and words give. Here each of 64 bytes is decoded as if a
//! sequence began there: an optional literal and then a copy. Pointer jumping finds the sequences that really follow
//! the first, a prefix sum places their output, and sixteen moves of a fixed size write it without a branch. Dictionaries
//! of 64-bit numbers, and text, decode about twice as fast as with a scalar loop.

use std::arch::x86_64::*;
use std::mem::{MaybeUninit, transmute};

use super::codes::lanes;
use super::has_byte_permutes;

/// The bytes of input that are looked at together. No short literal or copy is longer.
const WINDOW: usize = 64;
const LANES: usize = 16;
/// Of a vector of bytes, the lowest byte of each 32-bit lane.
const LOW_BYTES: u64 = 0x1111_1111_1111_1111;

/// Decodes the usual elements at the start of `input`, and appends them to `out` within its capacity.
///
/// Returns the bytes that it has read. It stops before any other element, before one that is wrong, and near the end
/// of either buffer. Without [`has_byte_permutes`] it stops at once.
pub fn decode_snappy(input: &[u8], out: &mut Vec<u8>) -> usize {
    // SAFETY: the processor has each of the features that the function enables.
    if has_byte_permutes() { unsafe { decode_sequences(input, out) } } else { 0 }
}

#[target_feature(enable = "avx512f,avx512bw,avx512vbmi")]
fn decode_sequences(input: &[u8], out: &mut Vec<u8>) -> usize {
    // A literal that starts in a window is moved as a whole window.
    let Some(last_window) = input.len().checked_sub(2 * WINDOW) else { return 0 };
    let room = out.capacity().saturating_sub(WINDOW).min(i32::MAX as usize / 2);
    let base = out.as_mut_ptr();
    let mut read = 0;
    let mut written = out.len();
    let mut next = Chain::of(input);
    while read <= last_window && written < room && next.lanes != 0 {
        let chain = next;
        // The next window is loaded first, so that it need not wait for the stores of this one.
        next = Chain::of(&input[last_window.min(read + chain.size)..]);
        let copies = Copies::at(chain.bytes, chain.copy_tags);
        let literal_lengths = _mm512_maskz_mov_epi32(chain.lanes, chain.literal_lengths);
        let copy_lengths = _mm512_maskz_mov_epi32(chain.lanes, copies.lengths);
        let lengths = _mm512_add_epi32(literal_lengths, copy_lengths);
        let ends = _mm512_add_epi32(prefix_sums(lengths), _mm512_set1_epi32(written as i32));
        let end = lanes(ends)[LANES - 1] as usize;
        if end > room {
            break;
        }
        // A copy that overlaps itself, or starts before the output does, is the caller's to deal with.
        let copy_targets = _mm512_sub_epi32(ends, copy_lengths);
        let unusual = _mm512_cmplt_epu32_mask(copies.offsets, copy_lengths)
            | _mm512_mask_cmpgt_epu32_mask(chain.lanes, copies.offsets, copy_targets);
        let moves = Moves {
            literal_starts: lanes(_mm512_add_epi32(chain.starts, _mm512_set1_epi32(1))),
            copy_sources: lanes(_mm512_maskz_sub_epi32(chain.lanes & !unusual, copy_targets, copies.offsets)),
            literal_lengths: low_bytes(literal_lengths),
            copy_lengths: low_bytes(copy_lengths),
        };
        let longest = _mm512_max_epu32(literal_lengths, copy_lengths);
        let longer_than = |size| _mm512_cmpgt_epu32_mask(longest, _mm512_set1_epi32(size));
        let reading_own_literal = _mm512_cmplt_epu32_mask(copies.offsets, lengths);
        // SAFETY: `input` has two windows from `read` on. The lengths end within `room`, and `out` has a window more.
        unsafe {
            let window = input.as_ptr().add(read);
            if longer_than(8) | reading_own_literal == 0 {
                moves.make::<8>(window, base, written);
            } else if longer_than(WINDOW as i32 / 2) == 0 {
                moves.make::<{ WINDOW / 2 }>(window, base, written);
            } else {
                moves.make::<WINDOW>(window, base, written);
            }
        }
        if unusual != 0 {
            let first = unusual.trailing_zeros() as usize;
            read += lanes(chain.starts)[first] as usize;
            written = lanes(_mm512_sub_epi32(ends, lengths))[first] as usize;
            break;
        }
        read += chain.size;
        written = end;
    }
    // SAFETY: each byte up to `written` was moved from the input, or from a byte before its copy.
    unsafe { out.set_len(written) };
    read
}

/// The sequences that follow each other from the start of a window, one in each lane.
struct Chain {
    bytes: __m512i,
    /// The first lanes, which have a sequence.
    lanes: u16,
    /// Where each sequence starts in the window, and where the tag of its copy is.
    starts: __m512i,
    copy_tags: __m512i,
    literal_lengths: __m512i,
    /// The bytes of input that all of them take.
    size: usize,
}

impl Chain {
    #[inline]
    #[target_feature(enable = "avx512f,avx512bw,avx512vbmi")]
    fn of(input: &[u8]) -> Chain {
        // SAFETY: the unaligned load reads exactly the slice.
        let bytes = unsafe { _mm512_loadu_si512(input[..WINDOW].as_ptr().cast()) };
        let splat = _mm512_set1_epi8;
        // SAFETY: any 64 bytes are a vector.
        let positions: __m512i = unsafe { transmute(std::array::from_fn::<u8, WINDOW, _>(|at| at as u8)) };
        // The two low bits of a tag are zero for a literal, and else count the bytes of the copy's offset.
        let is_literal = _mm512_testn_epi8_mask(bytes, splat(3));
        let high_bits = _mm512_and_si512(_mm512_srli_epi16::<2>(bytes), splat(63));
        let literal_lengths = _mm512_maskz_add_epi8(is_literal, high_bits, splat(1));
        let copy_tags = _mm512_mask_add_epi8(positions, is_literal, high_bits, _mm512_add_epi8(positions, splat(2)));
        // A long literal ends past the window, and so does a copy of any other kind than the two usual ones.
        let copy_sizes = _mm512_shuffle_epi8(_mm512_set1_epi32(0x40_03_02_40), _mm512_and_si512(bytes, splat(3)));
        let ends = _mm512_add_epi8(copy_tags, _mm512_permutexvar_epi8(copy_tags, copy_sizes));
        // A sequence that does not fit leads to itself, which ends the chain.
        let next = _mm512_mask_mov_epi8(positions, _mm512_cmplt_epu8_mask(ends, splat(WINDOW as i8)), ends);

        // Each lane takes the jumps of 1, 2, 4 and 8 sequences that add up to its number.
        let mut starts = _mm512_setzero_si512();
        let mut jump = next;
        for takers in [0x1010_1010_1010_1010, 0x1100_1100_1100_1100, 0x1111_0000_1111_0000, 0x1111_1111_0000_0000] {
            starts = _mm512_mask_permutexvar_epi8(starts, takers, starts, jump);
            jump = _mm512_permutexvar_epi8(jump, jump);
        }
        let at_starts = |table| _mm512_maskz_permutexvar_epi8(LOW_BYTES, starts, table);
        Chain {
            bytes,
            lanes: _mm512_cmpneq_epi32_mask(at_starts(next), starts),
            starts,
            copy_tags: at_starts(copy_tags),
            literal_lengths: at_starts(literal_lengths),
            size: _mm512_cvtsi512_si32(jump) as u8 as usize,
        }
    }
}

/// How long the copy of each lane is, and how far back its source lies.
struct Copies {
    lengths: __m512i,
    offsets: __m512i,
}

impl Copies {
    #[inline]
    #[target_feature(enable = "avx512f,avx512bw,avx512vbmi")]
    fn at(bytes: __m512i, positions: __m512i) -> Copies {
        let splat = _mm512_set1_epi32;
        let byte = |ahead| _mm512_maskz_permutexvar_epi8(LOW_BYTES, _mm512_add_epi32(positions, splat(ahead)), bytes);
        let tags = byte(0);
        let high_bits = _mm512_srli_epi32::<2>(tags);
        // A copy with one byte of offset has three more bits of it in its tag, and three bits of its length.
        let is_short = _mm512_test_epi32_mask(tags, splat(1));
        let short_lengths = _mm512_add_epi32(_mm512_and_si512(high_bits, splat(7)), splat(4));
        let pages = _mm512_mask_srli_epi32::<5>(byte(2), is_short, tags);
        Copies {
            lengths: _mm512_mask_add_epi32(short_lengths, !is_short, high_bits, splat(1)),
            offsets: _mm512_or_si512(_mm512_slli_epi32::<8>(pages), byte(1)),
        }
    }
}

/// The moves of up to sixteen sequences. A lane that has none moves some bytes past the output, which does no harm.
struct Moves {
    /// Where each literal is in the window, and where the source of each copy is in the output.
    literal_starts: [u32; LANES],
    copy_sources: [u32; LANES],
    literal_lengths: [u64; 2],
    copy_lengths: [u64; 2],
}

impl Moves {
    /// Moves `SIZE` bytes for each literal and each copy, to `out` from `start` on. The next overwrites any excess.
    ///
    /// # Safety
    ///
    /// `window` must have `WINDOW + SIZE` bytes, and `out` room for `start` bytes, all the lengths, and `SIZE` more.
    #[inline(always)]
    unsafe fn make<const SIZE: usize>(&self, window: *const u8, out: *mut u8, start: usize) {
        // Without `black_box` the compiler extracts each position from its vector, which is slower than loading it.
        let Moves { literal_starts, copy_sources, literal_lengths, copy_lengths } = std::hint::black_box(self);
        let mut target = start;
        for half in 0..2 {
            // A load waits until the addresses of earlier stores are known, so those come from registers alone.
            let literal_lengths = literal_lengths[half];
            let copy_lengths = copy_lengths[half];
            for lane in 0..LANES / 2 {
                // SAFETY: a literal starts within the window, and the source of a copy before its target. The excess
                // of a move may be uninitialized, which its type allows.
                unsafe {
                    let at = |position: usize| out.add(position).cast::<MaybeUninit<[u8; SIZE]>>();
                    let literal = window.add(literal_starts[8 * half + lane] as usize);
                    let source = at(copy_sources[8 * half + lane] as usize);
                    // In sorted numbers a copy reads what the copy before it stored. The processor hands that over at
                    // once, unless the literal has been stored over a part of it.
                    let early = if SIZE == 8 { source.read() } else { MaybeUninit::uninit() };
                    at(target).write(literal.cast::<MaybeUninit<[u8; SIZE]>>().read());
                    target += usize::from((literal_lengths >> (8 * lane)) as u8);
                    at(target).write(if SIZE == 8 { early } else { source.read() });
                    target += usize::from((copy_lengths >> (8 * lane)) as u8);
                }
            }
        }
    }
}

/// The lowest byte of each lane.
#[inline]
#[target_feature(enable = "avx512f")]
fn low_bytes(vector: __m512i) -> [u64; 2] {
    // SAFETY: any 16 bytes are two numbers.
    unsafe { transmute(_mm512_cvtepi32_epi8(vector)) }
}

/// Each lane plus all those before it.
#[inline]
#[target_feature(enable = "avx512f")]
fn prefix_sums(mut sums: __m512i) -> __m512i {
    let zeros = _mm512_setzero_si512();
    sums = _mm512_add_epi32(sums, _mm512_alignr_epi32::<15>(sums, zeros));
    sums = _mm512_add_epi32(sums, _mm512_alignr_epi32::<14>(sums, zeros));
    sums = _mm512_add_epi32(sums, _mm512_alignr_epi32::<12>(sums, zeros));
    _mm512_add_epi32(sums, _mm512_alignr_epi32::<8>(sums, zeros))
}
