//! The two generators whose sequences Spark's random functions give.
//!
//! A seed must give the same values as in Spark, so neither the algorithms nor the way that a value is made from their
//! bits can be chosen. Neither is fit for cryptography.

use rand_mt::Mt;

use crate::{murmur3, strict};

/// Marsaglia's 64-bit xorshift, for `rand`, `randn`, `uniform` and `randstr`.
#[derive(Clone)]
pub(super) struct XorShift {
    state: u64,
    /// Normal values come in pairs.
    spare_normal: Option<f64>,
}

impl XorShift {
    pub(super) fn new(seed: i64) -> XorShift {
        // Hashing spreads a small seed over all the bits of the state.
        const SCALA_ARRAY_SEED: u32 = 0x3C07_4A61;
        let low = murmur3(SCALA_ARRAY_SEED, &seed.to_be_bytes());
        let high = murmur3(low, &seed.to_be_bytes());
        XorShift { state: u64::from(high) << 32 | u64::from(low), spare_normal: None }
    }

    pub(super) fn int(&mut self) -> i32 {
        self.bits(32) as i32
    }

    /// Uniform, from zero up to one. The 53 bits come from two draws.
    pub(super) fn double(&mut self) -> f64 {
        (self.bits(26) << 27 | self.bits(27)) as f64 / (1u64 << 53) as f64
    }

    /// Standard normal, by the polar method.
    pub(super) fn normal(&mut self) -> f64 {
        if let Some(spare) = self.spare_normal.take() {
            return spare;
        }
        loop {
            let x = 2.0 * self.double() - 1.0;
            let y = 2.0 * self.double() - 1.0;
            let square = x * x + y * y;
            if square > 0.0 && square < 1.0 {
                let factor = (-2.0 * strict::ln(square) / square).sqrt();
                self.spare_normal = Some(y * factor);
                return x * factor;
            }
        }
    }

    fn bits(&mut self, count: u32) -> u64 {
        self.state ^= self.state << 21;
        self.state ^= self.state >> 35;
        self.state ^= self.state << 4;
        self.state & ((1 << count) - 1)
    }
}

/// MT19937, for `uuid` and `shuffle`.
#[derive(Clone)]
pub(super) struct MersenneTwister(Mt);

impl MersenneTwister {
    /// The key is the two halves of the seed, with the high one first.
    pub(super) fn new(seed: i64) -> MersenneTwister {
        MersenneTwister(Mt::new_with_key([(seed >> 32) as u32, seed as u32]))
    }

    pub(super) fn long(&mut self) -> u64 {
        let high = self.0.next_u32();
        let low = self.0.next_u32();
        u64::from(high) << 32 | u64::from(low)
    }

    /// Uniform, from zero up to `bound`, by rejection sampling on 31 bits.
    pub(super) fn below(&mut self, bound: u32) -> u32 {
        const RANGE: u32 = 1 << 31;
        // A draw beyond the last whole multiple of `bound` would favour the small results.
        let unbiased = RANGE - RANGE % bound;
        loop {
            let draw = self.0.next_u32() >> 1;
            if draw < unbiased {
                // For a power of two, Spark takes the high bits.
                return if bound.is_power_of_two() { draw / (RANGE / bound) } else { draw % bound };
            }
        }
    }
}
