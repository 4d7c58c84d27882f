//! Typed expressions, and how a function is declared and called on columns.
