//! Looks at the first lines of a file: what they hold, and which separator splits them evenly.

use std::cmp::Reverse;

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

/// What is known of a table before its separator is.
#[derive(Clone, Copy)]
pub struct Expected {
    /// The number of columns, if a schema says it.
    pub width: Option<usize>,
    /// Whether its first line holds the names.
    pub has_header: bool,
    /// How many lines of a title may stand above it.
    pub longest_title: usize,
}

/// How well a separator splits the first lines. The fields count in their order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    even_lines: usize,
    splits_first_line: bool,
    /// A wrong separator cuts quoted values, whose quotes then stay in the text.
    quotes_left: Reverse<usize>,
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

/// The usual separator that gives most records the same number of fields, and another if that does so just as well.
///
/// `dialect.separator` is tried first, and stays if none splits the records.
pub fn detect_separator(text: &str, dialect: &Dialect, expected: Expected) -> (String, Option<String>) {
    let others = USUAL_SEPARATORS.into_iter().filter(|&separator| separator != dialect.separator);
    let fitting = std::iter::once(dialect.separator.as_str()).chain(others).filter_map(|separator| {
        // Spaces may stand between a separator and a quote.
        let dialect = Dialect { separator: separator.to_owned(), trim_start: true, ..dialect.clone() };
        let (fit, width) = fit(&first_lines(text, &dialect), dialect.quote, expected)?;
        Some((separator, fit, width))
    });
    let mut fitting: Vec<_> = fitting.collect();
    let decimal_commas = has_only_decimal_commas(text) && fitting.iter().any(|&(separator, ..)| separator == ";");
    let first_line = text.trim_start().lines().next().unwrap_or_default();
    fitting.sort_by_key(|&(separator, fit, width)| {
        let is_in_numbers = decimal_commas && separator == ",";
        let is_in_prose = first_line.split(separator).skip(1).all(|after| after.starts_with(' '));
        // A value may be a list, such as `a|b|c`, but a name hardly is.
        let names = if expected.has_header { width } else { 0 };
        // `.tsv` says what its separator is, but `.csv` is on files of all kinds.
        let is_declared = separator == dialect.separator && separator != ",";
        (is_in_numbers, Reverse(fit), !is_declared, is_in_prose, Reverse(names))
    });
    let Some((&(best, best_fit, _), others)) = fitting.split_first() else { return (dialect.separator.clone(), None) };
    let rival = others.iter().find(|&&(_, fit, _)| fit == best_fit);
    (best.to_owned(), rival.map(|&(separator, ..)| separator.to_owned()))
}

/// How well `lines` were split, and into how many columns, if they look like a table at all.
fn fit(lines: &[Line], quote: u8, expected: Expected) -> Option<(Fit, usize)> {
    let widths: Vec<usize> = lines.iter().filter(|line| !line.has_bad_quotes).map(|line| line.values.len()).collect();
    let count = |width: usize| widths.iter().filter(|&&found| found == width).count();
    let usual = || widths.iter().copied().filter(|&width| width > 1).max_by_key(|&width| count(width));
    let width = expected.width.or_else(usual).filter(|&width| width > 1)?;
    let (even_lines, splits_first_line) = (count(width), widths.first() == Some(&width));
    // Below a first line that it does not split, a separator must split nearly all, or all that follow a title.
    let last_run = widths.iter().rev().take_while(|&&found| found == width).count();
    let is_likely = splits_first_line
        || (even_lines > 1 && 4 * even_lines >= 3 * lines.len())
        || (last_run > 1 && lines.len() - last_run <= expected.longest_title);
    let bytes = lines.iter().flat_map(|line| &line.values).flat_map(|value| value.bytes());
    let quotes_left = Reverse(bytes.filter(|&byte| byte == quote).count());
    is_likely.then_some((Fit { even_lines, splits_first_line, quotes_left }, width))
}

/// Whether each comma of the first lines is inside a number that fills its field, as in `1,5;2,25`.
fn has_only_decimal_commas(text: &str) -> bool {
    let is_digits =
        |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit() || b"-.".contains(&byte));
    let mut fields = text.lines().take(SAMPLE).flat_map(|line| line.split(';'));
    fields.all(|field| field.split_once(',').is_none_or(|(whole, fraction)| is_digits(whole) && is_digits(fraction)))
}
