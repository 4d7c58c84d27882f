//! The integration tests, in one binary so that they link once.

mod conformance;
mod datetime;
mod examples;
mod frames;
mod functions;
mod golden;
mod layouts;
mod limits;
mod projection;
mod strings;
mod udfs;
