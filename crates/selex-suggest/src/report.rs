//! Decides on a column from its checked readings, and puts the reasons into words.

use crate::examples::Examples;
use crate::profile::Candidate;
use crate::proposal::{Check, Reading};

pub(crate) struct Verdict {
    /// The `selectExpr` string, unless the column stays text.
    pub(crate) expr: Option<String>,
    /// The note, which follows the column's name.
    pub(crate) message: Option<String>,
}

/// A reading, and what the engine made of it.
struct Checked<'a> {
    column: &'a Candidate,
    reading: &'a Reading,
    failed: &'a Examples,
}

impl Checked<'_> {
    /// Spark's casts accept some text that the profile does not, such as `1.5d`. That counts as a failure too.
    fn failures(&self) -> u64 {
        self.failed.count.max(self.column.values - self.reading.fitting)
    }

    fn expr(&self) -> String {
        let expr = if self.failures() == 0 { &self.reading.strict } else { &self.reading.lenient };
        format!("{expr} AS {}", self.column.name)
    }

    /// The lines of a note that offer this reading.
    fn offer(&self) -> String {
        let mut meaning = self.reading.meaning.clone();
        if !self.failed.is_empty() {
            let loss =
                if matches!(self.reading.check, Check::Json(_)) { "parts changed or lost in" } else { "NULL for" };
            meaning +=
                &format!(", with {loss} {} of {} values ({})", self.failed.count, self.column.values, self.failed);
        }
        format!("\n  As {meaning}:\n    {}", self.expr())
    }
}

/// `failures` has an entry for each reading of `column`.
pub(crate) fn verdict(column: &Candidate, failures: &[Examples]) -> Verdict {
    let proposal = &column.proposal;
    let checked: Vec<Checked> =
        proposal.readings.iter().zip(failures).map(|(reading, failed)| Checked { column, reading, failed }).collect();
    let remarks: String = proposal.remarks.iter().map(|remark| format!(" {remark}")).collect();

    if !proposal.doubts.is_empty() {
        let offers: String = checked.iter().map(Checked::offer).collect();
        let remarks = if checked.is_empty() { "" } else { &remarks };
        return Verdict {
            expr: None,
            message: Some(format!("stays text. {}{offers}{}", proposal.doubts.join(" "), below(remarks))),
        };
    }
    let Some(best) = checked.iter().min_by_key(|checked| checked.failures()) else {
        return Verdict { expr: None, message: None };
    };
    if best.failures() > 0 {
        let message = format!(
            "stays text, because {} of its {} values would not convert.{}{}",
            best.failures(),
            column.values,
            best.offer(),
            below(&remarks)
        );
        return Verdict { expr: None, message: Some(message) };
    }

    let others = checked.iter().filter(|checked| checked.failures() == 0).skip(1);
    let offers: String = others.map(Checked::offer).collect();
    let mut message = format!("is read as {}.{remarks}", best.reading.meaning);
    if !offers.is_empty() {
        message += &format!(" It has another reading.{offers}");
    }
    let is_worth_saying = !remarks.is_empty() || !offers.is_empty();
    Verdict { expr: Some(best.expr()), message: is_worth_saying.then_some(message) }
}

/// Remarks on the expressions that a note offers go on a line below those.
fn below(remarks: &str) -> String {
    if remarks.is_empty() { String::new() } else { format!("\n {remarks}") }
}
