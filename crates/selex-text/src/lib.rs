//! Numbers, dates, times and intervals to and from text, as Spark does it.

pub mod calendar;
pub mod collation;
pub mod datetime;
pub mod decimal;
pub mod display;
pub mod interval;
pub mod json;
pub mod number;
pub mod pattern;
pub mod variant;
pub mod zone;
