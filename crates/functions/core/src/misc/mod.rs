//! Functions that belong to no family: assertions, facts about the session, and the names that selex lacks.

mod assertion;
mod input_file;
mod missing;
mod session;

use selex_expr::Registry;

pub(crate) fn register(r: &mut Registry) {
    r.family("Miscellaneous");
    assertion::register(r);
    input_file::register(r);
    session::register(r);
    r.missing.extend(missing::NAMES.iter().copied().flatten());
}
