//! The integration tests, in one binary so that they link once.

mod aggregates;
mod chains;
mod collections;
mod conformance;
mod datetime;
mod examples;
mod files;
mod frames;
mod functions;
mod golden;
mod json;
mod layouts;
mod limits;
mod nested;
mod numbers;
mod process;
mod projection;
mod queries;
mod simd;
mod strings;
mod syntax;
mod twins;
mod udfs;
