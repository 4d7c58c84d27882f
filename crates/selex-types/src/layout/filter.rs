//! Keeping some rows of one or more columns.

use std::cell::OnceCell;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BooleanArray, make_array};
use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer};
use arrow_select::filter::{FilterBuilder, FilterPredicate};

use crate::Result;

/// The rows of `array` whose bit in `keep` is set.
pub fn filter(array: &dyn Array, keep: &BooleanBuffer) -> Result<ArrayRef> {
    Filter::new(keep, 1).apply(array)
}

/// One choice of rows, to apply to columns of any Arrow type.
pub struct Filter<'a> {
    keep: &'a BooleanBuffer,
    count: usize,
    columns: usize,
    /// Arrow's plan, which is made only if a column needs it.
    general: OnceCell<FilterPredicate>,
}

impl<'a> Filter<'a> {
    /// A filter that keeps the rows whose bit is set, for about this many columns.
    pub fn new(keep: &'a BooleanBuffer, columns: usize) -> Filter<'a> {
        Filter { keep, count: keep.count_set_bits(), columns, general: OnceCell::new() }
    }

    /// The number of rows that are kept.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The rows of `array` that are kept.
    pub fn apply(&self, array: &dyn Array) -> Result<ArrayRef> {
        let is_partial = 0 < self.count && self.count < array.len() && self.keep.len() == array.len();
        let Some(width) = array.data_type().primitive_width().filter(|_| is_partial) else {
            return self.general(array);
        };
        let data = array.to_data();
        let numbers = &data.buffers()[0][data.offset() * width..][..array.len() * width];
        let Some(numbers) = compress(numbers, self.keep, self.count) else { return self.general(array) };
        let nulls = array.nulls().filter(|nulls| nulls.null_count() > 0);
        let valid = nulls.map(|nulls| self.general(&BooleanArray::new(nulls.inner().clone(), None))).transpose()?;
        let nulls = valid.map(|valid| NullBuffer::new(valid.as_boolean().values().clone()));
        Ok(make_array(data.into_builder().offset(0).len(self.count).buffers(vec![numbers]).nulls(nulls).build()?))
    }

    fn general(&self, array: &dyn Array) -> Result<ArrayRef> {
        let plan = self.general.get_or_init(|| {
            let builder = FilterBuilder::new(&BooleanArray::new(self.keep.clone(), None));
            if self.columns > 1 { builder.optimize() } else { builder }.build()
        });
        Ok(plan.filter(array)?)
    }
}

/// The `count` kept values of `numbers`, which has one for each bit, if one instruction can pack a vector of them.
#[cfg(target_arch = "x86_64")]
fn compress(numbers: &[u8], keep: &BooleanBuffer, count: usize) -> Option<Buffer> {
    use std::arch::x86_64::*;

    #[target_feature(enable = "avx512f,popcnt,bmi2")]
    fn pack<const WIDTH: usize>(numbers: &[u8], keep: &BooleanBuffer, count: usize) -> Buffer {
        let mut out = Vec::<u128>::with_capacity((count * WIDTH).div_ceil(16) + 4);
        let (mut from, mut to) = (numbers.as_ptr(), out.as_mut_ptr().cast::<u8>());
        for word in keep.bit_chunks().iter_padded() {
            for vector in 0..WIDTH {
                let mask = (word >> (vector * 64 / WIDTH)) % (1 << (64 / WIDTH));
                // A value of 16 bytes is two words, so each of its bits is doubled.
                let words = if WIDTH == 16 { _pdep_u64(mask, 0x55) * 3 } else { mask } as u8;
                super::read_ahead(std::ptr::slice_from_raw_parts(from, 64));
                // SAFETY: a masked load touches only the values whose bit is set, and `numbers` has one for each bit.
                // `to` moves past `count` values in all, and `out` has room for one more vector.
                unsafe {
                    let kept = match WIDTH {
                        4 => {
                            _mm512_maskz_compress_epi32(mask as u16, _mm512_maskz_loadu_epi32(mask as u16, from.cast()))
                        }
                        _ => _mm512_maskz_compress_epi64(words, _mm512_maskz_loadu_epi64(words, from.cast())),
                    };
                    _mm512_storeu_si512(to.cast(), kept);
                    to = to.add(mask.count_ones() as usize * WIDTH);
                }
                from = from.wrapping_add(64);
            }
        }
        // SAFETY: the stores covered the kept values, and one more vector covers the rest of their last 16 bytes.
        unsafe {
            _mm512_storeu_si512(to.cast(), _mm512_setzero_si512());
            out.set_len((count * WIDTH).div_ceil(16));
        }
        Buffer::from_vec(out).slice_with_length(0, count * WIDTH)
    }

    if !is_x86_feature_detected!("avx512f") {
        return None;
    }
    // SAFETY: the processor has AVX-512, and every such one has POPCNT and BMI2.
    unsafe {
        match numbers.len() / keep.len() {
            4 => Some(pack::<4>(numbers, keep, count)),
            8 => Some(pack::<8>(numbers, keep, count)),
            16 => Some(pack::<16>(numbers, keep, count)),
            _ => None,
        }
    }
}

#[cfg(not(target_arch = "x86_64"))]
fn compress(_: &[u8], _: &BooleanBuffer, _: usize) -> Option<Buffer> {
    None
}
