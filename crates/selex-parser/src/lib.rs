//! Spark SQL and DDL text to a syntax tree with byte spans.
