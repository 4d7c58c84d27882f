//! Joins: each kind against a nested loop, and whole queries that would be too slow or too large if done plainly.

mod nested_loop;
mod queries;
