//! Integration, golden and conformance tests, and benchmarks.
