//! Unpacks, spreads and looks up the codes of dictionaries, sixteen at a time, with AVX-512.

use std::arch::x86_64::*;
use std::mem::transmute;

use arrow_buffer::BooleanBuffer;

use super::{has_byte_permutes, portable};

/// A wider code may span five bytes, which no lane holds.
const WIDEST: usize = 25;

/// For each width and each of sixteen codes: the numbers of the four bytes from its first bit on, and that bit's place.
static LAYOUTS: [[[u32; 16]; 2]; WIDEST + 1] = {
    let mut layouts = [[[0; 16]; 2]; WIDEST + 1];
    let mut index = 0;
    while index < 16 * (WIDEST + 1) {
        let bit = (index / 16 * (index % 16)) as u32;
        layouts[index / 16][0][index % 16] = bit / 8 * 0x0101_0101 + 0x0302_0100;
        layouts[index / 16][1][index % 16] = bit % 8;
        index += 1;
    }
    layouts
};

/// See [`portable::unpack`].
#[inline]
pub fn unpack(bytes: &[u8], width: usize, out: &mut [[u32; 16]]) {
    if width > WIDEST || !has_byte_permutes() {
        return portable::unpack(bytes, width, out);
    }
    // SAFETY: the processor has each of the features that the function enables.
    unsafe { unpack_avx512(bytes, width, out) }
}

#[target_feature(enable = "avx512f,avx512bw,avx512vbmi,bmi2")]
fn unpack_avx512(mut bytes: &[u8], width: usize, out: &mut [[u32; 16]]) {
    let sources = vector(&LAYOUTS[width][0]);
    let shifts = vector(&LAYOUTS[width][1]);
    let mask = _mm512_set1_epi32((1 << width) - 1);
    for codes in out {
        // SAFETY: each load touches only bytes of `bytes`: a masked one reads those whose bit is set.
        let packed = unsafe {
            if bytes.len() >= 64 {
                _mm512_loadu_si512(bytes.as_ptr().cast())
            } else {
                _mm512_maskz_loadu_epi8((1 << bytes.len()) - 1, bytes.as_ptr().cast())
            }
        };
        *codes = lanes(_mm512_and_si512(_mm512_srlv_epi32(_mm512_permutexvar_epi8(sources, packed), shifts), mask));
        bytes = &bytes[bytes.len().min(2 * width)..];
    }
}

/// See [`portable::spread`].
pub fn spread(codes: &[u32], places: &BooleanBuffer, out: &mut Vec<u32>) {
    if !has_byte_permutes() {
        return portable::spread(codes, places, out);
    }
    // SAFETY: the processor has each of the features that the function enables.
    unsafe { spread_avx512(codes, places, out) }
}

#[target_feature(enable = "avx512f,popcnt")]
fn spread_avx512(mut codes: &[u32], places: &BooleanBuffer, out: &mut Vec<u32>) {
    let start = out.len();
    out.resize(start + places.len().next_multiple_of(64), 0);
    for (room, word) in out[start..].as_chunks_mut::<64>().0.iter_mut().zip(places.bit_chunks().iter_padded()) {
        for (quarter, room) in room.as_chunks_mut::<16>().0.iter_mut().enumerate() {
            let mask = (word >> (16 * quarter)) as u16;
            let (taken, rest) = codes.split_at(mask.count_ones() as usize);
            // SAFETY: the load reads as many codes as the mask has bits, which is all of `taken`.
            *room = lanes(unsafe { _mm512_maskz_expandloadu_epi32(mask, taken.as_ptr().cast()) });
            codes = rest;
        }
    }
    out.truncate(start + places.len());
}

/// See [`portable::look_up_bits`].
pub fn look_up_bits(codes: &[u32], table: &[u32]) -> BooleanBuffer {
    // SAFETY: the processor has each of the features that the function enables.
    unsafe {
        match table.len().div_ceil(32) {
            1 if has_byte_permutes() => look_up_avx512::<1>(codes, table),
            2..=3 if has_byte_permutes() => look_up_avx512::<3>(codes, table),
            4..=10 if has_byte_permutes() => look_up_avx512::<10>(codes, table),
            _ => portable::look_up_bits(codes, table),
        }
    }
}

/// Keeps the table in `PAIRS` pairs of registers, from which a permute takes the word of each code.
#[target_feature(enable = "avx512f")]
fn look_up_avx512<const PAIRS: usize>(codes: &[u32], table: &[u32]) -> BooleanBuffer {
    let mut pairs = [[[0; 16]; 2]; PAIRS];
    pairs.as_flattened_mut().as_flattened_mut()[..table.len()].copy_from_slice(table);
    let look_up = |codes: &[u32; 16]| {
        let codes = vector(codes);
        let places = _mm512_srli_epi32::<5>(codes);
        let pair_numbers = _mm512_srli_epi32::<10>(codes);
        let mut words = _mm512_setzero_si512();
        for (number, [low, high]) in pairs.iter().enumerate() {
            let is_here = _mm512_cmpeq_epi32_mask(pair_numbers, _mm512_set1_epi32(number as i32));
            words = _mm512_mask_mov_epi32(words, is_here, _mm512_permutex2var_epi32(vector(low), places, vector(high)));
        }
        _mm512_test_epi32_mask(_mm512_rorv_epi32(words, codes), _mm512_set1_epi32(1))
    };
    let (groups, rest) = codes.as_chunks::<16>();
    let mut bits = vec![0_u16; groups.len() + 1];
    for (bits, group) in bits.iter_mut().zip(groups) {
        *bits = look_up(group);
    }
    let mut last = [0; 16];
    last[..rest.len()].copy_from_slice(rest);
    bits[groups.len()] = look_up(&last);
    BooleanBuffer::new(bits.into(), 0, codes.len())
}

#[inline(always)]
fn vector(lanes: &[u32; 16]) -> __m512i {
    // SAFETY: any 64 bytes are a vector.
    unsafe { transmute(*lanes) }
}

#[inline(always)]
pub(super) fn lanes(vector: __m512i) -> [u32; 16] {
    // SAFETY: any 64 bytes are sixteen numbers.
    unsafe { transmute(vector) }
}
