//! Spark's functions on arrays and maps, its higher-order functions and its generators.
//!
//! No kernel here visits one list at a time as a value. Each works on the offsets and the flat elements of a whole
//! batch, and ends with one `take` or `filter`; the `lists` module has the steps that they share.

mod arrays;
mod checks;
mod generators;
mod lambdas;
mod lists;
mod maps;
mod vectors;

use selex_expr::Registry;

/// Declares the functions. Call it after the string functions, whose `concat` and `reverse` take a bare NULL.
pub fn register(r: &mut Registry) {
    r.family("Arrays");
    arrays::register(r);
    vectors::register(r);
    r.family("Maps");
    maps::register(r);
    r.family("Lambdas");
    lambdas::register(r);
    r.family("Generators");
    generators::register(r);
}
