//! Runs a plan on all cores.
