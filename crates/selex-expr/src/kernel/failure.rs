//! Rows that fail. Marking one is cheap, and its error is put into words only if somebody will read it.

use selex_types::Error;
use selex_types::condition::Condition;

use super::Call;

/// A way in which a row can fail. In the message, `{0}`, `{1}`, ... are the row's arguments and `{type}` is the result
/// type.
#[derive(Debug)]
pub struct Fault {
    condition: Condition,
    message: &'static str,
    is_fatal: bool,
}

impl Fault {
    /// A fault that follows the call's [policy](crate::OnFailure).
    pub const fn new(condition: Condition, message: &'static str) -> Fault {
        Fault { condition, message, is_fatal: false }
    }

    /// A fault that raises under any policy.
    pub const fn fatal(condition: Condition, message: &'static str) -> Fault {
        Fault { condition, message, is_fatal: true }
    }
}

/// Why a row failed: a `&Fault`, which costs nothing, or a whole [`Error`].
pub trait Failure {
    fn is_fatal(&self) -> bool {
        false
    }

    fn explain(self, call: &Call<'_>, row: usize) -> Error;
}

impl Failure for &Fault {
    fn is_fatal(&self) -> bool {
        self.is_fatal
    }

    fn explain(self, call: &Call<'_>, row: usize) -> Error {
        let mut pieces = self.message.split('{');
        let mut message = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            match piece.split_once('}') {
                Some(("type", rest)) => {
                    message += &call.result_type().to_string();
                    message += rest;
                }
                Some((key, rest)) if let Ok(position) = key.parse() => {
                    message += &call.quote(position, row);
                    message += rest;
                }
                // Any other brace stands for itself.
                _ => {
                    message.push('{');
                    message += piece;
                }
            }
        }
        Error::new(self.condition, message).with_result_type(call.result_type().clone())
    }
}

impl Failure for Error {
    fn explain(self, _: &Call<'_>, _: usize) -> Error {
        self
    }
}

/// The failures of one batch. For each row the first one counts, as evaluation goes from left to right.
#[derive(Debug)]
pub struct Failures {
    wanted: Wanted,
    errors: Vec<(usize, Option<Error>)>,
    /// Which rows have failed, where every row is wanted.
    failed: Vec<bool>,
    /// See [`Call::contain`]. A row may have several.
    contained: Vec<(usize, Error)>,
    count: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Wanted {
    Lowest,
    EveryError,
    EveryRow,
}

impl Failures {
    /// Keeps the error of the lowest row, to raise it.
    pub fn lowest() -> Failures {
        Failures::wanting(Wanted::Lowest)
    }

    /// Keeps an error for every row that fails.
    pub fn every_error() -> Failures {
        Failures::wanting(Wanted::EveryError)
    }

    /// Keeps which rows fail, and no errors.
    pub fn every_row() -> Failures {
        Failures::wanting(Wanted::EveryRow)
    }

    fn wanting(wanted: Wanted) -> Failures {
        Failures { wanted, errors: Vec::new(), failed: Vec::new(), contained: Vec::new(), count: 0 }
    }

    /// An empty set that keeps what this one keeps.
    pub fn empty_like(&self) -> Failures {
        Failures::wanting(self.wanted)
    }

    /// How many failures there have been, kept or not.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The rows that were kept, in the order of their failures, each with its error if that was wanted.
    pub fn into_rows(self) -> Vec<(usize, Option<Error>)> {
        self.errors
    }

    /// Takes out the errors that were [contained](Call::contain), each with its row.
    pub fn take_contained(&mut self) -> Vec<(usize, Error)> {
        std::mem::take(&mut self.contained)
    }

    /// Whether nothing has failed, even in part.
    pub fn is_empty(&self) -> bool {
        self.count == 0 && self.contained.is_empty()
    }

    /// Keeps an error that does not fail `row` as a whole. It is not counted, so a shared step reports it only once.
    pub(super) fn keep_contained(&mut self, row: usize, error: Error) {
        self.contained.push((row, error));
    }

    /// Takes the row and the error out of a set that keeps [the lowest](Self::lowest), if any row has failed.
    pub fn take_lowest(&mut self) -> Option<(usize, Error)> {
        let (row, error) = self.errors.pop()?;
        Some((row, error?))
    }

    /// Takes over the failures of a slice of the same rows, which starts at `first`.
    pub fn absorb(&mut self, slice: Failures, first: usize) {
        for (row, error) in slice.contained {
            self.keep_contained(first + row, error);
        }
        for (row, error) in slice.errors {
            if self.note(first + row) {
                self.keep(first + row, error);
            }
        }
    }

    /// Counts a failure at `row`, and says whether it is one to [`keep`](Self::keep).
    pub(super) fn note(&mut self, row: usize) -> bool {
        self.count += 1;
        if self.wanted == Wanted::Lowest {
            return self.errors.first().is_none_or(|(lowest, _)| row < *lowest);
        }
        if self.failed.len() <= row {
            self.failed.resize(row + 1, false);
        }
        let is_first = !self.failed[row];
        self.failed[row] = true;
        is_first
    }

    pub(super) fn wants_every_row(&self) -> bool {
        self.wanted != Wanted::Lowest
    }

    pub(super) fn wants_errors(&self) -> bool {
        self.wanted != Wanted::EveryRow
    }

    pub(super) fn keep(&mut self, row: usize, error: Option<Error>) {
        if self.wanted == Wanted::Lowest {
            self.errors.clear();
        }
        self.errors.push((row, error));
    }

    /// Counts a failure that is already kept, for a result that is used again.
    pub fn recount(&mut self) {
        self.count += 1;
    }
}
