//! Resolves names, types and nullability, turning a syntax tree into a plan.
