//! The SQLSTATE of each error condition, as Spark assigns them.

/// Each line is a state, followed by conditions that have it.
const TABLE: &str = include_str!("sqlstates.txt");

/// The state of a general error, for conditions that have no other.
const GENERAL: &str = "HY000";

pub(crate) fn of(condition: &str) -> &'static str {
    let class = condition.split('.').next().unwrap_or(condition);
    TABLE
        .lines()
        .filter_map(|line| line.split_once(' '))
        .find(|(_, conditions)| conditions.split(' ').any(|listed| listed == class))
        .map_or(GENERAL, |(state, _)| state)
}
