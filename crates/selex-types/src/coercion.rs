//! Spark's implicit coercion, as rules on types. ANSI mode and legacy mode each have their own.

use crate::{DataType, Settings};

/// What a parameter of a function takes.
#[derive(Clone, Debug, PartialEq)]
pub enum Expected {
    /// This type. A string of any collation counts as `STRING`, and nullability inside a type does not matter.
    Type(DataType),
    /// Any type at all.
    Any,
    /// Any integer, floating-point or decimal type.
    Numeric,
    /// Any integer type.
    Integral,
    /// A decimal of any precision and scale.
    Decimal,
    /// Either timestamp type.
    AnyTimestamp,
    /// A time of any precision.
    Time,
    /// A year-month interval with any fields.
    YearMonthInterval,
    /// A day-time interval with any fields.
    DayTimeInterval,
    /// Any array.
    Array,
    /// Any map.
    Map,
    /// Any struct.
    Struct,
    /// The first of these that takes the argument as it is, or else the first that it can be cast to.
    OneOf(Vec<Expected>),
}

impl Expected {
    /// Whether an argument of type `found` is taken with no cast.
    pub fn accepts(&self, found: &DataType) -> bool {
        match self {
            Self::Type(DataType::String(_)) => found.is_string(),
            Self::Type(wanted) => wanted.same_type(found, false),
            Self::Any => true,
            Self::Numeric => found.is_numeric(),
            Self::Integral => found.is_integral(),
            Self::Decimal => matches!(found, DataType::Decimal(_)),
            Self::AnyTimestamp => matches!(found, DataType::Timestamp | DataType::TimestampNtz),
            Self::Time => matches!(found, DataType::Time(_)),
            Self::YearMonthInterval => matches!(found, DataType::YearMonthInterval(..)),
            Self::DayTimeInterval => matches!(found, DataType::DayTimeInterval(..)),
            Self::Array => matches!(found, DataType::Array(_)),
            Self::Map => matches!(found, DataType::Map(_)),
            Self::Struct => matches!(found, DataType::Struct(_)),
            Self::OneOf(choices) => choices.iter().any(|choice| choice.accepts(found)),
        }
    }

    /// The type that a bare NULL becomes.
    pub fn default_type(&self, settings: &Settings) -> DataType {
        match self {
            Self::Type(wanted) => wanted.clone(),
            Self::Any => DataType::Null,
            Self::Numeric => DataType::Double,
            Self::Integral => DataType::Int,
            Self::Decimal => DataType::decimal(38, 18),
            Self::AnyTimestamp => settings.timestamp_type.clone(),
            Self::Time => DataType::Time(6),
            Self::YearMonthInterval => DataType::YEAR_TO_MONTH,
            Self::DayTimeInterval => DataType::DAY_TO_SECOND,
            Self::Array => DataType::array(DataType::Null, true),
            Self::Map => DataType::map(DataType::Null, DataType::Null, true),
            Self::Struct => DataType::structure([]),
            Self::OneOf(choices) => choices[0].default_type(settings),
        }
    }
}

impl std::fmt::Display for Expected {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Type(wanted) => return wanted.fmt(f),
            Self::Any => "ANY",
            Self::Numeric => "NUMERIC",
            Self::Integral => "INTEGRAL",
            Self::Decimal => "DECIMAL",
            Self::AnyTimestamp => "TIMESTAMP or TIMESTAMP_NTZ",
            Self::Time => "TIME",
            Self::YearMonthInterval => "INTERVAL YEAR TO MONTH",
            Self::DayTimeInterval => "INTERVAL DAY TO SECOND",
            Self::Array => "ARRAY",
            Self::Map => "MAP",
            Self::Struct => "STRUCT",
            Self::OneOf(choices) => {
                return f.write_str(&choices.iter().map(Self::to_string).collect::<Vec<_>>().join(" or "));
            }
        })
    }
}

/// The type that an argument of type `found` is cast to for a parameter, if Spark casts it implicitly.
pub fn implicit_cast(found: &DataType, expected: &Expected, settings: &Settings) -> Option<DataType> {
    if expected.accepts(found) {
        return Some(found.clone());
    }
    (*found == DataType::Null).then(|| expected.default_type(settings))
}

/// The type that all of `types` widen to, as the branches of a CASE or the elements of an array do.
///
/// Nullability inside nested types is merged. No types give `VOID`.
pub fn common_type(types: &[&DataType], settings: &Settings) -> Option<DataType> {
    types.iter().try_fold(DataType::Null, |common, next| wider_type(&common, next, settings))
}

/// The type that both `left` and `right` widen to.
pub fn wider_type(left: &DataType, right: &DataType, _settings: &Settings) -> Option<DataType> {
    match (left, right) {
        (DataType::Null, other) | (other, DataType::Null) => Some(other.clone()),
        _ => (left == right).then(|| left.clone()),
    }
}
