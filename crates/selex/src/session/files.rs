//! A session's access to files.

use std::sync::Arc;

use selex_analyzer::Relation;
use selex_io::ProgressListener;
use selex_types::condition::FILE_ACCESS_DENIED;
use selex_types::{Result, StructType, bail};

use super::Session;
use crate::DataFrameReader;

/// Whether a session may touch files, and who watches it read them.
#[derive(Default)]
pub(super) struct FileAccess {
    is_denied: bool,
    progress_listener: Option<ProgressListener>,
}

impl Session {
    /// Reads and writes the paths that start with `scheme://` through `file_system`.
    pub fn register_file_system(&self, scheme: &str, file_system: impl crate::filesystem::FileSystem + 'static) {
        self.state().file_systems.register(scheme, Arc::new(file_system));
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
        self.state().files.is_denied = true;
    }

    /// Has `listener` told how far each pass over the files of a frame has come, for the frames that are made from now on.
    ///
    /// It is given the bytes read so far and, unless the input is a stream, their total. The threads that read call it
    /// often, so it should return at once.
    pub fn on_read_progress(&self, listener: impl Fn(u64, Option<u64>) + Send + Sync + 'static) {
        self.state().files.progress_listener = Some(Arc::new(listener));
    }

    pub(crate) fn progress_listener(&self) -> Option<ProgressListener> {
        self.state().files.progress_listener.clone()
    }

    pub(crate) fn check_file_access(&self) -> Result<()> {
        if self.state().files.is_denied {
            bail!(FILE_ACCESS_DENIED, "This session may not read or write files.");
        }
        Ok(())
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
