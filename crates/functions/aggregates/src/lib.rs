//! Spark's aggregate and window functions.
