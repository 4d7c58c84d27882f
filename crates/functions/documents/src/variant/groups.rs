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

/// A group, in the order of [`SOURCES`].
#[derive(Clone, Copy)]
pub(super) enum Group {
    String,
    Binary,
    Boolean,
    Long,
    Float,
    Double,
    Date,
    Timestamp,
    TimestampNtz,
    Time,
}

/// A column for each [`Group`].
pub(super) struct Groups {
    strings: Texts,
    binaries: Texts,
    booleans: Values<bool>,
    longs: Values<i64>,
    floats: Values<f32>,
    doubles: Values<f64>,
    dates: Values<i32>,
    timestamps: Values<i64>,
    local_timestamps: Values<i64>,
    times: Values<i64>,
}

impl Groups {
    pub(super) fn new() -> Groups {
        Groups {
            strings: Texts::strings(),
            binaries: Texts::binaries(),
            booleans: Values::default(),
            longs: Values::default(),
            floats: Values::default(),
            doubles: Values::default(),
            dates: Values::default(),
            timestamps: Values::default(),
            local_timestamps: Values::default(),
            times: Values::default(),
        }
    }

    /// Adds `variant` to the group from which it is cast to `to`, if there is one.
    pub(super) fn push(&mut self, variant: &Variant, to: &DataType, zone: Zone) -> Option<Group> {
        let scalar = match (Scalar::of(variant), to) {
            (Some(Scalar::Long(seconds)), DataType::Timestamp) => {
                Scalar::Timestamp(seconds.checked_mul(MICROS_PER_SECOND)?)
            }
            (Some(Scalar::Decimal(digits, _)), DataType::Boolean) => Scalar::Boolean(digits != 0),
            (Some(Scalar::Decimal(digits, scale)), DataType::Timestamp) => {
                Scalar::Timestamp(truncate(digits, scale, 6)?)
            }
            (Some(Scalar::Decimal(digits, scale)), _) if to.is_integral() => Scalar::Long(truncate(digits, scale, 0)?),
            (Some(Scalar::Decimal(..)), _) if !to.is_numeric() && !to.is_string() => return None,
            (Some(scalar), _) => scalar,
            // An array or an object can only become its JSON text.
            (None, _) if to.is_string() && !matches!(variant, Variant::Null) => {
                return Some(self.push_json(variant, zone));
            }
            (None, _) => return None,
        };
        let group = group_of(&scalar);
        match scalar {
            Scalar::Decimal(..) => return Some(self.push_json(variant, zone)),
            Scalar::String(text) => self.strings.push(text.as_bytes()),
            Scalar::Uuid(text) => self.strings.push(text.as_bytes()),
            Scalar::Binary(bytes) => self.binaries.push(bytes),
            Scalar::Boolean(value) => self.booleans.push(value),
            Scalar::Long(value) => self.longs.push(value),
            Scalar::Float(value) => self.floats.push(value),
            Scalar::Double(value) => self.doubles.push(value),
            Scalar::Date(days) => self.dates.push(days),
            Scalar::Timestamp(micros) => self.timestamps.push(micros),
            Scalar::TimestampNtz(micros) => self.local_timestamps.push(micros),
            Scalar::Time(nanos) => self.times.push(nanos),
        }
        Some(group)
    }

    /// The column of the group at this position of [`SOURCES`].
    pub(super) fn finish(&mut self, group: usize) -> Result<ArrayRef> {
        let columns: [&mut dyn Builder; SOURCES.len()] = [
            &mut self.strings,
            &mut self.binaries,
            &mut self.booleans,
            &mut self.longs,
            &mut self.floats,
            &mut self.doubles,
            &mut self.dates,
            &mut self.timestamps,
            &mut self.local_timestamps,
            &mut self.times,
        ];
        columns[group].finish()
    }

    fn push_json(&mut self, variant: &Variant, zone: Zone) -> Group {
        write_variant(&mut self.strings.values.data, variant, zone);
        self.strings.values.end_value();
        Group::String
    }
}

fn group_of(scalar: &Scalar) -> Group {
    match scalar {
        Scalar::String(_) | Scalar::Uuid(_) | Scalar::Decimal(..) => Group::String,
        Scalar::Binary(_) => Group::Binary,
        Scalar::Boolean(_) => Group::Boolean,
        Scalar::Long(_) => Group::Long,
        Scalar::Float(_) => Group::Float,
        Scalar::Double(_) => Group::Double,
        Scalar::Date(_) => Group::Date,
        Scalar::Timestamp(_) => Group::Timestamp,
        Scalar::TimestampNtz(_) => Group::TimestampNtz,
        Scalar::Time(_) => Group::Time,
    }
}

/// The digits of a decimal of the scale `from` at the scale `to`, rounded toward zero, if they fit 64 bits.
fn truncate(digits: i128, from: u8, to: i32) -> Option<i64> {
    rescale(digits, from.into(), to, Rounding::Down)?.try_into().ok()
}
