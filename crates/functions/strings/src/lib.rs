//! Spark's string, regular expression and collation functions.
