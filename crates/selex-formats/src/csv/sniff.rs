//! Looks at the first lines of a file: what they hold, and which separator splits them evenly.

use super::dialect::Dialect;
use super::tokenizer::Tokenizer;

/// The separators that are tried, the likeliest first.
pub(super) const USUAL_SEPARATORS: [&str; 4] = [",", "\t", ";", "|"];

/// How many records are looked at.
const SAMPLE: usize = 64;

/// One of the first records of a file.
pub struct Line {
    /// Its values. A missing one is empty.
    pub values: Vec<String>,
    /// Where it starts in the text.
    pub start: usize,
    /// Where the next line starts.
    pub end: usize,
    /// Whether a quote is not closed, or text follows it.
    pub has_bad_quotes: bool,
}

/// The first records of `text` that are not blank.
pub fn first_lines(text: &str, dialect: &Dialect) -> Vec<Line> {
    let mut tokenizer = Tokenizer::new(text.as_bytes(), dialect);
    let next = || {
        let record = tokenizer.next_line(false)?;
        let values = tokenizer.fields.iter().map(|&field| String::from_utf8_lossy(tokenizer.value(field)).into_owned());
        let (start, end) = (record.range().start, tokenizer.position());
        Some(Line { values: values.collect(), start, end, has_bad_quotes: record.flaw.is_some() })
    };
    std::iter::from_fn(next).take(SAMPLE).collect()
}

/// The usual separator that gives most records the same number of fields, which is `width` if that is known.
///
/// `dialect.separator` is tried first, and stays if none splits the records.
pub fn detect_separator(text: &str, dialect: &Dialect, width: Option<usize>) -> String {
    let score = |separator: &str| {
        // Spaces may stand between a separator and a quote.
        let lines =
            first_lines(text, &Dialect { separator: separator.to_owned(), trim_start: true, ..dialect.clone() });
        let widths: Vec<usize> =
            lines.iter().filter(|line| !line.has_bad_quotes).map(|line| line.values.len()).collect();
        let count = |width: usize| widths.iter().filter(|&&found| found == width).count();
        let usual =
            width.or_else(|| widths.iter().copied().filter(|&width| width > 1).max_by_key(|&width| count(width)));
        let (even, first) = usual.map_or((0, false), |usual| (count(usual), widths.first() == Some(&usual)));
        // Below a first line that it does not split, a separator must split nearly all: that line is then a title.
        let is_likely = first || (even > 1 && 4 * even >= 3 * lines.len());
        (is_likely && usual > Some(1)).then_some((even, first))
    };
    let decimal_commas = has_only_decimal_commas(text) && score(";").is_some();
    let candidates = std::iter::once(dialect.separator.as_str()).chain(USUAL_SEPARATORS);
    let scored = candidates.filter(|&separator| !(decimal_commas && separator == ","));
    let best =
        scored.filter_map(|separator| Some((score(separator)?, separator))).rev().max_by_key(|&(score, _)| score);
    best.map_or(dialect.separator.as_str(), |(_, separator)| separator).to_owned()
}

/// Whether each comma of the first lines is inside a number that fills its field, as in `1,5;2,25`.
fn has_only_decimal_commas(text: &str) -> bool {
    let is_digits =
        |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit() || b"-.".contains(&byte));
    let mut fields = text.lines().take(SAMPLE).flat_map(|line| line.split(';'));
    fields.all(|field| field.split_once(',').is_none_or(|(whole, fraction)| is_digits(whole) && is_digits(fraction)))
}
