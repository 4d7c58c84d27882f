//! Estimating the number of distinct values with HyperLogLog++, with Spark's hash and tables, and so with its results.

use std::sync::LazyLock;

use selex_expr::prelude::*;
use selex_text::decimal;
use selex_types::condition::{_LEGACY_ERROR_TEMP_1104, FAILED_FUNCTION_CALL};

use crate::fold::{Fold, Rows};
use crate::{declare, over};

/// For each number of index bits from 4, the count up to which the empty registers say more than the others.
const FEW: [u32; 15] = [10, 20, 40, 80, 220, 400, 900, 1800, 3100, 6500, 15500, 20000, 50000, 120_000, 350_000];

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
    /// The registers are allocated by the group's first row.
    fn open<'s>(&self, registers: &'s mut Vec<u8>) -> &'s mut [u8] {
        registers.resize(1 << self.bits, 0);
        registers
    }

    fn estimate(&self, registers: &[u8]) -> f64 {
        let size = registers.len() as f64;
        let empty = registers.iter().filter(|&&rank| rank == 0).count() as f64;
        let used: f64 = registers.iter().filter(|&&rank| rank > 0).map(|&rank| 1.0 / (1u64 << rank) as f64).sum();
        let order = self.bits as usize - 4;
        let alpha = [0.673, 0.697, 0.709].get(order).copied().unwrap_or(0.7213 / (1.0 + 1.079 / size));
        let (raw, by_empty) = (alpha * size * size / (used + empty), size * (size / empty).ln());
        match FEW.get(order) {
            _ if empty > 0.0 && raw <= 2.5 * size => by_empty,
            Some(&few) if by_empty <= few.into() => by_empty,
            Some(_) if raw < 5.0 * size => raw - bias(order, raw),
            _ => raw,
        }
    }
}

/// The mean bias of the six measured estimates that are nearest to `raw`.
fn bias(order: usize, raw: f64) -> f64 {
    const NEIGHBORS: usize = 6;
    static LINES: LazyLock<Vec<Vec<f64>>> = LazyLock::new(|| {
        let lines = include_str!("bias.txt").lines().filter(|line| !line.starts_with('#'));
        lines.map(|line| line.split(' ').flat_map(str::parse).collect()).collect()
    });
    let (estimates, biases) = (&LINES[2 * order], &LINES[2 * order + 1]);
    let distance = |at: usize| (raw - estimates[at]).abs();
    let mut first = (estimates.partition_point(|&estimate| estimate < raw) + 1).saturating_sub(NEIGHBORS);
    while first + NEIGHBORS < estimates.len() && distance(first + NEIGHBORS) < distance(first) {
        first += 1;
    }
    let nearest = &biases[first..biases.len().min(first + NEIGHBORS)];
    nearest.iter().sum::<f64>() / nearest.len() as f64
}

impl Fold for HyperLogLog {
    type State = Vec<u8>;

    fn empty(&self) -> Vec<u8> {
        Vec::new()
    }

    fn update(&self, args: &[ArrayRef], rows: Rows<'_, Self>) -> Result<()> {
        let hashes = layout::values::<i64>(&args[0]);
        rows.without_nulls(args).each(|registers, row| {
            let hash = hashes[row] as u64;
            let register = &mut self.open(registers)[(hash >> (64 - self.bits)) as usize];
            *register = (*register).max((hash << self.bits | 1 << (self.bits - 1)).leading_zeros() as u8 + 1);
        });
        Ok(())
    }

    fn merge(&self, registers: &mut Vec<u8>, later: &Vec<u8>) -> Result<()> {
        if !later.is_empty() {
            self.open(registers).iter_mut().zip(later).for_each(|(rank, &other)| *rank = other.max(*rank));
        }
        Ok(())
    }

    fn finish(&self, states: &[Vec<u8>]) -> Result<ArrayRef> {
        let count =
            |registers: &Vec<u8>| if registers.is_empty() { 0 } else { self.estimate(registers).round() as i64 };
        Ok(layout::primitive(states.iter().map(count).collect::<Vec<_>>(), None))
    }

    fn held(registers: &Vec<u8>) -> usize {
        registers.len()
    }
}
