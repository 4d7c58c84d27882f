//! Spark's casts, operators and conditionals.
