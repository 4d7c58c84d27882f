//! A session's access to files.

use std::sync::Arc;

use selex_analyzer::Relation;
use selex_types::condition::FILE_ACCESS_DENIED;
use selex_types::{Result, StructType, error};

use super::Session;
use crate::{DataFrameReader, Progress};

impl Session {
    /// Reads and writes the paths that start with `scheme://` through `file_system`.
    pub fn register_file_system(&self, scheme: &str, file_system: impl crate::filesystem::FileSystem + 'static) {
        self.state().file_systems.register(scheme, std::sync::Arc::new(file_system));
    }

    /// The file system of each scheme: the local one, and those that were registered.
    pub fn file_systems(&self) -> crate::filesystem::FileSystems {
        self.state().file_systems.clone()
    }

    /// The start of a frame that reads files.
    pub fn read(&self) -> DataFrameReader {
        DataFrameReader::new(self)
    }

    /// Turns off all reading and writing of files for good, for a session that runs SQL from others.
    ///
    /// Frames and views that already read files go on working.
    pub fn deny_file_access(&self) {
        self.state().files = None;
    }

    /// How far this session has come with the files that it is reading. It is an error if it may not touch any.
    pub fn progress(&self) -> Result<Arc<Progress>> {
        let denied = || error!(FILE_ACCESS_DENIED, "This session may not read or write files.");
        self.state().files.clone().ok_or_else(denied)
    }

    /// The files that SQL names.
    pub(super) fn files(
        &self,
        format: Option<&str>,
        schema: Option<&StructType>,
        options: &[(String, String)],
        as_saved: bool,
    ) -> Result<Relation> {
        let mut reader = self.read().options(options.iter().cloned());
        if let Some(format) = format {
            reader = reader.format(format);
        }
        if let Some(schema) = schema {
            reader = reader.schema(schema);
        }
        if as_saved {
            reader = reader.as_saved();
        }
        Ok(reader.load(Vec::<String>::new())?.relation)
    }
}
