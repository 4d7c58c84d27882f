//! Scans, infers and writes JSON, CSV and XML by Spark's rules.
