//! Spark's math, random, hash and cipher functions.
