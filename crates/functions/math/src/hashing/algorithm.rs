//! The two hash functions. The hash of each value is the seed for the next.

use selex_expr::prelude::Native;

pub(super) trait Algorithm: 'static {
    type Hash: Native;
    const SEED: Self::Hash;

    fn bytes(seed: Self::Hash, bytes: &[u8]) -> Self::Hash;

    #[inline(always)]
    fn int(seed: Self::Hash, value: i32) -> Self::Hash {
        Self::bytes(seed, &value.to_le_bytes())
    }

    #[inline(always)]
    fn long(seed: Self::Hash, value: i64) -> Self::Hash {
        Self::bytes(seed, &value.to_le_bytes())
    }
}

/// MurmurHash3's 32-bit form, but for the last bytes: Spark mixes each as a whole signed word.
/// That is why no library gives these hashes.
pub(super) struct Murmur3;

impl Algorithm for Murmur3 {
    type Hash = i32;
    const SEED: i32 = 42;

    #[inline(always)]
    fn bytes(seed: i32, bytes: &[u8]) -> i32 {
        let (words, tail) = bytes.as_chunks();
        let mut hash = seed as u32;
        for &word in words {
            hash = Self::mix(hash, u32::from_le_bytes(word));
        }
        for &byte in tail {
            hash = Self::mix(hash, byte as i8 as u32);
        }
        Self::avalanche(hash ^ bytes.len() as u32) as i32
    }
}

impl Murmur3 {
    #[inline(always)]
    fn mix(hash: u32, word: u32) -> u32 {
        let word = word.wrapping_mul(0xcc9e_2d51).rotate_left(15).wrapping_mul(0x1b87_3593);
        (hash ^ word).rotate_left(13).wrapping_mul(5).wrapping_add(0xe654_6b64)
    }

    /// The last step, which lets each bit affect all the others.
    #[inline(always)]
    fn avalanche(hash: u32) -> u32 {
        let hash = (hash ^ hash >> 16).wrapping_mul(0x85eb_ca6b);
        let hash = (hash ^ hash >> 13).wrapping_mul(0xc2b2_ae35);
        hash ^ hash >> 16
    }
}

pub(super) struct XxHash64;

impl Algorithm for XxHash64 {
    type Hash = i64;
    const SEED: i64 = 42;

    #[inline(always)]
    fn bytes(seed: i64, bytes: &[u8]) -> i64 {
        twox_hash::XxHash64::oneshot(seed as u64, bytes) as i64
    }
}
