//! Evaluates typed expressions on one batch.
