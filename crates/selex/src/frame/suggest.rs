//! Suggests a type for each text column.

use selex_suggest::Suggestion;
use selex_types::{Result, guarded};

use super::DataFrame;

/// Finding types.
impl DataFrame {
    /// A `selectExpr` string for each column that gives it its best type, in plain Spark SQL.
    ///
    /// It reads the frame twice, now: once to see how the text of all rows is spelled, and once to run each expression
    /// on every value. A column that is ambiguous, or has a value that would not convert, stays text and gets a note.
    ///
    /// ```
    /// let sales = selex::Session::new().sql("SELECT * FROM VALUES ('1,5'), ('n/a') AS t(price)")?;
    /// let suggestion = sales.suggest_exprs()?;
    /// assert_eq!(sales.select_expr(&suggestion.exprs)?.schema().to_ddl(), "price DECIMAL(18,1)");
    /// assert!(suggestion.notes[0].message.contains("1 of 'n/a'"));
    /// # Ok::<(), selex::Error>(())
    /// ```
    pub fn suggest_exprs(&self) -> Result<Suggestion> {
        let select = |exprs: &[String]| self.select_expr(exprs)?.run();
        let suggestion = guarded(|| selex_suggest::suggest(&self.schema(), &self.session.settings(), &select))?;
        // No string can refer to a column whose name is repeated, and the analyzer has the words for that.
        self.select_expr(&suggestion.exprs)?;
        Ok(suggestion)
    }
}
