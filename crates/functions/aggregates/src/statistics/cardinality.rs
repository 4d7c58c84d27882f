//! `approx_count_distinct`, by HyperLogLog++ (Heule, Nunkesser and Hall, 2013).
//!
//! The first bits of a value's hash choose one of `2^bits` registers, which keeps the longest run of leading zeros that
//! it has seen in the other bits. A harmonic mean of the registers estimates the count. A small count is estimated from
//! the empty registers instead, and a middling one is corrected by the paper's tables of bias. A group costs at most
//! one byte for each register, and less while it has few rows. The hash is Spark's, so the estimates are too.

use std::sync::LazyLock;

use selex_expr::aggregate::Dependence;
use selex_expr::prelude::*;
use selex_text::decimal;
use selex_types::condition::{_LEGACY_ERROR_TEMP_1104, FAILED_FUNCTION_CALL};

use crate::fold::Fold;
use crate::rows::Rows;
use crate::{declare, over};

/// For each number of index bits from 4, the count up to which the empty registers give the better estimate.
const LINEAR_COUNTING_LIMITS: [u32; 15] =
    [10, 20, 40, 80, 220, 400, 900, 1800, 3100, 6500, 15500, 20000, 50000, 120_000, 350_000];

pub(super) fn register(r: &mut Registry) {
    declare(
        r,
        "approx_count_distinct",
        "About how many distinct values there are. `relativeSD` is the standard error, 0.05 by default.",
    )
    .example(over!("approx_count_distinct(x)", "(1), (2), (1)"), "2")
    .spelled("{name}({0})")
    .generic([("value", ANY), ("relativeSD", ANY.optional())], |b| {
        let error = match b.args.get(1).map(Expr::as_literal) {
            None => 0.05,
            Some(Some(Value::Double(error))) => error,
            Some(Some(Value::Decimal(digits, of))) => decimal::to_f64(digits, of.scale),
            _ => {
                bail!(_LEGACY_ERROR_TEMP_1104, "`approx_count_distinct` needs a literal such as 0.01 for its error.")
            }
        };
        let bits = (2.0 * (1.106 / error).log2()).ceil();
        if !(4.0..=26.0).contains(&bits) {
            bail!(FAILED_FUNCTION_CALL, "`approx_count_distinct` needs an error from 0.00014 to 0.39, not {error}.");
        }
        // `xxhash64` refuses maps.
        let value = b.args[0].clone();
        let hash = b
            .call("xxhash64", [value.clone()])
            .or_else(|_| b.call("xxhash64", [b.cast(value.clone(), &DataType::STRING)?]))?;
        Ok(HyperLogLog { bits: bits as u32 }.over(b, [hash, value], BIGINT).nullable(false))
    });
}

struct HyperLogLog {
    bits: u32,
}

impl HyperLogLog {
    /// `ranks` are those of the registers that are not empty.
    fn estimate(&self, ranks: &[u8]) -> f64 {
        let size = f64::from(1 << self.bits);
        let empty = size - ranks.len() as f64;
        let used: f64 = ranks.iter().map(|&rank| 1.0 / (1u64 << rank) as f64).sum();
        // The tables start at four index bits.
        let table = self.bits as usize - 4;
        let alpha = [0.673, 0.697, 0.709].get(table).copied().unwrap_or(0.7213 / (1.0 + 1.079 / size));
        let raw = alpha * size * size / (used + empty);
        let linear_count = size * (size / empty).ln();
        if empty > 0.0 && raw <= 2.5 * size {
            return linear_count;
        }
        match LINEAR_COUNTING_LIMITS.get(table) {
            Some(&limit) if linear_count <= limit.into() => linear_count,
            Some(_) if raw < 5.0 * size => raw - bias(table, raw),
            _ => raw,
        }
    }
}

/// The bias of the estimate `raw`: the mean of those measured for the six estimates around it.
fn bias(table: usize, raw: f64) -> f64 {
    const NEIGHBORS: usize = 6;
    /// For each table, a line of estimates and a line of their biases.
    static LINES: LazyLock<Vec<Vec<f64>>> = LazyLock::new(|| {
        let lines = include_str!("bias.txt").lines().filter(|line| !line.starts_with('#'));
        lines.map(|line| line.split(' ').flat_map(str::parse).collect()).collect()
    });
    let estimates = &LINES[2 * table];
    let biases = &LINES[2 * table + 1];

    // The neighbors are the first window that reaches `raw`, and whose first estimate is as near as the one after it.
    let earliest = (estimates.partition_point(|&estimate| estimate < raw) + 1).saturating_sub(NEIGHBORS);
    let is_improved_by_next = |window: &&[f64]| (raw - window[NEIGHBORS]).abs() < (raw - window[0]).abs();
    let first = earliest + estimates[earliest..].windows(NEIGHBORS + 1).take_while(is_improved_by_next).count();
    let nearest = &biases[first..biases.len().min(first + NEIGHBORS)];
    nearest.iter().sum::<f64>() / nearest.len() as f64
}

impl Fold for HyperLogLog {
    type State = Registers;

    fn empty(&self) -> Registers {
        Registers::default()
    }

    fn update(&self, args: &[ArrayRef], rows: Rows<'_, Self>) -> Result<()> {
        let hashes = layout::values::<i64>(&args[0]);
        rows.without_nulls(args).each(|registers, row| {
            let hash = hashes[row] as u64;
            let index = (hash >> (64 - self.bits)) as u32;
            // The bit that is set behind the rest of the hash ends the run of zeros if nothing else does.
            let rest = hash << self.bits | 1 << (self.bits - 1);
            registers.raise(self.bits, index, rest.leading_zeros() as u8 + 1);
        });
        Ok(())
    }

    fn merge(&self, registers: &mut Registers, later: &Registers) -> Result<()> {
        registers.merge(self.bits, later.as_bytes());
        Ok(())
    }

    fn finish(&self, states: &[Registers]) -> Result<ArrayRef> {
        let count = |registers: &Registers| self.estimate(&registers.ranks(self.bits)).round() as i64;
        Ok(layout::primitive(states.iter().map(count).collect::<Vec<_>>(), None))
    }

    fn dependence(&self) -> Dependence {
        Dependence::None
    }

    fn state_type(&self) -> Option<DataType> {
        Some(DataType::Binary)
    }

    fn export(&self, states: &[Registers]) -> Result<ArrayRef> {
        BytesBuilder::from_iter(states.iter().map(Registers::as_bytes)).into_binaries(None)
    }

    fn import(&self, states: &ArrayRef, rows: Rows<'_, Self>) -> Result<()> {
        let states = Bytes::new(states);
        rows.each(|registers, row| registers.merge(self.bits, states.get(row)));
        Ok(())
    }

    fn heap_bytes(registers: &Registers) -> usize {
        registers.0.capacity()
    }
}

/// The registers of one group: a byte for each, or while that is longer, a list of the updates so far.
///
/// An update is a register's index above its rank, in four bytes. The length tells the two forms apart.
#[derive(Clone, Default)]
struct Registers(Vec<u8>);

const RANK_BITS: u32 = 6;

impl Registers {
    fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// Makes one of `2^bits` registers at least `rank`.
    #[inline]
    fn raise(&mut self, bits: u32, index: u32, rank: u8) {
        if self.0.len() == 1 << bits {
            let register = &mut self.0[index as usize];
            *register = rank.max(*register);
            return;
        }
        self.0.extend((index << RANK_BITS | u32::from(rank)).to_le_bytes());
        if self.0.len() >= 1 << (bits - 1) {
            self.expand(bits);
        }
    }

    /// Turns a list of updates into a byte for each register.
    fn expand(&mut self, bits: u32) {
        let list = std::mem::replace(&mut self.0, vec![0; 1 << bits]);
        self.merge(bits, &list);
    }

    fn merge(&mut self, bits: u32, other: &[u8]) {
        if other.len() < 1 << bits {
            for (index, rank) in updates(other) {
                self.raise(bits, index, rank);
            }
            return;
        }
        if self.0.len() < 1 << bits {
            self.expand(bits);
        }
        for (rank, &other) in self.0.iter_mut().zip(other) {
            *rank = other.max(*rank);
        }
    }

    /// The ranks that are not zero, in the order of their registers.
    fn ranks(&self, bits: u32) -> Vec<u8> {
        if self.0.len() == 1 << bits {
            return self.0.iter().copied().filter(|&rank| rank > 0).collect();
        }
        let mut updates: Vec<(u32, u8)> = updates(&self.0).collect();
        updates.sort_unstable();
        updates.chunk_by(|a, b| a.0 == b.0).map(|of_register| of_register[of_register.len() - 1].1).collect()
    }
}

/// The index and the rank of each update in a list of them.
fn updates(list: &[u8]) -> impl Iterator<Item = (u32, u8)> {
    let numbers = list.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes));
    numbers.map(|update| (update >> RANK_BITS, (update % (1 << RANK_BITS)) as u8))
}
