//! Spark's built-in functions, as calls that build a [`Column`].
//!
//! A plain Rust value is a literal, as in SQL: write `upper(col("make"))` for a column. A function takes the arguments
//! that it requires, and [`Column::arg`] adds each optional one. One that takes any number of arguments takes a list.

use crate::{Column, call_builtin};
pub use crate::{col, expr, lit, when};

macro_rules! functions {
    ($($(#[$doc:meta])* $name:ident = $sql:literal $params:tt;)*) => {
        $(functions!(@one $(#[$doc])* $name $sql $params);)*
    };
    (@one $(#[$doc:meta])* $name:ident $sql:literal (..)) => {
        $(#[$doc])*
        pub fn $name(args: impl IntoIterator<Item = impl Into<Column>>) -> Column {
            call_builtin($sql, args)
        }
    };
    (@one $(#[$doc:meta])* $name:ident $sql:literal ($($param:ident),*)) => {
        $(#[$doc])*
        pub fn $name($($param: impl Into<Column>),*) -> Column {
            call_builtin($sql, Vec::<Column>::from([$($param.into()),*]))
        }
    };
}

include!("generated.rs");
