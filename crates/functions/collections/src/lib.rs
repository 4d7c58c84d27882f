//! Spark's array, map, struct, higher-order and generator functions.
