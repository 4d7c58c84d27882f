//! Apache Spark's SQL expressions on Arrow, with no JVM.
