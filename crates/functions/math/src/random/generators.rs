//! The two generators whose sequences Spark's random functions give.

use crate::{murmur3, strict};

/// Marsaglia's 64-bit xorshift, read as `java.util.Random` reads its bits.
#[derive(Clone)]
pub(super) struct XorShift {
    state: u64,
    /// Normal values come in pairs.
    spare_normal: Option<f64>,
}

impl XorShift {
    pub(super) fn new(seed: i64) -> XorShift {
        const SCALA_ARRAY_SEED: u32 = 0x3C07_4A61;
        let low = murmur3(SCALA_ARRAY_SEED, &seed.to_be_bytes());
        let high = murmur3(low, &seed.to_be_bytes());
        XorShift { state: u64::from(high) << 32 | u64::from(low), spare_normal: None }
    }

    pub(super) fn int(&mut self) -> i32 {
        self.bits(32) as i32
    }

    /// Uniform, from zero up to one.
    pub(super) fn double(&mut self) -> f64 {
        (self.bits(26) << 27 | self.bits(27)) as f64 / (1u64 << 53) as f64
    }

    /// Standard normal, by the polar method.
    pub(super) fn normal(&mut self) -> f64 {
        if let Some(spare) = self.spare_normal.take() {
            return spare;
        }
        loop {
            let (x, y) = (2.0 * self.double() - 1.0, 2.0 * self.double() - 1.0);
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

const WORDS: usize = 624;

/// MT19937, seeded with an array of the two halves of a number.
#[derive(Clone)]
pub(super) struct MersenneTwister {
    words: [u32; WORDS],
    next: usize,
}

impl MersenneTwister {
    pub(super) fn new(seed: i64) -> MersenneTwister {
        let spread = |word: u32, factor: u32| (word ^ word >> 30).wrapping_mul(factor);
        let mut words = [19_650_218; WORDS];
        for at in 1..WORDS {
            words[at] = spread(words[at - 1], 1_812_433_253).wrapping_add(at as u32);
        }
        let key = [(seed >> 32) as u32, (seed as u32).wrapping_add(1)];
        for step in 0..2 * WORDS - 1 {
            let at = 1 + step % (WORDS - 1);
            words[at] = match step < WORDS {
                true => (words[at] ^ spread(words[at - 1], 1_664_525)).wrapping_add(key[step % 2]),
                false => (words[at] ^ spread(words[at - 1], 1_566_083_941)).wrapping_sub(at as u32),
            };
            if at == WORDS - 1 {
                words[0] = words[at];
            }
        }
        words[0] = 1 << 31;
        MersenneTwister { words, next: 0 }
    }

    pub(super) fn long(&mut self) -> u64 {
        u64::from(self.word()) << 32 | u64::from(self.word())
    }

    /// Uniform, from zero up to `bound`.
    pub(super) fn below(&mut self, bound: u32) -> u32 {
        loop {
            let bits = self.word() >> 1;
            if bound.is_power_of_two() {
                return ((u64::from(bound) * u64::from(bits)) >> 31) as u32;
            } else if bits - bits % bound + (bound - 1) < 1 << 31 {
                return bits % bound;
            }
        }
    }

    fn word(&mut self) -> u32 {
        let (at, after) = (self.next, (self.next + 1) % WORDS);
        let joined = self.words[at] & 1 << 31 | self.words[after] & !(1 << 31);
        let mut word = self.words[(at + 397) % WORDS] ^ joined >> 1 ^ ((joined & 1) * 0x9908_B0DF);
        (self.words[at], self.next) = (word, after);
        word ^= word >> 11;
        word ^= word << 7 & 0x9D2C_5680;
        word ^= word << 15 & 0xEFC6_0000;
        word ^ word >> 18
    }
}
