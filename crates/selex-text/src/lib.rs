//! Numbers, dates, times and intervals to and from text, as Spark does it.

pub mod decimal;
pub mod number;
