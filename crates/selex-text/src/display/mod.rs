//! Values of any type as text: in a cast to `STRING`, in the table that `show()` prints, and as literals.

mod literal;
mod printer;
mod table;

pub use literal::{literal_name, literal_sql};
pub use printer::{Printer, Style};
pub use selex_types::printable;
pub use table::Table;
