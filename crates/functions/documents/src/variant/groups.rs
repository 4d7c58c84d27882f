//! Sorts the scalars of variants into plain columns, by the type from which each is to be cast.

use parquet_variant::Variant;
use selex_expr::prelude::*;
use selex_formats::columns::{Builder, Bytes as Texts, Values};
use selex_text::calendar::MICROS_PER_SECOND;
use selex_text::decimal::{Rounding, rescale};
use selex_text::variant::{Scalar, write_variant};
use selex_text::zone::Zone;

/// The type of each group. Decimals differ in scale, so they go by way of one of these.
pub(super) const SOURCES: [DataType; 10] = {
    use DataType::*;
    [DataType::STRING, Binary, Boolean, Long, Float, Double, Date, Timestamp, TimestampNtz, Time(6)]
};

pub(super) struct Groups {
    /// Strings and binaries.
    bytes: [Texts; 2],
    numbers: Numbers,
}

#[derive(Default)]
struct Numbers {
    booleans: Values<bool>,
    longs: Values<i64>,
    floats: Values<f32>,
    doubles: Values<f64>,
    dates: Values<i32>,
    /// Both kinds of timestamp, and times of day.
    times: [Values<i64>; 3],
}

impl Groups {
    pub(super) fn new() -> Groups {
        Groups { bytes: [Texts::strings(), Texts::binaries()], numbers: Numbers::default() }
    }

    /// Adds `variant` to the group from which it is cast to `to`, if there is one, and returns its number.
    pub(super) fn push(&mut self, variant: &Variant, to: &DataType, zone: Zone) -> Option<usize> {
        let ([strings, binaries], numbers) = (&mut self.bytes, &mut self.numbers);
        let truncated = |digits, from: u8, to| rescale(digits, from.into(), to, Rounding::Down)?.try_into().ok();
        let (group, ()) = match (Scalar::of(variant), to) {
            (Some(Scalar::Long(seconds)), DataType::Timestamp) => {
                (7, numbers.times[0].push(seconds.checked_mul(MICROS_PER_SECOND)?))
            }
            (Some(Scalar::Decimal(digits, scale)), _) if !to.is_string() => match to {
                DataType::Boolean => (2, numbers.booleans.push(digits != 0)),
                DataType::Timestamp => (7, numbers.times[0].push(truncated(digits, scale, 6)?)),
                _ if to.is_integral() => (3, numbers.longs.push(truncated(digits, scale, 0)?)),
                _ => (0, to.is_numeric().then(|| push_json(strings, variant, zone))?),
            },
            (Some(Scalar::Decimal(..)) | None, _) => {
                (0, (to.is_string() && !matches!(variant, Variant::Null)).then(|| push_json(strings, variant, zone))?)
            }
            (Some(Scalar::String(text)), _) => (0, strings.push(text.as_bytes())),
            (Some(Scalar::Uuid(text)), _) => (0, strings.push(text.as_bytes())),
            (Some(Scalar::Binary(bytes)), _) => (1, binaries.push(bytes)),
            (Some(Scalar::Boolean(value)), _) => (2, numbers.booleans.push(value)),
            (Some(Scalar::Long(value)), _) => (3, numbers.longs.push(value)),
            (Some(Scalar::Float(value)), _) => (4, numbers.floats.push(value)),
            (Some(Scalar::Double(value)), _) => (5, numbers.doubles.push(value)),
            (Some(Scalar::Date(days)), _) => (6, numbers.dates.push(days)),
            (Some(Scalar::Timestamp(micros)), _) => (7, numbers.times[0].push(micros)),
            (Some(Scalar::TimestampNtz(micros)), _) => (8, numbers.times[1].push(micros)),
            (Some(Scalar::Time(nanos)), _) => (9, numbers.times[2].push(nanos)),
        };
        Some(group)
    }

    /// The column of one group.
    pub(super) fn finish(&mut self, group: usize) -> Result<ArrayRef> {
        let Numbers { booleans, longs, floats, doubles, dates, times: [instants, locals, times] } = &mut self.numbers;
        let [strings, binaries] = &mut self.bytes;
        let groups: [&mut dyn Builder; SOURCES.len()] =
            [strings, binaries, booleans, longs, floats, doubles, dates, instants, locals, times];
        groups[group].finish()
    }
}

fn push_json(strings: &mut Texts, variant: &Variant, zone: Zone) {
    write_variant(&mut strings.values.data, variant, zone);
    strings.values.end_value();
}
