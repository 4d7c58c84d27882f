//! The integration tests, in one binary so that they link once.

mod aggregates;
mod collections;
mod conformance;
mod datetime;
mod examples;
mod fast_paths;
mod files;
mod frames;
mod functions;
mod fused_loops;
mod golden;
mod json;
mod layouts;
mod limits;
mod nested;
mod numbers;
mod process;
mod projection;
mod queries;
mod regexes;
mod simd;
mod sources;
mod strings;
mod syntax;
mod udfs;
mod unsafe_code;
