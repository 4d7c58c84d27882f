//! A value of a record that does not fit its type.

/// A value of a record that does not fit its type.
#[derive(Clone, Debug)]
pub struct BadCell {
    /// The column, or the path of a nested field.
    pub column: String,
    /// The value as the record has it, without quotes.
    pub value: String,
    /// What is wrong with it.
    pub message: String,
}
