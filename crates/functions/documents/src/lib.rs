//! Spark's JSON, VARIANT, CSV and XML functions.
