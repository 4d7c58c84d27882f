//! Ben-Haim and Tom-Tov's streaming histogram: each value is a bin, and the two nearest bins merge when there are too many.

use selex_expr::prelude::*;

use super::sample::{any_measure, restore, sampled};
use crate::fold::arrays;
use crate::{constant_in, declare, over};

pub(super) fn register(r: &mut Registry) {
    declare(r, "histogram_numeric", "A histogram of at most `bins` bins, each with its centre `x` and its height `y`.")
        .example(over!("histogram_numeric(x, 2)", "(1D), (2D), (10D)"), "[{1.5, 2.0}, {10.0, 1.0}]")
        .generic([("value", any_measure()), ("bins", INT.constant())], |b| {
            let (own, most) = (b.arg_type(0), constant_in(b, 1, "bins", 2..=i32::MAX.into())? as usize);
            let bin =
                DataType::structure([Field::new("x", own.clone(), true), Field::new("y", DataType::Double, true)]);
            sampled(b, b.args[..1].to_vec(), DataType::array(bin, true), move |samples| {
                let histograms: Vec<_> = samples.iter().map(|sample| histogram(&sample.values, most)).collect();
                let centres = restore(histograms.iter().flatten().map(|bin| Some(bin.centre)), &own);
                let heights =
                    layout::primitive(Vec::from_iter(histograms.iter().flatten().map(|bin| bin.height)), None);
                let count = heights.len();
                let lengths = histograms.iter().map(|bins| (!bins.is_empty()).then_some(bins.len()));
                arrays(lengths, layout::structure(vec![centres, heights], None, count))
            })
        });
}

struct Bin {
    centre: f64,
    height: f64,
}

fn histogram(values: &[f64], most: usize) -> Vec<Bin> {
    let (mut bins, mut random) = (Vec::<Bin>::new(), JavaRandom::new(31183));
    for &value in values {
        let at = bins.partition_point(|bin| bin.centre < value);
        match bins.get_mut(at) {
            Some(bin) if bin.centre == value => bin.height += 1.0,
            _ => bins.insert(at, Bin { centre: value, height: 1.0 }),
        }
        if bins.len() > most {
            let at = nearest_pair(&bins, &mut random);
            let (right, left) = (bins.remove(at + 1), &bins[at]);
            let height = left.height + right.height;
            bins[at] =
                Bin { centre: left.centre * (left.height / height) + right.centre / height * right.height, height };
        }
    }
    bins
}

/// The position of the left one of the two nearest bins. Each of several equal gaps has the same chance.
fn nearest_pair(bins: &[Bin], random: &mut JavaRandom) -> usize {
    let gap = |at: usize| bins[at + 1].centre - bins[at].centre;
    let (mut nearest, mut ties) = (0, 1.0);
    for at in 1..bins.len() - 1 {
        if gap(at) < gap(nearest) {
            (nearest, ties) = (at, 1.0);
        } else if gap(at) == gap(nearest) {
            ties += 1.0;
            nearest = if random.double() <= 1.0 / ties { at } else { nearest };
        }
    }
    nearest
}

/// The linear congruential generator of `java.util.Random`, with which Spark breaks ties.
struct JavaRandom(u64);

impl JavaRandom {
    const MULTIPLIER: u64 = 0x5_DEEC_E66D;

    fn new(seed: u64) -> JavaRandom {
        JavaRandom(seed ^ Self::MULTIPLIER)
    }

    fn double(&mut self) -> f64 {
        let mut bits = |count: u32| {
            self.0 = self.0.wrapping_mul(Self::MULTIPLIER).wrapping_add(11) % (1 << 48);
            self.0 >> (48 - count)
        };
        (bits(26) << 27 | bits(27)) as f64 / (1u64 << 53) as f64
    }
}
