//! Decodes any selection of the rows of a flat column, straight into the engine's layouts.
//!
//! The `parquet` crate's reader goes through a column once, and pays for each gap in a selection. Here a page is read
//! and decompressed only when one of its rows is wanted, and then gives its rows by their numbers, as often as it is
//! asked. Only the usual encodings and codecs are known. The crate reads the others, and all nested columns.
//!
//! | Module | Its job |
//! |---|---|
//! | `column` | The entry point: rows to an array, or to the codes of a dictionary |
//! | `chunk` | Finds the pages of a column chunk, and holds its dictionary |
//! | `header`, `codec`, `snappy` | The header of a page, and its compression |
//! | `page` | The rows of one data page |
//! | `runs`, `validity` | The run-length and bit-packed encoding of codes and of NULLs |
//! | `values` | The plain encoding, of a dictionary or a data page |

mod chunk;
mod codec;
mod column;
mod header;
mod page;
mod runs;
mod snappy;
mod validity;
mod values;

pub(super) use chunk::Chunk;
pub(super) use column::ColumnReader;
use selex_types::Error;
pub(super) use values::ValueType;

type Decoded<T> = Result<T, Fault>;

/// Why rows were not decoded.
#[derive(Clone)]
pub(super) enum Fault {
    /// The chunk has something that only the `parquet` crate can read.
    Unsupported,
    /// What is wrong with the file.
    Damaged(&'static str),
    Failed(Error),
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Fault::Failed(error)
    }
}
