//! A file that is written beside the output of a query, such as that of its rejected rows.

use arrow_array::ArrayRef;
use selex_formats::options::Options;
use selex_planner::Workers;
use selex_types::{Error, Result, Settings, StructType};

use super::destination::{Destination, Target};
use super::text::{Lines, TextEncoding, TextFile};
use super::{Encoding, SaveMode, WriteRequest};
use crate::Format;
use crate::filesystem::FileSystems;

/// A file of JSON Lines that is written batch by batch. It too appears whole or not at all.
pub struct SideFile {
    encoding: TextEncoding,
    file: TextFile,
    destination: Destination,
}

impl SideFile {
    /// Starts a file for rows of `schema`. An existing one is an error, unless it is to be replaced.
    pub fn create(file_systems: FileSystems, path: &str, replaces: bool, schema: &StructType) -> Result<Self> {
        let request = WriteRequest {
            path: path.to_owned(),
            options: Options::from_iter([("ignoreNullFields", "false")]),
            mode: if replaces { SaveMode::Overwrite } else { SaveMode::ErrorIfExists },
            file_systems,
            ..WriteRequest::default()
        };
        let encoding = TextEncoding::new(Format::Json, schema, &request, &Settings::default())?;
        let target = Target::new(&request, Format::Json, encoding.compression)?;
        let mut destination = Destination::open(&target)?.ok_or_else(|| Error::internal("no destination"))?;
        let file = encoding.create(destination.create("")?)?;
        Ok(Self { encoding, file, destination })
    }

    /// Appends a struct of rows.
    pub fn push(&mut self, rows: ArrayRef) -> Result<()> {
        let mut piece = Lines::default();
        self.encoding.encode(&mut piece, rows)?;
        piece.escape_control_characters();
        self.encoding.seal(&mut piece)?;
        self.encoding.append(&mut self.file, piece)?;
        if self.encoding.is_due(&self.file) {
            self.encoding.flush(&mut self.file, &Workers::default())?;
        }
        Ok(())
    }

    /// Puts the file in its place.
    pub fn commit(mut self) -> Result<()> {
        self.encoding.flush(&mut self.file, &Workers::default())?;
        self.encoding.finish(self.file)?;
        self.destination.commit()
    }
}
