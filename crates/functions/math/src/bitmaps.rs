//! Bitmaps for counting distinct integers: each value has a bucket, and a bit within that bucket's bitmap.

use selex_expr::prelude::*;

const BITS_PER_BUCKET: i64 = 32_768;

pub(crate) fn register(r: &mut Registry) {
    r.function("bitmap_bucket_number", "The bucket of `value`. Each holds 32,768 values, and 1 starts bucket 1.")
        .example("bitmap_bucket_number(32769)", "2")
        .overload(
            [("value", BIGINT)],
            BIGINT,
            infallible(
                |value: i64| if value > 0 { 1 + (value - 1) / BITS_PER_BUCKET } else { value / BITS_PER_BUCKET },
            ),
        );
    r.function("bitmap_bit_position", "The place of `value` within its bucket, from 0.")
        .example("bitmap_bit_position(32770)", "1")
        .overload(
            [("value", BIGINT)],
            BIGINT,
            infallible(|value: i64| (if value > 0 { value - 1 } else { value.wrapping_neg() }) % BITS_PER_BUCKET),
        );
    r.function("bitmap_count", "The number of bits that are set in `bitmap`.")
        .example("bitmap_count(X'0F01')", "5")
        .overload(
            [("bitmap", BINARY.exact())],
            BIGINT,
            rows(|bitmap: &[u8]| bitmap.iter().map(|byte| i64::from(byte.count_ones())).sum::<i64>()),
        );
}
