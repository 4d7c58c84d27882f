//! Functions on arrays.

mod access;
mod build;
mod combine;
mod order;
mod search;
mod sequence;
mod sets;

pub(crate) use combine::zip;
pub(crate) use order::sort_kernel;
use selex_expr::Registry;

pub(crate) fn register(r: &mut Registry) {
    build::register(r);
    sequence::register(r);
    access::register(r);
    search::register(r);
    combine::register(r);
    sets::register(r);
    order::register(r);
}
