//! Spark's date, time and interval functions.
