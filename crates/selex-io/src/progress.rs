//! How far the reading of files has come, and what it has noticed.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use selex_formats::options::Options;

/// The options of all formats, for reading and for writing.
const OPTIONS: &str = "allowBackslashEscapingAnyCharacter allowComments allowNonNumericNumbers \
    allowNumericLeadingZeros allowSingleQuotes allowUnquotedControlChars allowUnquotedFieldNames basePath charset \
    columnNameOfCorruptRecord comment compression dateFormat delimiter dropFieldIfAllNull emptyValue \
    enableDateTimeParsingFallback encoding enforceSchema escape escapeQuotes header ignoreLeadingWhiteSpace \
    ignoreNullFields ignoreTrailingWhiteSpace inferSchema inferTimestamp keepMicroseconds lineSep locale mergeSchema \
    mode multiLine nanValue negativeInf nullValue partitionOverwriteMode path pathGlobFilter positiveInf preferDate \
    prefersDecimal pretty primitivesAsString quote quoteAll recursiveFileLookup sep singleVariantColumn skipEmptyRows \
    skipRows sortKeys timeFormat timeZone timestampFormat timestampNTZFormat unescapedQuoteHandling \
    writeNonAsciiCharacterAsCodePoint";

/// The bytes read in the latest pass over some files, for a progress bar on another thread.
#[derive(Debug, Default)]
pub struct Progress {
    done: AtomicU64,
    total: AtomicU64,
    notes: Mutex<Vec<String>>,
}

impl Progress {
    /// The bytes read so far, and the size of the files if it is known.
    pub fn bytes(&self) -> (u64, Option<u64>) {
        (self.done.load(Relaxed), Some(self.total.load(Relaxed)).filter(|&total| total > 0))
    }

    /// Starts again from nothing, out of `total` bytes. Zero stands for an unknown size.
    #[doc(hidden)]
    pub fn restart(&self, total: u64) {
        self.done.store(0, Relaxed);
        self.total.store(total, Relaxed);
    }

    /// What a person should know about how the files were read, since the last call. None of it is an error.
    pub fn take_notes(&self) -> Vec<String> {
        std::mem::take(&mut self.notes.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Notes the options that no format has. Spark ignores them, and so does selex, but they are likely typos.
    #[doc(hidden)]
    pub fn note_unknown(&self, options: &Options) {
        let unknown = options.names().filter(|name| !OPTIONS.split(' ').any(|known| known.eq_ignore_ascii_case(name)));
        unknown.for_each(|name| self.note(format!("There is no option `{name}`, so it has no effect.")));
    }

    pub(crate) fn note(&self, note: String) {
        const MOST: usize = 5;
        let mut notes = self.notes.lock().unwrap_or_else(PoisonError::into_inner);
        if notes.len() < MOST && !notes.contains(&note) {
            notes.push(note);
        }
    }

    pub(crate) fn advance(&self, bytes: u64) {
        self.done.fetch_add(bytes, Relaxed);
    }
}
