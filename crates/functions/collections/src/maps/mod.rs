//! Functions on maps.

mod build;
mod read;

pub(crate) use build::{map_type, with_unique_keys};
pub(crate) use read::bind_element_at;
use selex_expr::Registry;

pub(crate) fn register(r: &mut Registry) {
    build::register(r);
    read::register(r);
}
