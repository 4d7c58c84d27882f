//! Numbers, dates, times and intervals to and from text, as Spark does it.

pub mod calendar;
pub mod collation;
pub mod datetime;
pub mod decimal;
pub mod display;
pub mod interval;
pub mod number;
pub mod pattern;
pub mod zone;
