//! The logical plan, and the rewrites that improve it.
